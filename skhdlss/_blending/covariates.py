"""Clinical columns: coded as numbers, and weighed against the wide columns.

They get a blend of their own on the same folds. The two blends' log odds are added with
weights that suit their held-out scores, which is Tibshirani and Efron's pre-validation.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.preprocessing import OneHotEncoder

from .._data import Folds, Labels
from .._utils import Array

# The penalty on the weights w is 2 Σ(w − 0.7)². Two sources share some evidence, so
# each is expected to count for less than it would alone.
_PENALTY, _USUAL_WEIGHT = 2, 0.7


@dataclass(frozen=True)
class Coding:
    """How covariates become standardised numbers. Pickles store it.

    Attributes
    ----------
    names : the covariates' labels, as text.
    levels : each one's categories, as text; None if it holds numbers.
    means, scales : one for each coded column. An indicator has the scale 1/2.
    """

    names: list[str]
    levels: list[Array | None]
    means: Any = 0.0
    scales: Any = 1.0

    @property
    def is_number(self) -> Array:
        """Whether each covariate holds numbers."""
        return np.array([levels is None for levels in self.levels])

    @property
    def owners(self) -> Array:
        """The covariate of each coded column."""
        widths = [1 if levels is None else len(levels) for levels in self.levels]
        return np.arange(len(widths)).repeat(widths)

    def by_covariate(self, values: Array) -> Array:
        """Give a covariate its column's value, or the length of its indicators'."""
        starts = np.flatnonzero(np.diff(self.owners, prepend=-1))
        lengths = np.sqrt(np.add.reduceat(values**2, starts, axis=-1))
        return np.where(self.is_number, values[..., starts], lengths)

    def code(self, columns: list[Array]) -> Array:
        """Return one table. A gap, or a category that is new, is NaN."""
        parts = map(_coded, columns, self.levels, self.names, strict=True)
        return (np.column_stack(list(parts)) - self.means) / self.scales


def fit_coding(columns: list[Array], names: list[str], weights: Array) -> Coding:
    """Find the categories, and the means and scales, among rows of positive weight."""
    levels = [
        _levels(each, weights) if each.dtype == object else None for each in columns
    ]
    table = np.ma.masked_invalid((plain := Coding(names, levels)).code(columns))
    means = np.ma.filled(np.ma.average(table, 0, weights), 0)
    scales = np.sqrt(np.ma.filled(np.ma.average((table - means) ** 2, 0, weights), 0))
    # A rare category must not be magnified, nor the rounding error of a constant.
    scales[~plain.is_number[plain.owners]] = 0.5
    return Coding(
        names, levels, means, np.where(scales > 1e-12 * abs(means), scales, 1)
    )


def _levels(column: Array, weights: Array) -> Array:
    """Return the categories of more than one row, as only those can be judged."""
    known = np.not_equal(column, None)
    levels, codes = np.unique(_as_text(column[known]), return_inverse=True)
    levels = levels[np.bincount(codes, weights[known], len(levels)) > 1]
    return levels if levels.size else np.array([""])


def _as_text(column: Array) -> Array:
    """Name categories alike whether they come as integers, floats or booleans."""
    names = (
        f"{value:.20g}" if isinstance(value, int | float) else str(value)
        for value in column
    )
    return np.array(list(names), dtype=str)


def _coded(column: Array, levels: Array | None, name: str) -> Array:
    if levels is not None:
        encoder = OneHotEncoder(
            categories=[levels], handle_unknown="ignore", sparse_output=False
        )
        marks = encoder.fit_transform(_as_text(column)[:, None].astype(object))
        return np.where(marks.any(axis=1, keepdims=True), marks, np.nan)
    if column.dtype.kind == "M":
        return (column - np.datetime64(0, "D")) / np.timedelta64(1, "D")
    try:
        numbers = column.astype(np.float64)
    except (TypeError, ValueError) as error:
        text = f"The covariate {name} held numbers in `fit`, and now does not: {error}."
        raise ValueError(text) from error
    if np.isinf(numbers).any():
        raise ValueError(
            f"The covariate {name} contains infinity. Give finite numbers."
        )
    return numbers


def weigh_sources(held_out: list[list[Array]], labels: Labels, folds: Folds) -> Array:
    """Return the sources' weights in each fit, from the rows that it trains on.

    `held_out` has, for each source, each fold's log odds for the rows that it tests.
    """
    fits = np.full((len(folds.weights), len(held_out)), _USUAL_WEIGHT)
    rows = np.nonzero(folds.tested)[1]
    if not rows.size:
        return fits
    scores = np.array([np.hstack(each) for each in held_out])
    if labels.n_scores == 1:
        scores = np.concatenate([0 * scores, scores], axis=1)
    members = labels.members[:, rows]

    def loss(factors: Array, counts: Array) -> tuple[float, Array]:
        logs = log_softmax(np.tensordot(factors, scores, 1), axis=0)
        slopes = np.tensordot(scores, (np.exp(logs) - members) * counts)
        excess = factors - _USUAL_WEIGHT
        total = _PENALTY * excess @ excess - np.vdot(logs, members * counts)
        return total, slopes + 2 * _PENALTY * excess

    for factors, weights in zip(fits, folds.weights, strict=True):
        fit = labels.reweighted(weights)
        counts = fit.balanced * (fit.counts @ labels.independent_shares)
        counts = counts[rows] / folds.tested.sum(axis=0)[rows]
        bounds = [(0, None)] * len(factors)
        factors[:] = minimize(
            loss, factors, counts, jac=True, bounds=bounds, tol=1e-12
        ).x
    return fits
