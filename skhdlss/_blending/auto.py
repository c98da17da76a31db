"""The rules of `AutoDiscriminant`: a ridge path for each view and weighting."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from .._data import COLUMNS, ROWS, Labels, Matrix, widen
from .._linalg import RidgeProblem, Targets, ridge_problem
from .._utils import Array
from .design import Design
from .model import BlendFit
from .prepared import prepare
from .relevance import Table
from .rules import Family, blend_folds, sum_rules, try_rules
from .views import View

# Multiples of the mean eigenvalue, from data piling to the mean difference.
RIDGES = np.array([1e-7, 1e-5, 3e-4, 0.01, 0.1, 1, 30])
# Equal weights suit a signal in many columns, the relevance F to the fourth power one
# in a few strong markers, and joint weights one in a few columns that work together.
WEIGHTINGS = "equal", "F⁴", "joint"
# The joint weights are a power of the coefficients at this ridge, found over and over.
_JOINT_RIDGE, _JOINT_POWER, _JOINT_ROUNDS = np.array([1.0]), 1.5, 4
# Weighted rules use the most relevant 500 columns, or a fiftieth if that is more,
# and drop those of negligible weight.
_CANDIDATES, _CANDIDATE_SHARE, _LEAST_WEIGHT = 500, 0.02, 3e-3
# Weights are noisy until each class has about this many rows.
_ROWS_FOR_WEIGHTS = 50
# A column with this many times the variance of all lesser ones together drowns them.
_DROWNING = 10


def fit_auto(
    rows: Matrix, views: Sequence[View], design: Design, normalize: bool | str
) -> BlendFit:
    """Fit every view, weighting and ridge, and average them by held-out scores."""
    prepared, (n_rows, n_columns) = prepare(rows, design.labels, normalize), rows.shape
    tables = design.tables(prepared.rows, views)
    count = max(_CANDIDATES, int(_CANDIDATE_SHARE * n_columns))
    pools = {view: table.take(table.pool(count)) for view, table in tables.items()}
    tables = {view: table.without_folds() for view, table in tables.items()}
    caps = {view: _caps(table.deviations[0]) for view, table in tables.items()}
    is_wide = n_rows <= n_columns

    def prepare_rules(view: str, fold: int | None) -> Any:
        """Return a fold's weightings, or with no fold the view's Gram matrix."""
        if fold is None:
            return tables[view].rows.gram(caps[view]) if is_wide else None
        return _weightings(pools[view], count, caps[view], design, fold)

    # Threads share this work best if a long product runs beside the many short steps.
    tasks = list(product(tables, [None, *range(len(design.targets))]))
    known = dict(zip(tasks, design.run(prepare_rules, tasks, "Weights"), strict=True))

    def families(view: str, fold: int) -> Iterator[Family]:
        targets, pool, cap = design.targets[fold], pools[view], caps[view]
        problem = ridge_problem(tables[view].rows, targets, known[view, None])
        yield Family(problem, slice(None), None if cap is None else cap**2, RIDGES)
        if len(pool.columns) < n_columns or is_wide:
            problem = ridge_problem(pool.rows, targets)
        for places, weights in known[view, fold]:
            yield Family(problem.take(places), pool.columns[places], weights, RIDGES)

    trial = try_rules(families, tables, design, len(WEIGHTINGS), len(RIDGES))
    priors = _log_priors(design.labels)
    mixtures = [merits.mixture(priors) for merits in trial.merits]
    coefs, intercepts = sum_rules(trial, 0, mixtures[0])
    held_out = blend_folds(trial, mixtures)
    return BlendFit(prepared, tables, mixtures[0], coefs, intercepts, held_out)


def _caps(deviations: Array) -> Array | None:
    """Return scales that cut down the few columns, if any, that drown the others."""
    variances = np.sort(deviations[deviations > 0]) ** 2
    drowns = variances[1:] > _DROWNING * np.cumsum(variances)[:-1]
    if not (drowns := drowns & (np.arange(len(drowns)) >= len(variances) / 2)).any():
        return None
    largest = np.sqrt(variances[drowns.argmax()])
    return largest / np.maximum(deviations, largest)


def _weightings(
    pool: Table, count: int, caps: Array | None, design: Design, fold: int
) -> list[tuple[Array, Array]]:
    """Return, for each unequal weighting, places in the pool and their weights."""
    places, training = pool.candidates(count, fold), design.targets[fold].training
    relevance = pool.relevance[fold, places].astype(np.float64)
    caps = np.ones(len(places)) if caps is None else caps[pool.columns[places]]
    labels = design.labels.reweighted(design.folds.weights[fold]).take(training)
    rows = pool.rows.take(places, COLUMNS).take(training, ROWS).loaded()
    problem, found = ridge_problem(rows, Targets(labels, design.batches[training])), []
    for name in WEIGHTINGS[1:]:
        is_joint = name == "joint"
        weights = _joint_weights(problem, relevance, caps) if is_joint else relevance**4
        kept = _weighty(weights)
        found.append((places[kept], weights[kept] * caps[kept] ** 2))
    return found


def _weighty(weights: Array) -> Array:
    """Return the columns whose weight is not negligible."""
    return np.flatnonzero(weights >= _LEAST_WEIGHT * weights.max())


def _joint_weights(problem: RidgeProblem, weights: Array, caps: Array) -> Array:
    """Weight each column by its coefficients in a rule that has the others too."""
    columns = np.arange(n_columns := len(weights))
    for _ in range(_JOINT_ROUNDS):
        kept = _weighty(weights)
        problem, columns = problem.take(kept), columns[kept]
        weights = weights[kept] * caps[columns] ** 2
        coef = problem.coefficients(_JOINT_RIDGE, weights, np.ones(1))
        sizes = np.linalg.norm(coef, axis=0) / caps[columns]
        weights = (sizes / (sizes.max() or 1.0)) ** _JOINT_POWER
    return widen(weights, columns, n_columns)


def _log_priors(labels: Labels) -> Array:
    """Favour equal weights, the more so the smaller the classes."""
    sizes = labels.counts * labels.independent_shares
    equal = 1 + _ROWS_FOR_WEIGHTS * np.mean(1 / sizes)
    return np.log([equal if name == "equal" else 1 for name in WEIGHTINGS])
