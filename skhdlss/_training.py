"""Check the arguments of `fit` and `predict` as scikit-learn expects."""

from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from ._data import Matrix, read_matrix


def read_training_matrix(estimator: BaseEstimator, X: Any, y: Any) -> Matrix:
    """Forget any earlier fit, check X, and record its width and feature names."""
    for name in [name for name in vars(estimator) if name.endswith("_")]:
        delattr(estimator, name)
    matrix = read_matrix(X, estimator)
    validate_data(estimator, X, y, skip_check_array=True)
    return matrix


def read_new_matrix(estimator: BaseEstimator, X: Any) -> Matrix:
    """Check X against the width and feature names that `fit` saw."""
    check_is_fitted(estimator)
    # Faults are reported in scikit-learn's order: names, values, and then the width.
    if hasattr(X, "columns"):
        validate_data(estimator, X, reset=False, skip_check_array=True)
        return read_matrix(X, estimator)
    matrix = read_matrix(X, estimator)
    if matrix.shape[1] != estimator.n_features_in_:
        matrix.check_finite()
    validate_data(estimator, X, reset=False, skip_check_array=True)
    return matrix
