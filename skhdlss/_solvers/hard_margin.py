"""The hard-margin SVM: min ½‖w‖² subject to yᵢ(w·xᵢ + b) ≥ 1.

In high dimension most rows are support vectors. So fit them all exactly, drop those
whose weight has the wrong sign, add those inside the margin, and repeat. In low
dimension that exchange can cycle; there the nearest points of the two hulls name the
support, or prove that the classes cannot be separated.
"""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from .._data import wrap
from .._typing import Array
from .hulls import nearest_by_least_squares, nearest_by_solver
from .leave_out import ridge_influence
from .solution import Solution, side_shares
from .spaces import CoordinateSpace, GramSpace, Space

_MAX_EXCHANGES = 20
_POLISHING_EXCHANGES = 5
_MAX_ROUNDS = 100


class _Inseparable(Exception):
    """The hulls of the two sides meet, to within rounding."""


def solve_hard_margin(
    space: Space, signs: Array, solver: str, tol: float, max_iter: int
) -> Solution | None:
    """Return the solution with the least gap, or None if no hyperplane separates.

    Clarabel is tried if the chosen solver misses `tol`, and then the project's own,
    which resolves the narrowest margins.
    """
    found: list[Solution | None] = []
    if isinstance(space, GramSpace):
        first, second = space.near_copies.T
        if (signs[first] != signs[second]).any():
            return None
        if solver == "auto":
            everything = np.ones(space.n_rows, dtype=bool)
            best, steps = _exchange(
                space, signs, everything, min(max_iter, _MAX_EXCHANGES)
            )
            if (
                best
                and best.gap <= tol
                and _is_resolved(best.normal, best.dual, space, space.resolution)
            ):
                return best
            found, max_iter = [best], max_iter - steps
    coordinates = space.coordinates()
    for name in dict.fromkeys([solver, "clarabel", "auto"]):
        rounds = max_iter if name == "auto" else _MAX_ROUNDS
        try:
            best = _grow_working_set(coordinates, signs, name, tol, rounds)
        except _Inseparable:
            return None
        except RuntimeError:  # Non-negative least squares ran out of steps.
            continue
        found.append(best and best.within(space))
        # No other solver could beat the rounding error of the scores themselves.
        if best and best.gap <= max(tol, 1e-13 * _narrowness(coordinates, best)):
            break
    best = _least_gap(found)
    if best and best.gap > tol and _narrowness(space, best) > 1e7:
        return None  # A margin too narrow to certify rests on the data's rounding.
    return best


def _narrowness(space: Space, solution: Solution) -> float:
    """Return the spread of the rows over the margin."""
    return space.norm_bound(solution.normal) * space.scale**0.5


def _is_resolved(normal: Array, dual: Array, space: Space, resolution: float) -> bool:
    """Say whether a combination of the rows is longer than rounding could make it."""
    return bool(space.inner(normal, normal) > 16 * resolution * (dual @ dual))


def _least_gap(found: list[Solution | None]) -> Solution | None:
    return min(filter(None, found), key=lambda solution: solution.gap, default=None)


def _exchange(
    space: Space, signs: Array, support: Array, max_steps: int
) -> tuple[Solution | None, int]:
    """Move rows in and out of the support. Return the result and the steps taken."""
    steps = 0
    with suppress(np.linalg.LinAlgError):
        for steps in range(1, max_steps + 1):
            normal, intercept, dual = _interpolate(space, signs, support)
            margins = signs * (space.project(normal) + intercept)
            following = np.where(support, signs * dual > 0, margins < 1 - 1e-11)
            if (
                (following == support).all()
                or steps == max_steps
                or not following.any()
            ):
                solution = _certify(space, signs, normal, dual)
                return solution and replace(solution, n_iter=steps), steps
            support = following
    return None, steps


