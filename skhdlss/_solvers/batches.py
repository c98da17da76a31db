"""Batch effects on the mean and the variance of every column.

A row of batch b and class c is μ_b + β_c plus noise. In the reference's standard
deviations, a batch has the shift γ and the variance δ² in each column. Empirical Bayes
shrinks them across the columns, with γ ~ N(γ̄, τ²) and δ² inverse gamma (Johnson, Li
and Rabinovic 2007).
"""

import numpy as np

from .._utils import Array, row_blocks

_TOLERANCE, _MAX_STEPS = 1e-6, 200
# A deviation below this share of a column's values is rounding error.
_ROUNDING = 1e-13
# A least value that this share of the rows have is a floor: zero, or a detection limit.
_FLOOR_SHARE = 0.15
# A batch's constant column was never measured, unless this share of the reference is
# at its floor too.
MOSTLY_FLOOR = 0.5


def additive_effects(
    values: Array, batches: Array, classes: Array
) -> tuple[Array, Array]:
    """Return μ and β by least squares, with β averaging 0 over the rows.

    `LinAlgError` means that the batches cannot be told from the classes.
    """
    in_batch, in_class = (
        codes == np.arange(codes.max() + 1)[:, None] for codes in (batches, classes)
    )
    centred = in_class - in_class.mean(axis=1, keepdims=True)
    design = np.vstack([in_batch, centred[1:]])
    if np.linalg.matrix_rank(design) < len(design):
        raise np.linalg.LinAlgError("The design is singular.")
    inverse = np.linalg.solve(design @ design.T, design)
    # Subtracting a row leaves a constant column exactly zero.
    blocks = row_blocks(*values.shape)
    effects = sum(inverse[:, cut] @ (values[cut] - values[0]) for cut in blocks)
    of_batches, of_classes = np.split(effects, [len(in_batch)])
    return of_batches + values[0], centred[1:, in_class.argmax(axis=1)].T @ of_classes


def shrunken(shifts: Array, variances: Array, n_rows: int) -> tuple[Array, Array]:
    """Return the posterior γ and δ² from a batch's estimates, of columns that vary."""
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
        previous, posterior = (
            posterior,
            (squares + prior_rows * typical) / (n_rows + prior_rows),
        )
        if (np.abs(posterior - previous) <= _TOLERANCE * previous).all():
            break
    return shift, posterior


def is_spread(deviations: Array, means: Array) -> Array:
    """Say which columns vary by more than rounding."""
    return deviations > _ROUNDING * np.abs(means)


def floors(values: Array, is_counted: Array | None = None) -> tuple[Array, Array]:
    """Return each column's least value, and the share of the rows that have it."""
    values = values if is_counted is None or is_counted.all() else values[is_counted]
    least = values.min(axis=0)
    times = np.count_nonzero(values == least, axis=0)
    return least, times * (times > 1) / len(values)


def matched(
    rows: Array, means: Array, deviations: Array, least: Array, shares: Array
) -> Array:
    """Give a batch a reference's means and deviations, or its `floors` where both have.

    Nothing is shrunk, since that leaves noise of its own in each column, which drowns
    the fine differences that tell spectra apart. A floor that moved would take most
    rows to another rank.
    """
    own_means, own_deviations = rows.mean(axis=0), rows.std(axis=0, ddof=1)
    varies, (own_least, own_shares) = is_spread(own_deviations, own_means), floors(rows)
    has_floor = np.where(
        varies, np.minimum(shares, own_shares) >= _FLOOR_SHARE, shares >= MOSTLY_FLOOR
    )
    factors = np.divide(
        deviations, own_deviations, out=np.zeros(len(means)), where=varies
    )
    moved = (rows - np.where(has_floor, own_least, own_means)) * factors
    return moved + np.where(has_floor, least, means)
