"""Two views of X, its values and their ranks, and how relevant each column looks."""

from dataclasses import dataclass, replace

import numpy as np

from .._data import Folds, Labels, Matrix, Pieces
from .._linalg import RowParts, check_scale
from .._solvers import top_columns
from .._utils import Array
from .problem import Problem

# This share of the median variance is added to each, or a column that is all but
# constant would look the most relevant.
_VARIANCE_FLOOR = 0.1


@dataclass(frozen=True)
class View:
    """The distinct rows in one form.

    Attributes
    ----------
    relevance : (n_fits, n_columns), each fit's spread of class means over the variance
        within classes, scaled to a largest value of 1. It is float32, so that columns
        that tie but for rounding do tie.
    deviations : (n_fits, n_columns), the standard deviations.
    """

    rows: Matrix
    relevance: Array
    deviations: Array
    is_ranked: bool

    def candidates(self, count: int) -> list[Array]:
        """Return each fit's most relevant columns, in their own order."""
        return [np.sort(top_columns(each, count)) for each in self.relevance]

    def prefetched(self, columns: Array) -> "View":
        """Return the same view, ready for many gathers among these columns."""
        return replace(self, rows=self.rows.prefetched(columns))


def make_views(problem: Problem, ranks: bool) -> tuple[list[View], Array | None]:
    """Return the view of the values, and that of the ranks with their knots if asked.

    Knots use no labels, so the folds share them.
    """
    rows, sample = problem.rows(), (problem.labels, problem.folds)
    values = _view(rows.centred(by_column=True), *sample)
    if not values.deviations[0].any():
        rows.require_no_underflow()
    if not ranks:
        return [values], None
    knots = rows.knots(problem.labels.weights)
    return [values, _view(rows.ranked(knots), *sample, is_ranked=True)], knots


def _view(rows: Matrix, labels: Labels, folds: Folds, is_ranked: bool = False) -> View:
    parts = RowParts(labels, folds.weights, folds.tested)

    def read(strip: Matrix) -> Pieces:
        moments = parts.read(strip)[0]
        means = moments.deviations - moments.deviations.mean(axis=1, keepdims=True)
        spread = np.einsum("fkj,fkj->fj", means, means) * (moments.totals > 0)
        return [], [spread, moments.variances, np.sqrt(moments.totals)]

    spreads, variances, deviations = rows.map_strips(read, depth=parts.depth)[1]
    rows.require_finite(variances[0] + deviations[0])
    check_scale(deviations[0].max() ** 2 or 1.0)
    relevance = np.empty(spreads.shape, dtype=np.float32)
    for found, spread, variance in zip(relevance, spreads, variances, strict=True):
        positive = variance[variance > 0]
        spread /= variance + (
            _VARIANCE_FLOOR * np.median(positive) if positive.size else 1
        )
        found[:] = spread / (spread.max() or 1.0)
    return View(rows, relevance, deviations, is_ranked)
