"""Two-sample statistics of scores. Each row of the arguments is one labelling."""

from collections.abc import Callable

import numpy as np
from scipy.stats import rankdata

from .._fitting import contrasts
from .._utils import Array

# Scores this close, as a share of the gap between the classes, are on one pile. It is
# the precision to which libsvm puts support vectors on the margin.
_PILE_WIDTH = 1e-3


def mean_difference(scores: Array, positive: Array) -> Array:
    """Return the difference of the classes' mean scores."""
    return np.vecdot(scores - scores[:, :1], contrasts(positive))


def welch_t(scores: Array, positive: Array) -> Array:
    """Return the t statistic for unequal variances; 0 where scores do not vary."""
    gaps = mean_difference(scores, positive)
    variances, widths = np.zeros((2, len(scores)))
    for members in (positive, ~positive):
        sizes = members.sum(axis=1)
        residuals = scores - (np.vecdot(scores, members) / sizes)[:, None]
        variances += np.vecdot(residuals**2, members) / (sizes * (sizes - 1))
        widths = np.maximum(widths, _shortest_majority(scores, members))
    if (widths < _PILE_WIDTH * np.abs(gaps)).any():
        raise ValueError(
            "The training scores pile: with the true or permuted labels, most rows of "
            "each class have the same score, so t would divide by next to nothing. "
            "Data piling always does this, and the SVM often. Use "
            "statistic='mean_difference' or 'auc'."
        )
    return gaps / np.sqrt(np.where(variances > 0, variances, np.inf))


def _shortest_majority(scores: Array, members: Array) -> Array:
    """Return the length of the shortest interval that holds most members' scores."""
    ordered = np.sort(np.where(members, scores, np.inf), axis=1)
    sizes, starts = members.sum(axis=1, keepdims=True), np.arange(scores.shape[1])
    ends = np.minimum(starts + sizes // 2, len(starts) - 1)
    lengths = np.take_along_axis(ordered, ends, axis=1)
    lengths -= np.where(starts < sizes, ordered, 0.0)
    return lengths.min(axis=1)


def auc(scores: Array, positive: Array) -> Array:
    """Return the area under the ROC curve of the scores that are not NaN."""
    known = ~np.isnan(scores)
    ranks = rankdata(np.where(known, scores, np.inf), axis=1)
    n_positive = (known & positive).sum(axis=1)
    n_pairs = n_positive * (known & ~positive).sum(axis=1)
    wins = np.vecdot(ranks, known & positive) - n_positive * (n_positive + 1) / 2
    return np.where(n_pairs > 0, wins / np.maximum(n_pairs, 1), 0.5)


STATISTICS: dict[str, Callable[[Array, Array], Array]] = {
    "mean_difference": mean_difference,
    "t": welch_t,
    "auc": auc,
}
