"""NumPy arrays and memory maps of any numeric type and any strides."""

from collections.abc import Sequence

import numpy as np

from .._utils import Array, has_own_threads
from ._blocks import Pieces
from ._matrix import BLOCK_SIZE, COLUMNS, ROWS, SMALL_BLOCK_SIZE, Matrix, Step

# Products of raw rows lose as many digits as this ratio of squared length to squared
# spread has. Past it, blocks are centred first, which costs a copy of each.
_MAX_OFFSET = 1e3
_SHORT_AXIS = 256

Index = Array | slice
_ALL = slice(None)


class DenseMatrix(Matrix):
    """A lazy view of `values[rows][:, columns]`, after any `steps`, less `origin`.

    With `moved`, the origin has already been subtracted from the values.
    """

    def __init__(
        self,
        values: Array,
        origin: Array | None = None,
        moved: bool = False,
        index: tuple[Index, Index] = (_ALL, _ALL),
        steps: Sequence[Step] = (),
    ) -> None:
        self._values, self._origin, self._steps = values, origin, steps
        self._moved, self._index = moved or origin is None, index
        rows, columns = index
        self.shape = (
            values.shape[0] if isinstance(rows, slice) else len(rows),
            values.shape[1] if isinstance(columns, slice) else len(columns),
        )
        self._is_view = rows is _ALL and columns is _ALL
        is_final = self._moved and values.dtype == np.float64 and not steps
        self._is_ready = self._is_view and is_final

    @property
    def origin(self) -> Array:
        return np.zeros(self.shape[1]) if self._origin is None else self._origin

    def array(self) -> Array:
        values = np.asarray(self._values)
        if self._is_ready and values.itemsize in values.strides:
            return values
        is_fresh = bool(self._steps) or not self._is_view
        values = self._after_steps().astype(np.float64, copy=not is_fresh)
        if not self._moved:
            values -= self.origin
        return values

    def take(self, index: Index, axis: int) -> Matrix:
        values, chosen, origin = self._values, list(self._index), self._origin
        earlier = chosen[axis]
        if not isinstance(earlier, slice):
            chosen[axis] = earlier[index]
        elif isinstance(index, slice):
            values = values[index] if axis == ROWS else values[:, index]
        else:
            chosen[axis] = index
        if origin is not None and axis != ROWS:
            origin = origin[index]
        steps = [step.take(index, axis) for step in self._steps]
        return DenseMatrix(values, origin, self._moved, (chosen[0], chosen[1]), steps)

    def centred(self, by_column: bool = False) -> Matrix:
        return self if self._is_near_origin(by_column) else self.recentred()

    def _after(self, step: Step) -> Matrix:
        return DenseMatrix(self._values, None, False, self._index, [*self._steps, step])

    def stored(self) -> Matrix:
        axis = self._long_axis

        def read(block: DenseMatrix) -> Pieces:
            values = DenseMatrix._after_steps(block)
            return [], [values if axis == COLUMNS else values.T]

        width = self._width(axis, SMALL_BLOCK_SIZE, False)
        values = self.map_blocks(read, axis, (), width)[1][0]
        return DenseMatrix(values if axis == COLUMNS else values.T)

    def loaded(self) -> Matrix:
        if self.shape[0] > self.shape[1] or self._is_ready:
            return self.cached()
        return DenseMatrix(self.array(), self._origin, moved=True)

    def exact_factor(self) -> Array:
        if self._values.dtype == np.int8 and self._moved and not self._steps:
            values = self._after_steps()
            largest = max(int(values.max()), -int(values.min()))
            if max(self.shape) * largest**2 < 2**24:  # float32 holds these integers.
                return values.astype(np.float32)
        return self.array()

    def recentred(self) -> Matrix:
        if self._origin is not None:
            return self
        # Subtracting a row, unlike a mean, leaves a constant column exactly zero.
        first = self.take(slice(1), ROWS).array()[0]
        return DenseMatrix(self._values, first, False, self._index, self._steps)

    def cached(self) -> Matrix:
        if self._is_ready or self.shape[0] * self.shape[1] > 4 * BLOCK_SIZE:
            return self
        with np.errstate(invalid="ignore", over="ignore"):
            return DenseMatrix(self.array(), self._origin, moved=True)

    def _width(self, axis: int, size: int, in_place: bool) -> int:
        values = self._values
        contiguous = values.flags.forc and not isinstance(values, np.memmap)
        if in_place and self._is_ready and contiguous and not has_own_threads():
            return self.shape[axis]
        return super()._width(axis, size, in_place)

    @property
    def _scan_axis(self) -> int:
        row_step, column_step = self._values.strides
        is_by_row = row_step > column_step and self._values.shape[1] <= BLOCK_SIZE
        return ROWS if is_by_row else self._long_axis

    def _after_steps(self) -> Array:
        values = np.asarray(self._values)
        values = values if self._is_view else self._gather(values)
        if self._steps:
            # NumPy is slow along a short axis, so tall blocks go column by column.
            is_narrow = self.shape[1] < min(self.shape[0], _SHORT_AXIS)
            values = values.astype(np.float64, "F" if is_narrow else "K", copy=False)
        for function, by_row, by_column in self._steps:
            values = function(values, *(each[:, None] for each in by_row), *by_column)
        return values

    def _gather(self, values: Array) -> Array:
        rows, columns = self._index
        if isinstance(columns, slice):
            return values[rows]
        if not isinstance(rows, slice) and 3 * len(rows) < len(values):
            return values[np.ix_(rows, columns)]
        # `take` is the quicker, but it would copy all of any other layout first.
        if values.flags.c_contiguous:
            return values.take(columns, 1)[rows]
        return values[:, columns][rows]

    def _is_near_origin(self, by_column: bool) -> bool:
        """Judge from the first few rows whether the spread dominates the offset."""
        head = self.take(slice(8 if by_column else 4), ROWS)
        if by_column:
            return not head.map_blocks(_count_far_columns, COLUMNS)[0][0]
        with np.errstate(invalid="ignore", over="ignore"):
            products = head.gram()
            lengths = products.diagonal()
            distances = np.sort(lengths[0] + lengths[1:] - 2 * products[0, 1:])
            return bool(lengths[0] < _MAX_OFFSET * distances[(len(distances) - 1) // 2])


def _count_far_columns(head: Matrix) -> Pieces:
    rows = np.ascontiguousarray(head.array())
    is_near = rows[0] ** 2 <= _MAX_OFFSET * np.ptp(rows, axis=0) ** 2
    return [np.array(np.count_nonzero(~is_near))], []
