"""The rule of `AutoDiscriminant`: ridge paths on two views and five weightings."""

from dataclasses import dataclass

import numpy as np

from .._data import Labels, widen
from .._linalg import RidgeProblem, ridge_problem, shared_products
from .._utils import Array
from .blending import BlendFit, Family, HeldOut, run_fits
from .problem import Problem, Rule
from .views import make_views

# Multiples of the mean eigenvalue, from data piling to the mean difference.
RIDGES = np.array([1e-7, 1e-5, 3e-4, 0.01, 0.1, 1, 30])
# A column's weight is its relevance F to one of these powers, or is found jointly.
WEIGHTINGS = "equal", "F", "F²", "F⁴", "joint"
_POWERS = 1, 2, 4
# The joint weights are a power of the coefficients at this ridge, found over and over.
_JOINT_RIDGE, _JOINT_POWER, _JOINT_ROUNDS = np.array([1.0]), 1.5, 4
# Weighted rules use the most relevant thousand columns, or a fiftieth if that is more,
# and drop those of negligible weight.
_CANDIDATES, _CANDIDATE_SHARE, _LEAST_WEIGHT = 1000, 0.02, 3e-3
# Weights are noisy until each class has about this many rows.
_ROWS_FOR_WEIGHTS = 50


@dataclass(frozen=True)
class Blend(Rule):
    """Every view, weighting and ridge, averaged by their held-out scores."""

    ranks: bool
    is_tuned = is_searched = True

    def solve(self, problem: Problem, fold: int = 0) -> BlendFit:
        views, knots = make_views(problem, self.ranks)
        count = max(_CANDIDATES, int(_CANDIDATE_SHARE * problem.matrix.shape[1]))
        candidates = [view.candidates(count) for view in views]
        views = [
            view.prefetched(np.unique(each))
            for view, each in zip(views, candidates, strict=True)
        ]
        products = [shared_products(view.rows) for view in views]

        def fit(view: int, fold: int) -> list[Family]:
            labels, columns = problem.labels_of(fold), candidates[view][fold]
            whole = ridge_problem(
                views[view].rows, labels, problem.folds.tested[fold], products[view]
            )
            found = [Family.of(view, None, whole.solve(RIDGES), fold)]
            relevance = views[view].relevance[fold, columns].astype(np.float64)
            part = whole.take(columns)
            joint = _joint_weights(part, relevance)
            for weights in *(relevance**power for power in _POWERS), joint:
                kept, narrow = _narrowed(part, weights)
                path = narrow.solve(RIDGES, weights[kept])
                found.append(Family.of(view, columns[kept], path, fold))
            return found

        families = run_fits(problem, len(views), fit)
        held_out = HeldOut(problem, families, len(RIDGES))
        priors = np.tile(_log_priors(problem.labels), len(views))
        verdicts = map(held_out.judge, range(len(families)))
        return held_out.fit(
            views, knots, [held_out.mixture(each, priors) for each in verdicts]
        )


def _narrowed(problem: RidgeProblem, weights: Array) -> tuple[Array, RidgeProblem]:
    """Drop the columns of negligible weight."""
    kept = np.flatnonzero(weights >= _LEAST_WEIGHT * weights.max())
    return kept, problem if len(kept) == len(weights) else problem.take(kept, False)


def _joint_weights(problem: RidgeProblem, weights: Array) -> Array:
    """Weight each column by its coefficients in a rule that has the others too."""
    n_columns = len(weights)
    columns = np.arange(n_columns)
    for _ in range(_JOINT_ROUNDS):
        kept, problem = _narrowed(problem, weights)
        coef = problem.solve(_JOINT_RIDGE, weights[kept]).mixed(np.ones(1))[0]
        columns, sizes = columns[kept], np.linalg.norm(coef, axis=0)
        weights = (sizes / (sizes.max() or 1.0)) ** _JOINT_POWER
    return widen(weights, columns, n_columns)


def _log_priors(labels: Labels) -> Array:
    """Favour equal weights, the more so the smaller the classes."""
    sizes = labels.counts * labels.independent_shares
    return np.log(
        [1 + _ROWS_FOR_WEIGHTS * np.mean(1 / sizes), *[1] * (len(WEIGHTINGS) - 1)]
    )
