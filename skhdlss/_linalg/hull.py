"""The distance from a row to the affine hull of some rows, softened by a ridge.

    distance²(x) = min ‖x − Σ aᵢxᵢ‖² + λ‖a‖²  subject to Σ aᵢ = 1

For tall rows that is λ (1/n + the Mahalanobis distance under their scatter plus λI). A
hull is a dict of arrays, so that a fitted estimator can store it.
"""

from typing import Any

import numpy as np
from scipy import sparse

from .._data import ROWS, Matrix, Pieces, wrap
from .._utils import Array
from .deletion import group_batches, hat_blocks, inverse_blocks
from .space import check_scale
from .systems import CoordinateSystem, GramSystem

Hull = dict[str, Any]

# λ, as a share of the mean eigenvalue of the centred Gram matrix.
_RIDGE = 0.01
# New rows that are scored together: enough for an efficient product.
_ROWS_AT_ONCE = 256


def fit_hull(rows: Matrix, groups: Array | None) -> tuple[Hull, Array]:
    """Return the hull, and each row's squared distance from that of the other groups.

    Rows that are all one group get NaN.
    """
    n_rows, is_tall = rows.shape[0], rows.shape[1] < rows.shape[0]
    rows = rows.centred(by_column=is_tall) if n_rows > 1 else rows.recentred()
    hull, left_out = (_tall_hull if is_tall else _wide_hull)(rows, groups)
    if n_rows == 1 or (groups is not None and not np.ptp(groups)):
        left_out[:] = np.nan
    return hull | {"origin": rows.origin}, left_out


def squared_distances(hull: Hull, matrix: Matrix) -> Array:
    """Return each new row's squared distance from the hull."""
    matrix, root = matrix.moved_to(hull["origin"]), hull["root"]
    if "rows" not in hull:
        mahalanobis = matrix.mapped_norms(root, hull["offset"])
        return hull["ridge"] * (mahalanobis + hull["floor"])

    def measure(block: Matrix) -> Pieces:
        block = block.cached()
        products = block.array() @ hull["rows"].T
        products = products.toarray() if sparse.issparse(products) else products
        explained = np.square(products @ root).sum(axis=1)
        unbalanced = (1 - products @ hull["border"]) ** 2 / hull["border"].sum()
        return [], [block.squared_norms() - explained + unbalanced]

    return matrix.map_blocks(measure, ROWS, (), _ROWS_AT_ONCE, is_heavy=True)[1][0]


def _ridge(mean_square: float) -> float:
    check_scale(mean_square or 1.0)
    return _RIDGE * mean_square or 1.0


def _wide_hull(rows: Matrix, groups: Array | None) -> tuple[Hull, Array]:
    values = rows.copied()
    products = wrap(values).gram()
    rows.require_finite(products.diagonal())
    ridge = _ridge(max(products.diagonal().mean() - products.mean(), 0.0))
    system = GramSystem(products, np.full(len(products), ridge))
    left_out = np.empty(len(products))
    for index in group_batches(groups, len(products)):
        deleted = np.linalg.pinv(inverse_blocks(system, index), hermitian=True)
        left_out[index] = deleted.diagonal(0, 1, 2) - ridge
    hull = {"rows": values, "root": system.inverse_root, "border": system.border}
    return hull, left_out


def _tall_hull(rows: Matrix, groups: Array | None) -> tuple[Hull, Array]:
    n_rows, norms = rows.shape[0], rows.squared_norms()
    rows.require_finite(norms)
    mean = rows.combine(np.full(n_rows, 1 / n_rows))
    ridge = _ridge(max(norms.mean() - mean @ mean, 0.0))
    system = CoordinateSystem(rows, np.full(n_rows, 1 / ridge))
    left_out = np.empty(n_rows)
    for index in group_batches(groups, n_rows):
        hat = hat_blocks(system, index) / ridge
        slack = np.eye(index.shape[1]) * (1 + 1e-14) - hat
        left_out[index] = ridge * np.linalg.solve(slack, hat).diagonal(0, 1, 2)
    root = system.whitener / ridge**0.5
    hull = {"root": root, "offset": mean @ root, "floor": 1 / n_rows, "ridge": ridge}
    return hull, left_out
