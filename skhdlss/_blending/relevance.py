"""How well each column tells the classes apart, in each fold."""

from dataclasses import dataclass

import numpy as np

from .._data import Folds, Labels, Matrix, Pieces
from .._linalg import RowParts, check_scale
from .._solvers import top_columns
from .._utils import Array

# This share of the median variance is added to each, or a column that is all but
# constant would look the most relevant.
_VARIANCE_FLOOR = 0.1


@dataclass(frozen=True)
class Table:
    """The training rows in one view, and what each fit knows of their columns.

    Attributes
    ----------
    relevance : (n_fits, n_columns), F: the spread of the class means over the variance
        within classes, scaled to a largest value of 1. It is float32, so that columns
        that tie but for rounding do tie.
    deviations : (n_fits, n_columns), the standard deviations.
    mean : (n_columns,), the mean of all the training rows.
    """

    rows: Matrix
    relevance: Array
    deviations: Array
    mean: Array

    def candidates(self, count: int) -> Array:
        """Return each fit's most relevant columns, in their own order."""
        return np.sort([top_columns(each, count) for each in self.relevance])

    def without_folds(self) -> "Table":
        """Keep only what the full fit knows, to save memory."""
        found = self.relevance[:1].copy(), self.deviations[:1].copy()
        return Table(self.rows, *found, self.mean)

    def take(self, columns: Array) -> "Table":
        """Load some of the columns."""
        found = self.relevance, self.deviations, self.mean
        rows = self.rows.gathered(columns)
        return Table(rows, *(each[..., columns] for each in found))


def measure(rows: Matrix, labels: Labels, folds: Folds) -> Table:
    """Read the rows once, for the full fit and all the folds."""
    parts = RowParts(labels, folds.weights, folds.tested)

    def read(strip: Matrix) -> Pieces:
        moments = parts.read(strip)[0]
        means = moments.deviations - moments.deviations.mean(axis=1, keepdims=True)
        spread = np.einsum("fkj,fkj->fj", means, means) * (moments.totals > 0)
        mean = moments.centres[0] + strip.origin
        return [], [spread, moments.variances, np.sqrt(moments.totals), mean]

    spreads, variances, deviations, mean = rows.map_strips(read, depth=parts.depth)[1]
    rows.require_finite(variances[0] + deviations[0])
    check_scale(deviations[0].max() ** 2 or 1.0)
    if not deviations[0].any():
        rows.require_no_underflow()
    for spread, variance in zip(spreads, variances, strict=True):
        positive = variance[variance > 0]
        floor = _VARIANCE_FLOOR * np.median(positive) if positive.size else 1
        spread /= variance + floor
        spread /= spread.max() or 1.0
    return Table(rows, spreads.astype(np.float32), deviations, mean)
