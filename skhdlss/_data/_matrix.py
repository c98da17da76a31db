"""The products that the statistics need, written once over blocks of X."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._utils import Array, has_own_threads, safe_blas
from ._blocks import Pieces, over_blocks

# Entries in a block. It stays in the cache, and OpenBLAS multiplies it by a vector on
# the core that loaded it.
BLOCK_SIZE = 400_000
# Entries in a block that is read again and again, and must stay nearer the core.
SMALL_BLOCK_SIZE = 200_000
# Entries that may be fetched from a Dask array to save further passes over it: 134 MB.
PREFETCH_SIZE = 2**24
# NumPy first copies any rows that are shorter than its buffer, which doubles the time.
_BUFFER_SIZE = 512
# Up to so many vectors, a product waits on memory and not on BLAS.
_FEW = 3
MAX_SQUARE_SIDE = 20_000
ROWS, COLUMNS = 0, 1
_OUT_OF_RANGE = (
    "X holds values too large or too small to multiply in float64. Rescale X."
)


class NotFiniteError(ValueError):
    """X holds what `args[0]` marks: infinity, or NaN where that is not allowed."""

    def __str__(self) -> str:
        if self.args[0] is np.isinf:
            return "Input X contains infinity. Give finite numbers."
        return (
            "Input X contains NaN or missing values. Fill them in with "
            "sklearn.impute.SimpleImputer, or fit AutoDiscriminant, which takes gaps."
        )


def check_square_side(side: int, shape: tuple[int, int]) -> None:
    """Refuse a job whose square matrix is past the library's limit."""
    if side > MAX_SQUARE_SIDE:
        raise ValueError(
            f"X has shape {shape}, so this fit needs a {side:,} x {side:,} matrix "
            f"({8 * side**2 / 1e9:,.1f} GB); the limit is {MAX_SQUARE_SIDE:,} a side. "
            "Use fewer rows. With the linear kernel and no selection='bound', you can "
            "also use MeanDifference, NaiveBayesLDA, or a number as `selection`."
        )


def widen(
    values: Array, columns: Array | None, n_columns: int, fill: Any = 0.0
) -> Array:
    """Put values of the selected columns, along the last axis, among all columns."""
    if columns is None:
        return values
    wide = np.full((*values.shape[:-1], n_columns), fill, dtype=np.float64)
    wide[..., columns] = values
    return wide


class Step(NamedTuple):
    """The arguments of `Matrix.mapped`."""

    function: Callable[..., Array]
    by_row: Sequence[Array]
    by_column: Sequence[Array]

    def take(self, index: Array | slice, axis: int) -> Step:
        """Return the step for some rows or columns."""
        if axis == ROWS:
            return self._replace(by_row=[each[index] for each in self.by_row])
        return self._replace(by_column=[each[..., index] for each in self.by_column])


