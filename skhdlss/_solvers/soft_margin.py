"""The squared-hinge SVM, for classes that no hyperplane separates.

    min ½‖w‖² + ½ Σ cᵢ max(0, 1 − yᵢfᵢ)²

Given the rows inside the margin this is ridge regression, so Newton's method ends in
a finite number of steps. The dual is the hard margin's on K + diag(1/c).
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._linalg import Space
from .._utils import Array
from .leave_out import ridge_leave_out
from .outside import nearest_by_solver
from .solution import Settings, Solution, balance, first_certified

_POLISHING_STEPS, _MOST_HALVINGS = 5, 40
# A row this near the margin may count as inside it or not.
_ON_THE_MARGIN = 1e-12


class _Point(NamedTuple):
    normal: Array
    intercept: Array
    scores: Array


def solve_soft_margin(
    space: Space, signs: Array, penalties: Array, settings: Settings
) -> Solution:
    """Return the solution with the least gap; Clarabel is tried if `solver` misses."""
    solver, tol, max_iter = settings

    def attempt(name: str) -> Solution:
        if name == "auto":
            return _newton(space, signs, penalties, np.ones(len(signs), bool), max_iter)
        points = space.coordinates().rows.dense()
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
