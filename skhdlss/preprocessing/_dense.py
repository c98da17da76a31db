"""What the steps that return dense arrays share."""

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags

from .._data import Matrix
from .._utils import Array


class DenseStep(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """A step that loads X, which may have gaps."""

    def _load(self, matrix: Matrix) -> Array:
        """Load the values, which are not to be changed."""
        if sparse.issparse(values := matrix.array()):
            raise ValueError(
                f"{type(self).__name__} does not take sparse data, since its output "
                "would be dense. Pass `X.toarray()` if that fits in memory."
            )
        if np.isinf(values).any():
            matrix.check_finite(allow_nan=True)
        return values

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
