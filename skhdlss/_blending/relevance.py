"""How well each column tells the classes apart within batches, in each fold."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .._data import Labels, Matrix, Pieces
from .._linalg import check_scale, rounding_floor
from .._solvers import top_columns
from .._utils import Array

# This share of the median variance is added to each, or a column that is all but
# constant would look the most relevant.
_VARIANCE_FLOOR = 0.1
# Up to this many sums of rows, a dense product is quicker than a sparse one.
_FEW_SUMS = 100


@dataclass(frozen=True)
class Table:
    """The training rows in one view, and what each fit knows of their columns.

    Attributes
    ----------
    relevance : (n_fits, n_columns), F: the spread of the class means over the variance
        within classes, scaled to a largest value of 1. It is float32, so that columns
        that tie but for rounding do tie.
    deviations : (n_fits, n_columns), the standard deviations within batches.
    means : (n_batches + 1, n_columns), the means of each batch, and of all rows.
    """

    rows: Matrix
    relevance: Array
    deviations: Array
    means: Array

    def candidates(self, count: int) -> Array:
        """Return each fit's most relevant columns, in their own order."""
        return np.sort([top_columns(each, count) for each in self.relevance])

    def without_folds(self) -> Table:
        """Keep only what the full fit knows, to save memory."""
        found = self.relevance[:1].copy(), self.deviations[:1].copy()
        return Table(self.rows, *found, self.means)

    def take(self, columns: Array) -> Table:
        """Load some of the columns."""
        found = self.relevance, self.deviations, self.means
        rows = self.rows.gathered(columns)
        return Table(rows, *(each[..., columns] for each in found))


def measure(rows: Matrix, labels: Labels, batches: Array, weights: Array) -> Table:
    """Read the rows once for all the fits, whose `weights` are (n_fits, n_rows)."""
    shape = len(weights), labels.n_classes, batches.max() + 1
    cells = np.zeros(shape)  # The weight of each class in each batch.
    np.add.at(cells, (slice(None), labels.codes, batches), weights)
    class_sizes, batch_sizes = cells.sum(axis=2), cells.sum(axis=1)
    # Each line of `averaging` takes the mean of one class or batch in one fit.
    fits, kept = np.nonzero(weights)
    classes = np.ravel_multi_index((fits, labels.codes[kept]), class_sizes.shape)
    own_batches = np.ravel_multi_index((fits, batches[kept]), batch_sizes.shape)
    lines = np.r_[classes, class_sizes.size + own_batches]
    sizes, kept = np.r_[class_sizes.ravel(), batch_sizes.ravel()], np.tile(kept, 2)
    shares = weights[np.tile(fits, 2), kept] / sizes[lines]
    averaging = sparse.coo_array((shares, (lines, kept)), (len(sizes), len(batches)))
    averaging = averaging.toarray() if len(sizes) <= _FEW_SUMS else averaging.tocsr()
    n_rows, mixes = weights.sum(axis=1, keepdims=True), cells / class_sizes[..., None]
    class_shares, batch_shares = class_sizes / n_rows, batch_sizes / n_rows

    def read(strip: Matrix) -> Pieces:
        strip = strip.cached()
        means = np.ascontiguousarray(strip.combine(averaging))
        by_class = means[: class_sizes.size].reshape(*class_sizes.shape, -1)
        by_batch = means[class_sizes.size :].reshape(*batch_sizes.shape, -1)
        squares = np.ascontiguousarray(strip.combine_squares(weights / n_rows))
        by_class -= np.einsum("fkb,fbj->fkj", mixes, by_batch)
        totals = squares - np.einsum("fb,fbj->fj", batch_shares, by_batch**2)
        variances = totals - np.einsum("fk,fkj->fj", class_shares, by_class**2)
        floor = rounding_floor(squares, strip.origin)
        totals *= totals > floor
        variances *= variances > floor
        by_class -= by_class.mean(axis=1, keepdims=True)
        spread = np.einsum("fkj,fkj->fj", by_class, by_class) * (totals > 0)
        return [], [spread, variances, np.sqrt(totals), by_batch[0] + strip.origin]

    found = rows.map_strips(read, depth=len(sizes))[1]
    spreads, variances, deviations, means = found
    rows.require_finite(variances[0] + deviations[0])
    check_scale(deviations[0].max() ** 2 or 1.0)
    if not deviations[0].any():
        rows.require_no_underflow()
    for spread, variance in zip(spreads, variances, strict=True):
        positive, floor = variance[variance > 0], 1.0
        if positive.size:  # The upper median is four times as quick as `np.median`.
            floor = (
                _VARIANCE_FLOOR
                * np.partition(positive, half := len(positive) // 2)[half]
            )
        spread /= variance + floor
        spread /= spread.max() or 1.0
    means = np.vstack([means, batch_shares[0] @ means])
    return Table(rows, spreads.astype(np.float32), deviations, means)
