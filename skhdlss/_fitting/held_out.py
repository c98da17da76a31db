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
    rule = rule or problem.plan.rule
    separations = np.subtract(*problem.labels.side_means(fit.at_means()))
    refits = list(fit.refits or rule.refits(problem))
    _check_gap(max((r.gap for r in refits), default=0), rule.settings.tol, "A fold's")
    scores = (
        r.scores * _rescaling(problem, separations, r.separations) for r in refits
    )
    return problem.folds.pooled(scores, problem.sample, len(separations))


def _rescaling(problem: Problem, full: Array, fold: Array) -> Array:
    """Return the factors that put a fold's scores on the full fit's scale, as a column.

    A fold on other columns has another scale. So has one that the SVM or DWD can
    separate when the full fit cannot, or whose few rows give an LDA a variance near 0.
    Any other fold's scores are right as they are.
    """
    n_scores = problem.labels.n_scores
    full, fold = (each.reshape(-1, n_scores).sum(axis=1) for each in (full, fold))
    are_separated = (full > 0) & (fold > 0)
    factors = np.divide(full, fold, out=np.ones(len(full)), where=are_separated)
    if not problem.plan.selection:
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
