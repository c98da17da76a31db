"""What the steps that return dense arrays share."""

from typing import Any

from scipy import sparse

from .._data import Matrix
from .._utils import Array


def finite_values(matrix: Matrix, step: Any) -> Array:
    """Load the values, which are not to be changed."""
    if sparse.issparse(values := matrix.array()):
        raise ValueError(
            f"{type(step).__name__} does not take sparse data, since its output would "
            "be dense. Pass `X.toarray()` if that fits in memory."
        )
    matrix.check_finite()
    return values
