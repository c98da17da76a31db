"""The rules of `AutoDiscriminant`: a ridge path for each view and weighting."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._data import Labels, Matrix, widen
from .._linalg import RidgeProblem, ridge_problem
from .._utils import Array
from .design import Design
from .relevance import Table
from .rules import Blend, BlendFit, Family, blend_folds, score_rules, sum_rules
from .shares import judge_rules
from .views import View

# Multiples of the mean eigenvalue, from data piling to the mean difference.
RIDGES = np.array([1e-7, 1e-5, 3e-4, 0.01, 0.1, 1, 30])
# Equal weights suit a signal in many columns, the relevance F to the fourth power one
# in a few strong markers, and joint weights one in a few columns that work together.
WEIGHTINGS = "equal", "F⁴", "joint"
# The joint weights are a power of the coefficients at this ridge, found over and over.
_JOINT_RIDGE, _JOINT_POWER, _JOINT_ROUNDS = np.array([1.0]), 1.5, 4
# Weighted rules use the most relevant thousand columns, or a fiftieth if that is more,
# and drop those of negligible weight.
_CANDIDATES, _CANDIDATE_SHARE, _LEAST_WEIGHT = 1000, 0.02, 3e-3
# Weights are noisy until each class has about this many rows.
_ROWS_FOR_WEIGHTS = 50


def fit_auto(rows: Matrix, views: Sequence[View], design: Design) -> BlendFit:
    """Fit every view, weighting and ridge, and average them by held-out scores."""
    tables, (n_rows, n_columns) = design.tables(rows, views), rows.shape
    count = max(_CANDIDATES, int(_CANDIDATE_SHARE * n_columns))
    pools = {view: _pool(table, count) for view, table in tables.items()}
    tables = {view: table.without_folds() for view, table in tables.items()}
    is_wide = n_rows <= n_columns
    grams = {view: table.rows.gram() for view, table in tables.items() if is_wide}

    def families(view: str, fold: int) -> Iterator[Family]:
        targets, pool = design.targets[fold], pools[view]
        problem = ridge_problem(tables[view].rows, targets, grams.get(view))
        yield Family(problem, slice(None), None, RIDGES)
        places = pool.candidates[fold]
        if len(pool.columns) < n_columns or is_wide:
            problem = ridge_problem(pool.table.rows, targets)
        problem, columns = problem.take(places), pool.columns[places]
        relevance = pool.table.relevance[fold, places].astype(np.float64)
        for name in WEIGHTINGS[1:]:
            is_joint = name == "joint"
            weights = _joint_weights(problem, relevance) if is_joint else relevance**4
            kept = _weighty(weights)
            yield Family(problem.take(kept), columns[kept], weights[kept], RIDGES)

    shape = len(views), len(WEIGHTINGS), len(RIDGES)
    is_judged = design.judged_rows(int(np.prod(shape)))
    scores = score_rules(families, list(tables), design, is_judged)
    priors = _log_priors(design.labels)
    mixtures = [
        m.mixture(priors) for m in judge_rules(scores, shape, design, is_judged)
    ]
    coefs, intercept = sum_rules(families, tables, design, 0, mixtures[0])
    return BlendFit(
        Blend({view.name: view for view in views}, coefs),
        intercept,
        blend_folds(families, tables, design, scores, mixtures),
        mixtures[0],
        {view: table.deviations[0] for view, table in tables.items()},
    )


class _Pool(NamedTuple):
    """The columns that any fit has among its candidates, and each fit's own places."""

    table: Table
    columns: Array
    candidates: Array


def _pool(table: Table, count: int) -> _Pool:
    columns = np.unique(candidates := table.candidates(count))
    return _Pool(table.take(columns), columns, columns.searchsorted(candidates))


def _weighty(weights: Array) -> Array:
    """Return the columns whose weight is not negligible."""
    return np.flatnonzero(weights >= _LEAST_WEIGHT * weights.max())


def _joint_weights(problem: RidgeProblem, weights: Array) -> Array:
    """Weight each column by its coefficients in a rule that has the others too."""
    columns = np.arange(n_columns := len(weights))
    for _ in range(_JOINT_ROUNDS):
        kept = _weighty(weights)
        problem, columns = problem.take(kept), columns[kept]
        coef = problem.coefficients(_JOINT_RIDGE, weights[kept], np.ones(1))
        sizes = np.linalg.norm(coef, axis=0)
        weights = (sizes / (sizes.max() or 1.0)) ** _JOINT_POWER
    return widen(weights, columns, n_columns)


def _log_priors(labels: Labels) -> Array:
    """Favour equal weights, the more so the smaller the classes."""
    sizes = labels.counts * labels.independent_shares
    equal = 1 + _ROWS_FOR_WEIGHTS * np.mean(1 / sizes)
    return np.log([equal if name == "equal" else 1 for name in WEIGHTINGS])
