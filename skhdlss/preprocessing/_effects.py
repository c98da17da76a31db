"""Batch effects on the mean and the variance of every column.

A row of batch b and class c is μ_b + δ_b (β_c + noise). In the reference's standard
deviations, a batch has the shift γ and the variance δ² in each column. Empirical Bayes
shrinks them across the columns, with γ ~ N(γ̄, τ²) and δ² inverse gamma (Johnson, Li
and Rabinovic 2007).
"""

import numpy as np

from .._linalg import is_spread
from .._utils import TINY, Array

_TOLERANCE, _MAX_STEPS = 1e-6, 200


def class_effects(cells: Array, targets: Array, n_batches: int) -> Array:
    """Return β by least squares, shrunk to the share of it that is signal.

    A cell is the rows of one class in one batch. `cells` are their moments in their
    batch's standard scores, and `targets` their class indicators, centred within
    batches. In high dimension most of β is noise. If that entered the adjustment, a
    classifier would learn it, and meet it again in the batches' new rows.
    """
    counts, means, squares = cells
    sizes, products = counts.max(axis=1), targets.T @ (counts * means)
    squares = np.sum(squares + counts * means**2, axis=0)
    inverse = np.linalg.pinv(targets.T * sizes @ targets, 1e-10, hermitian=True)
    effects = inverse @ products
    explained, freedom = np.sum(effects * products, axis=0), len(effects) - 1
    noise = (squares - explained).clip(0) / max(1, sizes.sum() - n_batches - freedom)
    # The share of signal in all columns holds for each, unless it stands out alone.
    overall = 1 - freedom * noise.sum() / (explained.sum() + TINY)
    alone = 1 - (freedom + 2 * np.log(len(noise))) * noise / (explained + TINY)
    return effects * np.maximum(overall, alone).clip(0)


def shrunken(offsets: Array, moments: Array, units: Array) -> tuple[Array, Array]:
    """Return the batches' offsets after shrinkage, and their scales δ.

    A column that is constant in the batch or the reference says nothing of the others,
    and keeps its offset.
    """
    counts, means, squares = moments
    offsets, scales = offsets.copy(), np.ones(offsets.shape)
    deviations = np.where(counts > 1, np.sqrt(squares / (counts - 1).clip(1)), units)
    is_usable = is_spread(deviations, means) & np.isfinite(units) & (counts > 0)
    for batch, varies in enumerate(is_usable):
        at, unit = (batch, varies), units[varies]
        ratios = (deviations[at] / unit) ** 2
        shifts, variances = _posterior(offsets[at] / unit, ratios, counts[at])
        offsets[at], scales[at] = shifts * unit, np.sqrt(variances)
    return offsets, scales


def _posterior(shifts: Array, variances: Array, n_rows: Array) -> tuple[Array, Array]:
    """Return the posterior γ and δ² from one batch's estimates."""
    if len(shifts) < 2:
        return shifts, variances
    centre, spread = shifts.mean(), shifts.var(ddof=1)
    # The inverse gamma prior that has these moments is worth this many rows.
    typical, scatter = variances.mean(), variances.var(ddof=1)
    prior_rows = 2 + 2 * typical**2 / max(scatter, 1e-12 * typical**2)
    posterior = variances
    for _ in range(_MAX_STEPS):
        shift = centre + (shifts - centre) * spread / (spread + posterior / n_rows)
        squares = (n_rows - 1) * variances + n_rows * (shifts - shift) ** 2
        previous = posterior
        posterior = (squares + prior_rows * typical) / (n_rows + prior_rows)
        if (np.abs(posterior - previous) <= _TOLERANCE * previous).all():
            break
    return shift, posterior
