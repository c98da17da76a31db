"""Choose columns by their t statistics, for the full fit and for each fold."""

from typing import Any

import numpy as np

from .._arguments import check_parameter
from .._data import Matrix
from .._folds import Folds, require_variances
from .._sample import Labels
from .._solvers.moments import ColumnSummary, RowParts, summarise
from .._typing import Array
from .bound import counts_by_bound
from .ranking import count_by_higher_criticism, rank_columns, top_columns


def check_selection(selection: Any) -> None:
    """Check the `selection` argument of a classifier."""
    check_parameter(
        "selection", selection, [None, "bound", "higher_criticism"], integer_from=1
    )


def select_columns(
    matrix: Matrix,
    labels: Labels,
    folds: Folds,
    selection: int | str,
    n_factors: int | None = 0,
) -> tuple[Array, ColumnSummary]:
    """Return a mask of the chosen columns for each fit, and the columns' summary.

    `n_factors` is the working covariance of the bound: 0 is diagonal, None automatic.
    """
    require_variances(labels.counts)
    summary = summarise(matrix, RowParts(labels, folds.weights, folds.tested))
    masks = np.zeros(summary.statistics.shape, dtype=bool)
    if selection != "bound":
        for mask, statistics, counts in zip(
            masks, summary.statistics, summary.counts, strict=True
        ):
            if selection == "higher_criticism":
                order = rank_columns(statistics)
                kept = order[: count_by_higher_criticism(statistics[order], counts)]
            else:
                kept = top_columns(statistics, int(selection))
            mask[kept] = True
        return masks, summary

    for signs in labels.signs:
        sides, two_class = Labels((signs > 0) * 1, labels.weights, 2), summary
        if labels.n_classes > 2:
            two_class = summarise(matrix, RowParts(sides, folds.weights, folds.tested))
        orders = [rank_columns(statistics) for statistics in two_class.statistics]
        sizes = counts_by_bound(matrix, sides, two_class, orders, n_factors)
        for mask, order, count in zip(masks, orders, sizes, strict=True):
            mask[order[:count]] = True
    return masks, summary
