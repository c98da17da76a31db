"""Choose columns by their t statistics, for the full fit and for each fold."""

from dataclasses import dataclass

import numpy as np

from .._data import Folds, Labels, Matrix
from .._linalg import ColumnSummary, RowParts, summarise
from .._solvers import count_by_higher_criticism, counts_by_bound, ranking_keys
from .._utils import Array

_SIDES = np.arange(2)


@dataclass(frozen=True)
class Selection:
    """A mask of the chosen columns for each fit, and the summary of all columns."""

    masks: Array
    summary: ColumnSummary


def select_columns(
    matrix: Matrix,
    labels: Labels,
    folds: Folds,
    selection: int | str,
    n_factors: int | None,
) -> Selection:
    """Choose each fit's columns. `n_factors` is the bound's working covariance."""
    summary = summarise(matrix, RowParts(labels, folds.weights, folds.tested))
    masks = np.zeros(summary.statistics.shape, dtype=bool)
    if selection != "bound":
        for mask, statistics, counts in zip(
            masks, summary.statistics, summary.counts, strict=True
        ):
            count = selection
            if isinstance(count, str):
                count = count_by_higher_criticism(statistics, counts)
            last = min(count, len(mask)) - 1
            mask[ranking_keys(statistics).argpartition(last)[:count]] = True
        return Selection(masks, summary)

    for signs in labels.signs:
        sides, two_class = Labels(1 * (signs > 0), labels.weights, _SIDES), summary
        if labels.n_classes > 2:
            two_class = summarise(matrix, RowParts(sides, folds.weights, folds.tested))
        orders = [ranking_keys(each).argsort() for each in two_class.statistics]
        sizes = counts_by_bound(matrix, sides, two_class, orders, n_factors)
        for mask, order, count in zip(masks, orders, sizes, strict=True):
            mask[order[:count]] = True
    return Selection(masks, summary)
