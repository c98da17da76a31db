"""How well each column tells the classes apart within batches, in each fold."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from .._data import COLUMNS, Labels, Matrix, Pieces
from .._linalg import check_scale, rounding_floor
from .._solvers import top_columns
from .._utils import Array
from .views import View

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
    columns : their positions among the wide columns.
    relevance : (n_fits, n_columns), F: the spread of the class means over the variance
        within classes, scaled to a largest value of 1. It is float32, so that columns
        that tie but for rounding do tie.
    deviations : (n_fits, n_columns), the standard deviations within batches.
    means : (n_batches + 1, n_columns), the means of each batch, and of all rows.
    """

    view: View
    rows: Matrix
    columns: Array
    relevance: Array
    deviations: Array
    means: Array

    def candidates(self, count: int, fold: int) -> Array:
        """Return a fit's most relevant columns, in their own order."""
        return np.sort(top_columns(self.relevance[fold], count))

    def pool(self, count: int) -> Array:
        """Return the columns that are among any fit's candidates."""
        return np.unique([top_columns(each, count) for each in self.relevance])

    def without_folds(self) -> Table:
        """Keep only what the full fit knows, to save memory."""
        relevance, deviations = self.relevance[:1].copy(), self.deviations[:1].copy()
        return replace(self, relevance=relevance, deviations=deviations)

    def take(self, columns: Array) -> Table:
        """Load some of the columns."""
        found = self.columns, self.relevance, self.deviations, self.means
        view, rows = self.view.take(columns), self.rows.take(columns, COLUMNS).loaded()
        return Table(view, rows, *(each[..., columns] for each in found))


def measure(
    view: View, rows: Matrix, labels: Labels, batches: Array, weights: Array
) -> Table:
    """Fit a view, and read it once for all fits. `weights` is (n_fits, n_rows)."""
    rows = view.fit_transform(rows, labels.weights)
    shape = len(weights), labels.n_classes, batches.max() + 1
    cells = np.zeros(shape)  # The weight of each class in each batch.
    np.add.at(cells, (slice(None), labels.codes, batches), weights)
    class_sizes, batch_sizes = cells.sum(axis=2), cells.sum(axis=1)
    averaging = _averaging(weights, (labels.codes, class_sizes), (batches, batch_sizes))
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

    found = rows.map_strips(read, depth=averaging.shape[0])[1]
    spreads, variances, deviations, means = found
    rows.require_finite(variances[0] + deviations[0])
    check_scale(deviations[0].max() ** 2 or 1.0)
    if not deviations[0].any():
        rows.require_no_underflow()
    for spread, variance in zip(spreads, variances, strict=True):
        spread /= variance + _variance_floor(variance)
        spread /= spread.max() or 1.0
    columns, means = np.arange(rows.shape[1]), np.r_[means, batch_shares[:1] @ means]
    return Table(view, rows, columns, spreads.astype(np.float32), deviations, means)


def _averaging(weights: Array, *partitions: tuple[Array, Array]) -> Any:
    """Return a matrix of which each line takes the mean of one set of rows in one fit.

    A partition is each row's set, and the sets' weights, (n_fits, n_sets). The lines go
    by partition, then by fit, and then by set.
    """
    (fits, rows), parts = np.nonzero(weights), []
    for codes, sizes in partitions:
        shares = weights[fits, rows] / sizes[fits, codes[rows]]
        places = fits * sizes.shape[1] + codes[rows], rows
        parts.append(sparse.coo_array((shares, places), (sizes.size, len(codes))))
    if sum(part.shape[0] for part in parts) <= _FEW_SUMS:
        return np.vstack([part.toarray() for part in parts])
    return sparse.vstack(parts, "csr")


def _variance_floor(variances: Array) -> float:
    """Return a share of the median positive variance; 1 if none is positive."""
    if not (positive := variances[variances > 0]).size:
        return 1.0
    middle = len(positive) // 2  # The upper median, which is quicker than `np.median`.
    return _VARIANCE_FLOOR * np.partition(positive, middle)[middle]
