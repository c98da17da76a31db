"""The order of the columns, and Donoho and Jin's higher criticism."""

import numpy as np
from scipy.special import fdtrc

from .._utils import Array

_SEARCHED_SHARE = 0.1


def top_columns(ratios: Array, count: int, ordered: bool = False) -> Array:
    """Return the columns of the `count` largest ratios; ties by position, NaN last."""
    # The ratios are float32, which leaves float64 the digits to break ties.
    sizes = np.fmax(ratios.astype(np.float64) + 1e-100, 1e-200)
    keys = sizes * (np.arange(len(sizes)) * np.finfo(np.float64).eps - 1)
    if count >= len(keys):
        return keys.argsort()
    top = keys.argpartition(count)[:count]
    return top[keys[top].argsort()] if ordered else top


def take_turns(ratios: Array, count: int) -> Array:
    """Let each class, a row of `ratios`, name its next best column in turn.

    Within a round, the strongest claims go first.
    """
    if len(ratios) == 1:
        return top_columns(ratios[0], count)
    choices = np.array([top_columns(each, count, ordered=True) for each in ratios])
    claims = np.nan_to_num(np.take_along_axis(ratios, choices, axis=1), nan=-1.0)
    order = np.lexsort((choices.T, -claims.T))
    named = np.take_along_axis(choices.T, order, axis=1).ravel()
    first_named = np.full(ratios.shape[1], len(named))
    np.minimum.at(first_named, named, np.arange(len(named)))
    return first_named.argsort()[:count]


def count_by_higher_criticism(f_ratios: Array, counts: Array) -> int:
    """Return the j ≤ d/10 that maximises (j/d − p₍ⱼ₎)/√(j/d (1 − j/d)), at least 1.

    d counts the columns that vary, and `counts` holds the class sizes.
    """
    ranked = np.sort(f_ratios[~np.isnan(f_ratios)])[::-1]
    searched = ranked[: int(_SEARCHED_SHARE * len(ranked))].astype(np.float64)
    if len(searched) < 2:
        return 1
    tails = fdtrc(len(counts) - 1, counts.sum() - len(counts), searched)
    shares = np.arange(1, len(searched) + 1) / len(ranked)
    excess = shares - np.clip(tails, 1e-12, 1 - 1e-12)
    return int(np.argmax(excess / np.sqrt(shares * (1 - shares)))) + 1
