"""Find rows that are exact copies of one another."""

import numpy as np
from scipy import sparse

from .._typing import Array
from ._matrix import COLUMNS, ROWS, Matrix, Pieces


def first_copies(matrix: Matrix) -> Array:
    """Give each row the index of the first row with the same values.

    Rows are keyed on a few columns, and only those that collide are read further.
    Keys are integer sums, so equal rows get equal keys wherever they stand, which a
    floating-point product does not promise.
    """
    n_rows, n_columns = matrix.shape
    first = np.arange(n_rows)
    suspects, keys = first.copy(), np.zeros(n_rows, dtype=np.uint64)
    start = 0
    for stop in sorted({min(n_columns, width) for width in (4, 256, n_columns)}):
        part = matrix.take(slice(start, stop), COLUMNS)
        if len(suspects) < n_rows:
            part = part.take(suspects, ROWS)
        salts = _mix(np.arange(start + 1, stop + 1, dtype=np.uint64)) | np.uint64(1)
        keys = keys + part._map(_keys, COLUMNS, [salts])[0][0]
        ordered = np.sort(keys)
        repeated = ordered[1:][ordered[1:] == ordered[:-1]]
        if not repeated.size:
            return first
        colliding = np.isin(keys, repeated)
        suspects, keys, start = suspects[colliding], keys[colliding], stop
    _, leaders, inverse = np.unique(keys, return_index=True, return_inverse=True)
    first[suspects] = suspects[leaders[inverse]]
    return first


def _keys(block: Matrix, salts: Array) -> Pieces:
    values = block.array()
    is_sparse = sparse.issparse(values)
    # Adding zero turns -0.0 into 0.0.
    bits = _mix(((values.data if is_sparse else values) + 0.0).view(np.uint64))
    if is_sparse:
        bits = type(values)((bits, values.indices, values.indptr), values.shape)
    return [bits @ salts], []


def _mix(bits: Array) -> Array:
    """Spread every bit over all 64, in place. Zero stays zero, as sparse rows need."""
    for multiplier in (0x9E3779B97F4A7C15, 0xD1342543DE82EF95):
        bits ^= bits >> np.uint64(32)
        bits *= np.uint64(multiplier)
    bits ^= bits >> np.uint64(32)
    return bits
