"""Class means and pooled variances of every column, for all folds in one pass."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from .._data import Labels, Matrix
from .._utils import Array

# A column that is constant within classes keeps this share of its total variance, so
# that its weight is large and finite.
VARIANCE_FLOOR = 1e-8
# A variance below these shares of a column's mean square, and of its origin's square,
# is rounding error: in the sums, and in the column's own values.
_SUM_ROUNDING, _VALUE_ROUNDING = 1e-12, 1e-29


@dataclass(frozen=True)
class Moments:
    """The moments of some columns in each fit.

    Attributes
    ----------
    means : (n_classes, n_columns), of the first fit alone.
    centres : (n_fits, n_columns), the overall means.
    deviations : (n_fits, n_classes, n_columns), the class means less the centres.
    between : (n_fits, n_columns), their mean square over the rows.
    variances : (n_fits, n_columns), pooled within classes, with divisor n − k.
    precisions : one over the floored variances; 0 where a column does not vary.
    """

    means: Array
    centres: Array
    deviations: Array
    between: Array
    variances: Array
    precisions: Array


class RowParts:
    """The rows, split into parts that every fit treats alike.

    Sums are taken once a part and then mixed, so K folds cost one pass over X. No sum
    is found by subtraction, which would leave rounding error in place of a zero.

    Attributes
    ----------
    order, cuts : the rows part by part, and each part's slice of that order.
    tests : each pair of a part and a fit that must score it.
    counts : (n_fits, n_classes), the class sizes.
    depth : the number of values that `read` holds for each column.
    """

    def __init__(self, labels: Labels, weights: Array, tested: Array) -> None:
        shares = weights / weights[0].clip(1e-300)
        pattern = np.vstack([shares, tested])
        salts = np.sin(np.arange(1, len(pattern) + 1) ** 2)
        keys = (salts[:, None] * pattern).sum(axis=0)  # Equal where the patterns are.
        self.order = order = np.argsort(keys, kind="stable")
        edges = np.r_[0, np.flatnonzero(np.diff(keys[order])) + 1, len(order)]
        self.cuts = [slice(*ends) for ends in pairwise(edges)]
        leaders = order[edges[:-1]]
        self.tests = np.argwhere(tested[:, leaders].T).tolist()
        self._row_weights = weights[0, order]
        self._cell_weights = members = labels.members * weights[0]
        if len(leaders) > 1:
            ordered = labels.reweighted(weights[0]).take(order)
            self._cell_weights = _cell_weights(ordered, np.diff(edges))
        self.counts = shares @ members.T
        sizes = self.counts.sum(axis=1, keepdims=True)
        self._mean_mix = shares[:, leaders] / self.counts.T[:, :, None]
        self._square_mix = shares[:, leaders] / sizes
        self._class_shares = (self.counts / sizes)[:, None]
        self._inflation = sizes / (sizes - labels.n_classes)
        self.depth = (len(weights) + len(leaders)) * labels.n_classes

    @classmethod
    def whole(cls, labels: Labels) -> "RowParts":
        """Return the one part of a fit without folds."""
        return cls(labels, labels.weights[None], np.zeros((1, len(labels.codes)), bool))

    def read(self, strip: Matrix) -> tuple[Moments, list[Matrix]]:
        """Return the moments of a strip of columns, and the strip cut into parts."""
        if len(self.cuts) > 1:
            strip = strip.take(self.order, 0)
        strip = strip.cached()
        sums = strip.combine(self._cell_weights)
        parts = [strip.take(cut, 0) for cut in self.cuts]
        squares = [
            part.combine_squares(self._row_weights[cut])
            for part, cut in zip(parts, self.cuts, strict=True)
        ]
        return self._mix(sums, np.array(squares), strip.origin), parts

    def _mix(self, sums: Array, squares: Array, origin: Array) -> Moments:
        (n_fits, n_classes), width = self.counts.shape, len(origin)
        sums = sums.reshape(n_classes, -1, width)
        means = np.empty((n_fits, n_classes, width))
        np.matmul(self._mean_mix, sums, out=means.swapaxes(0, 1))
        squares = self._square_mix @ squares

        centres, first_means = (self._class_shares @ means)[:, 0], means[0].copy()
        deviations = np.subtract(means, centres[:, None], out=means)
        between = (self._class_shares @ deviations**2)[:, 0]
        total = squares - centres**2
        variances = np.maximum(total - between, 0.0)
        squares *= _SUM_ROUNDING
        squares += _VALUE_ROUNDING * origin**2
        varies = total > squares
        variances *= varies * self._inflation
        total *= VARIANCE_FLOOR * self._inflation
        np.maximum(total, variances, out=total)
        total += ~varies
        precisions = varies / total
        return Moments(first_means, centres, deviations, between, variances, precisions)


def _cell_weights(labels: Labels, sizes: Array) -> sparse.csr_array:
    """Return the weights that sum each class within each run of rows of these sizes."""
    cells = labels.codes * len(sizes) + np.arange(len(sizes)).repeat(sizes)
    n_cells, rows = labels.n_classes * len(sizes), cells.argsort(kind="stable")
    starts = cells[rows].searchsorted(np.arange(n_cells + 1))
    return sparse.csr_array((labels.weights[rows], rows, starts), (n_cells, len(rows)))


@dataclass(frozen=True)
class ColumnSummary:
    """The full fit's moments, and each fit's evidence for each column.

    Attributes
    ----------
    means, variances, precisions : as in `Moments`, for the first fit alone.
    statistics : (n_fits, n_columns), pooled t for two classes and √F for more; NaN
        where a column does not vary. They are float32, so that columns that tie but
        for rounding do tie.
    counts : (n_fits, n_classes), the class sizes.
    """

    means: Array
    variances: Array
    precisions: Array
    statistics: Array
    counts: Array


def summarise(matrix: Matrix, parts: RowParts) -> ColumnSummary:
    """Read the matrix once and summarise its columns."""
    n_classes = parts.counts.shape[1]
    factors = parts.counts.sum(axis=1, keepdims=True) / (n_classes - 1)

    def summarise_strip(strip: Matrix) -> tuple[list[Array], list[Array]]:
        moments = parts.read(strip)[0]
        ratios = moments.between * moments.precisions * factors
        statistics = np.sqrt(ratios).astype(np.float32)
        statistics[moments.precisions == 0] = np.nan
        if n_classes == 2:
            signs = np.diff(moments.deviations, axis=1)[:, 0].astype(np.float32)
            np.copysign(statistics, signs, out=statistics)
        firsts = moments.means, moments.variances[0], moments.precisions[0]
        return [], [*firsts, statistics]

    pieces = matrix.map_strips(summarise_strip, depth=parts.depth)[1]
    means, variances, precisions, statistics = pieces
    matrix.require_finite(variances + precisions)
    return ColumnSummary(means, variances, precisions, statistics, parts.counts)
