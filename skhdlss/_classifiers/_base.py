"""What every classifier shares: validation, labels, intercepts and probabilities."""

from abc import ABCMeta, abstractmethod
from numbers import Number
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags

from .._arguments import check_parameter
from .._data import Matrix, check_square_side
from .._sample import Sample, read_sample
from .._selection import check_selection
from .._training import read_new_matrix, read_training_matrix
from .._typing import Array
from ._calibration import (
    Scores,
    by_row,
    calibrate,
    check_priors,
    log_probabilities,
    predicted_codes,
    probabilities,
)


class BaseClassifier(ClassifierMixin, BaseEstimator, metaclass=ABCMeta):
    """A subclass fits its rule in `_fit_rule`; the rest of a fit happens here."""

    intercept_rule: str
    priors: Any
    selection: int | str | None
    cv: Any
    coef_: Array
    intercept_: Array

    _intercept_rules: tuple[str, ...] = ("standard", "held_out")

    @abstractmethod
    def _fit_rule(self, matrix: Matrix, sample: Sample) -> tuple[Array, Scores]:
        """Set the rule's attributes, and return its intercepts and its scores."""

    def _square_side(self, n_rows: int, n_columns: int) -> int:
        """Return the side of the largest square matrix that a fit will need."""
        if isinstance(self.selection, Number):
            n_columns = min(n_columns, self.selection)
        elif self.selection == "higher_criticism":
            return 0  # Known only once the columns are chosen, and checked then.
        return min(n_rows, n_columns)

    def _check_parameters(self) -> None:
        check_parameter("intercept_rule", self.intercept_rule, self._intercept_rules)
        check_selection(self.selection)
        if self.cv is None or isinstance(self.cv, Number | str):
            check_parameter("cv", self.cv, [None], integer_from=2)

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit the rule, its held-out scores and its probabilities.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask array of shape (n_samples, n_features)
            The training rows. They are never changed.
        y : array-like of shape (n_samples,)
            Labels of two or more classes.
        sample_weight : array-like of shape (n_samples,), default=None
            Counts: a row of weight k is the same as k copies of it. Positive weights
            that average below 1 are first scaled to average 1.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group, such as replicates of a patient, are held out together.

        Returns
        -------
        self
            The fitted classifier.
        """
        self._check_parameters()
        matrix = read_training_matrix(self, X, y)
        check_square_side(self._square_side(*matrix.shape), matrix.shape)
        sample = read_sample(matrix, y, sample_weight, groups)
        check_priors(self.priors, len(sample.classes))
        self.classes_ = sample.classes
        intercept, scores = self._fit_rule(matrix, sample)
        matrix.require_finite(intercept)
        if not scores.at_means.any():
            matrix.require_no_underflow()
        if hasattr(self, "coef_"):
            self.coef_ = matrix.arranged(self.coef_)
        calibration = calibrate(scores, sample.given, self.intercept_rule, self.priors)
        self.held_out_scores_ = by_row(calibration.held_out)
        self.temperature_ = calibration.temperature
        self.intercept_ = intercept + calibration.shift
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """Score rows.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask array of shape (n_samples, n_features)
            The rows to score.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            For two classes, a positive score means ``classes_[1]``.
        """
        matrix = read_new_matrix(self, X)
        scores = self._project(matrix) + self.intercept_[:, None]
        matrix.require_finite(scores)
        return by_row(scores)

    def predict(self, X: ArrayLike) -> Array:
        """Predict the class of each row.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask array of shape (n_samples, n_features)
            The rows to classify.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels from ``classes_``.
        """
        codes = predicted_codes(self.decision_function(X))
        return self.classes_[codes]

    def predict_proba(self, X: ArrayLike) -> Array:
        """Estimate class probabilities. The largest is that of the predicted class.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask array of shape (n_samples, n_features)
            The rows to classify.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The sigmoid, or the softmax, of ``temperature_`` times the scores.
        """
        return probabilities(self.decision_function(X), self.temperature_)

    def predict_log_proba(self, X: ArrayLike) -> Array:
        """Estimate the logarithms of the class probabilities.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask array of shape (n_samples, n_features)
            The rows to classify.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Finite even where a probability underflows to 0.
        """
        return log_probabilities(self.decision_function(X), self.temperature_)

    def _project(self, matrix: Matrix) -> Array:
        return matrix.project(self.coef_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "intercept_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        # These options override class weights, or keep one of the checks' two columns.
        tags.classifier_tags.poor_score = (
            self.intercept_rule == "held_out"
            or not (isinstance(self.priors, str) and self.priors == "uniform")
            or self.selection is not None
        )
        return tags
