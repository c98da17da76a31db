"""Put a new table's columns in the order of the training table's."""

import warnings
from collections import Counter
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted, validate_data

from .._data import (
    StepOutput,
    column_labels,
    fitted_labels,
    frame_labels,
    read_matrix,
    record_columns,
    select_columns,
)
from .._linalg import column_moments
from .._utils import Array, check_count, check_number
from ._dense import DenseStep
from ._floors import floors


class AbsentFeaturesWarning(UserWarning):
    """Some of the training columns are absent."""


class AlignFeatures(DenseStep):
    """Give a data frame the training columns: reordered, trimmed and completed.

    It takes pandas, polars and PyArrow tables, with labels of any type. Columns that it
    does not know are dropped unread. An array has no labels, and passes unchanged.

    An absent column is a gap to a blend, a :class:`BatchAdjuster` or a
    :class:`~skhdlss.NoveltyDetector` that is given the output as it is. Any other
    model, and any model after ``set_output``, sees `means_` there.

    Parameters
    ----------
    max_absent : float or int, default=0.5
        The largest share of the training columns, or the most of them, that may be
        absent. Up to that, :meth:`transform` gives an :class:`AbsentFeaturesWarning`.
    fill_value : float, default=None
        What every model sees in an absent column: NaN for a gap, or 0 for a word or
        taxon that was never counted.

    Attributes
    ----------
    means_ : ndarray of shape (n_features,)
        The training means. A column in which most rows share the least value, such as
        0, has that value instead. They are all NaN if the table holds text or dates.
    n_features_in_ : int
        The number of features seen in :meth:`fit`.
    feature_names_in_ : ndarray of str
        Their names, if they are strings.
    column_labels_ : ndarray
        Their labels, if they are not.

    Examples
    --------
    >>> import pandas as pd
    >>> from skhdlss.preprocessing import AlignFeatures
    >>> align = AlignFeatures().fit(pd.DataFrame({"a": [1, 3], "b": [5, 7]}))
    >>> align.transform(pd.DataFrame({"site": ["Oslo"], "b": [9], "a": [0]}))
    array([[0., 9.]])
    """

    def __init__(
        self, *, max_absent: float = 0.5, fill_value: float | None = None
    ) -> None:
        self.max_absent = max_absent
        self.fill_value = fill_value

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the columns' labels and means.

        Parameters
        ----------
        X : data frame or array-like of shape (n_samples, n_features)
            The training rows.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted step.
        """
        self._most_absent(0)
        _places(labels := frame_labels(X) or [], labels)
        values = self._values(X)
        is_mixed = hasattr(X, "iloc") and X.columns.inferred_type.startswith("mixed")
        # scikit-learn refuses labels of which only some are strings.
        record_columns(self, values if is_mixed else X, None)
        if is_mixed:
            self.column_labels_ = column_labels(X)
        if values.dtype == object:
            values = np.full((1, values.shape[1]), np.nan)
        counts, means, _ = column_moments(values)
        self.means_ = floors(values).stand_ins(np.where(counts, means, np.nan))
        return self

    def transform(self, X: Any) -> Array:
        """Return the training columns, in their order.

        Parameters
        ----------
        X : data frame or array-like of shape (n_samples, n_columns)
            New rows.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            A new array, of objects if a column holds text or dates. After
            ``set_output`` it is a frame, in which later steps can find columns by name.
        """
        check_is_fitted(self)
        labels = fitted_labels(self)
        if labels is None or (given := frame_labels(X)) is None:
            values = self._values(X)
            validate_data(self, X, reset=False, skip_check_array=True)
            return values.copy()
        found = _places(labels.tolist(), given)
        self._report(labels[found < 0].tolist(), given)
        # A step that version 0.2.0 pickled gives every model the means.
        fill = self.means_ if hasattr(self, "is_old_") else self.fill_value
        aligned = np.full((X.shape[0], len(found)), fill, dtype=float)
        if (is_present := found >= 0).any():
            values = self._values(select_columns(X, found[is_present]))
            aligned = aligned.astype(values.dtype, copy=False)
            aligned[:, is_present] = values
        if fill is not None or is_present.all() or aligned.dtype == object:
            return aligned
        is_gap = np.broadcast_to(~is_present, aligned.shape)
        return StepOutput(np.where(is_gap, self.means_, aligned), is_gap)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the output columns: the training labels, as strings."""
        if input_features is None and hasattr(self, "column_labels_"):
            input_features = [str(label) for label in self.column_labels_.tolist()]
        return super().get_feature_names_out(input_features)

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "means_" in state and "fill_value" not in state:
            state = state | {"is_old_": True}
        super().__setstate__({"fill_value": None} | state)

    def _values(self, X: Any) -> Array:
        """Load a table. A frame may hold covariates or batches that are no numbers."""
        try:
            matrix = read_matrix(X, self)
        except TypeError, ValueError:
            if frame_labels(X) is None or not X.shape[0]:
                raise
            return np.asarray(X).astype(object)
        return self._load(matrix)

    def _most_absent(self, n_features: int) -> float:
        if isinstance(self.max_absent, Integral):
            return check_count(self.max_absent, "max_absent", 0)
        share = check_number(self.max_absent, "max_absent", 0, 1, "[]")
        return share * n_features + 1e-9

    def _report(self, absent: list[Any], given: list[Any]) -> None:
        text = (
            f"{len(absent)} of the {self.n_features_in_} training columns are absent: "
            f"{_some(absent)}."
        )
        if len(absent) > self._most_absent(self.n_features_in_):
            raise ValueError(
                f"{text} That is more than `max_absent={self.max_absent}`. Check that "
                f"X labels its columns in the same way; it has {_some(given)}."
            )
        if absent:
            text += (
                " That can ruin a model of spectra. Fit the model to the shared "
                "columns, or give these rows to a BatchAdjuster as a new batch, so "
                "that it infers the rest."
            )
            warnings.warn(text, AbsentFeaturesWarning, stacklevel=4)


def _places(wanted: list[Any], given: list[Any]) -> Array:
    """Return the position of each wanted label among those given, or -1."""
    counts = Counter(given)
    if repeated := [label for label in dict.fromkeys(wanted) if counts[label] > 1]:
        raise ValueError(
            f"X has repeated column labels: {_some(repeated)}. Merge or drop the "
            "duplicates."
        )
    places = {label: place for place, label in enumerate(given)}
    return np.array([places.get(label, -1) for label in wanted])


def _some(labels: list[Any]) -> str:
    return ", ".join(map(repr, labels[:5])) + ", ..." * (len(labels) > 5)
