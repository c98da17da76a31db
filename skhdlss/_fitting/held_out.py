"""Solve any rule, and find the scores that it would give to new rows."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from .._utils import Array
from .problem import Fit, Problem, Rule

# A fold's scale is the full fit's if within this many decades. A rule that divides by
# variances is allowed less while they have so few degrees of freedom as to be erratic.
_SAME_SCALE, _SAME_ERRATIC_SCALE, _FEW_DEGREES = 1.0, 0.3, 12


def solve(problem: Problem) -> Fit:
    """Fit the problem's rule to all its rows."""
    fit = problem.plan.rule.solve(problem)
    _check_gap(fit.gap, problem.plan.rule.settings.tol, "The")
    return fit


def held_out_scores(problem: Problem, fit: Fit, rule: Rule | None = None) -> Array:
    """Score each of the user's rows by fits that did not see it, (n_scores, n_rows).

    A row's scores are averaged over the folds that test it, and are NaN if none does.
    """
    if fit.held_out is not None:
        return fit.held_out
    rule, folds, gap = rule or problem.plan.rule, problem.folds, 0.0
    separations = np.subtract(*problem.labels.side_means(fit.at_means()))
    total = np.zeros((len(separations), len(problem.sample.positions)))
    for fold, refit in enumerate(fit.refits or rule.refits(problem), 1):
        rows = np.flatnonzero(folds.given_tested[fold])
        places = np.cumsum(folds.tested[fold])[problem.sample.positions[rows]] - 1
        scores = refit.scores[:, places]
        if refit.separations is not None:
            scores *= _rescaling(problem, separations, refit.separations)
        total[:, rows] += scores
        gap = max(gap, refit.gap)
    _check_gap(gap, rule.settings.tol, "A fold's")
    times = folds.given_tested.sum(axis=0)
    total /= np.where(times, times, np.nan)
    return total


def _rescaling(problem: Problem, full: Array, fold: Array) -> Array:
    """Return the factors that put a fold's scores on the full fit's scale, as a column.

    A fold on other columns has another scale. So has one that the SVM or DWD can
    separate when the full fit cannot, or whose few rows give an LDA a variance near 0.
    Any other fold's scores are right as they are.
    """
    n_scores = problem.labels.n_scores
    full, fold = (each.reshape(-1, n_scores).sum(axis=1) for each in (full, fold))
    factors = np.divide(
        full, fold, out=np.ones(len(full)), where=(full > 0) & (fold > 0)
    )
    if not problem.selection:
        freedom = problem.labels.counts.sum() - problem.labels.n_classes
        is_erratic = problem.plan.rule.needs_variances and freedom <= _FEW_DEGREES
        decades = _SAME_ERRATIC_SCALE if is_erratic else _SAME_SCALE
        factors[np.abs(np.log10(factors)) < decades] = 1.0
    return factors.repeat(n_scores)[:, None]


def _check_gap(gap: float, tol: float, whose: str) -> None:
    if gap > tol:
        warnings.warn(
            f"{whose} relative duality gap is {gap:.1e}, above tol={tol:g}, with every "
            "solver that was tried. Standardise columns of very different scales, or "
            "raise `max_iter` or `tol`.",
            ConvergenceWarning,
            stacklevel=4,
        )
