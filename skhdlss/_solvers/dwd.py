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

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import brentq

from .._data import Labels
from .._linalg import Space, as_coordinates
from .._utils import Array
from .leave_out import ridge_leave_out
from .outside import solve_cone_program
from .solution import Settings, Solution, balance, first_certified, side_shares

_POLISHING_STEPS = 20
# A sum of this relative size is rounding error; one of the second is as good as none.
_ROUNDING, _NEGLIGIBLE = 1e-14, 1e-9
# The curvature lent to rows below the knee: in a step, times the root of the gap, so
# that the last steps are Newton's own; and for held-out scores.
_STEP_DAMPING, _HELD_OUT_DAMPING = 0.03, 0.01
# A line search gives up below this step, and stretches one that gains this share.
_SHORTEST_STEP, _WORTH_STRETCHING = 1e-12, 1e-6
# A free intercept can come to rest with a row this near the knee, to either side.
_ON_THE_KNEE = 1e-5
# Largest margins, in knees: below one the knee shapes the rule; see `StiffError` too.
_PENALISED, _STIFF = 100, 1000


class StiffError(Exception):
    """Some rows lie at the knee, and others a thousand times further out.

    Their curvatures then differ by more than float64 can resolve.
    """


@dataclass(frozen=True)
class Loss:
    """Signs y, weights s, the knee r₀ and the exponent q."""

    signs: Array
    weights: Array
    knee: float
    exponent: float

    def __call__(self, margins: Array, unit: float) -> float:
        """Return Σ sV(u), with lengths measured in `unit`."""
        distances = np.maximum(margins, self.knee)
        tangent = 1 + self.exponent * (1 - margins / distances)
        return float(self.weights.dot((unit / distances) ** self.exponent * tangent))

    def slope(self, margins: Array, changes: Array, unit: float) -> float:
        """Return the derivative of that as the margins move by `changes`, over q."""
        distances = np.maximum(margins, self.knee)
        rates = (unit / distances) ** self.exponent / distances
        return -float(self.weights.dot(rates * changes))


class _Point:
    """A feasible (w, b) with its multipliers α, their λ, and its duality gap."""

    def __init__(
        self, space: Space, loss: Loss, normal: Array, intercept: float
    ) -> None:
        signs, q = loss.signs, loss.exponent
        self.normal, self.intercept, self.exponent = normal, intercept, q
        self.scores = space.project(normal) + intercept
        self.margins = signs * self.scores
        self.distances = np.maximum(self.margins, loss.knee)
        # Measuring in the least distance keeps every power within range.
        self.unit = self.distances.min()
        terms = loss.weights * (self.unit / self.distances) ** q
        multipliers = q * terms / self.distances
        self.curvature = (q + 1) * multipliers / self.distances
        self.loss = (q + 1) * terms.sum() - multipliers @ self.margins
        self.forces = signs * multipliers
        self.negative_gradient = space.combine(self.forces)
        self.penalty = space.norm_bound(self.negative_gradient)
        factors = balance(signs, multipliers)
        dual = (q + 1) * terms @ factors ** (q / (q + 1))
        dual -= space.norm_bound(space.combine(self.forces * factors))
        self.gap = float(max(1 - dual / self.loss, 0.0))

    def is_no_better(self, earlier: "_Point") -> bool:
        """Say whether neither the gap nor the loss has really fallen."""
        loss = self.loss * (earlier.unit / self.unit) ** self.exponent
        return self.gap > 0.9 * earlier.gap and loss > earlier.loss * (1 - _ROUNDING)

    def damped_curvature(self, damping: float) -> Array:
        """Return sV″, lending some to rows below the knee, where the loss is straight.

        Without it a Newton step would throw such a row far past the knee.
        """
        depth = (self.exponent + 1) * (1 - self.margins / self.distances)
        return self.curvature * (damping / (damping + depth))


