"""The distance from a row to the affine hull of some rows, softened by a ridge.

    distance²(x) = min ‖x − Σ aᵢxᵢ‖² + λ‖a‖²  subject to Σ aᵢ = 1

For tall rows that is λ (1/n + the Mahalanobis distance under their scatter plus λI). A
hull is a dict of arrays, so that a fitted estimator can store it.
"""

from typing import Any

import numpy as np
from scipy import sparse

from .._data import Matrix, wrap
from .._utils import Array
from .deletion import group_batches, hat_blocks, inverse_blocks
from .systems import CoordinateSystem, GramSystem

Hull = dict[str, Any]

# λ, as a share of the mean eigenvalue of the centred Gram matrix.
_RIDGE = 0.001
# Rows that coincide get this share of their squared length as their spread.
_LEAST_SPREAD = 1e-6


def fit_hull(rows: Matrix, groups: Array | None) -> tuple[Hull, Array]:
    """Return the hull, and each row's squared distance from that of the other groups.

    The rows are standard scores, and the hull may keep them. Rows that are all one
    group get NaN.
    """
    n_rows, is_tall = rows.shape[0], rows.shape[1] < rows.shape[0]
    hull, left_out = (_tall_hull if is_tall else _wide_hull)(rows, groups)
    if n_rows == 1 or (groups is not None and not np.ptp(groups)):
        left_out[:] = np.nan
    return hull, left_out


def squared_distances(hull: Hull, matrix: Matrix) -> Array:
    """Return each new row's squared distance from the hull."""
    if "rows" not in hull:
        mahalanobis = matrix.mapped_norms(hull["root"], hull["offset"])
        return hull["ridge"] * (mahalanobis + hull["floor"])
    matrix = matrix.cached()
    products = matrix.array() @ hull["rows"].T
    products = products.toarray() if sparse.issparse(products) else products
    explained = np.square(products @ hull["root"]).sum(axis=1)
    unbalanced = (1 - products @ hull["border"]) ** 2 / hull["border"].sum()
    return matrix.squared_norms() - explained + unbalanced


def without_columns(hull: Hull, columns: Array) -> Hull:
    """Return the hull in the other columns, for rows that have 0 in these."""
    if "rows" not in hull:
        # Whatever these columns could add to a row's mapped values is projected out.
        basis = np.linalg.qr(hull["root"][columns].T)[0]
        return hull | {
            key: hull[key] - hull[key] @ basis @ basis.T for key in ("root", "offset")
        }
    products = hull["products"] - wrap(hull["rows"][:, columns]).gram()
    ridge = hull["ridge"] * max(1 - len(columns) / hull["rows"].shape[1], _RIDGE)
    system = GramSystem(products, np.full(len(products), ridge))
    return hull | {"root": system.inverse_root, "border": system.border}


def _ridge(norms: Array, mean_norm: float) -> float:
    """Return λ from the rows' squared lengths, and that of their mean."""
    return _RIDGE * max(norms.mean() - mean_norm, _LEAST_SPREAD * mean_norm) or 1.0


def _wide_hull(rows: Matrix, groups: Array | None) -> tuple[Hull, Array]:
    products = rows.gram()
    rows.require_finite(products.diagonal())
    ridge = _ridge(products.diagonal(), products.mean())
    system = GramSystem(products, np.full(len(products), ridge))
    left_out = np.empty(len(products))
    for index in group_batches(groups, len(products)):
        deleted = np.linalg.pinv(inverse_blocks(system, index), hermitian=True)
        left_out[index] = deleted.diagonal(0, 1, 2) - ridge
    hull = {"rows": rows.array(), "products": products, "ridge": ridge}
    return hull | {"root": system.inverse_root, "border": system.border}, left_out


def _tall_hull(rows: Matrix, groups: Array | None) -> tuple[Hull, Array]:
    n_rows, norms = rows.shape[0], rows.squared_norms()
    rows.require_finite(norms)
    mean = rows.combine(np.full(n_rows, 1 / n_rows))
    ridge = _ridge(norms, mean @ mean)
    system = CoordinateSystem(rows, np.full(n_rows, 1 / ridge))
    left_out = np.empty(n_rows)
    for index in group_batches(groups, n_rows):
        hat = hat_blocks(system, index) / ridge
        slack = np.eye(index.shape[1]) * (1 + 1e-14) - hat
        left_out[index] = ridge * np.linalg.solve(slack, hat).diagonal(0, 1, 2)
    root = system.whitener / ridge**0.5
    hull = {"root": root, "offset": mean @ root, "floor": 1 / n_rows, "ridge": ridge}
    return hull, left_out
