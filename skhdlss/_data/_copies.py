"""Find rows that are exact copies of one another."""

from itertools import pairwise

import numpy as np
from scipy import sparse

from .._utils import Array
from ._blocks import Pieces
from ._matrix import COLUMNS, ROWS, Matrix
from ._sparse import SparseMatrix, with_data


def first_copies(matrix: Matrix) -> Array:
    """Give each row the index of the first row with the same values.

    Rows get a cheap key, and only those that collide are read further. The last keys
    are integer sums over whole rows, so equal rows get equal keys wherever they stand,
    which a product by BLAS does not promise.
    """
    n_rows, n_columns = matrix.shape
    first = np.arange(n_rows)
    suspects, keys = first.copy(), np.zeros(n_rows, dtype=np.uint64)
    stops = sorted({min(n_columns, width) for width in (4, 256, n_columns)})
    if isinstance(matrix, SparseMatrix):
        # A few columns would hold only zeros. SciPy adds up every row in one order.
        sums = matrix.array() @ np.arange(1.0, n_columns + 1)
        suspects = suspects[_collide(sums.view(np.uint64))]
        keys, stops = keys[suspects], [n_columns]
    for start, stop in pairwise([0, *stops]):
        if not suspects.size:
            return first
        part = matrix if len(suspects) == n_rows else matrix.take(suspects, ROWS)
        part = part.take(slice(start, stop), COLUMNS)
        salts = _mix(np.arange(start + 1, stop + 1, dtype=np.uint64)) | np.uint64(1)
        keys = keys + part.map_blocks(_keys, COLUMNS, [salts])[0][0]
        colliding = _collide(keys)
        suspects, keys = suspects[colliding], keys[colliding]
    _, leaders, inverse = np.unique(keys, return_index=True, return_inverse=True)
    first[suspects] = suspects[leaders[inverse]]
    return first


def _collide(keys: Array) -> Array:
    ordered = np.sort(keys)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    return np.isin(keys, repeated) if repeated.size else np.zeros(len(keys), bool)


def _keys(block: Matrix, salts: Array) -> Pieces:
    values = block.array()
    is_sparse = sparse.issparse(values)
    # Adding zero turns -0.0 into 0.0.
    bits = _mix(((values.data if is_sparse else values) + 0.0).view(np.uint64))
    return [(with_data(values, bits) if is_sparse else bits) @ salts], []


def _mix(bits: Array) -> Array:
    """Spread every bit over all 64, in place. Zero stays zero, as sparse rows need."""
    for multiplier in (0x9E3779B97F4A7C15, 0xD1342543DE82EF95):
        bits ^= bits >> np.uint64(32)
        bits *= np.uint64(multiplier)
    bits ^= bits >> np.uint64(32)
    return bits
