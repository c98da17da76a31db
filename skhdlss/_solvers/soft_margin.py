"""The squared-hinge SVM, for classes that no hyperplane separates.

    min ½‖w‖² + ½ Σ cᵢ max(0, 1 − yᵢfᵢ)²

Given the rows inside the margin this is ridge regression, so Newton's method ends in
a finite number of steps. The dual is the hard margin's on K + diag(1/c).
"""

from dataclasses import replace
from functools import partial

import numpy as np

from .._typing import Array
from .hulls import nearest_by_solver
from .leave_out import ridge_influence
from .solution import Solution, balance
from .spaces import GramSpace, Space

_POLISHING_STEPS = 5


def solve_soft_margin(
    space: Space, signs: Array, penalties: Array, solver: str, tol: float, max_iter: int
) -> Solution:
    """Return the solution with the least gap; Clarabel is tried if `solver` misses."""
    found = []
    for name in dict.fromkeys([solver, "clarabel"]):
        if name == "auto":
            inside = np.ones(space.n_rows, dtype=bool)
            found.append(_newton(space, signs, penalties, inside, max_iter))
        else:
            points = space.coordinates().matrix.dense()
            points = (points - points.mean(axis=0)) / space.scale**0.5
            ridge = 1 / (penalties * space.scale)
            inside = nearest_by_solver(points, signs, ridge, name) > 0
            polished = _newton(space, signs, penalties, inside, _POLISHING_STEPS)
            found.append(replace(polished, solver=name))
        if found[-1].gap <= tol:
            break
    return min(found, key=lambda solution: solution.gap)


def _newton(
    space: Space, signs: Array, penalties: Array, inside: Array, max_iter: int
) -> Solution:
    def objective(normal: Array, scores: Array) -> float:
        slack = np.maximum(1 - signs * scores, 0.0)
        return float(space.inner(normal, normal) + penalties @ slack**2) / 2

    state: list[Array] = []
    for n_iter in range(1, max_iter + 1):  # noqa: B007
        ridge = np.where(inside, 1 / penalties, np.inf)
        normal, intercept = space.factor(ridge).fit(signs)
        target = [normal, intercept, space.project(normal) + intercept]
        margins = signs * target[2]
        if np.where(inside, margins < 1 + 1e-12, margins > 1 - 1e-12).all():
            state = target
            break
        if state:
            ceiling = objective(state[0], state[2])
            for _ in range(40):
                if objective(target[0], target[2]) < ceiling:
                    break
                target = [
                    (old + new) / 2 for old, new in zip(state, target, strict=True)
                ]
        state = target
        margins = signs * state[2]
        inside = margins <= max(1.0, margins.min())

    normal, intercept, scores = state
    multipliers = penalties * np.maximum(1 - signs * scores, 0.0)
    forces = signs * multipliers
    multipliers *= balance(signs, multipliers)
    pull = space.combine(signs * multipliers)
    bound = (
        multipliers @ (1 - multipliers / penalties / 2) - space.inner(pull, pull) / 2
    )
    dual = normal if isinstance(space, GramSpace) else forces
    return Solution(
        normal,
        float(intercept),
        scores,
        dual,
        partial(ridge_influence, space, signs, ridge, dual),
        abs(1 - bound / objective(normal, scores)),
        n_iter,
        separable=False,
    )
