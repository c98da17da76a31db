"""Turn what a user passes as X into a `Matrix`, without reading its values."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from .._utils import Array
from ._columns import frame_labels, select_columns, take_columns
from ._dense import DenseMatrix
from ._matrix import COLUMNS, Matrix, NotFiniteError
from ._sparse import SparseMatrix, canonical, with_data

_REAL_KINDS = "biuf"


def read_matrix(X: Any, estimator: BaseEstimator | None = None) -> Matrix:
    """Check the type and shape of X. Its first product shows NaN and infinity."""
    if is_lazy(X):
        return _read_dask(X)
    if hasattr(X, "npartitions"):
        raise ValueError(
            "X is a Dask data frame. Pass `X.to_dask_array(lengths=True)`, or "
            "`X.compute()` if it fits in memory."
        )
    if np.ma.isMaskedArray(X):
        X = np.ma.filled(X.astype(np.float64), np.nan) if np.ma.is_masked(X) else X.data
    elif hasattr(X, "__array_namespace__") and X.__array_namespace__() is not np:
        X = np.from_dlpack(X)
    if hasattr(X, "iloc") and not hasattr(X, "sparse"):
        # `check_array` looks at every column's type, which takes longer than a fit.
        values = X.to_numpy()
        X = values if _is_real_table(values) else X
    return wrap(X if _is_real_table(X) else _converted(X, estimator))


def _converted(X: Any, estimator: BaseEstimator | None) -> Any:
    """Return a real array, with NaN for any kind of gap."""
    options = {"accept_sparse": ["csr", "csc"], "ensure_all_finite": False}
    try:
        values = check_array(X, estimator=estimator, input_name="X", **options)
        values = values.astype(np.float64) if values.dtype.kind == "O" else values
    except TypeError, ValueError:
        is_table = np.ndim(X) == 2 and 0 not in np.shape(X)
        if not is_table or sparse.issparse(X) or np.iscomplexobj(X):
            raise
        values = _converted_by_column(X)
    if values.dtype.kind not in _REAL_KINDS:
        raise ValueError(f"X must hold real numbers; got dtype {values.dtype}.")
    return values


def _converted_by_column(X: Any) -> Array:
    """Convert slowly, to read `pandas.NA` among objects or to name a column of text."""
    values = np.empty(np.shape(X))
    for place in range(values.shape[1]):
        (column,) = take_columns(X, np.array([place]))
        try:
            values[:, place] = column.astype(object)
        except (TypeError, ValueError) as error:
            raise type(error)(
                f"X must hold numbers, but its column {_label(X, place)} does not: "
                f"{error}. Drop it, or name it in the `covariates` of AutoDiscriminant."
            ) from error
    return values


def read_columns(X: Any, places: Array, estimator: BaseEstimator) -> Matrix:
    """Read some sorted columns of X. An array of numbers is not copied.

    If there are none, a column of zeros stands for them.
    """
    if not places.size:
        return wrap(np.zeros((np.shape(X)[0], 1)))
    if not (is_lazy(X) or _is_real_table(X)):
        return read_matrix(select_columns(X, places), estimator)
    is_run = places[-1] - places[0] == len(places) - 1
    index = slice(places[0], places[-1] + 1) if is_run else places
    return read_matrix(X, estimator).take(index, COLUMNS)


@contextmanager
def naming_columns(
    matrix: Matrix, X: Any, places: Array | None = None
) -> Iterator[None]:
    """Add the column to an error about NaN or infinity in these `places` of X."""
    try:
        yield
    except NotFiniteError as error:
        if (place := matrix.first_column(error.args[0])) is None:
            raise
        label = _label(X, place if places is None else places[place])
        raise ValueError(f"{error} The first is in the column {label}.") from None


def _label(X: Any, place: int) -> str:
    return repr(labels[place]) if (labels := frame_labels(X)) else str(place)


def read_training_matrix(estimator: BaseEstimator, X: Any, y: Any) -> Matrix:
    """Check X, and record its columns. An X that is refused leaves an earlier fit."""
    matrix = read_matrix(X, estimator)
    record_columns(estimator, X, y)
    return matrix


def record_columns(estimator: BaseEstimator, X: Any, y: Any) -> None:
    """Forget any earlier fit, and record the width and the feature names of X."""
    for name in [name for name in vars(estimator) if name.endswith("_")]:
        delattr(estimator, name)
    validate_data(estimator, X, y, skip_check_array=True)
    if hasattr(X, "iloc") and not hasattr(estimator, "feature_names_in_"):
        estimator.column_labels_ = column_labels(X)


def read_new_matrix(estimator: BaseEstimator, X: Any) -> Matrix:
    """Check X against the columns that `fit` saw."""
    check_is_fitted(estimator)
    # Faults are reported in scikit-learn's order: names, values, and then the width.
    if hasattr(X, "columns"):
        check_columns(estimator, X)
        return read_matrix(X, estimator)
    matrix = read_matrix(X, estimator)
    if matrix.shape[1] != estimator.n_features_in_:
        matrix.check_finite(get_tags(estimator).input_tags.allow_nan)
    check_columns(estimator, X)
    return matrix


def check_columns(estimator: BaseEstimator, X: Any) -> None:
    """Check the width and the feature names of X against those that `fit` saw."""
    if hasattr(X, "iloc") and hasattr(estimator, "column_labels_"):
        _check_labels(column_labels(X), estimator.column_labels_)
    validate_data(estimator, X, reset=False, skip_check_array=True)


def fitted_labels(estimator: BaseEstimator) -> Array | None:
    """Return the labels of the columns that `fit` saw, if they had any."""
    names = getattr(estimator, "feature_names_in_", None)
    return getattr(estimator, "column_labels_", names)


def column_labels(frame: Any) -> Array:
    """Copy a pandas frame's labels. Times stay objects, as NumPy would unwrap them."""
    dtype = object if frame.columns.dtype.kind in "mM" else None
    return frame.columns.to_numpy(dtype, copy=True)


