"""Estimates of the traces and quadratic forms in the limit theorems.

With v the true mean difference and Σ the common covariance, each is unbiased for any
noise with four moments: it equals a U-statistic, an average over distinct rows. The
same quantities of the sample covariance are far too large when d > n.
"""

from dataclasses import dataclass

import numpy as np

from .._data import Labels
from .._linalg import Space, as_coordinates
from .._solvers import Means
from .._utils import Array


@dataclass(frozen=True)
class NoiseMoments:
    """What two classes tell of their noise and their mean difference."""

    traces: Array  # tr Σ from each class.
    trace: float  # tr Σ from both.
    trace_of_square: float  # Σλ².
    square_of_trace: float  # (Σλ)².
    squared_signal: float  # ‖v‖².
    signal_error: float  # The standard error of that, were v zero.
    signal_noise: float  # vᵀΣv.
    eigenvalues: Array  # Of the pooled sample covariance, falling; these are biased.


def estimate_moments(space: Space, labels: Labels) -> NoiseMoments:
    """Estimate from two classes of at least two rows, one of them of at least four."""
    sizes, codes, shares = labels.counts, labels.codes, labels.shares
    centres, n_rows = Means(space, shares), space.n_rows
    radii = space.squared_norms() + centres.squared_lengths[codes]
    radii -= 2 * centres.products[codes, np.arange(n_rows)]
    scores = centres.products[1] - centres.products[0]
    negative_mean, positive_mean = means = shares @ scores
    residuals = scores - means[codes]
    traces = np.bincount(codes, radii) / (sizes - 1)
    points = as_coordinates(space).rows
    scatters = np.array([points.scatter(1.0 * members) for members in labels.members])
    for code, mean in enumerate(points.combine(shares)):
        scatters[code] -= sizes[code] * np.outer(mean, mean)
    spectrum = np.linalg.eigvalsh(scatters.sum(axis=0))[::-1]
    spectrum = np.pad(spectrum, (0, n_rows))[: min(n_rows - 2, space.rows.shape[1])]
    overlaps = np.einsum("kij,lij->kl", scatters, scatters)  # The traces of products.
    overlaps /= np.outer(sizes - 1, sizes - 1)

    # Each pair of classes gives Σλ² and (Σλ)², weighted by its degrees of freedom.
    pairs = [(overlaps[0, 1], traces.prod())]
    pair_freedoms = [np.prod(sizes - 1)]
    signal_noises = []
    for k in np.flatnonzero(sizes >= 4):
        n, radius, residual = sizes[k], radii[codes == k], residuals[codes == k]
        square, trace, fourth = overlaps[k, k], traces[k], radius @ radius / (n - 1)
        factor = (n - 1) / (n * (n - 2) * (n - 3))
        of_square = factor * ((n - 1) * (n - 2) * square + trace**2 - n * fourth)
        of_trace = factor * (2 * square + (n**2 - 3 * n + 1) * trace**2 - n * fourth)
        pairs.append((of_square, of_trace))
        pair_freedoms.append(n * (n - 3) / 2)
        # ΔᵀSΔ also holds the noise of both means, and the third and fourth cumulants
        # through which a class's mean depends on its own S.
        third = n / ((n - 1) * (n - 2)) * (2 * k - 1) * (radius @ residual)
        cumulant = n * (n + 1) * fourth - (n - 1) ** 2 * (2 * square + trace**2)
        cumulant /= (n - 2) * (n - 3)
        of_means = of_square / n + overlaps[0, 1] / sizes[1 - k]
        along = residual @ residual / (n - 1)
        signal_noises.append(along - of_means - 2 * third / n + cumulant / n**2)
    trace_of_square, square_of_trace = np.average(pairs, axis=0, weights=pair_freedoms)
    n_pairs = 1 / (np.sum(1 / (sizes * (sizes - 1))) + 2 / sizes.prod())
    return NoiseMoments(
        traces=traces,
        trace=float(np.average(traces, weights=sizes - 1)),
        trace_of_square=float(trace_of_square),
        square_of_trace=float(square_of_trace),
        squared_signal=float(positive_mean - negative_mean - np.sum(traces / sizes)),
        signal_error=float(np.sqrt(2 * max(trace_of_square, 0.0) / n_pairs)),
        signal_noise=float(np.average(signal_noises, weights=sizes[sizes >= 4] - 1)),
        eigenvalues=np.maximum(spectrum, 0.0) / (n_rows - 2),
    )
