"""SciPy sparse matrices."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from .._utils import Array, row_blocks
from ._dense import DenseMatrix
from ._matrix import BLOCK_SIZE, COLUMNS, ROWS, Matrix, Step
from ._pairs import sum_outer_products


class SparseMatrix(Matrix):
    """A float64 CSR or CSC array, from which `origin` has been subtracted.

    Unless it `is_canonical`, its entries may be unsorted or stored in several terms.
    Products with vectors do not mind, so `predict` never pays to tidy them.
    """

    def __init__(
        self, values: Any, origin: Array | None = None, is_canonical: bool = True
    ) -> None:
        self._values, self._origin = values, origin
        self._is_canonical, self.shape = is_canonical, values.shape

    @property
    def origin(self) -> Array:
        return np.zeros(self.shape[1]) if self._origin is None else self._origin

    def array(self) -> Any:
        if not self._is_canonical:
            self._values, self._is_canonical = canonical(self._values), True
        return self._values

    def take(self, index: Array | slice, axis: int) -> Matrix:
        if axis == ROWS:
            return SparseMatrix(self._by_row[index], self._origin)
        origin = None if self._origin is None else self._origin[index]
        return SparseMatrix(self._by_column[:, index], origin)

    def centred(self, by_column: bool = False) -> Matrix:
        # A column that holds a zero has a spread as large as its offset. Only full
        # columns are moved, then, and that adds no entry.
        values = self._by_column
        counts = np.diff(values.indptr)
        full = np.flatnonzero(counts == self.shape[0])
        if not full.size:
            return self
        origin = np.zeros(self.shape[1])
        origin[full] = values.data[values.indptr[full]]
        with np.errstate(invalid="ignore"):
            data = values.data - np.repeat(origin, counts)
        return SparseMatrix(with_data(values, data), origin)

    def _after(self, step: Step) -> Matrix:
        values = self.array()
        rows, columns = values.tocoo(copy=False).coords
        data = np.empty_like(values.data)
        for cut in row_blocks(len(data), 4):
            own = step.take(rows[cut], ROWS).take(columns[cut], COLUMNS)
            data[cut] = own.function(values.data[cut], *own.by_row, *own.by_column)
        return SparseMatrix(with_data(values, data))

    def densified(self) -> Matrix:
        return DenseMatrix(self.dense())

    def loaded(self) -> Matrix:
        if self.shape[0] * self.shape[1] > 4 * BLOCK_SIZE:
            return self
        return DenseMatrix(self.dense(), self._origin, moved=True)

    def row(self, index: int) -> Array:
        return self._values[index : index + 1].toarray()[0] + self.origin

    def squared_norms(self) -> Array:
        return self._squares @ np.ones(self.shape[1])

    def _width(self, axis: int, size: int, in_place: bool) -> int:
        width = max(1, size * self.shape[axis] // max(1, self._values.nnz))
        return self.shape[axis] if in_place else width

    def _product(self, factor: Any, summed_axis: int, squared: bool) -> Array:
        values = self._squares if squared else self._values
        if sparse.issparse(factor):
            return _combine_rows(factor, values.tocsr())
        return ((values.T if summed_axis == ROWS else values) @ factor.T).T

    def _sum_products(self, axis: int, scales: Array | None, size: int) -> Array:
        lines = self._by_column if axis == COLUMNS else self._by_row.T
        with np.errstate(invalid="ignore", over="ignore"):
            if scales is not None:
                scales = scales.repeat(np.diff(lines.indptr))
                lines = with_data(lines, lines.data * scales)
            return sum_outer_products(lines, size)

    @property
    def _squares(self) -> Any:
        values = self.array()
        with np.errstate(over="ignore"):
            return with_data(values, values.data**2)

    @cached_property
    def _by_row(self) -> Any:
        return self.array().tocsr()

    @cached_property
    def _by_column(self) -> Any:
        return self.array().tocsc()


def _combine_rows(weights: Any, values: Any) -> Array:
    """Return `weights @ values` by stringing rows together; `toarray` adds them up."""
    rows = values[weights.indices]
    data = rows.data * weights.data.repeat(np.diff(rows.indptr))
    shape = weights.shape[0], values.shape[1]
    return sparse.csr_array(
        (data, rows.indices, rows.indptr[weights.indptr]), shape
    ).toarray()


def canonical(values: Any) -> Any:
    """Return the same CSR or CSC array with one term an entry, in order."""
    if not values.has_canonical_format:
        values = values.copy()
        values.sum_duplicates()
    return values


def with_data(values: Any, data: Array) -> Any:
    """Return an array that shares the pattern of a CSR or CSC one."""
    kind = sparse.csc_array if values.format == "csc" else sparse.csr_array
    return kind((data, values.indices, values.indptr), values.shape)
