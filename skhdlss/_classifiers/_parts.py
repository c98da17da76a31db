"""Split what a blend is given into wide columns, covariates and batches."""

from typing import Any, NamedTuple

import numpy as np

from .._data import (
    Matrix,
    column_places,
    encode_labels,
    match_batches,
    read_new_batches,
    read_training_batches,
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
    places = np.sort(column_places(X, model.covariates, "covariates"))
    wide, batch = read_training_batches(model, X, y, batch, places)
    model.covariate_features_, model.batches_ = places, np.empty(0, dtype=np.intp)
    codes = np.full(wide.shape[0], -1)
    if batch is not None:
        model.batches_, codes = encode_labels(batch, "batch", len(codes))
    return Parts(wide, take_columns(X, places), codes)


def read_new_parts(model: Any, X: Any, batch: Any) -> Parts:
    """Split X as in `fit`, and recognise the batches."""
    X = with_gaps(X)
    wide, batch = read_new_batches(model, X, batch, model.covariate_features_)
    codes = np.full(wide.shape[0], -1)
    if batch is not None:
        if np.shape(batch) != codes.shape:
            raise ValueError(
                f"`batch` needs one value a row, shape {codes.shape}; got "
                f"{np.shape(batch)}."
            )
        codes = match_batches(batch, model.batches_)
    return Parts(wide, take_columns(X, model.covariate_features_), codes)
