"""What the steps that return dense arrays share."""

from typing import Any

import numpy as np
from scipy import sparse

from .._data import Matrix
from .._utils import Array


def dense_values(matrix: Matrix, step: Any) -> Array:
    """Load the values, which are not to be changed."""
    if sparse.issparse(values := matrix.array()):
        raise ValueError(
            f"{type(step).__name__} does not take sparse data, since its output would "
            "be dense. Pass `X.toarray()` if that fits in memory."
        )
    if np.isinf(values).any():
        matrix.check_finite(allow_nan=True)
    return values
