"""Dask arrays: each chunk is reduced where it lives. Imported on use."""

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

import dask
import dask.array
import numpy as np

from .._utils import Array
from ._blocks import Pieces
from ._dense import DenseMatrix
from ._matrix import BLOCK_SIZE, COLUMNS, PREFETCH_SIZE, ROWS, Matrix, Step

_FAN_IN = 8


class DaskMatrix(Matrix):
    """A Dask array of NumPy chunks, minus its first row if `is_centred`."""

    # The sorted columns that are also in memory, and their values.
    fetched: tuple[Array, Matrix] | None = None

    def __init__(
        self, values: Any, is_centred: bool = False, origin: Array | None = None
    ) -> None:
        self._values, self._is_centred, self._origin = values, is_centred, origin
        self.shape = values.shape

    @property
    def origin(self) -> Array:
        if not self._is_centred:
            return np.zeros(self.shape[1])
        if self._origin is None:
            self._origin = _checked(self._values[:1].compute())[0].astype(np.float64)
        return self._origin

    @property
    def _shift(self) -> Array | None:
        """The origin, or None where nothing is to be subtracted."""
        return self.origin if self._is_centred else None

    def array(self) -> Array:
        return DenseMatrix(_checked(self._values.compute()), self._shift).array()

    def take(self, index: Array | slice, axis: int) -> Matrix:
        if axis == ROWS:
            return DaskMatrix(self._values[index], self._is_centred, self._shift)
        if self.fetched and not isinstance(index, slice):
            columns, part = self.fetched
            if np.isin(index, columns).all():
                return part.take(columns.searchsorted(index), COLUMNS)
        origin = None if self._origin is None else self._origin[index]
        return DaskMatrix(self._values[:, index], self._is_centred, origin)

    def centred(self, by_column: bool = False) -> Matrix:
        return DaskMatrix(self._values, is_centred=True)

    def _after(self, step: Step) -> Matrix:
        def apply(chunk: Array, block_info: Any) -> Array:
            rows, columns = (slice(*ends) for ends in block_info[0]["array-location"])
            own = step.take(rows, ROWS).take(columns, COLUMNS)
            return DenseMatrix(_checked(chunk)).mapped(*own).dense()

        return DaskMatrix(self._values.map_blocks(apply, meta=np.empty((0, 0))))

    def prefetched(self, columns: Array) -> Matrix:
        if self.shape[0] * len(columns) > PREFETCH_SIZE:
            return self
        part = self.take(columns, COLUMNS).loaded()
        if len(columns) == self.shape[1]:
            return part
        whole = DaskMatrix(self._values, self._is_centred, self._shift)
        whole.fetched = columns, part
        return whole

    def prefetched_among(self, columns: Array) -> Matrix:
        distinct = columns[np.sort(np.unique(columns, return_index=True)[1])]
        return self.prefetched(np.sort(distinct[: PREFETCH_SIZE // self.shape[0]]))

    def loaded(self) -> Matrix:
        if self.shape[0] * self.shape[1] > PREFETCH_SIZE:
            return self
        return DenseMatrix(self.array(), self._shift, moved=True)

    def row(self, index: int) -> Array:
        return self.origin if self._is_centred and not index else super().row(index)

    def cached(self) -> Matrix:
        # No more values than an n x n result holds, or than one block.
        n_rows, n_columns = self.shape
        if n_rows * n_columns > BLOCK_SIZE or n_columns > n_rows:
            return self
        return self.loaded()

    def map_blocks(
        self,
        function: Callable[..., Pieces],
        axis: int,
        aligned: Sequence[Array] = (),
        width: int | None = None,
    ) -> Pieces:
        values = self._values
        if values.numblocks[1 - axis] > 1:
            values = values.rechunk({1 - axis: -1, axis: "auto"})
        # A strip of columns holds its part of the first row, so the origin comes back
        # with the first results and costs no pass of its own.
        finds_origin = self._is_centred and self._origin is None and axis == COLUMNS
        origin = None if finds_origin else self._shift

        @dask.delayed
        def job(chunk: Array, origin: Array | None, *own: Array) -> Pieces:
            chunk = _checked(chunk)
            origin = chunk[0].astype(float) if finds_origin else origin
            rows = DenseMatrix(chunk, origin)
            totals, joined = rows.map_blocks(function, axis, own, width)
            return totals, [*joined, rows.origin] if finds_origin else joined

        edges = np.cumsum([0, *values.chunks[axis]])
        tasks = []
        for chunk, start, stop in zip(
            values.to_delayed().ravel(), edges[:-1], edges[1:], strict=True
        ):
            cut = slice(start, stop)
            part = origin if origin is None or axis == ROWS else origin[cut]
            if stop > start:
                tasks.append(job(chunk, part, *(each[..., cut] for each in aligned)))

        sums = [dask.delayed(itemgetter(0))(task) for task in tasks]
        while len(sums) > 1:
            groups = (sums[i : i + _FAN_IN] for i in range(0, len(sums), _FAN_IN))
            sums = [dask.delayed(_add)(*group) for group in groups]
        totals, *parts = dask.compute(
            sums[0], *(dask.delayed(itemgetter(1))(task) for task in tasks)
        )
        joined = [np.concatenate(each, axis=-1) for each in zip(*parts, strict=True)]
        if finds_origin:
            *joined, self._origin = joined
        return totals, joined


def _checked(chunk: Any) -> Array:
    """Return a chunk as an array. Its type is known for sure only once it is loaded."""
    if np.ma.is_masked(chunk):
        return chunk.astype(np.float64).filled(np.nan)
    if not isinstance(chunk, np.ndarray):
        raise ValueError(
            f"X is a Dask array of {type(chunk).__name__} chunks. In place of sparse "
            "chunks, pass one SciPy matrix, or make them dense with `map_blocks`."
        )
    return np.asarray(chunk)


def _add(*results: Sequence[Array]) -> list[Array]:
    return [sum(terms[1:], terms[0]) for terms in zip(*results, strict=True)]
