"""The array type, and rows in blocks that stay in the cache between passes."""

from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]

# A floor for a divisor that may be 0: below any real quantity, with a finite inverse.
TINY = 1e-300


def row_blocks(n_rows: int, n_features: int, size: int = 2**16) -> Iterator[slice]:
    """Split rows into blocks of about `size` numbers, and at least one row."""
    step = max(1, size // n_features)
    for start in range(0, n_rows, step):
        yield slice(start, min(start + step, n_rows))
