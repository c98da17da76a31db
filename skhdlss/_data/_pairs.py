"""The inner products of sparse vectors, from the pairs of entries that meet.

SciPy's sparse product walks every pair four times: in both orders, once to count and
once to multiply. Here each pair is met once, in long runs with no branch.
"""

from typing import Any

import numpy as np

from .._utils import Array

_BATCH_SIZE = 25_000
# A line costs the square of its count of entries, so BLAS is quicker on those (common
# words, say) that are filled beyond this share.
_WELL_FILLED = 0.1


def sum_outer_products(lines: Any, block_size: int) -> Array:
    """Return `lines @ lines.T`, dense, for a CSC array with no duplicate entries."""
    side, counts = lines.shape[0], np.diff(lines.indptr)
    filled = np.flatnonzero(counts > _WELL_FILLED * side)
    counts[filled] = 0
    products = _sum_pairs(lines, counts)
    width = max(1, block_size // side)
    for start in range(0, len(filled), width):
        block = lines[:, filled[start : start + width]].toarray()
        products += block @ block.T
    np.fill_diagonal(products, np.bincount(lines.indices, lines.data**2, side))
    return products


def _sum_pairs(lines: Any, counts: Array) -> Array:
    """Sum the products off the diagonal, over the lines whose count is not 0."""
    side = lines.shape[0]
    # The limit on the side keeps counts within 16 bits, which sort in linear time.
    order = np.argsort(counts.astype(np.uint16), kind="stable")
    counts, starts = counts.take(order), lines.indptr.take(order)
    half = np.zeros((side, side))
    first, stop = int(np.searchsorted(counts, 2)), len(counts)
    while stop > first:
        steps = np.arange(counts[stop - 1])
        start = max(first, stop - _BATCH_SIZE // len(steps))
        # One line a column, shortest first. What pads a short line is never used.
        entries = starts[start:stop] + steps[:, None]
        places = lines.indices.take(entries, mode="clip").astype(np.intp)
        values = lines.data.take(entries, mode="clip")
        ended = np.searchsorted(counts[start:stop], steps[1:], side="right")
        for k, skip in enumerate(ended, 1):
            cells = places[k, skip:] * side + places[:k, skip:]
            terms = values[k, skip:] * values[:k, skip:]
            np.add.at(half.ravel(), cells.ravel(), terms.ravel())
        stop = start
    return half + half.T
