"""SciPy sparse matrices."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from .._typing import Array
from ._matrix import ROWS, Matrix


class SparseMatrix(Matrix):
    """A float64 CSR or CSC array, from which `origin` has been subtracted."""

    def __init__(self, values: Any, origin: Array | None = None) -> None:
        self._values, self._origin = values, origin
        self.shape = values.shape

    @property
    def origin(self) -> Array:
        return np.zeros(self.shape[1]) if self._origin is None else self._origin

    def array(self) -> Any:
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
        moved = sparse.csc_array((data, values.indices, values.indptr), self.shape)
        return SparseMatrix(moved, origin)

    def _width(self, axis: int, size: int, in_place: bool) -> int:
        return max(1, size * self.shape[axis] // max(1, self._values.nnz))

    @cached_property
    def _by_row(self) -> Any:
        return self._values.tocsr()

    @cached_property
    def _by_column(self) -> Any:
        return self._values.tocsc()