def _check_labels(labels: Array, seen: Array) -> None:
    """Check labels that are not strings, as scikit-learn checks those that are."""
    if np.array_equal(labels, seen):
        return
    given, known = ([*map(str, each.tolist())] for each in (labels, seen))
    text = "The feature names should match those that were passed during fit.\n"
    if given != known and sorted(given) == sorted(known):
        raise ValueError(
            f"{text}Feature names must be in the same order as they were in fit."
        )
    # Labels that only number the columns say nothing of what they hold.
    if given != known and [*map(str, range(len(known)))] not in (given, known):
        absent = sorted(set(known) - set(given))[:5]
        raise ValueError(
            f"{text}Feature names seen at fit time, yet now missing: {absent}"
        )


def is_lazy(X: Any) -> bool:
    """Say whether X is a Dask array, without importing Dask."""
    return hasattr(X, "numblocks")


def wrap(values: Any) -> Matrix:
    """Present a checked array, dense or sparse, as a `Matrix`."""
    if not sparse.issparse(values):
        return DenseMatrix(values)
    if values.dtype == bool:  # Two terms of True add up to True.
        values = canonical(with_data(values, values.data))
    data = values.data.astype(np.float64, copy=False)
    return SparseMatrix(with_data(values, data), is_canonical=False)


def _is_real_table(X: Any) -> bool:
    is_usable = type(X) in (np.ndarray, np.memmap) or (
        sparse.issparse(X) and X.format in ("csr", "csc")
    )
    return is_usable and X.ndim == 2 and all(X.shape) and X.dtype.kind in _REAL_KINDS


def _read_dask(X: Any) -> Matrix:
    from ._dask import DaskMatrix

    if np.isnan(X.shape).any():
        raise ValueError(
            "X is a Dask array of unknown shape. Call `X.compute_chunk_sizes()` first."
        )
    if X.ndim != 2 or not X.size or X.dtype.kind not in _REAL_KINDS:
        raise ValueError(
            "X must be a non-empty 2D array of real numbers; got a Dask array of "
            f"shape {X.shape} and dtype {X.dtype}."
        )
    return DaskMatrix(X)