def _interpolate(
    space: Space, signs: Array, support: Array
) -> tuple[Array, Array, Array]:
    """Return the shortest w that scores the support ±1, with b and its dual."""
    if isinstance(space, GramSpace):
        dual, intercept = space.factor(np.where(support, 0.0, np.inf)).fit(signs)
        return dual, intercept, dual
    assert isinstance(space, CoordinateSpace)
    # Working on the rows, not their products, keeps narrow margins accurate.
    points, targets = space.matrix.dense()[support], signs[support]
    centre = points.mean(axis=0)
    points, level = points - centre, targets.mean()
    inverse = np.linalg.pinv(points, rtol=1e-13)
    normal, dual = inverse @ (targets - level), np.zeros(space.n_rows)
    # X multiplies an error in the dual twice over, so a second round removes it.
    for _ in range(2):
        dual[support] += (normal - dual[support] @ points) @ inverse
        dual[support] -= dual[support].mean()
    return normal, level - normal @ centre, dual


def _certify(space: Space, signs: Array, normal: Array, dual: Array) -> Solution | None:
    """Scale a separating direction to margin 1 and measure its duality gap.

    The direction bounds the distance between the hulls from below, and the two points
    that `dual` picks in them bound it from above.
    """
    projections = space.project(normal)
    high, low = projections[signs > 0].min(), projections[signs < 0].max()
    if not high > low:
        return None
    factor, intercept = 2 / (high - low), -(high + low) / (high - low)
    normal, dual = normal * factor, dual * factor
    hull_weights = side_shares(signs, np.maximum(signs * dual, 1e-300))
    between = space.combine(signs * hull_weights)
    ratio = 4 / (space.inner(between, between) * space.inner(normal, normal))
    ridge = np.where(dual != 0, 0.0, np.inf)
    influence = partial(ridge_influence, space, signs, ridge, dual)
    scores = projections * factor + intercept
    return Solution(normal, intercept, scores, dual, influence, abs(1 - ratio))


def _grow_working_set(
    space: CoordinateSpace, signs: Array, solver: str, tol: float, max_rounds: int
) -> Solution | None:
    """Solve on the rows nearest the boundary, and add rows until none intrudes."""
    size, unit = space.matrix.shape[1] + 100, space.scale**0.5
    shares = side_shares(signs, np.ones(space.n_rows))
    origin, normal = space.combine(np.array([shares / 2, shares * signs]))
    chosen = np.zeros(space.n_rows, dtype=bool)
    best = None
    for n_rounds in range(1, max_rounds + 1):
        margins = np.where(chosen, np.inf, signs * space.project(normal))
        was_complete = chosen.all()
        for side in (np.flatnonzero(signs < 0), np.flatnonzero(signs > 0)):
            nearest = np.argpartition(margins[side], min(size, len(side) - 1))
            chosen[side[nearest[:size]]] = True
        rows = np.flatnonzero(chosen)
        points = (space.matrix.take(rows, 0).dense() - origin) / unit
        local = _solve_points(
            points, signs[rows], solver, space.resolution / space.scale
        )
        if local is None:
            break
        dual = np.zeros(space.n_rows)
        normal, dual[rows] = local.normal / unit, local.dual / unit**2
        origin = origin - local.intercept * normal / (normal @ normal)
        solution = _certify(space, signs, normal, dual)
        if solution:
            name = "newton" if solver == "auto" else solver
            solution = replace(solution, n_iter=n_rounds, solver=name)
            improved = best is None or solution.gap < best.gap
            best = _least_gap([best, solution])
            is_settled = solution.gap <= 2 * local.gap and not improved
            if solution.gap <= tol or is_settled or (was_complete and not improved):
                break
    return best


def _solve_points(
    points: Array, signs: Array, solver: str, resolution: float
) -> Solution | None:
    """Solve for a few normalised rows. None means that this solver failed."""
    space = CoordinateSpace(wrap(points))

    def require_gap(weights: Array) -> None:
        dual = signs * weights
        if not _is_resolved(dual @ points, dual, space, resolution):
            raise _Inseparable

    if solver == "auto":
        weights = nearest_by_least_squares(points, signs)
        require_gap(weights)
    else:
        weights = nearest_by_solver(points, signs, np.zeros(len(signs)), solver)
    raw = _certify(space, signs, (signs * weights) @ points, signs * weights)
    polished = _exchange(space, signs, weights > 0, _POLISHING_EXCHANGES)[0]
    best = _least_gap([polished, raw])
    if solver != "auto" and (
        best is None or best.normal @ best.normal * resolution > 1e-4
    ):
        # Outside solvers cannot tell a narrow margin from none.
        require_gap(nearest_by_least_squares(points, signs))
    return best
