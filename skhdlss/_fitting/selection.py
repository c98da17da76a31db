"""Choose columns by their t statistics, for the full fit and for each fold."""

from dataclasses import dataclass

import numpy as np

from .._data import Folds, Labels, Matrix
from .._linalg import ColumnSummary, RowParts, summarise
from .._solvers import (
    count_by_higher_criticism,
    counts_by_bound,
    take_turns,
    top_columns,
)
from .._utils import Array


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
    """Choose the columns. Each fold keeps as many as the full fit, by its own ranking.

    `n_factors` is the working covariance of the bound.
    """
    summary = summarise(matrix, RowParts(labels, folds.weights, folds.tested))
    masks = np.zeros((len(summary.ratios), matrix.shape[1]), dtype=bool)
    if selection == "bound":
        counts = counts_by_bound(matrix, labels, summary, n_factors)
        for score, count in enumerate(counts):
            for mask, ratios in zip(masks, summary.ratios[:, score], strict=True):
                mask[top_columns(ratios, count)] = True
        return Selection(masks, summary)
    if isinstance(selection, str):
        selection = count_by_higher_criticism(summary.f_ratios, summary.counts)
    for mask, ratios in zip(masks, summary.ratios, strict=True):
        mask[take_turns(ratios, selection)] = True
    return Selection(masks, summary)