def solve_dwd(
    space: Space,
    loss: Loss,
    settings: Settings,
    start: Solution | None = None,
    refuse_stiff: bool = False,
) -> Solution:
    """Solve to a relative duality gap of `tol`, from `start` if one is given."""
    solver, tol, max_iter = settings

    def attempts() -> Iterator[Solution]:
        if solver == "auto":
            point = None if start is None else (start.normal, start.intercept)
            yield (first := _newton(space, loss, tol, max_iter, point))
        coordinates = as_coordinates(space)
        if solver == "auto" and space.is_wide and first.n_iter < max_iter:
            # A singular Gram matrix cannot resolve an optimum inside the sphere.
            yield _newton(coordinates, loss, tol, max_iter).within(space)
        point = solve_cone_program(coordinates.rows.dense(), **vars(loss))
        polished = _newton(coordinates, loss, tol, _POLISHING_STEPS, point)
        yield replace(polished.within(space), solver="clarabel")

    def checked(solution: Solution) -> Solution:
        margins = loss.signs * solution.scores / loss.knee
        if refuse_stiff and margins.min() < 1 and margins.max() > _STIFF:
            raise StiffError
        return solution

    return first_certified(map(checked, attempts()), tol)


@np.errstate(over="ignore", under="ignore")
def _newton(
    space: Space, loss: Loss, tol: float, max_iter: int, start: Any = None
) -> Solution:
    damping, n_iter = _STEP_DAMPING, 0
    point = _Point(space, loss, *(start or _ridge_start(space, loss)))
    with suppress(np.linalg.LinAlgError):
        while n_iter < max_iter:
            direction = _direction(space, point, damping * point.gap**0.5)
            step, following = _line_search(space, loss, point, *direction)
            # Full steps that gain little are damped too much, as in Marquardt's method.
            if step < 1 or following.gap > point.gap / 2:
                damping = min(damping * 10, _STEP_DAMPING) if step < 1 else damping / 10
            # The gap goes as the square of the error in w, so take one step past `tol`.
            was_close = point.gap <= tol
            if following.gap > tol and (was_close or following.is_no_better(point)):
                break
            point, n_iter = following, n_iter + 1
            if was_close:
                break
    return _solution(space, loss, point, n_iter)


def _ridge_start(space: Space, loss: Loss) -> tuple[Array, float]:
    """Start from a ridge fit of the signs, which in high dimension separates them."""
    signs = loss.signs
    shares = side_shares(signs, loss.weights) * (len(signs) / 2)
    ridge = 0.1 * space.scale / shares
    pulls = signs / ridge
    normal, intercept = space.solve_roughly(ridge, space.combine(pulls), pulls.sum())
    length = space.norm_bound(normal)
    if length * space.scale**0.5 < _SHORTEST_STEP:  # The class means coincide.
        return 0 * normal, 0.0
    margins = signs * (space.project(normal) + intercept)
    # Overlapping classes do best with a short normal.
    factor, least = 1 / length, loss(margins / length, loss.knee)
    overlap = margins.min() < 0
    while overlap and (shorter := loss(margins * factor / 2, loss.knee)) < least:
        factor, least = factor / 2, shorter
    return normal * factor, float(intercept * factor)


def _direction(space: Space, point: _Point, damping: float) -> tuple[Array, float]:
    """Return Newton's change in w and b, within the constraint linearised at w."""
    normal, curvature = point.normal, point.damped_curvature(max(damping, _ROUNDING))
    penalty = max(point.penalty, _ROUNDING * curvature.max() * point.unit**2)
    # The free step, and the one that a unit of the constraint's multiplier takes back.
    # On the sphere they nearly cancel, so it is their difference that is solved for.
    vectors, intercepts = space.solve_roughly(
        penalty / np.maximum(curvature, 1e-30 * curvature.max()),
        np.array([point.negative_gradient / penalty - normal, normal]),
        np.array([point.forces.sum() / penalty, 0.0]),
    )
    vectors[0] += vectors[1]
    intercepts[0] += intercepts[1]
    free, restoring, squared = space.inner(np.array([*vectors, normal]), normal)
    excess = free - (1 - squared) / 2
    multiplier = excess / restoring if excess > 0 and restoring > 0 else 0.0
    change = vectors[0] - multiplier * vectors[1]
    return change, intercepts[0] - multiplier * intercepts[1]


