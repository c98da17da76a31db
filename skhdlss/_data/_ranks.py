"""Ranks, to sixteen steps: how many of a column's knots lie below a value.

Knots lie between training values, so rounding a value does not change its code. A run
of tied values has half of its knots on either side, which gives it its middle rank.

Codes are counted from the code of 0, so sparse data stays sparse. They fit in a byte.
They are not rescaled, so a rare feature stays small.
"""

from typing import Any

import numpy as np

from .._utils import TINY, Array

N_KNOTS = 16
# A quantile that falls between two rows takes the lower, whatever the sums' rounding.
_LOWER = 1 - 1e-9
_LEVELS = (np.arange(N_KNOTS) + 0.5) / N_KNOTS * _LOWER
# A knot is this far from one value to the next. A simple fraction would land on the
# whole numbers that lie between two counts.
_PLACE = 1 / np.pi
# Values tie if they differ by this share of their size: a few roundings of float32.
_TIE = 1e-6
# Each column is scaled to this largest size, which float32 holds with room below it.
_LARGEST = 2.0**100


def quantile_knots(values: Any, weights: Array) -> Array:
    """Return a knot in the gap that is nearest to each quantile (j + ½)/16."""
    if not isinstance(values, np.ndarray):
        return _sparse_knots(values, weights)
    # Sorting is far quicker in float32. Each column is first moved to touch 0.
    least, most = values.min(axis=0), values.max(axis=0)
    origins = np.clip(0, least, most)
    units = np.maximum((most - least) / _LARGEST, TINY)
    moved = values - origins if origins.any() else values
    moved = np.multiply(moved, 1 / units, out=np.empty_like(values, np.float32))
    columns, below = _sorted(moved, weights)
    # Gap g lies above the first g values. Most columns have one at every quantile.
    gaps = np.rint(_LEVELS * len(weights)).astype(np.intp)
    lower, upper = columns.T[gaps], columns.T[gaps + 1]
    is_clear = _are_apart(lower, upper).all(axis=0) & (len(below) == 1)
    if (tied := np.flatnonzero(~is_clear)).size:
        columns, lines = columns[tied], np.arange(len(tied))
        gaps = _nearest_gaps(columns, below)
        lower[:, tied], upper[:, tied] = columns[lines, gaps], columns[lines, gaps + 1]
    return origins + units * ((1 - _PLACE) * lower + _PLACE * upper)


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
    """Code the values. The last axis of `knots` matches theirs."""
    passed = values > (knots[:, None] if values.ndim == 2 else knots)
    codes = passed.view(np.int8).sum(axis=0, dtype=np.int8)
    codes -= (knots < 0).sum(axis=0, dtype=np.int8)
    return codes


def _sorted(values: Array, weights: Array) -> tuple[Array, Array]:
    """Return each column as a sorted row between −∞ and ∞, and the weight below gaps.

    With equal weights, one row of the latter serves all columns.
    """
    columns = np.empty((values.shape[1], len(values) + 2), values.dtype)
    columns[:, 0], columns[:, 1:-1], columns[:, -1] = -np.inf, values.T, np.inf
    is_equal = weights.min() == weights.max()
    weights = weights[None] if is_equal else weights[columns[:, 1:-1].argsort()]
    columns[:, 1:-1].sort()
    below = np.cumulative_sum(weights, axis=1, include_initial=True)
    return columns, below / below[:, -1:]


def _are_apart(lower: Array, upper: Array) -> Array:
    return upper - lower > _TIE * np.minimum(np.abs(lower), np.abs(upper))


def _nearest_gaps(columns: Array, below: Array) -> Array:
    """Return the gap nearest to each quantile that is more than a tie, one a row."""
    is_gap = _are_apart(columns[:, :-1], columns[:, 1:])
    lines, gaps = np.divmod(np.flatnonzero(is_gap), is_gap.shape[1])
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
