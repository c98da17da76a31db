"""The order of the columns, and Donoho and Jin's higher criticism."""

import numpy as np
from scipy.special import fdtrc

from .._typing import Array

_SEARCHED_SHARE = 0.1
_STRIDE = 16


def rank_columns(statistics: Array) -> Array:
    """Order the columns by |statistic|, largest first; ties by position, NaN last."""
    keys = _rank_keys(statistics)
    keys.sort()
    return keys.astype(np.int32)


def top_columns(statistics: Array, count: int) -> Array:
    """Return the first `count` of the ranked columns, in any order."""
    keys = _rank_keys(statistics)
    keys.partition(min(count, len(keys)) - 1)
    return keys[:count].astype(np.int32)


def _rank_keys(statistics: Array) -> Array:
    # The bits of a non-negative float32 sort as its value does, and sorting one array
    # of distinct integers is ten times as quick as a stable argsort.
    bits = np.abs(statistics).view(np.int32) + 1
    bits[np.isnan(statistics)] = 0
    return (-bits.astype(np.int64) << 32) + np.arange(len(bits))


def count_by_higher_criticism(ranked: Array, counts: Array) -> int:
    """Return the j ≤ d/10 that maximises (j/d − p₍ⱼ₎)/√(j/d (1 − j/d)), at least 1.

    `ranked` holds the statistics in rank order, and d counts the columns that vary.
    """
    n_columns = np.count_nonzero(~np.isnan(ranked))
    n_searched = int(_SEARCHED_SHARE * n_columns)
    if n_searched < 2:
        return 1

    def p_values(ranks: Array) -> Array:
        ratios = ranked[ranks].astype(np.float64) ** 2
        tails = fdtrc(len(counts) - 1, counts.sum() - len(counts), ratios)
        return np.clip(tails, 1e-12, 1 - 1e-12)

    def criticism(ranks: Array, p: Array) -> Array:
        shares = (ranks + 1) / n_columns
        return (shares - p) / np.sqrt(shares * (1 - shares))

    # P-values are costly and they rise with the rank, so every sixteenth bounds the
    # rest, and only ranks that could still win are evaluated.
    ranks = np.arange(n_searched)
    ceilings = criticism(ranks, p_values(ranks[::_STRIDE])[ranks // _STRIDE])
    ranks = ranks[ceilings >= ceilings[::_STRIDE].max()]
    return int(ranks[np.argmax(criticism(ranks, p_values(ranks)))]) + 1
