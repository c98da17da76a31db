"""What every classifier shares: validation, labels, intercepts and probabilities."""

from abc import ABCMeta, abstractmethod
from operator import methodcaller
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import helmert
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
from .._data import Matrix, read_new_matrix, read_sample, read_training_matrix, widen
from .._fitting import Link, Plan, Problem, Rule
from .._utils import Array, check_parameter
from ._docs import shared_docs


class BaseClassifier(
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    ClassifierMixin,
    BaseEstimator,
    metaclass=ABCMeta,
):
    """A subclass turns its parameters into a rule, and the fit into its attributes."""

    selected_features_: Array
    _intercept_rules: tuple[str, ...] = ("standard", "held_out")

    def __init__(
        self,
        *,
        intercept_rule: str = "standard",
        priors: str | ArrayLike = "uniform",
        selection: int | str | None = None,
        cv: Any = None,
    ) -> None:
        self.intercept_rule = intercept_rule
        self.priors = priors
        self.selection = selection
        self.cv = cv

    @abstractmethod
    def _rule(self) -> Rule:
        """Check the method's own parameters, and return its rule."""

    def _plan(self) -> Plan:
        check_parameter("intercept_rule", self.intercept_rule, self._intercept_rules)
        options = self.intercept_rule, self.priors, self.selection, self.cv
        return Plan(self._rule(), *options)

    def _store(self, problem: Problem, fit: Any, coef: Array) -> None:
        """Set the attributes that score new rows, and the method's own."""
        matrix = problem.matrix
        self.coef_ = matrix.arranged(widen(coef, problem.columns(), matrix.shape[1]))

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
        plan = self._plan()
        matrix = read_training_matrix(self, X, y)
        plan.check_size(matrix.shape)
        sample = read_sample(matrix, y, sample_weight, groups)
        sample.given.log_priors(plan.priors)  # Refuse bad ones before any work.
        problem = Problem(plan, matrix, sample, X)
        fit = engine.solve(problem)
        held_out, at_means = engine.held_out_scores(problem, fit), fit.at_means()
        coef, intercept = fit.hyperplanes()
        matrix.require_finite(intercept)
        if not at_means.any():
            matrix.require_no_underflow()
        self.classes_ = sample.given.classes
        if (columns := problem.columns()) is not None:
            self.selected_features_ = columns
        self._store(problem, fit, coef)
        information = fit.information()
        # With many classes, its training scores are as large as the held-out ones.
        del fit

        engine.check_pairing(problem, held_out)
        calibration = engine.calibrate(problem, held_out, at_means, information)
        self.held_out_scores_ = engine.by_row(calibration.held_out)
        link = calibration.link
        self.temperature_, self.score_limit_ = link.temperature, link.limit
        self.log_priors_ = link.log_priors
        self.axes_ = engine.discriminant_axes(calibration.held_out, sample.given)
        self.intercept_ = intercept + calibration.shift
        return self

    @shared_docs
    def decision_function(self, X: ArrayLike) -> Array:
        """Score rows.

        $new_rows

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            For two classes, a positive score means ``classes_[1]``.
        """
        matrix = read_new_matrix(self, X)
        scores = self._project(matrix) + self.intercept_[:, None]
        matrix.require_finite(scores)
        return engine.by_row(scores)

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
        scores = self.decision_function(X)
        return scores.reshape(len(scores), -1) @ self.axes_.T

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
            A mask of shape (n_features,), or ``selected_features_``.
        """
        check_is_fitted(self)
        mask = np.isin(np.arange(self.n_features_in_), self.selected_features_)
        return np.flatnonzero(mask) if indices else mask

    @property
    def selected_names_(self) -> Array:
        """The names of the selected features, if X had any."""
        labels = getattr(self, "column_labels_", None)
        return (self.feature_names_in_ if labels is None else labels)[
            self.selected_features_
        ]

    @property
    def _n_features_out(self) -> int:
        return len(self.axes_)

    def _selects(self) -> bool:
        return self.selection is not None

    def _link(self) -> Link:
        return Link(self.temperature_, self.score_limit_, self.log_priors_)

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "intercept_" in state and "score_limit_" not in state:  # Stored format 1.
            n_scores = len(state["intercept_"])
            state = state | {
                "score_limit_": np.inf,
                "log_priors_": np.zeros(n_scores),
                "axes_": helmert(n_scores) if n_scores > 1 else np.ones((1, 1)),
            }
        super().__setstate__(state)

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


class BaseLDA(BaseClassifier):
    """A classifier that reports the moments of every column."""

    def _store(self, problem: Problem, fit: Any, coef: Array) -> None:
        super()._store(problem, fit, coef)
        moments = problem.selection.summary if problem.selection else fit.rule
        self.means_, self.pooled_variances_ = moments.means, moments.variances
        self.means_ += problem.centred.origin


def plan_of(estimator: Any) -> Plan | None:
    """Return what the engine does for a classifier; None if it fits in another way."""
    is_ours = getattr(type(estimator), "fit", None) is BaseClassifier.fit
    return estimator._plan() if is_ours else None  # noqa: SLF001
