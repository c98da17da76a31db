"""Ranks, to sixteen steps: how many of a column's knots lie below a value.

Knots lie between training values, so rounding a value does not change its code. A run
of tied values has half of its knots on either side, which gives it its middle rank.

Codes are counted from the code of 0, so sparse data stays sparse. They fit in a byte.
They are not rescaled, so a rare feature stays small.
"""

from typing import Any

import numpy as np

from .._utils import Array

N_KNOTS = 16
# A quantile that falls between two rows takes the lower, whatever the sums' rounding.
_LOWER = 1 - 1e-9
_LEVELS = (np.arange(N_KNOTS) + 0.5) / N_KNOTS * _LOWER
# A knot is this far from one value to the next. A simple fraction would land on the
# whole numbers that lie between two counts.
_PLACE = 1 / np.pi
# Values tie if they differ by this share of both their size and their column's range.
# That is a few roundings of float32.
_TIE = 1e-6


def quantile_knots(values: Any, weights: Array) -> Array:
    """Return a knot in the gap that is nearest to each quantile (j + ½)/16."""
    if not isinstance(values, np.ndarray):
        return _sparse_knots(values, weights)
    columns, below = _sorted(values, weights)
    # Gap g lies above the first g values. Most columns have one at every quantile.
    gaps = np.rint(_LEVELS * len(weights)).astype(np.intp)
    lower, upper = columns.T[gaps], columns.T[gaps + 1]
    ranges = columns[:, -2] - columns[:, 1]
    is_clear = (upper - lower > _TIE * ranges).all(axis=0) & (len(below) == 1)
    if (tied := np.flatnonzero(~is_clear)).size:
        columns, lines = columns[tied], np.arange(len(tied))
        gaps = _nearest_gaps(columns, below, ranges[tied])
        lower[:, tied], upper[:, tied] = columns[lines, gaps], columns[lines, gaps + 1]
    return (1 - _PLACE) * lower + _PLACE * upper


def least_and_median(values: Any, weights: Array) -> Array:
    """Return both for each column, leaving NaN out. An empty column gets 0."""
    values = values if isinstance(values, np.ndarray) else values.toarray()
    columns, below = _sorted(values, weights)
    columns, lines = columns[:, 1:-1], np.arange(len(columns))
    n_known = np.count_nonzero(columns == columns, axis=1)
    half = below[lines % len(below), n_known] * (_LOWER / 2)
    middle = np.count_nonzero(below[:, 1:] < half[:, None], axis=1)
    return np.nan_to_num([columns[:, 0], columns[lines, middle]])


def rank_codes(values: Array, knots: Array) -> Array:
    """Code the values. Each of `knots` broadcasts against them."""
    codes, passed = np.zeros_like(values, np.int8), np.empty_like(values, bool)
    for knot in knots:
        codes += np.greater(values, knot, out=passed).view(np.int8)
    codes -= (knots < 0).sum(axis=0, dtype=np.int8)
    return codes


def _sorted(values: Array, weights: Array) -> tuple[Array, Array]:
    """Return each column as a sorted row between −∞ and ∞, and the weight below gaps.

    With equal weights, one row of the latter serves all columns.
    """
    columns = np.empty((values.shape[1], len(values) + 2))
    columns[:, 0], columns[:, 1:-1], columns[:, -1] = -np.inf, values.T, np.inf
    is_equal = weights.min() == weights.max()
    weights = weights[None] if is_equal else weights[columns[:, 1:-1].argsort()]
    columns[:, 1:-1].sort()
    below = np.cumulative_sum(weights, axis=1, include_initial=True)
    return columns, below / below[:, -1:]


def _nearest_gaps(columns: Array, below: Array, ranges: Array) -> Array:
    """Return the gap nearest to each quantile that is more than a tie, one a row."""
    sizes = np.minimum(np.abs(columns[:, :-1]), ranges[:, None])
    lines, gaps = np.nonzero(np.diff(columns) > _TIE * sizes)
    # Each column's shares run from 0 to 1. Set apart, they make one sorted array.
    shares = 2 * lines + below[lines % len(below), gaps]
    quantiles = 2 * np.arange(len(columns))[:, None] + _LEVELS
    return gaps[np.searchsorted((shares[1:] + shares[:-1]) / 2, quantiles)].T


def _sparse_knots(values: Any, weights: Array) -> Array:
    """Sort only the columns in which some quantile is not 0."""
    inverses = values.copy()
    np.divide(1, values.data, out=inverses.data, where=values.data != 0)
    # In the others, the knots lie between 0 and its neighbours, if it has any.
    sides = np.abs([inverses.min(axis=0).toarray(), inverses.max(axis=0).toarray()])
    with np.errstate(divide="ignore"):
        knots = np.repeat([[_PLACE - 1], [_PLACE]] / sides, N_KNOTS // 2, axis=0)
    common = np.flatnonzero(weights @ (values != 0) >= _LEVELS[0] * weights.sum())
    knots[:, common] = quantile_knots(values[:, common].toarray(), weights)
    return knots
