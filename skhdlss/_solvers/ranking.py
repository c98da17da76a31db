"""The order of the columns, and Donoho and Jin's higher criticism."""

import numpy as np
from scipy.special import fdtrc

from .._utils import Array

_SEARCHED_SHARE = 0.1


def ranking_keys(statistics: Array) -> Array:
    """Return keys that sort the largest |statistic| first and NaN last.

    The statistics are float32, which leaves the digits to break ties by position.
    """
    sizes = np.fmax(np.abs(statistics, dtype=np.float64) + 1e-100, 1e-200)
    return sizes * (np.arange(len(sizes)) * np.finfo(np.float64).eps - 1)


def count_by_higher_criticism(statistics: Array, counts: Array) -> int:
    """Return the j ≤ d/10 that maximises (j/d − p₍ⱼ₎)/√(j/d (1 − j/d)), at least 1.

    d counts the columns that vary, and `counts` holds the class sizes.
    """
    sizes = np.sort(np.abs(statistics[~np.isnan(statistics)]))[::-1]
    ratios = sizes[: int(_SEARCHED_SHARE * len(sizes))].astype(np.float64) ** 2
    if len(ratios) < 2:
        return 1
    tails = fdtrc(len(counts) - 1, counts.sum() - len(counts), ratios)
    shares = np.arange(1, len(ratios) + 1) / len(sizes)
    excess = shares - np.clip(tails, 1e-12, 1 - 1e-12)
    return int(np.argmax(excess / np.sqrt(shares * (1 - shares)))) + 1
