"""Put a new table's columns in the order of the training table's."""

import warnings
from collections import Counter
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .._data import column_labels, read_matrix, read_new_matrix, read_training_matrix
from .._utils import Array, check_count, check_number
from ._dense import finite_values


class AbsentFeaturesWarning(UserWarning):
    """Some of the training columns are absent, and were filled with their means."""


class AlignFeatures(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Give a data frame the training columns: reordered, trimmed and filled in.

    It takes pandas and polars frames, with labels of any type. Columns that it does not
    know are dropped unread. An absent column gets its training mean, which moves a
    linear score towards the boundary. An array has no labels, and passes unchanged.

    Parameters
    ----------
    max_absent : float or int, default=0.5
        The largest share of the training columns, or the most of them, that may be
        absent. Up to that, :meth:`transform` gives an :class:`AbsentFeaturesWarning`.

    Attributes
    ----------
    means_ : ndarray of shape (n_features,)
        The training means.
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

    def __init__(self, *, max_absent: float = 0.5) -> None:
        self.max_absent = max_absent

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
        if hasattr(X, "columns"):
            _places(X)
        is_mixed = hasattr(X, "iloc") and X.columns.inferred_type.startswith("mixed")
        # scikit-learn refuses labels of which only some are strings.
        table = X.set_axis(range(X.shape[1]), axis=1) if is_mixed else X
        self.means_ = finite_values(read_training_matrix(self, table, None), self).mean(
            axis=0
        )
        if is_mixed:
            self.column_labels_ = column_labels(X)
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
            A new array, or a frame after ``set_output``.
        """
        check_is_fitted(self)
        labels = getattr(
            self, "column_labels_", getattr(self, "feature_names_in_", None)
        )
        if labels is None or not hasattr(X, "columns"):
            return finite_values(read_new_matrix(self, X), self).copy()
        places = _places(X)
        found = np.array([places.get(label, -1) for label in labels.tolist()])
        self._report(labels[found < 0].tolist(), list(places))
        aligned = np.tile(self.means_, (X.shape[0], 1))
        if present := found[found >= 0].tolist():
            table = X.iloc[:, present] if hasattr(X, "iloc") else X[:, present]
            aligned[:, found >= 0] = finite_values(read_matrix(table, self), self)
        return aligned

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the output columns.

        Parameters
        ----------
        input_features : array-like of str, default=None
            The training columns' names.

        Returns
        -------
        ndarray of str
            The training labels, as strings.
        """
        if input_features is None and hasattr(self, "column_labels_"):
            input_features = [str(label) for label in self.column_labels_.tolist()]
        return super().get_feature_names_out(input_features)

    def _most_absent(self, n_features: int) -> float:
        if isinstance(self.max_absent, Integral):
            return check_count(self.max_absent, "max_absent", 0)
        return (
            check_number(self.max_absent, "max_absent", 0, 1, "[]") * n_features + 1e-9
        )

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
                " They get their training means, which can ruin a model of spectra. "
                "Fit the model to the shared columns, or give these rows to a "
                "BatchAdjuster as a new batch, so that it infers the rest."
            )
            warnings.warn(text, AbsentFeaturesWarning, stacklevel=4)


def _places(frame: Any) -> dict[Any, int]:
    """Return the position of each column's label."""
    labels = list(frame.columns)
    if repeated := [label for label, count in Counter(labels).items() if count > 1]:
        raise ValueError(
            f"X has repeated column labels: {_some(repeated)}. Merge or drop the "
            "duplicates."
        )
    return {label: place for place, label in enumerate(labels)}


def _some(labels: list[Any]) -> str:
    return ", ".join(map(repr, labels[:5])) + ", ..." * (len(labels) > 5)
