"""Split X into its measurements, any covariates, and each row's batch."""

from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._utils import Array
from ._columns import column_places, match_batches, take_columns
from ._matrix import Matrix
from ._read import (
    check_columns,
    read_columns,
    read_matrix,
    read_new_matrix,
    record_columns,
)
from ._sample import encode_labels


class StepOutput(np.ndarray):
    """What one of our steps returns: a table, with notes for the next of our models.

    Other models ignore them, and a slice or any other result has none.
    """

    is_gap: Array | None = None  # What was filled in, for models that take no gaps.
    batch: Any = None  # What the step's `batch_column` held.

    def __new__(cls, values: Array, is_gap: Any = None, batch: Any = None) -> Self:
        output = np.asarray(values).view(cls)
        output.is_gap, output.batch = is_gap, batch
        return output

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (np.asarray(self), self.is_gap, self.batch)


def is_filled(X: Any) -> bool:
    """Say whether X comes straight from a step that filled its gaps."""
    return isinstance(X, StepOutput) and X.is_gap is not None


class Parts(NamedTuple):
    """X and `batch`, as a model that has a `batch_column` reads them."""

    wide: Matrix
    covariates: list[Array]
    batch: Any  # Each row's label; None if there are none.
    seen: Array  # The batches of `fit`, sorted.
    batches: Array  # Each row's place among those, or -1.


def wide_features(model: Any) -> Array:
    """Return the columns that are neither covariates nor the batch."""
    names = "covariate_features_", "batch_feature_"
    others = [place for name in names for place in getattr(model, name, ())]
    return np.delete(np.arange(model.n_features_in_), others)


def read_training_parts(model: Any, X: Any, y: Any, batch: Any) -> Parts:
    """Split X, and record its columns in the model."""
    record_columns(model, X, y)
    model.batch_feature_ = column = column_places(X, model.batch_column, "batch_column")
    places = np.sort(column_places(X, getattr(model, "covariates", None), "covariates"))
    if len(column) > 1 or np.isin(column, places).any():
        raise ValueError(
            "`batch_column` must be one column, and not a covariate; got "
            f"{model.batch_column!r}."
        )
    if hasattr(model, "covariates"):
        model.covariate_features_ = places
    if len(column) + len(places):
        wide = read_columns(X, wide_features(model), model)
    else:
        wide = read_matrix(X, model)
    seen, codes = np.empty(0, dtype=np.intp), np.zeros(wide.shape[0], dtype=np.intp)
    if (batch := _batch(model, X, batch)) is not None:
        seen, codes = encode_labels(batch, "batch", len(codes))
    return Parts(wide, take_columns(X, places), batch, seen, codes)


def read_new_parts(model: Any, X: Any, batch: Any) -> Parts:
    """Check X against the columns that `fit` saw, and split it in the same way."""
    check_is_fitted(model)
    if is_filled(X):
        X = StepOutput(np.where(X.is_gap, np.nan, X), batch=X.batch)
    places = getattr(model, "covariate_features_", np.empty(0))
    if len(model.batch_feature_) + len(places):
        check_columns(model, X)
        wide = read_columns(X, wide_features(model), model)
    else:
        wide = read_new_matrix(model, X)
    codes = np.full(wide.shape[0], -1)
    if (batch := _batch(model, X, batch)) is not None:
        if np.shape(batch) != codes.shape:
            raise ValueError(
                f"`batch` needs one value a row, shape {codes.shape}; got "
                f"{np.shape(batch)}."
            )
        codes = match_batches(batch, model.batches_)
    return Parts(wide, take_columns(X, places), batch, model.batches_, codes)


def _batch(model: Any, X: Any, batch: Any) -> Any:
    if (columns := take_columns(X, model.batch_feature_)) and batch is not None:
        raise ValueError("Pass `batch` or set `batch_column`, but not both.")
    if batch is None and isinstance(X, StepOutput):
        batch = X.batch
    return columns[0] if columns else batch