class Matrix(ABC):
    """The rows of X minus `origin`, as float64, whatever the storage.

    A subclass says how to cut out a block and how to load it. Nothing here copies
    more than a block of X.
    """

    shape: tuple[int, int]

    @property
    @abstractmethod
    def origin(self) -> Array:
        """The point that is subtracted from every row."""

    @abstractmethod
    def array(self) -> Any:
        """Load the values as a float64 array, dense or sparse, not to be changed."""

    @abstractmethod
    def take(self, index: Array | slice, axis: int) -> "Matrix":
        """Choose rows or columns, without reading them where that is possible."""

    @abstractmethod
    def centred(self, by_column: bool = False) -> "Matrix":
        """Move the origin among the rows, where products would otherwise cancel.

        With `by_column`, every column is protected and not just the rows' lengths.
        """

    @abstractmethod
    def _after(self, step: Step) -> Matrix: ...

    def mapped(
        self,
        function: Callable[..., Array],
        by_row: Sequence[Array] = (),
        by_column: Sequence[Array] = (),
    ) -> "Matrix":
        """Apply `function(values, *by_row, *by_column)` to each uncentred entry.

        The arguments broadcast against the values. The function returns a new array,
        and must leave 0 as it is, or sparse data would not stay sparse.
        """
        return self._after(Step(function, by_row, by_column))

    def densified(self) -> "Matrix":
        """Return the same uncentred values in a storage that can map 0 to anything."""
        return self

    def stored(self) -> "Matrix":
        """Work out mapped values once, and keep them in the function's own dtype."""
        return self

    def recentred(self) -> "Matrix":
        """Move the origin among the rows, even if `centred` saw no need."""
        return self

    def cached(self) -> "Matrix":
        """Return the same values, loaded once if they are few."""
        return self

    def prefetched(self, columns: Array) -> Matrix:
        """Make these sorted columns quick to take, if there is room for them all."""
        return self

    def prefetched_among(self, columns: Array) -> Matrix:
        """Make these columns quick to take, from the first, as far as there is room."""
        return self

    def loaded(self) -> "Matrix":
        """Return the same values, in the form that suits many products."""
        return self.cached()

    def _width(self, axis: int, size: int, in_place: bool) -> int:
        """Count the rows or columns in a block of about `size` entries.

        With `in_place` the caller makes no copy of a block, so that values which
        need no loading can be taken all at once.
        """
        return max(1, size // max(self.shape[1 - axis], 1))

    def map_blocks(
        self,
        function: Callable[..., Pieces],
        axis: int,
        aligned: Sequence[Array] = (),
        width: int | None = None,
    ) -> Pieces:
        """Call `function(block, *slices of aligned)` on each block along `axis`.

        Threads share the blocks, unless one is too large for the cache.
        """
        length = self.shape[axis]
        width = width or self._width(axis, BLOCK_SIZE, False)

        def apply(cut: slice) -> Pieces:
            return function(self.take(cut, axis), *(each[..., cut] for each in aligned))

        # NaN and overflow are found in the small results; see `require_finite`.
        with np.errstate(invalid="ignore", over="ignore"):
            np.setbufsize(_BUFFER_SIZE)
            if width >= length:
                return function(self, *aligned)
            is_small = width <= self._width(axis, 2 * BLOCK_SIZE, False)
            return over_blocks(apply, length, width, is_small)

    def map_strips(
        self, function: Callable[..., Pieces], *aligned: Array, depth: int = 1
    ) -> Pieces:
        """Call `function(strip, *slices of aligned)` on strips of whole columns.

        `depth` is the number of values that the function holds for each column.
        """
        size = BLOCK_SIZE if has_own_threads() else 2 * BLOCK_SIZE
        width = min(self._width(COLUMNS, size, False), BLOCK_SIZE // depth)
        # A strip of a tall matrix is read in blocks of rows, so it can stay wide.
        return self.map_blocks(function, COLUMNS, aligned, max(width, 256))

    def dense(self) -> Array:
        """Load the values as a dense array, not to be changed."""
        values = self.array()
        return values.toarray() if sparse.issparse(values) else values

    def exact_factor(self) -> Any:
        """Load the values in the narrowest type that keeps their products exact."""
        return self.array()

    def row(self, index: int) -> Array:
        """Return a row as the user gave it, origin included."""
        return self.take(slice(index, index + 1), ROWS).dense()[0] + self.origin

    def combine(self, weights: Any) -> Array:
        """Return `weights @ X`. The weights may be a CSR array."""
        return self._product(weights, ROWS, squared=False)

    def combine_squares(self, weights: Array) -> Array:
        """Return `weights @ X**2`."""
        return self._product(weights, ROWS, squared=True)

    def project(self, directions: Array) -> Array:
        """Return `directions @ X.T`."""
        return self._product(directions, COLUMNS, squared=False)

    def survey(self, weights: Array) -> tuple[Array, Array, Array]:
        """Return `combine(weights)`, its projection, and the rows' squared lengths.

        Wide data is loaded once for all three.
        """

        def survey_block(block: Matrix) -> Pieces:
            block = block.cached()
            vectors = block.combine(weights)
            return [block.project(vectors), block.squared_norms()], [vectors]

        if self._long_axis == COLUMNS:
            width = self._width(COLUMNS, BLOCK_SIZE, True)
            pieces = self.map_blocks(survey_block, COLUMNS, (), width)
        else:
            pieces = survey_block(self)
        (products, norms), (vectors,) = pieces
        return vectors, products, norms

    def gram(self, column_scales: Array | None = None) -> Array:
        """Return the inner products of the rows, after scaling the columns."""
        return self._inner_products(COLUMNS, column_scales)

    def scatter(self, weights: Array) -> Array:
        """Return `X.T @ diag(weights) @ X`."""
        return self._inner_products(ROWS, np.sqrt(weights))

    def squared_norms(self) -> Array:
        """Return the squared length of each row."""
        axis = self._scan_axis

        def block_norms(block: Matrix) -> Pieces:
            norms = _squared_norms(block.array())
            return ([norms], []) if axis == COLUMNS else ([], [norms])

        width = self._width(axis, BLOCK_SIZE, True)
        totals, joined = self.map_blocks(block_norms, axis, (), width)
        return (totals or joined)[0]

    def mapped_norms(self, transform: Array, offset: Array) -> Array:
        """Return the squared length of each row of `X @ transform - offset`."""

        def block_norms(block: Matrix) -> Pieces:
            mapped = block.array() @ transform
            mapped -= offset
            return [], [_squared_norms(mapped)]

        width = max(64, BLOCK_SIZE // self.shape[1])
        return self.map_blocks(block_norms, ROWS, (), width)[1][0]

    def by_row(self, function: Callable[..., Array], *aligned: Array) -> Array:
        """Join `function(values, *slices of aligned)` over dense blocks of rows."""
        width = max(1, BLOCK_SIZE // self.shape[1])
        return self.map_blocks(
            lambda x, *own: ([], [function(x.dense(), *own)]), ROWS, aligned, width
        )[1][0]

    def by_column(self, function: Callable[..., Array], weights: Array) -> Array:
        """Join `function(values, weights)` over strips of whole, uncentred columns."""
        width = self._width(COLUMNS, SMALL_BLOCK_SIZE, False)
        return self.map_blocks(
            lambda strip: ([], [function(strip.array(), weights)]), COLUMNS, (), width
        )[1][0]

    def require_finite(self, result: Array) -> None:
        """Name the cause if a result that every entry of X feeds is not finite.

        This spares clean data a pass of its own.
        """
        if not np.isfinite(result).all():
            self.check_finite()
            raise ValueError(_OUT_OF_RANGE)

    def require_no_underflow(self) -> None:
        """Refuse values whose squares are lost, so that all rows look the same."""
        sizes = self.mapped(np.abs).combine(np.full(self.shape[0], 1 / self.shape[0]))
        if 0 < sizes.max() < 1e-70:
            raise ValueError(_OUT_OF_RANGE)

    def check_finite(self, allow_nan: bool = False) -> None:
        """Refuse NaN or infinity in X, whatever scikit-learn is told to assume."""
        # Infinity comes first, since centring can turn it into NaN.
        tests: list[np.ufunc] = [np.isinf] if allow_nan else [np.isinf, np.isnan]
        for test in tests:
            if self.first_column(test) is not None:
                raise NotFiniteError(test)

    def first_column(self, test: Callable[[Array], Array]) -> int | None:
        """Return the first column in which some value passes a test that 0 fails."""
        is_hit = self.mapped(test).combine(np.ones(self.shape[0])) + test(self.origin)
        return int(np.argmax(is_hit > 0)) if is_hit.any() else None

    @property
    def _long_axis(self) -> int:
        return COLUMNS if self.shape[1] >= self.shape[0] else ROWS

    @property
    def _scan_axis(self) -> int:
        """The axis along which blocks are the quickest to load."""
        return self._long_axis

    def _product(self, factor: Any, summed_axis: int, squared: bool) -> Array:
        # Every block of rows reads all of the directions, so they must be few.
        is_scan = summed_axis == COLUMNS and _are_few(factor)
        axis = self._scan_axis if is_scan else self._long_axis
        is_uniform = squared and factor.ndim == 1 and (factor == factor[0]).all()

        def multiply(block: Matrix, left: Any) -> Array:
            values = block.array()
            if is_uniform:
                return left[0] * _squared_norms(values.T)
            if squared:
                values = values * values
            return _left_product(left, values if summed_axis == ROWS else values.T)

        width = self._width(axis, BLOCK_SIZE, is_uniform or not squared)
        if summed_axis == axis:
            return self.map_blocks(
                lambda block, part: ([multiply(block, part)], []), axis, [factor], width
            )[0][0]
        return self.map_blocks(
            lambda block: ([], [multiply(block, factor)]), axis, (), width
        )[1][0]

    def _inner_products(self, axis: int, scales: Array | None) -> Array:
        side = self.shape[1 - axis]
        check_square_side(side, self.shape)
        # Each block costs a pass over the result, so a block is at least as large.
        with safe_blas(side):
            return self._sum_products(axis, scales, max(BLOCK_SIZE, 2 * side**2))

    def _sum_products(self, axis: int, scales: Array | None, size: int) -> Array:
        """Add up the outer products of the lines along `axis`, in blocks of `size`."""

        def block_products(block: Matrix, *scale: Array) -> Pieces:
            values = block.array() if scale else block.exact_factor()
            values = values if axis == COLUMNS else values.T
            values = values * scale[0] if scale else values
            return [(values @ values.T).astype(np.float64, copy=False)], []

        width = self._width(axis, size, scales is None)
        aligned = [] if scales is None else [scales]
        return self.map_blocks(block_products, axis, aligned, width)[0][0]


def _are_few(vectors: Array) -> bool:
    return vectors.ndim == 1 or len(vectors) <= _FEW


def _left_product(left: Any, values: Array) -> Array:
    if left.ndim == 1 or sparse.issparse(left):
        return left @ values
    if _are_few(left):
        # So few rows go quicker one at a time: a matrix product first packs `values`.
        return (left[:, None] @ values)[:, 0]
    return (values.T @ left.T).T  # OpenBLAS prefers the long side first.


def _squared_norms(values: Array) -> Array:
    return np.einsum("ij,ij->i", values, values)
