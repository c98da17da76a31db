"""Columns that are not measurements, such as a batch: found, split off and matched."""

from collections import defaultdict
from datetime import UTC, date
from numbers import Integral, Number
from typing import Any

import numpy as np
from scipy import sparse

from .._utils import Array

# Past this, float64 no longer holds every integer.
_LARGEST_EXACT = 2**53


def frame_labels(X: Any) -> list[Any] | None:
    """Return the column labels of a pandas, polars or PyArrow table, or else None."""
    labels = getattr(X, "column_names" if _is_arrow(X) else "columns", None)
    return None if labels is None else list(labels)


def column_places(X: Any, keys: Any, name: str) -> Array:
    """Return the positions of the columns that the parameter `name` gives as `keys`.

    `keys` is None, one label or position, a sequence of them, or a boolean mask.
    Integers are labels if the frame has those labels, as in `X[keys]`, and otherwise
    they are positions.
    """
    if keys is None:
        return np.empty(0, dtype=np.intp)
    shape, labels = _as_table(X).shape, defaultdict(list)
    for place, label in enumerate(frame_labels(X) or []):
        labels[label].append(place)
    is_one = isinstance(keys, str) or not np.iterable(keys)
    keys = [keys] if is_one or (isinstance(keys, tuple) and keys in labels) else [*keys]
    if keys and all(isinstance(key, bool | np.bool_) for key in keys):
        if len(keys) != shape[1]:
            raise ValueError(
                f"`{name}` is a mask of {len(keys)} values; X has {shape[1]} columns."
            )
        return np.flatnonzero(keys)
    has_numbers = any(isinstance(key, Integral) and key in labels for key in keys)
    places = []
    for key in keys:
        if isinstance(key, Integral) and not has_numbers:
            found = [int(key) % shape[1]] * (-shape[1] <= int(key) < shape[1])
        else:
            found = labels.get(key, [])
        if len(found) != 1:
            hint = "" if labels else " X has no labels, so give a position."
            raise ValueError(
                f"`{name}` names the column {key!r}, but X has {len(found) or 'none'} "
                f"of that label or position among its {shape[1]} columns.{hint}"
            )
        if found[0] in places:
            raise ValueError(f"`{name}` names the column {key!r} twice.")
        places += found
    return np.array(places, dtype=np.intp)


def select_columns(X: Any, places: Array) -> Any:
    """Return some columns of X in the same kind of container; a list gives an array."""
    X = _as_table(X)
    if hasattr(X, "iloc"):
        return X.iloc[:, places]
    if _is_arrow(X):
        return X.select(places.tolist())
    part = X[:, places.tolist()]
    # scikit-learn reads numbers from text only in an array of objects.
    return part.astype(object) if _is_text(X) else part


def take_columns(X: Any, places: Array) -> list[Array]:
    """Return the columns at `places`, each as `read_column` gives it."""
    if not len(places):
        return []
    part = select_columns(X, places)
    if hasattr(part, "iloc"):
        return [read_column(column) for _, column in part.items()]
    if labels := frame_labels(part):
        return [read_column(part[label]) for label in labels]
    part = part.toarray() if sparse.issparse(part) else np.asanyarray(part)
    return [read_column(_parsed(each) if _is_text(X) else each) for each in part.T]


def read_column(column: Any) -> Array:
    """Return one value a row as an array of one of three kinds.

    Numbers and booleans become float64, with NaN for a gap. Dates become datetime64,
    in UTC. Anything else becomes objects, with None for a gap: text, categories, and
    integers that float64 would round.
    """
    kind = str(getattr(column, "type" if _is_arrow(column) else "dtype", "")).lower()
    values = _python_values(column)
    known = [value for value in values if value is not None]
    if not kind.startswith(("categor", "enum", "dictionary")):
        kinds = {_kind(value) for value in known}
        is_large = (isinstance(v, int) and abs(v) > _LARGEST_EXACT for v in known)
        if kinds <= {"numbers"} and not any(is_large):
            return np.array(values, dtype=np.float64)
        if kinds == {"dates"}:
            return np.array(values, dtype="datetime64[us]")
    return np.fromiter(values, dtype=object, count=len(values))


def match_batches(labels: Any, seen: Any) -> Array:
    """Return each label's place among those `seen` at fit, or -1 if new or missing."""
    labels, seen = _python_values(labels), _python_values(seen)
    kinds = {_kind(label) for label in seen}
    for label in dict.fromkeys(labels):
        if kinds and label is not None and _kind(label) not in kinds:
            raise ValueError(
                f"The batches were labelled with {' and '.join(sorted(kinds))} in "
                f"`fit`, such as {seen[0]!r}, and now one is {label!r}. Use labels of "
                "one type, or no batch can be recognised."
            )
    places = {label: place for place, label in enumerate(seen)}
    return np.array([places.get(label, -1) for label in labels], dtype=np.intp)


def _python_values(column: Any) -> list[Any]:
    """Return Python objects that are equal where the values are, and None for gaps."""
    if _is_arrow(column):
        column = column.to_pylist()
    elif isinstance(column, np.ndarray):
        # `tolist` would turn nanoseconds into integers.
        column = column if column.dtype.kind == "M" else column.tolist()
    return [None if is_missing(value) else _python_value(value) for value in column]


def is_missing(value: Any) -> bool:
    """Recognise None; NaN and NaT, which differ from themselves; and pandas.NA."""
    is_same = value is not None and value == value
    return is_same is not True and is_same is not np.True_


def _python_value(value: Any) -> Any:
    if isinstance(value, np.generic) and not isinstance(value, np.datetime64):
        value = value.item()
    if getattr(value, "tzinfo", None):
        value = value.astimezone(UTC).replace(tzinfo=None)
    is_date = isinstance(value, date | np.datetime64)
    return np.datetime64(value, "us").item() if is_date else value


def _kind(value: Any) -> str:
    if isinstance(value, Number):
        return "numbers"
    return "dates" if isinstance(value, date) else f"{type(value).__name__} values"


def _parsed(text: Array) -> Array:
    """Read a column of an array of text as numbers, if that is what it holds."""
    try:
        return np.array([int(v) if v.isdigit() else float(v) for v in text], object)
    except ValueError:
        return np.array([None if v in ("", "nan", "None") else v for v in text], object)


def _as_table(X: Any) -> Any:
    if not hasattr(X, "shape"):
        X = np.array(X, dtype=object)
    if len(X.shape) != 2:
        raise ValueError(
            f"X must be a table with one row a sample; got shape {X.shape}. Reshape "
            "your data."
        )
    return X.tocsr() if sparse.issparse(X) and X.format != "csc" else X


def _is_arrow(values: Any) -> bool:
    return type(values).__module__.startswith("pyarrow")


def _is_text(X: Any) -> bool:
    return isinstance(X, np.ndarray) and X.dtype.kind in "UST"
