"""The rules that depend on the rows only through their inner products."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from .. import _solvers
from .._data import Labels
from .._linalg import Space, median_distance
from .._solvers import Loss, Settings, Solution, comparable, stack
from .._utils import Array
from .problem import Fit, Problem, Rule

# The relative knee that is safe where a smaller one is not. A row under two labels
# pulls no harder than it would with this, or DWD would turn to the noise between the
# two.
SAFE_KNEE = 0.01


@dataclass(frozen=True)
class SpaceFit(Fit):
    """A solution in the space of a problem's rows."""

    problem: Problem
    space: Space
    labels: Labels
    solution: Solution
    held_out: Array | None = None

    @property
    def gap(self) -> float:  # type: ignore[override]
        return self.solution.gap

    def information(self) -> float:
        return self.solution.information()

    def scores(self) -> Array:
        return self.solution.scores

    def at_means(self) -> Array:
        return self.labels.class_means(self.solution.scores)

    def hyperplanes(self) -> tuple[Array, Array]:
        return self.space.in_features(self.solution.normal, self.solution.intercept)


class SpaceRule(Rule):
    """A subclass finds hyperplanes in a `Space`; kernels and folds happen here."""

    has_closed_form = True
    takes_zero_weights = False

    @abstractmethod
    def hyperplanes(self, space: Space, labels: Labels) -> Solution:
        """Return one hyperplane for each row of `labels.signs`, stacked."""

    def solve(self, problem: Problem, fold: int = 0) -> SpaceFit:
        space, labels = problem.space(fold), problem.labels_of(fold)
        rows, held_out = np.flatnonzero(labels.weights), None
        with space.threads():
            if len(rows) == space.n_rows or self.takes_zero_weights:
                solution = self._solve(space, labels)
            else:
                solution = self._solve(space.take(rows), labels.take(rows))
                scores = space.project(space.embed(solution.normal, rows))
                scores += solution.intercept[:, None]
                solution = replace(solution, scores=scores)
            if problem.leaves_one_out:
                held_out = solution.leave_out(labels)
                held_out[:, labels.is_whole_class] = np.nan
                held_out = problem.sample.spread(held_out, np.nan)
        return SpaceFit(problem, space, labels, solution, held_out)

    def _solve(self, space: Space, labels: Labels) -> Solution:
        solution = self.hyperplanes(space, labels)
        # If all rows are the same, whatever the solver found is rounding error.
        return solution.moved(0, 0) if space.is_point else solution


@dataclass(frozen=True)
class NearestMean(SpaceRule):
    """The mean difference, with or without the correction for unequal classes."""

    corrected: bool = False
    needs_square, takes_zero_weights = False, True

    def hyperplanes(self, space: Space, labels: Labels) -> Solution:
        return _solvers.solve_mean_difference(space, labels, self.corrected)


@dataclass(frozen=True)
class DataPiling(SpaceRule):
    """Maximal data piling."""

    def hyperplanes(self, space: Space, labels: Labels) -> Solution:
        return _solvers.solve_data_piling(space, labels)


@dataclass(frozen=True)
class Margin(SpaceRule):
    """The hard-margin SVM, or the soft margin for classes that it cannot separate."""

    corrected: bool
    settings: Settings

    def hyperplanes(self, space: Space, labels: Labels) -> Solution:
        solutions, distance = [], cache(partial(median_distance, space, labels))
        for signs in labels.signs:
            solution = _solvers.solve_hard_margin(space, signs, self.settings)
            solution = solution or _solvers.soften_margin(
                space, signs, labels.weights, distance(), self.settings
            )
            if self.corrected:
                bias = _solvers.svm_bias_correction(space, signs, labels.weights)
                solution = solution.moved(bias)
            solutions.append(solution)
        return comparable(solutions, labels)


@dataclass(frozen=True)
class DistanceWeighted(SpaceRule):
    """DWD for each of some knees, which fall. Their scores follow one another.

    With `is_relative`, the knees are shares of the median distance between the classes,
    and a lone small one gives way to the safe one if some rows cannot be separated and
    the rest are far apart. The direction then hardly depends on it.
    """

    knees: Array
    is_relative: bool
    exponent: float
    class_weight: Any
    settings: Settings

    def hyperplanes(self, space: Space, labels: Labels) -> Solution:
        try:
            return self._path(space, labels)
        except _solvers.StiffError:
            return replace(self, knees=np.array([SAFE_KNEE])).hyperplanes(space, labels)

    def _path(self, space: Space, labels: Labels) -> Solution:
        may_retreat = self.is_relative and self.knees[0] < SAFE_KNEE
        unit = median_distance(space, labels) if self.is_relative else 1.0
        weights = labels.weights * self._class_weights(labels)[labels.codes]
        path: list[list[Solution]] = [[] for _ in self.knees]
        for signs in labels.signs:
            side_weights, solution = weights, None
            conflicts = space.conflicts(signs) & self.is_relative
            if labels.n_classes > 2:  # The rest, together, weigh as much as the class.
                rest, own = np.bincount(signs > 0, labels.weights)
                side_weights = weights * np.where(signs > 0, 1.0, own / rest)
            # The least knee is the quickest from a cold start, and warms the next.
            for found, knee in zip(path[::-1], self.knees[::-1], strict=True):
                cap = min(1.0, knee / SAFE_KNEE) ** (self.exponent + 1)
                capped = np.where(conflicts, cap * side_weights, side_weights)
                loss = Loss(signs, capped, knee * unit, self.exponent)
                solution = _solvers.solve_dwd(
                    space, loss, self.settings, solution, may_retreat
                )
                found.append(solution)
        return stack([comparable(found, labels) for found in path])

    def _class_weights(self, labels: Labels) -> Array:
        if self.class_weight is None:
            return np.ones(labels.n_classes)
        if self.class_weight == "balanced":
            return labels.counts.mean() / labels.counts
        weights = np.array(
            labels.by_class(self.class_weight, "class_weight", 1.0), float
        )
        if not (np.isfinite(weights) & (weights > 0)).all():
            raise ValueError(
                f"Every `class_weight` must be positive; got {self.class_weight!r}."
            )
        return weights
