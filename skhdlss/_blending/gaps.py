"""What a missing value stands for: a low value, or a measurement that was not made.

A column's gaps are filled with its least value if the table's gaps are low values, and
otherwise with its median. In a new row, the score of that filling is then taken back by
the chance that the measurement was simply not made.
"""

from dataclasses import dataclass

import numpy as np

from .._data import COLUMNS, Matrix, least_and_median
from .._utils import TINY, Array

# Gaps are low values if they are this many standard errors commoner in weak columns.
_LOW_Z = 3


@dataclass(frozen=True)
class Gaps:
    """For each column, what fills a gap, and the share of rows with a low one.

    Pickles store it.
    """

    fills: Array
    low_shares: Array

    def fill(self, rows: Matrix) -> Matrix:
        """Return the rows with no gaps."""
        return rows.mapped(_filled, by_column=[self.fills])

    def absences(self, rows: Matrix) -> Matrix:
        """Return the chance that each entry is a gap and was not measured.

        A row's gaps beyond the usual give the share a of the columns that it lacks. A
        gap in a column that is low in a share q of the rows has the odds a : q(1 − a).
        """
        marks, usual = rows.mapped(np.isnan), self.low_shares.mean()
        if not usual:
            return marks
        shares = marks.project(np.full(rows.shape[1], 1 / rows.shape[1]))
        lacked = np.clip((shares - usual) / max(1 - usual, TINY), TINY, 1)
        return rows.mapped(_absence, [lacked], [self.low_shares])

    def take(self, columns: Array) -> Gaps:
        """Return the same for some of the columns."""
        return Gaps(self.fills[columns], self.low_shares[columns])


def fit_gaps(rows: Matrix, weights: Array, means: Array) -> Gaps:
    """Find what fills a gap in each column. One that has none keeps its mean."""
    fills, low_shares = means.copy(), np.zeros(len(means))
    if not (columns := np.flatnonzero(~np.isfinite(means))).size:
        return Gaps(fills, low_shares)
    part = rows if len(columns) == len(fills) else rows.take(columns, COLUMNS)
    part.check_finite(allow_nan=True)
    low_shares[columns] = part.mapped(np.isnan).combine(weights / weights.sum())
    least, fills[columns] = part.by_column(least_and_median, weights)
    is_known = low_shares < 1 - 1e-9
    if _are_low(low_shares[is_known], fills[is_known]):
        fills[columns] = least
    else:
        low_shares[:] = 0
    return Gaps(fills, low_shares)


def _are_low(gap_shares: Array, sizes: Array) -> bool:
    """Say whether weak columns have the more gaps, as under a limit of detection."""
    ranks = np.sort(sizes).searchsorted(sizes)
    if not (len(ranks) and ranks.any() and np.ptp(gap_shares) > 1e-9):
        return False
    return bool(np.corrcoef(ranks, gap_shares)[0, 1] * len(ranks) ** 0.5 < -_LOW_Z)


def _filled(values: Array, fills: Array) -> Array:
    return np.where(np.isnan(values), fills, values)


def _absence(values: Array, lacked: Array, low_shares: Array) -> Array:
    return np.isnan(values) * (lacked / (lacked + low_shares * (1 - lacked)))
