"""Fits of one plan to other labels, or to subsets, of the same rows."""

from collections.abc import Iterable
from contextlib import nullcontext
from typing import Any, cast

import numpy as np

from .._data import Matrix, Sample, widen
from .._linalg import Space, coordinate_space, row_space
from .._utils import Array
from .geometric import NearestMean, SpaceFit
from .held_out import held_out_scores, solve
from .problem import Plan, Problem

# Past this, a Gram matrix costs the mean difference more than a thousand refits.
_MAX_MEAN_DIFFERENCE_GRAM = 4000
# Entries in the largest result of one matrix product, and fits in one task otherwise.
_PRODUCT_SIZE, _FITS_PER_TASK = 2**20, 25


class Resampler:
    """Refits through the engine. Geometric rules share one Gram matrix among them all.

    A method takes one labelling, or one mask of rows, in each row of its argument.
    """

    def __init__(self, plan: Plan, matrix: Matrix, sample: Sample, X: Any) -> None:
        self.plan, self.matrix, self.sample, self.X = plan, matrix, sample, X
        self.shared: Space | None = None
        is_plain = plan.kernel.name == "linear" and plan.selection is None
        if is_plain and plan.rule.has_closed_form:
            is_large = matrix.shape[0] > _MAX_MEAN_DIFFERENCE_GRAM
            is_needless = is_large and not plan.rule.needs_square
            self.shared = (coordinate_space if is_needless else row_space)(matrix)

    def task_size(self, held_out: bool) -> int:
        """Count the labellings that are best done together."""
        if self.shared and not held_out and isinstance(self.plan.rule, NearestMean):
            shape = self.matrix.shape[: 1 if self.shared.is_wide else 2]
            return max(1, _PRODUCT_SIZE // (max(shape) * self.sample.given.n_scores))
        return _FITS_PER_TASK if self.shared else _FITS_PER_TASK // 5

    def held_out(self, labellings: Array) -> Array:
        """Return the held-out scores, (n_labellings, n_scores, n_rows)."""
        problems = (self._problem(self.sample.relabelled(y), True) for y in labellings)
        with self.shared.threads() if self.shared else nullcontext():
            return np.array([held_out_scores(each, solve(each)) for each in problems])

    def projections(self, labellings: Array) -> Array:
        """Return the rows' projections on each unit normal, in the same shape."""
        samples = map(self.sample.relabelled, labellings)
        if (space := self.shared) is None:
            return np.array([self._projections(sample) for sample in samples])
        if isinstance(self.plan.rule, NearestMean):  # One product serves them all.
            positive = one_against_rest(labellings, self.sample.given.n_scores)
            normals = space.combine(duals := contrasts(positive))
        else:
            normals, duals = self._in_shared(space, samples)
        scores = space.project(normals)
        squares = np.vecdot(scores, duals)
        # A normal of rounding error has no direction.
        is_real = squares > space.resolution * np.vecdot(duals, duals)
        scores /= np.sqrt(np.where(is_real, squares, np.inf))[:, None]
        return scores.reshape(len(labellings), -1, space.n_rows)

    def coefficients(self, masks: Array) -> Array:
        """Return each subset's coefficients, (n_masks, n_scores, n_features)."""
        samples = map(self.sample.subset, masks)
        if self.shared is None:
            return np.array([self._coefficients(sample) for sample in samples])
        normals = self._in_shared(self.shared, samples)[0]
        coef = self.shared.in_features(normals, np.zeros(len(normals)))[0]
        return coef.reshape(len(masks), -1, coef.shape[1])

    def _problem(self, sample: Sample, held_out: bool = False) -> Problem:
        problem = Problem(self.plan, self.matrix, sample, self.X, held_out)
        if space := self.shared:
            problem.known_space = space if sample.is_whole else space.take(sample.rows)
        return problem

    def _in_shared(self, space: Space, samples: Iterable[Sample]) -> list[Array]:
        """Stack all fits' normals, as vectors of the shared space, and their duals."""
        normals, duals = [], []
        with space.threads():
            for sample in samples:
                found = cast("SpaceFit", solve(self._problem(sample))).solution
                normals.append(space.embed(found.normal, sample.rows))
                duals.append(widen(found.dual, sample.rows, space.n_rows))
        return [np.concatenate(normals), np.concatenate(duals)]

    def _coefficients(self, sample: Sample) -> Array:
        coef = solve(problem := self._problem(sample)).hyperplanes()[0]
        return widen(coef, problem.columns(), self.matrix.shape[1])

    def _projections(self, sample: Sample) -> Array:
        fit = solve(self._problem(sample))
        lengths = np.linalg.norm(fit.hyperplanes()[0], axis=1, keepdims=True)
        return sample.spread(fit.scores(), 0.0) / np.where(lengths, lengths, np.inf)


def one_against_rest(labellings: Array, n_scores: int) -> Array:
    """Mark the positive rows of each score of each labelling, one score a row."""
    codes = np.arange(n_scores) + (n_scores == 1)
    return (labellings[:, None] == codes[:, None]).reshape(-1, labellings.shape[1])


def contrasts(positive: Array) -> Array:
    """Return the weights that give the positive mean minus the negative mean."""
    n_positive = positive.sum(axis=-1, keepdims=True)
    return np.where(positive, 1 / n_positive, -1 / (positive.shape[-1] - n_positive))
