"""What a solver of the geometric classifiers returns."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .._data import Labels
from .._linalg import Space
from .._utils import TINY, Array


class Settings(NamedTuple):
    """The solver to try first, the duality gap to reach, and the most steps."""

    solver: str = "auto"
    tol: float = 1e-9
    max_iter: int = 200


@dataclass(frozen=True)
class Solution:
    """The scores `space.project(normal) + intercept`.

    It is one hyperplane, or several along a first axis of every array.
    """

    normal: Array  # A vector of the solver's space.
    intercept: Any
    scores: Array  # On the training rows.
    dual: Array  # Signed coefficients of the rows, which combine to `normal`.
    leave_out: Callable[[Labels], Array]  # Scores each row without it and its group.
    gap: float = 0.0  # The relative duality gap.
    n_iter: int = 1  # The Newton steps or exchanges that were taken.
    solver: str = "newton"
    separable: bool = True  # For the SVM, whether this is the hard margin.
    is_penalised: bool = False  # For DWD, whether a smaller knee would turn the rule.
    knee: float = 1.0  # For DWD, the knee of its loss.
    unit: Any = 1.0  # What the solver's score of 1 has been scaled to.
    # Computes the share of the rows that count as evidence of the rule's accuracy.
    information: Callable[[], float] = lambda: 1.0
    parts: Sequence["Solution"] = ()  # Those that were stacked to make this one.

    def moved(self, shift: float, factor: float = 1.0) -> "Solution":
        """Return the rule whose scores are `(scores + shift) * factor`."""
        return replace(
            self,
            normal=self.normal * factor,
            intercept=(self.intercept + shift) * factor,
            scores=(self.scores + shift) * factor,
            dual=self.dual * factor,
            unit=self.unit * factor,
            leave_out=lambda labels: (self.leave_out(labels) + shift) * factor,
            parts=[part.moved(shift, factor) for part in self.parts],
        )

    def within(self, space: Space) -> "Solution":
        """Restate in `space` a solution found in `as_coordinates(space)`."""
        if not space.is_wide:
            return self
        intercept = np.median(self.scores - space.project(self.dual))
        return replace(self, normal=self.dual, intercept=intercept)


def stack(solutions: Sequence[Solution]) -> Solution:
    """Put hyperplanes side by side, with the worst of their solvers' reports."""
    if len(solutions) == 1 and solutions[0].scores.ndim == 2:
        return replace(solutions[0], parts=solutions)
    used, n_rows = [each.solver for each in solutions], solutions[0].scores.shape[-1]
    scores = np.array([each.scores for each in solutions]).reshape(-1, n_rows)
    return Solution(
        np.array([each.normal for each in solutions]).reshape(len(scores), -1),
        np.array([each.intercept for each in solutions]).ravel(),
        scores,
        np.array([each.dual for each in solutions]).reshape(scores.shape),
        lambda labels: np.vstack([each.leave_out(labels) for each in solutions]),
        gap=max(each.gap for each in solutions),
        n_iter=max(each.n_iter for each in solutions),
        solver="clarabel" if "clarabel" in used else used[0],
        separable=all(each.separable for each in solutions),
        is_penalised=any(each.is_penalised for each in solutions),
        knee=solutions[0].knee,
        unit=np.array([each.unit for each in solutions]).ravel(),
        parts=solutions,
    )


def first_certified(attempts: Iterable[Solution | None], tol: float) -> Solution:
    """Run solvers in turn until a duality gap is within `tol`; return the least gap.

    An attempt of None is a solver that failed. `LookupError` means that all did.
    """
    found = []
    for solution in filter(None, attempts):
        found.append(solution)
        if solution.gap <= tol:
            break
    return sorted(found, key=lambda solution: solution.gap)[0]


def comparable(solutions: list[Solution], labels: Labels) -> Solution:
    """Stack rules of one class against the rest, with the sides' means 1 apart."""
    if labels.n_classes == 2:
        return stack(solutions)
    scaled = []
    for solution, signs in zip(solutions, labels.signs, strict=True):
        low, high = shares_by_side(signs, labels.weights) @ solution.scores
        spread = np.sqrt(np.cov(solution.scores, aweights=labels.weights, ddof=0))
        unit = solution.knee
        # A class that its rule cannot find must not get a huge column for that.
        gap = max(high - low, 0.1 * spread) if spread > 1e-9 * unit else unit
        scaled.append(solution.moved(0.0, 1 / gap))
    return stack(scaled)


def side_shares(signs: Array, weights: Array) -> Array:
    """Scale the weights to sum to 1 on each side."""
    sides = (signs > 0).view(np.int8)
    return weights / np.bincount(sides, weights, 2)[sides]


def shares_by_side(signs: Array, weights: Array) -> Array:
    """Return the weights that give the two sides' means, shape (2, n_rows)."""
    return side_shares(signs, weights) * np.array([signs < 0, signs > 0])


def balance(signs: Array, multipliers: Array) -> Array:
    """Return the factors, at most 1, that give both sides' multipliers one sum."""
    sides = (signs > 0).view(np.int8)
    sums = np.maximum(np.bincount(sides, multipliers, 2), TINY)
    return (min(sums) / sums)[sides]
