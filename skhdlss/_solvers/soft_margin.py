"""The squared-hinge SVM, for classes that no hyperplane separates.

    min ½‖w‖² + ½ Σ cᵢ max(0, 1 − yᵢfᵢ)²

Given the rows inside the margin this is ridge regression, so Newton's method ends in
a finite number of steps. The dual is the hard margin's on K + diag(1/c).
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._data import Labels
from .._linalg import Space, as_coordinates
from .._utils import Array
from .leave_out import ridge_leave_out
from .outside import nearest_by_solver
from .solution import Settings, Solution, balance, first_certified

# Over the squared median distance D: they match DWD's knees of D/10 and D/10,000.
_PENALTY, _LARGE_PENALTY = 1e2, 1e8
_POLISHING_STEPS, _MOST_HALVINGS = 5, 40
# A row this near the margin may count as inside it or not.
_ON_THE_MARGIN = 1e-12


class _Point(NamedTuple):
    normal: Array
    intercept: Array
    scores: Array


def soften_margin(
    space: Space, signs: Array, weights: Array, distance: float, settings: Settings
) -> Solution:
    """Solve with the usual penalty, or the large one if that halves the held-out loss.

    The usual one neglects a signal far below `distance`, the spread of the rows.
    """

    def loss(scores: Array) -> float:
        return float(np.nansum(weights * np.maximum(1 - signs * scores, 0.0) ** 2))

    usual, large = (each / distance**2 * weights for each in (_PENALTY, _LARGE_PENALTY))
    solution = solve_soft_margin(space, signs, usual, settings)
    points = as_coordinates(space)  # A Gram matrix would lose the large one's digits.
    # One step shows whether the large penalty has anything to offer.
    ridge = np.where(signs * solution.scores < 1, 1 / large, np.inf)
    normal, intercept = points.factor(ridge).fit(signs)
    if loss(points.project(normal) + intercept) < loss(solution.scores) / 2:
        own_solver = settings._replace(solver="auto")
        other = solve_soft_margin(points, signs, large, own_solver)
        sides = Labels(1 * (signs > 0), weights, np.arange(2))
        is_better = loss(other.leave_out(sides)) < loss(solution.leave_out(sides)) / 2
        if is_better and other.gap <= settings.tol:
            dual = points.dual(other.normal) if space.is_wide else other.dual
            return replace(other, dual=dual).within(space)
    return solution


def solve_soft_margin(
    space: Space, signs: Array, penalties: Array, settings: Settings
) -> Solution:
    """Return the solution with the least gap; Clarabel is tried if `solver` misses."""
    solver, tol, max_iter = settings

    def attempt(name: str) -> Solution:
        if name == "auto":
            return _newton(space, signs, penalties, np.ones(len(signs), bool), max_iter)
        points = as_coordinates(space).rows.dense()
        points = (points - points.mean(axis=0)) / space.scale**0.5
        duals = nearest_by_solver(points, signs, 1 / (penalties * space.scale), name)
        polished = _newton(space, signs, penalties, duals > 0, _POLISHING_STEPS)
        return replace(polished, solver=name)

    return first_certified(map(attempt, dict.fromkeys([solver, "clarabel"])), tol)


def _newton(
    space: Space, signs: Array, penalties: Array, inside: Array, max_iter: int
) -> Solution:
    def objective(point: _Point) -> float:
        slack = np.maximum(1 - signs * point.scores, 0.0)
        return float(space.inner(point.normal, point.normal) + penalties @ slack**2) / 2

    def line_search(start: _Point, end: _Point) -> _Point:
        ceiling = objective(start)
        for _ in range(_MOST_HALVINGS):
            if objective(end) < ceiling:
                break
            end = _Point(*((a + b) / 2 for a, b in zip(start, end, strict=True)))
        return end

    point = None
    for n_iter in range(1, max_iter + 1):  # noqa: B007
        ridge = np.where(inside, 1 / penalties, np.inf)
        normal, intercept = space.factor(ridge).fit(signs)
        target = _Point(normal, intercept, space.project(normal) + intercept)
        depths = 1 - signs * target.scores
        is_optimal = (np.where(inside, depths, -depths) > -_ON_THE_MARGIN).all()
        point = target if is_optimal or not point else line_search(point, target)
        if is_optimal:
            break
        margins = signs * point.scores
        inside = margins <= max(1.0, margins.min())

    assert point
    multipliers = penalties * np.maximum(1 - signs * point.scores, 0.0)
    forces = signs * multipliers
    multipliers *= balance(signs, multipliers)
    normal = space.combine(signs * multipliers)
    dual_objective = multipliers @ (1 - multipliers / penalties / 2)
    dual_objective -= space.inner(normal, normal) / 2
    leave_out = ridge_leave_out(space, signs, point.scores, ridge, forces)
    gap = abs(1 - dual_objective / objective(point))
    return Solution(*point, forces, leave_out, gap, n_iter, separable=False)
