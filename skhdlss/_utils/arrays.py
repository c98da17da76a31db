"""The array type, an even sample, and rows in blocks that stay in the cache."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# A floor for a divisor that may be 0: below any real quantity, with a finite inverse.
TINY = 1e-300


def evenly(items: Array, most: int) -> Array:
    """Return at most so many of the items, evenly spaced."""
    count = min(len(items), most)
    return items[np.arange(count) * len(items) // max(count, 1)]


def row_blocks(n_rows: int, n_features: int, size: int = 2**16) -> Iterator[slice]:
    """Split rows into blocks of about `size` numbers, and at least one row."""
    step = max(1, size // n_features)
    for start in range(0, n_rows, step):
        yield slice(start, min(start + step, n_rows))