def _line_search(
    space: Space, loss: Loss, point: _Point, change: Array, lift: float
) -> tuple[float, _Point]:
    """Move along a direction, drawing w back to the sphere if it leaves it.

    The full step is stretched while that pays, as it does for a large q. If it does
    harm, it has taken a row past the knee, and the search finds the minimum instead.
    That row is then just above the knee, so the next direction knows its curvature.
    """
    slopes = loss.signs * (space.project(change) + lift)
    both = np.array([point.normal, change])
    (squared, along), (_, across) = space.inner(both, both).tolist()

    def length_at(step: float) -> float:
        return max(1.0, squared + step * (2 * along + step * across)) ** 0.5

    def loss_at(step: float) -> float:
        return loss((point.margins + step * slopes) / length_at(step), point.unit)

    def slope_at(step: float) -> float:
        margins = (point.margins + step * slopes) / (length := length_at(step))
        drawn_back = (along + step * across) / length * (length > 1)
        return loss.slope(margins, slopes - margins * drawn_back, point.unit)

    step, least = 1.0, loss_at(1.0)
    if least < point.loss * (1 - _WORTH_STRETCHING):
        while (better := loss_at(step * 1.5)) < least:
            step, least = step * 1.5, better
    elif not least <= point.loss * (1 + _ROUNDING):
        while not slope_at(step := step / 8) < 0:
            if step < _SHORTEST_STEP:
                raise np.linalg.LinAlgError("The direction does not descend.")
        if 0 < slope_at(8 * step) < np.inf:
            step = brentq(slope_at, step, 8 * step, xtol=_ROUNDING * step)
    normal, intercept = point.normal + step * change, point.intercept + step * lift
    length = length_at(step)
    return step, _Point(space, loss, normal / length, intercept / length)


def _solution(space: Space, loss: Loss, point: _Point, n_iter: int) -> Solution:
    gap = point.gap
    if shift := _central_shift(loss, point.scores):
        point = _Point(space, loss, point.normal, point.intercept + shift)
    curvature, scores = point.damped_curvature(_HELD_OUT_DAMPING), point.scores
    is_inside = space.inner(point.normal, point.normal) < 1 - _NEGLIGIBLE
    # Inside the sphere λ is 0, and a slight ridge keeps the held-out system regular.
    slight = _NEGLIGIBLE if is_inside else _ROUNDING
    penalty = max(point.penalty, slight * point.curvature.max() * space.scale)
    ridge = penalty / np.maximum(curvature, 1e-100 * curvature.max())
    saturated = point.margins < loss.knee * (1 + _ON_THE_KNEE)
    forces = point.forces / penalty
    one_step = ridge_leave_out(space, loss.signs, scores, ridge, forces, saturated)
    normal, intercept, dual = point.normal, point.intercept, space.dual(point.normal)
    if is_inside:
        # Inside the sphere nothing keeps w within the span of the rows.
        normal = space.combine(dual)
        intercept = float(np.mean(scores - space.project(normal)))

    def leave_out(labels: Labels) -> Array:
        # One Newton step overshoots for a row that pulls from far below the knee.
        return np.clip(one_step(labels), scores.min(), scores.max())

    found = normal, intercept, scores, dual
    is_penalised = saturated.any() and point.margins.max() < _PENALISED * loss.knee
    report: Any = {"knee": loss.knee, "is_penalised": is_penalised and not is_inside}
    return Solution(*found, leave_out, gap, max(n_iter, 1), **report)


def _central_shift(loss: Loss, scores: Array) -> float:
    """Move the intercept towards the midpoint of the means where that costs nothing.

    When the sides weigh the same and every row is below the knee, a whole interval of
    intercepts is optimal.
    """
    signs, weights = loss.signs, loss.weights
    if abs(signs @ weights) > _NEGLIGIBLE * weights.sum():
        return 0.0
    least = -loss.knee - scores[signs < 0].min()
    most = loss.knee - scores[signs > 0].max()
    if least > most:
        return 0.0
    return float(np.clip(-side_shares(signs, weights) @ scores / 2, least, most))
