"""The hard-margin SVM: min ½‖w‖² subject to yᵢ(w·xᵢ + b) ≥ 1.

In high dimension most rows are support vectors. So fit them all exactly, drop those
whose weight has the wrong sign, add those inside the margin, and repeat. In low
dimension that exchange can cycle; there the nearest points of the two hulls name the
support, or prove that the classes cannot be separated.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from .._data import ROWS, wrap
from .._linalg import CoordinateSpace, Space, as_coordinates
from .._utils import TINY, Array
from .leave_out import ridge_leave_out
from .outside import nearest_by_least_squares, nearest_by_solver
from .solution import Settings, Solution, first_certified, side_shares

_MAX_EXCHANGES, _POLISHING_EXCHANGES, _MAX_ROUNDS = 20, 5, 100
# A row that is this little inside the margin is on it.
_ON_THE_MARGIN = 1e-11
# For held-out scores that is more generous, unless too many rows are there to pair up.
_HOLDING, _MOST_HOLDING = 1e-7, 2000
# A row's weight that is less than this share of the largest is rounding error.
_NO_PULL = 1e-9
# The scores' own rounding leaves this gap for each unit of narrowness.
_SCORE_ROUNDING = 1e-13
# A margin narrower than this that cannot be certified rests on the data's rounding.
_TOO_NARROW = 1e7
# Outside solvers cannot tell from none a squared margin within 1e4 of the resolution.
_OUTSIDE_RESOLUTION = 1e-4


class _Inseparable(Exception):
    """The hulls of the two sides meet, to within rounding."""


def solve_hard_margin(
    space: Space, signs: Array, settings: Settings
) -> Solution | None:
    """Return the solution with the least gap, or None if no hyperplane separates.

    Clarabel is tried if the chosen solver misses `tol`, and then the project's own,
    which resolves the narrowest margins.
    """
    if space.conflicts(signs).any():
        return None
    try:
        best = first_certified(_attempts(space, signs, settings), settings.tol)
    except _Inseparable, LookupError:
        return None
    is_doubtful = best.gap > settings.tol and _narrowness(space, best) > _TOO_NARROW
    return None if is_doubtful else best


def _attempts(space: Space, signs: Array, settings: Settings) -> Iterator[Solution]:
    solver, tol, max_iter = settings
    if space.is_wide and solver == "auto":
        everyone = np.ones(space.n_rows, dtype=bool)
        found, steps = _exchange(space, signs, everyone, min(max_iter, _MAX_EXCHANGES))
        max_iter -= steps
        if found and _is_resolved(found.normal, found.dual, space, space.resolution):
            yield found
    coordinates = as_coordinates(space)
    for name in dict.fromkeys([solver, "clarabel", "auto"]):
        rounds = max_iter if name == "auto" else _MAX_ROUNDS
        with suppress(RuntimeError):  # Non-negative least squares ran out of steps.
            if found := _grow_working_set(coordinates, signs, name, tol, rounds):
                yield found.within(space)
                if found.gap <= _SCORE_ROUNDING * _narrowness(coordinates, found):
                    return


def _narrowness(space: Space, solution: Solution) -> float:
    """Return the spread of the rows over the margin."""
    return space.norm_bound(solution.normal) * space.scale**0.5


def _is_resolved(normal: Array, dual: Array, space: Space, resolution: float) -> bool:
    """Say whether a combination of the rows is longer than rounding could make it."""
    return bool(space.inner(normal, normal) > 16 * resolution * (dual @ dual))


def _exchange(
    space: Space, signs: Array, support: Array, max_steps: int
) -> tuple[Solution | None, int]:
    """Move rows in and out of the support. Return the result and the steps taken."""
    steps = 0
    with suppress(np.linalg.LinAlgError):
        for steps in range(1, max_steps + 1):
            normal, intercept, dual = space.interpolate(signs, support)
            depths = 1 - signs * (space.project(normal) + intercept)
            following = np.where(support, signs * dual > 0, depths > _ON_THE_MARGIN)
            is_settled = (following == support).all() or not following.any()
            if is_settled or steps == max_steps:
                solution = _certify(space, signs, normal, dual)
                return solution and replace(solution, n_iter=steps), steps
            support = following
    return None, steps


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
    hull_weights = side_shares(signs, np.maximum(signs * dual, TINY))
    between = space.combine(signs * hull_weights)
    ratio = 4 / (space.inner(between, between) * space.inner(normal, normal))
    scores = projections * factor + intercept
    # A row on the margin holds the rule in place even if the solver gave it no weight.
    holds = signs * scores < 1 + _HOLDING
    holds &= holds.sum() <= _MOST_HOLDING
    ridge = np.where((dual != 0) | holds, 0.0, np.inf)
    # Held-out scores ask which rows pull at all, and rounding must not decide that.
    pulls = np.abs(dual) > _NO_PULL * np.abs(dual).max()
    leave_out = ridge_leave_out(space, signs, scores, ridge, dual * pulls)
    return Solution(normal, intercept, scores, dual, leave_out, float(abs(1 - ratio)))


def _grow_working_set(
    space: CoordinateSpace, signs: Array, solver: str, tol: float, max_rounds: int
) -> Solution | None:
    """Solve on the rows nearest the boundary, and add rows until none intrudes."""
    size, unit = space.rows.shape[1] + 100, space.scale**0.5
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
        points = (space.rows.take(rows, ROWS).dense() - origin) / unit
        local = _solve_points(points, signs[rows], solver, space.resolution / unit**2)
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
            best = solution if improved else best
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
    best = min(filter(None, [polished, raw]), key=lambda each: each.gap, default=None)
    is_narrow = not best or best.normal @ best.normal * resolution > _OUTSIDE_RESOLUTION
    if solver != "auto" and is_narrow:
        require_gap(nearest_by_least_squares(points, signs))
    return best
