"""The nearest class mean, with its bias correction and exact held-out scores.

    score = ½‖x − reference‖² − ½‖x − class mean‖²

The reference is the first class's mean for two classes, else the overall mean.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from .._data import Labels
from .._linalg import Space, group_batches
from .._utils import Array, row_blocks
from .solution import Solution, shares_by_side

# Shares that sum to this much are all of a class.
_WHOLE = 1 - 1e-12


class Means:
    """Weighted means of the rows, one for each row of `shares`, which sum to 1.

    Attributes
    ----------
    vectors, products : the means, and their inner products with every row.
    squared_lengths : their inner products with themselves.
    noise : an estimate of how far, squared, each lies from its class's: tr(S)/n.
    """

    def __init__(self, space: Space, shares: Array) -> None:
        self.vectors, self.products = space.survey(shares)
        self.squared_lengths = np.vecdot(self.products, shares)
        concentration = np.vecdot(shares, shares)
        scatter = shares @ space.squared_norms() - self.squared_lengths
        known = concentration < _WHOLE
        traces = scatter / np.where(known, 1 - concentration, np.inf)
        traces[~known] = traces.sum() / max(known.sum(), 1)  # A lone row borrows.
        self.noise = concentration * traces


def solve_mean_difference(space: Space, labels: Labels, corrected: bool) -> Solution:
    """Score by the class means, less their noise if `corrected`."""
    shares = labels.shares
    if labels.n_classes > 2:
        shares = np.vstack([labels.weights / labels.weights.sum(), shares])
    means = Means(space, shares)
    normals, squares = means.vectors[1:] - means.vectors[0], means.squared_lengths
    corrections = (means.noise[1:] - means.noise[0]) / 2 * corrected
    intercepts = (squares[0] - squares[1:]) / 2 + corrections
    # With many classes these two are the largest arrays, so they are changed in place.
    duals, scores = shares[1:], means.products[1:]
    duals -= shares[0]
    scores += intercepts[:, None]
    scores -= means.products[0]

    def leave_out(labels: Labels) -> Array:
        growth = _growth_when_left_out(space, labels.groups)
        distances = space.squared_norms() - 2 * means.products[0] + squares[0]
        held_out = scores + growth(distances[None], shares[:1]) / 2
        for cut in row_blocks(*scores.shape):
            to_means = distances - 2 * (scores[cut] - corrections[cut, None])
            held_out[cut] -= growth(to_means, duals[cut] + shares[0]) / 2
        return held_out

    return Solution(normals, intercepts, scores, duals, leave_out)


def svm_bias_correction(space: Space, signs: Array, weights: Array) -> float:
    """Return (tr(S₊)/n₊ − tr(S₋)/n₋)/‖Δ‖², to add to an SVM's score."""
    means = Means(space, shares_by_side(signs, weights))
    difference = means.vectors[1] - means.vectors[0]
    squared_length = space.inner(difference, difference)
    if squared_length <= space.resolution:
        return 0.0
    return float(np.diff(means.noise)[0] / squared_length)


def _growth_when_left_out(
    space: Space, groups: Array | None
) -> Callable[[Array, Array], Array]:
    """Return a function of the squared distances to some means, and their shares.

    It gives the growth of each distance once the row's group is left out, less the part
    that is only the noise of a mean of fewer rows, and that any new row would see.
    """
    if groups is not None:
        together, apart = _pairs_in_groups(space, groups)

    def growth(distances: Array, shares: Array) -> Array:
        # `overlap` is each residual times the sum of its group's weighted residuals,
        # and `own` is the squared length of that sum.
        held, overlap = shares, shares * distances
        own = shares * overlap
        if groups is not None:
            held = shares @ together
            overlap = (distances * held + overlap @ together - shares @ apart) / 2
            own = (shares * overlap) @ together
        rest = np.where(held < _WHOLE, 1 - held, np.nan)
        concentration = np.vecdot(shares, held)[:, None]
        scatter = np.vecdot(shares, own / np.where(held, held, 1.0) ** 2)[:, None]
        trace = scatter / np.where(concentration < _WHOLE, 1 - concentration, np.inf)
        extra_noise = trace * ((concentration - held**2) / rest**2 - concentration)
        return (2 * overlap + own / rest) / rest - extra_noise

    return growth


def _pairs_in_groups(space: Space, groups: Array) -> list[sparse.csr_array]:
    """Return 1 for each pair of rows in one group, and their squared distance."""
    norms, pieces = space.squared_norms(), []
    for index in group_batches(groups, space.n_rows):
        first, second = np.broadcast_arrays(index[:, :, None], index[:, None])
        squares = norms[first] + norms[second] - 2 * space.blocks(index)
        pieces.append((squares.ravel(), first.ravel(), second.ravel()))
    squares, *pairs = (np.concatenate(each) for each in zip(*pieces, strict=True))
    return [sparse.csr_array((each, pairs)) for each in (0 * squares + 1, squares)]
