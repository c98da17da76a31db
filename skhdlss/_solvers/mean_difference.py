"""The nearest class mean, with its bias correction and exact held-out scores."""

from functools import cache, partial

import numpy as np

from .._sample import Labels
from .._typing import Array
from .leave_out import group_batches
from .solution import Influence, Solution, shares_by_side
from .spaces import Space


class Means:
    """Weighted means of the rows, one for each row of `shares`, which sum to 1."""

    def __init__(self, space: Space, shares: Array) -> None:
        self.space, self.shares = space, shares
        self.vectors, self.products = space.survey(shares)
        self.row_norms = space.squared_norms()
        self.gram = self.products @ shares.T
        self.distances = (
            self.row_norms - 2 * self.products + self.gram.diagonal()[:, None]
        )

    def noise(self) -> Array:
        """Estimate how far, squared, each mean lies from its class's: tr(S)/n."""
        concentration = (self.shares**2).sum(axis=1)
        scatter = (self.shares * self.distances).sum(axis=1)
        return concentration * _unbiased(scatter, concentration)

    def left_out(self, groups: Array | None) -> tuple[Array, Array]:
        """Return how each row's squared distance to each mean grows without its group.

        The second array is the part of that which is only the noise of a mean of
        fewer rows, and that any new row would see.
        """
        growth, held, own = np.empty((3, *self.shares.shape))
        for index in group_batches(groups, self.space.n_rows):
            shares = self.shares[:, index]
            # Products of each residual with the sum of its group's weighted residuals.
            if groups is None:
                overlap = shares * self.distances[:, index]
            else:
                halves = (
                    self.products[:, index] - self.gram.diagonal()[:, None, None] / 2
                )
                residuals = self.space.blocks(index) - halves[..., None]
                residuals -= halves[..., None, :]
                overlap = (residuals * shares[..., None, :]).sum(axis=-1)
            held[:, index] = shares.sum(axis=-1, keepdims=True)
            own[:, index] = (shares * overlap).sum(axis=-1, keepdims=True)
            growth[:, index] = 2 * overlap
        rest = np.where(held < 1 - 1e-12, 1 - held, np.nan)
        concentration = (self.shares * held).sum(axis=1)
        scatter = (self.shares * own / np.where(held, held, 1.0) ** 2).sum(axis=1)
        before = concentration[:, None]
        extra_noise = (before - held**2) / rest**2 - before
        traces = _unbiased(scatter, concentration)
        return (growth + own / rest) / rest, traces[:, None] * extra_noise


def _unbiased(scatter: Array, concentration: Array) -> Array:
    """Turn scatter into tr(S). A class of one row borrows from the others."""
    known = concentration < 1 - 1e-12
    traces = scatter[known] / (1 - concentration[known])
    result = np.full(len(scatter), traces.mean() if known.any() else 0.0)
    result[known] = traces
    return result


def svm_bias_correction(space: Space, signs: Array, weights: Array) -> float:
    """Return (tr(S₊)/n₊ − tr(S₋)/n₋)/‖Δ‖², to add to an SVM's score."""
    means = Means(space, shares_by_side(signs, weights))
    difference = means.vectors[1] - means.vectors[0]
    squared_length = space.inner(difference, difference)
    if squared_length <= space.resolution:
        return 0.0
    return float(np.diff(means.noise())[0] / squared_length)


def solve_mean_difference(
    space: Space, labels: Labels, corrected: bool
) -> list[Solution]:
    """Score by ½‖x − reference‖² − ½‖x − class mean‖², less the noise if `corrected`.

    The reference is the first class's mean for two classes, else the overall mean.
    """
    shares = labels.shares
    if labels.n_classes > 2:
        shares = np.vstack([labels.weights / labels.weights.sum(), shares])
    means = Means(space, shares)
    offsets = means.gram.diagonal() - (means.noise() if corrected else 0.0)
    changes = cache(partial(means.left_out, labels.groups))

    def influence(column: int, _: Labels) -> Influence:
        growth, noise = changes()
        return Influence(growth[0] - growth[column], noise[0] - noise[column]) * 0.5

    solutions = []
    for column in range(1, len(shares)):
        intercept = (offsets[0] - offsets[column]) / 2
        solutions.append(
            Solution(
                normal=means.vectors[column] - means.vectors[0],
                intercept=intercept,
                scores=means.products[column] - means.products[0] + intercept,
                dual=shares[column] - shares[0],
                influence=partial(influence, column),
            )
        )
    return solutions
