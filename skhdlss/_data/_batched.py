"""X and each row's batch, which is an argument or one of the columns."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ._columns import column_places, take_columns, with_gaps
from ._matrix import Matrix
from ._read import (
    check_columns,
    read_columns,
    read_new_matrix,
    read_training_matrix,
    record_columns,
)


def read_training_batches(
    model: Any, X: Any, y: Any, batch: Any, covariates: Any = ()
) -> tuple[Matrix, Any]:
    """Record the columns of X, and return its measurements and any batches.

    The columns at the places `covariates` are not among the measurements.
    """
    if model.batch_column is None and not len(covariates):
        matrix = read_training_matrix(model, X, y)
        model.batch_feature_ = np.empty(0, dtype=np.intp)
        return matrix, batch
    record_columns(model, X, y)
    column = column_places(X, model.batch_column, "batch_column")
    if len(column) > 1 or np.isin(column, covariates).any():
        raise ValueError(
            "`batch_column` must be one column, and not a covariate; got "
            f"{model.batch_column!r}."
        )
    model.batch_feature_ = column
    return _split(model, X, batch, covariates)


def read_new_batches(
    model: Any, X: Any, batch: Any, covariates: Any = ()
) -> tuple[Matrix, Any]:
    """Check X against the columns that `fit` saw, and split it in the same way."""
    check_is_fitted(model)
    if not len(model.batch_feature_) + len(covariates):
        return read_new_matrix(model, with_gaps(X)), batch
    check_columns(model, X)
    return _split(model, with_gaps(X), batch, covariates)


def _split(model: Any, X: Any, batch: Any, covariates: Any) -> tuple[Matrix, Any]:
    if len(model.batch_feature_):
        if batch is not None:
            raise ValueError("Pass `batch` or set `batch_column`, but not both.")
        (batch,) = take_columns(X, model.batch_feature_)
    others = np.delete(
        np.arange(model.n_features_in_), [*model.batch_feature_, *covariates]
    )
    return read_columns(X, others, model), batch
