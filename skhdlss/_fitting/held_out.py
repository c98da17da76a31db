"""Solve any rule, and find the scores that it would give to new rows."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from .._utils import Array
from .problem import Fit, Problem, Rule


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
    total = np.zeros((len(fit.at_means()), len(problem.sample.positions)))
    for fold, refit in enumerate(fit.refits or rule.refits(problem), 1):
        rows = np.flatnonzero(folds.given_tested[fold])
        places = np.cumsum(folds.tested[fold])[problem.sample.positions[rows]] - 1
        total[:, rows] += refit.scores[:, places]
        gap = max(gap, refit.gap)
    _check_gap(gap, rule.settings.tol, "A fold's")
    times = folds.given_tested.sum(axis=0)
    total /= np.where(times, times, np.nan)
    return total


def _check_gap(gap: float, tol: float, whose: str) -> None:
    if gap > tol:
        warnings.warn(
            f"{whose} relative duality gap is {gap:.1e}, above tol={tol:g}, with every "
            "solver that was tried. Standardise columns of very different scales, or "
            "raise `max_iter` or `tol`.",
            ConvergenceWarning,
            stacklevel=4,
        )
