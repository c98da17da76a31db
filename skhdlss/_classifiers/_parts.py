"""Split what a blend is given into wide columns, covariates and batches."""

from typing import Any, NamedTuple

import numpy as np

from .._data import (
    Matrix,
    check_columns,
    column_places,
    encode_labels,
    match_batches,
    read_columns,
    read_new_matrix,
    read_training_matrix,
    record_columns,
    take_columns,
    with_gaps,
)
from .._utils import Array


class Parts(NamedTuple):
    """`batches` holds places in the model's `batches_`, and -1 for none of them."""

    wide: Matrix
    covariates: list[Array]
    batches: Array


def wide_features(model: Any) -> Array:
    """Return the columns that are neither covariates nor the batch."""
    others = np.r_[model.covariate_features_, model.batch_feature_]
    return np.delete(np.arange(model.n_features_in_), others)


def read_training_parts(model: Any, X: Any, y: Any, batch: Any) -> Parts:
    """Split X, and record its columns and its batches in the model."""
    covariates = column_places(X, model.covariates, "covariates")
    column = column_places(X, model.batch_column, "batch_column")
    if len(column) > 1 or np.isin(column, covariates).any():
        raise ValueError(
            "`batch_column` must be one column, and not among the `covariates`; got "
            f"{model.batch_column!r}."
        )
    wide = None
    if covariates.size or column.size:
        record_columns(model, X, y)
    else:
        wide = read_training_matrix(model, X, y)
    model.covariate_features_, model.batch_feature_ = np.sort(covariates), column
    parts, batch = _split(model, X, wide, batch)
    if batch is None:
        model.batches_ = np.empty(0, dtype=np.intp)
        return parts
    name = "batch_column" if column.size else "batch"
    model.batches_, codes = encode_labels(batch, name, len(parts.batches))
    return parts._replace(batches=codes)


def read_new_parts(model: Any, X: Any, batch: Any) -> Parts:
    """Split X as in `fit`, and recognise the batches."""
    X, wide = with_gaps(X), None
    if model.covariate_features_.size or model.batch_feature_.size:
        check_columns(model, X)
    else:
        wide = read_new_matrix(model, X)
    parts, batch = _split(model, X, wide, batch)
    if batch is None:
        return parts
    if np.shape(batch) != parts.batches.shape:
        raise ValueError(
            f"`batch` needs one value a row, shape {parts.batches.shape}; got "
            f"{np.shape(batch)}."
        )
    return parts._replace(batches=match_batches(batch, model.batches_))


def _split(model: Any, X: Any, wide: Matrix | None, batch: Any) -> tuple[Parts, Any]:
    """Return the parts with no batch known, and the batches' labels, if any."""
    covariates = take_columns(X, model.covariate_features_)
    if model.batch_feature_.size:
        if batch is not None:
            raise ValueError("Pass `batch` or set `batch_column`, but not both.")
        (batch,) = take_columns(X, model.batch_feature_)
    if wide is None:
        wide = read_columns(X, wide_features(model), model)
    return Parts(wide, covariates, np.full(wide.shape[0], -1)), batch
