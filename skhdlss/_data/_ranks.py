"""Ranks, to sixteen steps: the place of each value among a column's quantiles.

The code of x is #(knots < x) + #(knots ≤ x), less the code of 0. Codes fit in a byte,
and sparse data stays sparse. They are not rescaled, so a rare feature stays small.
"""

import numpy as np

from .._utils import Array

N_KNOTS = 16
# A quantile that falls between two rows takes the lower, whatever the sums' rounding.
_LEVELS = (np.arange(N_KNOTS) + 0.5) / N_KNOTS * (1 - 1e-12)


def quantile_knots(values: Array, weights: Array) -> Array:
    """Return each column's values at the quantiles (j + ½)/16, one knot a row."""
    columns = np.array(values.T, order="C")
    if weights.min() == weights.max():
        columns.sort()
        return columns[:, (_LEVELS * len(weights)).astype(np.intp)].T
    order = columns.argsort()
    reached = weights[order].cumsum(axis=1)
    places = np.array(
        [(reached < level).sum(axis=1) for level in _LEVELS * weights.sum()]
    )
    lines = np.arange(len(columns))
    return columns[lines, order[lines, places]]


def could_have_knots(nonzero_weights: Array, total: float) -> Array:
    """Say which columns have enough values other than 0 for a knot to be one."""
    return nonzero_weights >= _LEVELS[0] * total


def rank_codes(values: Array, knots: Array) -> Array:
    """Code the values. Each of `knots` broadcasts against them."""
    codes, passed = (
        np.zeros_like(values, dtype=np.int8),
        np.empty_like(values, dtype=bool),
    )
    at_zero = np.int8(0)
    for knot in knots:
        codes += np.greater(values, knot, out=passed).view(np.int8)
        codes += np.greater_equal(values, knot, out=passed).view(np.int8)
        at_zero = at_zero + (knot < 0).view(np.int8) + (knot <= 0).view(np.int8)
    codes -= at_zero
    return codes
