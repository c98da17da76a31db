"""Class means and pooled variances of every column, for all folds in one pass."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from .._data import Labels, Matrix, Pieces
from .._utils import TINY, Array

# A variance below these shares of a column's mean square, and of its origin's square,
# is rounding error: in the sums, and in the column's own values.
_SUM_ROUNDING, _VALUE_ROUNDING = 1e-12, 1e-29
# Columns with less of their variance within classes rank first, and tie. With a power
# of two, their ratio cannot lie midway between two values of float32.
_LEAST_WITHIN = 2.0**-27


@dataclass(frozen=True)
class Moments:
    """The moments of some columns in each fit.

    Attributes
    ----------
    means : (n_classes, n_columns), of the first fit alone.
    centres : (n_fits, n_columns), the overall means.
    deviations : (n_fits, n_classes, n_columns), the class means less the centres.
    totals : (n_fits, n_columns), the mean squares about the centres.
    variances : (n_fits, n_columns), pooled within classes, with divisor n − k.
    precisions : one over those; 0 where a column does not vary. A column that varies
        only between classes has no textbook weight, and gets a stand-in.
    """

    means: Array
    centres: Array
    deviations: Array
    totals: Array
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
        shares = weights / weights[0].clip(TINY)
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
        self._inflation = sizes / np.maximum(sizes - labels.n_classes, 1e-9)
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
        totals = squares - centres**2
        variances = totals - (self._class_shares @ deviations**2)[:, 0]
        floor = rounding_floor(squares, origin)
        totals *= totals > floor
        variances *= variances > floor
        variances *= self._inflation
        precisions = _precisions(variances, totals, self.counts.sum(axis=1)[:, None])
        return Moments(first_means, centres, deviations, totals, variances, precisions)


def column_spreads(rows: Matrix, weights: Array) -> tuple[Array, Array]:
    """Return the means and standard deviations, for each row of `weights`.

    A column with gaps gets NaN.
    """
    rows, shares = rows.centred(by_column=True), weights / weights.sum(-1)[..., None]
    means, squares = rows.map_strips(
        lambda strip: ([], [strip.combine(shares), strip.combine_squares(shares)])
    )[1]
    with np.errstate(invalid="ignore", over="ignore"):
        variances = squares - means**2
        variances *= variances > _SUM_ROUNDING * squares
    return means + rows.origin, np.sqrt(variances)


def rounding_floor(squares: Array, origin: Array) -> Array:
    """Return the variance that rounding could give columns of these mean squares."""
    return _SUM_ROUNDING * squares + _VALUE_ROUNDING * origin**2


def _precisions(variances: Array, totals: Array, n_rows: Array | float) -> Array:
    """Return one over each variance, or 0 for a column that does not vary at all.

    Two equal classes Δ apart have the total Δ²/4. If one row stood with the other
    class, the variance within them would be about Δ²/n, and that stands in for none.
    """
    stand_ins = variances + totals * (variances == 0) * np.minimum(4 / n_rows, 1)
    return (stand_ins > 0) / (stand_ins + (stand_ins == 0))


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
    means, totals, variances, precisions : as in `Moments`, for the first fit alone.
    counts : its class sizes.
    ratios : (n_fits, n_scores, n_columns), the pooled t² of each score's class against
        the rest; NaN where a column does not vary. They are float32, so that columns
        that tie but for rounding do tie.
    """

    means: Array
    totals: Array
    variances: Array
    precisions: Array
    counts: Array
    ratios: Array

    @property
    def f_ratios(self) -> Array:
        """The F statistic of each column, as float32."""
        n_rows, n_classes = self.counts.sum(), len(self.counts)
        deviations = self.means - self.counts @ self.means / n_rows
        between = self.counts @ deviations**2 / n_rows
        return _f_ratios(between, self.totals, (n_rows - n_classes) / (n_classes - 1))

    def against_rest(self, code: int) -> "ColumnSummary":
        """Return the moments of two classes: the rest, and this one."""
        rest = np.where(np.arange(len(self.counts)) == code, 0.0, self.counts)
        counts, n_rows = np.array([rest.sum(), self.counts[code]]), self.counts.sum()
        means = np.array([rest @ self.means / counts[0], self.means[code]])
        within = self.totals - counts.prod() / n_rows**2 * (means[1] - means[0]) ** 2
        inflation = n_rows / (n_rows - 2)
        variances = within * (within > _SUM_ROUNDING * self.totals) * inflation
        precisions = _precisions(variances, self.totals, n_rows)
        ratios = self.ratios[:, code, None]
        return ColumnSummary(means, self.totals, variances, precisions, counts, ratios)


def summarise(matrix: Matrix, parts: RowParts) -> ColumnSummary:
    """Read the matrix once and summarise its columns."""
    scored = slice(1, 2) if parts.counts.shape[1] == 2 else slice(None)
    n_rows = parts.counts.sum(axis=1)[:, None, None]
    sizes = parts.counts[:, scored, None]
    odds = sizes / np.maximum(n_rows - sizes, TINY)

    def summarise_strip(strip: Matrix) -> Pieces:
        found = parts.read(strip)[0]
        between = odds * found.deviations[:, scored] ** 2
        ratios = _f_ratios(between, found.totals[:, None], n_rows - 2)
        firsts = found.totals[0], found.variances[0], found.precisions[0]
        return [], [found.means, *firsts, ratios]

    pieces = matrix.map_strips(summarise_strip, depth=parts.depth)[1]
    means, totals, variances, precisions, ratios = pieces
    matrix.require_finite(variances + precisions)
    return ColumnSummary(means, totals, variances, precisions, parts.counts[0], ratios)


def _f_ratios(between: Array, totals: Array, freedoms: Array | float) -> Array:
    """Return between/within times `freedoms`, which is finite with no `within`."""
    totals = np.where(totals > 0, totals, np.nan)
    within = np.maximum(totals - between, _LEAST_WITHIN * totals)
    return (between / within * freedoms).astype(np.float32)
