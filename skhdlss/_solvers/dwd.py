"""Distance-weighted discrimination by a damped Newton method.

With margins uᵢ = yᵢ(w·xᵢ + b), the problem is

    min Σ sᵢ V(uᵢ)  subject to ‖w‖ ≤ 1,

where V(u) = u^−q above the knee r₀ = (q/C)^(1/(q+1)), and its tangent below.
The dual is

    max Σ κᵢ αᵢ^(q/(q+1)) − ‖Σ αᵢyᵢxᵢ‖  subject to 0 ≤ α ≤ Cs and yᵀα = 0,

with κᵢ = (1 + 1/q)(q sᵢ)^(1/(q+1)). At the optimum αᵢ = −sᵢV′(uᵢ).

The multiplier of the constraint is estimated by λ = ‖Σ αᵢyᵢxᵢ‖. That is right on the
sphere, and vanishes at an optimum inside it, so one iteration serves separated and
overlapping classes alike, and starts from any point.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .._typing import Array
from .dwd_cone import solve_cone_program
from .leave_out import ridge_influence
from .solution import Solution, balance, side_means, side_shares
from .spaces import CoordinateSpace, GramSpace, Space

_POLISHING_STEPS = 20


@dataclass(frozen=True)
class Problem:
    """Signs y, weights s, the knee r₀ and the exponent q."""

    signs: Array
    weights: Array
    knee: float
    exponent: float

    def loss(self, margins: Array, unit: float) -> float:
        """Return Σ sV(u), with lengths measured in `unit`."""
        distances = np.maximum(margins, self.knee)
        tangent = 1 + self.exponent * (1 - margins / distances)
        return float(self.weights @ ((unit / distances) ** self.exponent * tangent))


class _Point:
    """A feasible (w, b) with its multipliers and its duality gap."""

    def __init__(
        self, space: Space, problem: Problem, normal: Array, intercept: float
    ) -> None:
        signs, q = problem.signs, problem.exponent
        projections = space.project(normal)
        self.normal, self.intercept = normal, intercept
        self.scores = projections + intercept
        self.margins = signs * self.scores
        self.distances = np.maximum(self.margins, problem.knee)
        # Measuring in the least distance keeps every power within range.
        self.unit = self.distances.min()
        terms = problem.weights * (self.unit / self.distances) ** q
        self.multipliers = q * terms / self.distances
        self.curvature = (q + 1) * self.multipliers / self.distances
        self.loss = (q + 1) * terms.sum() - self.multipliers @ self.margins
        factors = balance(signs, self.multipliers)
        self.forces = signs * self.multipliers
        self.pull = space.combine(self.forces)
        self.strength = space.norm_bound(self.pull)
        dual = (q + 1) * terms @ factors ** (q / (q + 1))
        dual -= space.norm_bound(space.combine(self.forces * factors))
        self.gap = float(max(1 - dual / self.loss, 0.0))

    def damped_curvature(self, exponent: float, damping: float) -> Array:
        """Return sV″, lending some to rows below the knee, where the loss is straight.

        Without it a Newton step would throw such a row far past the knee.
        """
        depth = (exponent + 1) * (1 - self.margins / self.distances)
        return self.curvature * (damping / (damping + depth))


def solve_dwd(
    space: Space,
    problem: Problem,
    solver: str,
    tol: float,
    max_iter: int,
    start: Solution | None = None,
) -> Solution:
    """Solve to a relative duality gap of `tol`, from `start` if one is given.

    With `solver="auto"`, Clarabel is tried only if Newton's method misses `tol`. The
    answer with the least gap is returned.
    """
    found = []
    if solver == "auto":
        point = None if start is None else (start.normal, start.intercept)
        found.append(_newton(space, problem, tol, max_iter, point))
        if found[0].gap <= tol:
            return found[0]
    coordinates = space.coordinates()
    if found and isinstance(space, GramSpace) and found[0].n_iter < max_iter:
        # A singular Gram matrix cannot resolve an optimum inside the sphere.
        found.append(_newton(coordinates, problem, tol, max_iter).within(space))
        if found[1].gap <= tol:
            return found[1]
    point = solve_cone_program(
        coordinates.matrix.dense(),
        problem.signs,
        problem.weights,
        problem.knee,
        problem.exponent,
    )
    polished = _newton(coordinates, problem, tol, _POLISHING_STEPS, point)
    found.append(replace(polished.within(space), solver="clarabel"))
    return min(found, key=lambda solution: solution.gap)


@np.errstate(over="ignore", under="ignore")
def _newton(
    space: Space,
    problem: Problem,
    tol: float,
    max_iter: int,
    start: tuple[Array, float] | None = None,
) -> Solution:
    point = _Point(space, problem, *(start or _ridge_start(space, problem)))
    n_iter = 0
    with suppress(np.linalg.LinAlgError):
        while n_iter < max_iter:
            following = _step(space, problem, point, tol)
            if following is None:
                break
            # The gap goes as the square of the error in w, so take one step past `tol`.
            was_close = point.gap <= tol
            if was_close and following.gap > tol:
                break
            point, n_iter = following, n_iter + 1
            if was_close:
                break
    return _solution(space, problem, point, n_iter)


def _ridge_start(space: Space, problem: Problem) -> tuple[Array, float]:
    """Start from a ridge fit of the signs, which in high dimension separates them."""
    signs = problem.signs
    shares = side_shares(signs, problem.weights) * (len(signs) / 2)
    normal, intercept = space.factor(0.1 * space.scale / shares).fit(signs)
    length = space.norm_bound(normal)
    if length * space.scale**0.5 < 1e-12:  # The class means coincide.
        return 0 * normal, 0.0
    margins = signs * (space.project(normal) + intercept)
    # Overlapping classes do best with a short normal.
    unit = problem.knee
    factor, loss = 1 / length, problem.loss(margins / length, unit)
    while (
        margins.min() < 0
        and (shorter := problem.loss(margins * factor / 2, unit)) < loss
    ):
        factor, loss = factor / 2, shorter
    return normal * factor, float(intercept * factor)


def _step(space: Space, problem: Problem, point: _Point, tol: float) -> _Point | None:
    """Take a Newton step and a line search, or return None if neither helps."""
    normal, damping = point.normal, 0.03 * min(max(point.gap, 1e-16), 1.0) ** 0.5
    curvature = point.damped_curvature(problem.exponent, damping)
    strength = max(point.strength, 1e-14 * curvature.max() * point.unit**2)
    system = space.factor(strength / np.maximum(curvature, 1e-30 * curvature.max()))
    vectors, intercepts = system.solve(
        np.array([point.pull / strength, normal]),
        np.array([point.forces.sum() / strength, 0.0]),
    )
    # Stay within the constraint, linearised at w.
    free, restoring, squared = space.inner(np.array([*vectors, normal]), normal)
    excess = free - (1 - squared) / 2
    multiplier = excess / restoring if excess > 0 and restoring > 0 else 0.0
    change = vectors[0] - multiplier * vectors[1]
    lift = intercepts[0] - multiplier * intercepts[1]
    slopes = problem.signs * (space.project(change) + lift)
    along, across = free - multiplier * restoring, space.inner(change, change)

    def length_at(step: float) -> float:
        return max(1.0, squared + step * (2 * along + step * across)) ** 0.5

    def loss_at(step: float) -> float:
        margins = (point.margins + step * slopes) / length_at(step)
        return problem.loss(margins, point.unit)

    step, loss = 1.0, loss_at(1.0)
    ceiling = point.loss * (1 + 1e-14)
    while not loss <= ceiling:
        step /= 2
        if step < 1e-12:
            return None
        loss = loss_at(step)
    if loss < point.loss * (1 - 1e-6):
        ratio = 1.5 if step == 1 else 0.6
        while (better := loss_at(step * ratio)) < loss:
            step, loss = step * ratio, better
    length = length_at(step)
    following = _Point(
        space,
        problem,
        (normal + step * change) / length,
        (point.intercept + step * lift) / length,
    )
    stalled = loss > point.loss * (1 - 1e-14) and following.gap > max(
        tol, 0.9 * point.gap
    )
    return None if stalled else following


def _solution(space: Space, problem: Problem, point: _Point, n_iter: int) -> Solution:
    signs, shift = problem.signs, _central_shift(problem, point.scores)
    if shift:
        centred = _Point(space, problem, point.normal, point.intercept + shift)
        point, centred.gap = centred, point.gap
    curvature = point.damped_curvature(problem.exponent, 0.01)
    # Inside the sphere λ is 0, and a slight ridge keeps the held-out system regular.
    strength = max(point.strength, 1e-9 * point.curvature.max() * space.scale)
    ridge = strength / np.maximum(curvature, 1e-100 * curvature.max())
    # A free intercept can come to rest with a row on the knee, to either side of it.
    saturated = point.margins < problem.knee * (1 + 1e-5)
    forces = point.forces / strength
    normal, intercept, dual = point.normal, point.intercept, point.normal
    if isinstance(space, CoordinateSpace):
        dual = space.representer(normal)
        if normal @ normal < 1 - 1e-9:
            # Inside the sphere nothing keeps w within the span of the rows.
            normal = space.combine(dual)
            intercept = float(np.mean(point.scores - space.project(normal)))
    return Solution(
        normal,
        float(intercept),
        point.scores,
        dual,
        partial(ridge_influence, space, signs, ridge, forces, saturated=saturated),
        point.gap,
        max(n_iter, 1),
        knee=problem.knee,
    )


def _central_shift(problem: Problem, scores: Array) -> float:
    """Move the intercept towards the midpoint of the means where that costs nothing.

    When the sides weigh the same and every row is below the knee, a whole interval of
    intercepts is optimal.
    """
    signs, weights = problem.signs, problem.weights
    if abs(signs @ weights) > 1e-9 * weights.sum():
        return 0.0
    least = -problem.knee - scores[signs < 0].min()
    most = problem.knee - scores[signs > 0].max()
    if least > most:
        return 0.0
    return float(np.clip(-sum(side_means(scores, signs, weights)) / 2, least, most))
