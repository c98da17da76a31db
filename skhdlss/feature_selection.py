"""The classifiers' feature selection, as steps of a Pipeline."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ._classifiers import shared_docs
from ._data import is_lazy, read_new_matrix, read_sample, read_training_matrix
from ._fitting import FactorDiscriminant, Plan, Problem
from ._utils import Array, check_parameter

__all__ = ["SelectFAIR", "SelectHigherCriticism"]


class _Selector(SelectorMixin, BaseEstimator):
    @abstractmethod
    def _plan(self) -> Plan:
        """Check the parameters, and return a plan whose selection is this step's."""

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Choose the features.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask array of shape (n_samples, n_features)
            The training rows.
        y : array-like of shape (n_samples,)
            Labels of two or more classes.
        sample_weight : array-like of shape (n_samples,), default=None
            Counts: a row of weight k is the same as k copies of it.

        Returns
        -------
        self
            The fitted selector.
        """
        plan, matrix = self._plan(), read_training_matrix(self, X, y)
        if plan.selection == "bound":
            plan.check_size(matrix.shape)
        sample = read_sample(matrix, y, sample_weight, None)
        problem = Problem(plan, matrix, sample, X, held_out=False)
        self.scores_ = np.nan_to_num(problem.summary.f_ratios.astype(np.float64))
        self.selected_features_: Any = problem.columns()
        return self

    def transform(self, X: Any) -> Any:
        """Keep the selected features.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask array of shape (n_samples, n_features)
            The rows to reduce.

        Returns
        -------
        array of shape (n_samples, n_selected_features)
            Sparse if X is; a Dask array stays lazy.
        """
        if is_lazy(X) or hasattr(X, "iloc"):
            read_new_matrix(self, X)
        return X[:, self.selected_features_] if is_lazy(X) else super().transform(X)

    def _get_support_mask(self) -> Array:
        check_is_fitted(self, "selected_features_")
        return np.isin(np.arange(self.n_features_in_), self.selected_features_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


@shared_docs
class SelectFAIR(_Selector):
    """Keep the features of largest t statistic, as many as minimise the error bound.

    With no factors and equal classes this is Fan and Fan's features annealed
    independence rule. For several classes it unites the choices of each class against
    the rest.

    A supervised step ahead of a classifier makes that classifier's probabilities
    overconfident. For honest ones, give the classifier ``selection="bound"`` instead,
    or wrap the Pipeline in :class:`~sklearn.calibration.CalibratedClassifierCV`.

    Parameters
    ----------
    k : int or "bound", default="bound"
        The number of features to keep, or the number that minimises the second-kind
        bound of the class that fares worse.
    n_factors : int or "auto", default=0
        The factors in the bound's working covariance, as in
        :class:`~skhdlss.FactorModelLDA`. 0 is the diagonal model.

    $selector_attributes

    Examples
    --------
    >>> import numpy as np
    >>> from skhdlss.feature_selection import SelectFAIR
    >>> y = np.arange(60) % 2
    >>> X = np.random.default_rng(0).normal(size=(60, 1000))
    >>> X[:, :4] += 5 * y[:, None]
    >>> SelectFAIR().fit(X, y).selected_features_
    array([0, 1, 2, 3])
    """

    def __init__(self, *, k: int | str = "bound", n_factors: int | str = 0) -> None:
        self.k = k
        self.n_factors = n_factors

    def _plan(self) -> Plan:
        check_parameter("k", self.k, ["bound"], integer_from=1)
        return Plan(FactorDiscriminant(self.n_factors), selection=self.k)


@shared_docs
class SelectHigherCriticism(_Selector):
    """Keep the features whose p-values most exceed what chance would give.

    Of d features that vary, it keeps the j ≤ d/10 with the least p-values that maximise
    (j/d − pⱼ)/√(j/d (1 − j/d)), and at least one (Donoho and Jin's higher criticism).

    A supervised step ahead of a classifier makes that classifier's probabilities
    overconfident. For honest ones, give the classifier
    ``selection="higher_criticism"`` instead, or wrap the Pipeline in
    :class:`~sklearn.calibration.CalibratedClassifierCV`.

    $selector_attributes

    Examples
    --------
    >>> import numpy as np
    >>> from skhdlss.feature_selection import SelectHigherCriticism
    >>> y = np.arange(60) % 2
    >>> X = np.random.default_rng(0).normal(size=(60, 1000))
    >>> X[:, :20] += 2 * y[:, None]
    >>> bool(SelectHigherCriticism().fit(X, y).get_support()[:20].all())
    True
    """

    def _plan(self) -> Plan:
        return Plan(FactorDiscriminant(0), selection="higher_criticism")
