"""What every classifier does with its scores: labels, probabilities and coordinates."""

from abc import ABCMeta, abstractmethod
from operator import methodcaller
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .. import _fitting as engine
from .._data import Labels, fitted_labels, wide_features
from .._fitting import Calibration, Link
from .._utils import Array
from ._docs import shared_docs


class Classifier(
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    ClassifierMixin,
    BaseEstimator,
    metaclass=ABCMeta,
):
    """A subclass fits, and says how to score rows."""

    priors: Any
    selected_features_: Array

    @abstractmethod
    def _scores(self, X: ArrayLike) -> Array:
        """Check and score rows: (n_scores, n_rows)."""

    def _selects(self) -> bool:
        return False

    def _store_calibration(
        self, calibration: Calibration, intercept: Array, labels: Labels
    ) -> None:
        link, self.classes_ = calibration.link, labels.classes
        self.held_out_scores_ = engine.by_row(calibration.held_out)
        self.temperature_, self.score_limit_ = link.temperature, link.limit
        self.log_priors_ = link.log_priors
        self.axes_ = engine.discriminant_axes(calibration.held_out, labels)
        self.intercept_ = intercept + calibration.shift

    @shared_docs
    def decision_function(self, X: ArrayLike) -> Array:
        """Score rows.

        $new_rows

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            For two classes, a positive score means ``classes_[1]``.
        """
        return engine.by_row(self._scores(X))

    @shared_docs
    def predict(self, X: ArrayLike) -> Array:
        """Predict the class of each row.

        $new_rows

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels from ``classes_``.
        """
        codes = engine.predicted_codes(self.decision_function(X))
        return self.classes_[codes]

    @shared_docs
    def predict_proba(self, X: ArrayLike) -> Array:
        """Estimate class probabilities. The largest is that of the predicted class.

        $new_rows

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The sigmoid, or the softmax, of ``temperature_`` times the scores. Scores
            beyond ``score_limit_`` are first drawn back towards it.
        """
        scores = self.decision_function(X)
        return self._link().probabilities(scores)

    @shared_docs
    def predict_log_proba(self, X: ArrayLike) -> Array:
        """Estimate the logarithms of the class probabilities.

        $new_rows

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Finite even where a probability underflows to 0.
        """
        scores = self.decision_function(X)
        return self._link().log_probabilities(scores)

    @shared_docs
    def transform(self, X: ArrayLike) -> Array:
        """Give rows their discriminant coordinates.

        $new_rows

        Returns
        -------
        ndarray of shape (n_samples, n_classes - 1)
            The scores along ``axes_``. For two classes, that is the score itself.
        """
        return self._scores(X).T @ self.axes_.T

    @available_if(methodcaller("_selects"))
    def get_support(self, indices: bool = False) -> Array:
        """Say which features were selected.

        Parameters
        ----------
        indices : bool, default=False
            Whether to return their positions, in place of a mask.

        Returns
        -------
        ndarray
            A mask of shape (n_features,), or the positions.
        """
        check_is_fitted(self)
        mask = np.isin(np.arange(self.n_features_in_), wide_features(self), invert=True)
        mask[self.selected_features_] = True
        return np.flatnonzero(mask) if indices else mask

    @property
    def selected_names_(self) -> Array:
        """The names of the selected features, if X had any."""
        columns = self.selected_features_
        if (labels := fitted_labels(self)) is None:
            raise AttributeError(
                "The classifier was fitted to columns without names, so it has no "
                "`selected_names_`. Pass a data frame. In a Pipeline, call "
                '`set_output(transform="pandas")`, so that earlier steps keep names.'
            )
        return labels[columns]

    @property
    def _n_features_out(self) -> int:
        return len(self.axes_)

    def _link(self) -> Link:
        return Link(self.temperature_, self.score_limit_, self.log_priors_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "intercept_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        # Priors override class weights.
        tags.classifier_tags.poor_score = not (
            isinstance(self.priors, str) and self.priors == "uniform"
        )
        return tags
