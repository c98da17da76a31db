"""One Gram matrix, shared by every refit of a geometric classifier."""

from typing import Any

import numpy as np
from sklearn.base import clone

from .._classifiers._data_piling import MaximalDataPiling
from .._classifiers._dwd import DWD
from .._classifiers._dwd_cv import DWDCV
from .._classifiers._geometry import (
    Geometry,
    coordinate_geometry,
    linear_geometry,
)
from .._classifiers._mean_difference import MeanDifference
from .._classifiers._svm import HardMarginSVM
from .._data import Matrix, read_matrix
from .._solvers.spaces import GramSpace
from .._typing import Array
from ._rows import Rows

# By exact type, since a subclass may fit in another way.
_GEOMETRIC = (MeanDifference, HardMarginSVM, DWD, DWDCV, MaximalDataPiling)
# Past this, a Gram matrix costs the mean difference more than a thousand refits.
_MAX_MEAN_DIFFERENCE_GRAM = 4000


def row_geometry(matrix: Matrix) -> Geometry:
    """Return the rows as a Gram matrix if they are wide, else as coordinates."""
    return linear_geometry(matrix, np.ones(matrix.shape[0]))


def shared_geometry(estimator: Any, X: Any) -> Geometry | None:
    """Return the geometry that serves all refits on X, if the estimator has one."""
    if type(estimator) not in _GEOMETRIC:
        return None
    if estimator.kernel != "linear" or estimator.selection is not None:
        return None
    matrix = read_matrix(X)
    # A single fit of the mean difference makes no Gram matrix, but many fits repay one.
    is_large = matrix.shape[0] > _MAX_MEAN_DIFFERENCE_GRAM
    if type(estimator) is MeanDifference and is_large:
        return coordinate_geometry(matrix)
    return row_geometry(matrix)


def as_precomputed(estimator: Any, space: GramSpace, rows: Rows) -> tuple[Any, Array]:
    """Return an estimator and a kernel matrix that give the same fits as X does."""
    # Rounding in the product could hide from the fit that two rows are copies.
    kernel = space.take(rows.copies).matrix
    return clone(estimator).set_params(kernel="precomputed"), kernel
