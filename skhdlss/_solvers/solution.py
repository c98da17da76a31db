"""What a solver of the geometric classifiers returns."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .._sample import Labels
from .._typing import Array
from .spaces import GramSpace, Space


@dataclass(frozen=True)
class Influence:
    """What leaving out each row, with its group, does to a rule's scores.

    Attributes
    ----------
    own : the change in the row's own score.
    shift : the part of that change that any new row's score would see too.
    """

    own: Array
    shift: Array

    def __mul__(self, factor: float) -> "Influence":
        return Influence(self.own * factor, self.shift * factor)


@dataclass(frozen=True)
class Solution:
    """One score column: `space.project(normal) + intercept`.

    Attributes
    ----------
    normal, intercept : the hyperplane; `normal` is a vector of the solver's space.
    scores : on the training rows.
    dual : signed coefficients of the rows that combine to `normal`.
    influence : computes what leaving rows out does, given their labels and groups.
    gap : the relative duality gap.
    n_iter : Newton steps or exchanges taken.
    solver : which solver gave the answer.
    separable : for the SVM, whether this is the hard margin.
    knee : for DWD, the knee of its loss.
    unit : what the solver's score of 1 has been scaled to.
    """

    normal: Array
    intercept: float
    scores: Array
    dual: Array
    influence: Callable[[Labels], Influence]
    gap: float = 0.0
    n_iter: int = 1
    solver: str = "newton"
    separable: bool = True
    knee: float | None = None
    unit: float = 1.0

    def moved(self, shift: float, factor: float = 1.0) -> "Solution":
        """Return the rule whose scores are `(scores + shift) * factor`."""
        return replace(
            self,
            normal=self.normal * factor,
            intercept=(self.intercept + shift) * factor,
            scores=(self.scores + shift) * factor,
            dual=self.dual * factor,
            unit=self.unit * factor,
            influence=lambda labels: self.influence(labels) * factor,
        )

    def within(self, space: Space) -> "Solution":
        """Restate in `space` a solution found in `space.coordinates()`."""
        if not isinstance(space, GramSpace):
            return self
        intercept = np.median(self.scores - space.project(self.dual))
        return replace(self, normal=self.dual, intercept=float(intercept))


def comparable(solutions: list[Solution], labels: Labels) -> list[Solution]:
    """Scale each rule of one class against the rest to put the sides' means 1 apart."""
    if labels.n_classes == 2:
        return solutions
    scaled = []
    for solution, signs in zip(solutions, labels.signs, strict=True):
        low, high = side_means(solution.scores, signs, labels.weights)
        spread = np.sqrt(np.cov(solution.scores, aweights=labels.weights, ddof=0))
        unit = solution.knee or 1.0
        # A class that its rule cannot find must not get a huge column for that.
        gap = max(high - low, 0.1 * spread) if spread > 1e-9 * unit else unit
        scaled.append(solution.moved(0.0, 1 / gap))
    return scaled


def side_means(values: Array, signs: Array, weights: Array) -> tuple[float, float]:
    """Return the weighted mean of the values on the negative and the positive side."""
    sides = signs > 0
    means = np.bincount(sides, weights * values, 2) / np.bincount(sides, weights, 2)
    return float(means[0]), float(means[1])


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
    sums = np.maximum(np.bincount(sides, multipliers, 2), 1e-300)
    return (sums.min() / sums)[sides]
