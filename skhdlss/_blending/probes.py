"""Cheap looks at a table: a sample of its columns, and their moments."""

from collections.abc import Callable

import numpy as np

from .._data import BLOCK_SIZE, ROWS, Matrix, Pieces
from .._utils import Array

# This many columns say as much about a whole row as all of them do.
_PROBES = 1000


def probe_columns(columns: Array) -> Array:
    """Return evenly spaced ones among some columns."""
    count = min(len(columns), _PROBES)
    return columns[np.arange(count) * len(columns) // max(count, 1)]


def by_rows(rows: Matrix, function: Callable[..., Array], *aligned: Array) -> Array:
    """Join the results, one for each row, of a function of dense blocks of rows."""
    width = max(1, BLOCK_SIZE // rows.shape[1])
    return rows.map_blocks(
        lambda block, *own: ([], [function(block.dense(), *own)]), ROWS, aligned, width
    )[1][0]


def column_moments(rows: Matrix, weights: Array) -> tuple[Array, Array]:
    """Return the means and the standard deviations. A column with gaps gets NaN."""
    rows, shares = rows.centred(by_column=True), weights / weights.sum()

    def read(strip: Matrix) -> Pieces:
        return [], [strip.combine(shares), strip.combine_squares(shares)]

    means, squares = rows.map_strips(read)[1]
    with np.errstate(invalid="ignore", over="ignore"):
        return means + rows.origin, np.sqrt(np.maximum(squares - means**2, 0))
