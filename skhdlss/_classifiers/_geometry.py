"""From the rows of X to the space in which the geometric solvers work."""

from dataclasses import dataclass

from .._data import Matrix
from .._solvers.spaces import CoordinateSpace, GramSpace, Space
from .._typing import Array


@dataclass(frozen=True)
class Geometry:
    """The distinct rows as a space, with what leads from it back to the user's X.

    Attributes
    ----------
    space : where the solvers work.
    matrix : for the linear kernel, the rows that the space was made from.
    products : for another, its matrix as computed or given.
    gamma : the kernel's coefficient.
    dropped : directions of an indefinite kernel that the space leaves out.
    """

    space: Space
    matrix: Matrix
    products: Array | None = None
    gamma: float = 1.0
    dropped: Array | None = None


def linear_geometry(rows: Matrix, weights: Array) -> Geometry:
    """Know wide rows by their inner products, and tall ones by their coordinates."""
    if rows.shape[1] >= rows.shape[0] - 1:
        return _from_products(rows.centred(), weights)
    return coordinate_geometry(rows)


def coordinate_geometry(rows: Matrix, check_now: bool = True) -> Geometry:
    """Know the rows by their coordinates. Their squared lengths will show any NaN."""
    rows = rows.centred(by_column=rows.shape[1] < rows.shape[0]).cached()
    space = CoordinateSpace(rows)
    if check_now:
        space.squared_norms()
    return Geometry(space, rows)


def _from_products(rows: Matrix, weights: Array) -> Geometry:
    products = rows.gram()
    rows.require_finite(products.diagonal())
    space = GramSpace.from_products(products, weights)
    if space.is_blurred_by_offset() and (moved := rows.recentred()) is not rows:
        return _from_products(moved, weights)
    return Geometry(space, rows)
