"""Naive Bayes linear discriminant analysis."""

from typing import Any

from numpy.typing import ArrayLike

from .._data import Matrix
from .._folds import Folds
from .._sample import Labels
from .._solvers.discriminant import Discriminant, solve_diagonal
from .._typing import Array
from ._docs import shared_docs
from ._lda import BaseLDA


@shared_docs
class NaiveBayesLDA(BaseLDA):
    """Linear discriminant analysis that ignores the correlations between features.

    Each feature's weight is its difference of class means over its pooled variance, so
    its units do not matter. Unlike :class:`~sklearn.naive_bayes.GaussianNB`, the
    classes share their variances, and probabilities are fitted to held-out scores. A
    feature that does not vary gets weight 0; one that varies only between classes gets
    a large finite weight.

    Parameters
    ----------
    $intercept_rule
    $common

    Attributes
    ----------
    $lda_attributes
    $attributes

    See Also
    --------
    FactorModelLDA : Also models correlations, by a few common factors.

    References
    ----------
    Duarte Silva, "Asymptotic frameworks for high-dimensional two-group classification",
    which builds on Bickel and Levina (2004) and Fan and Fan (2008).

    Examples
    --------
    >>> import numpy as np
    >>> from skhdlss import NaiveBayesLDA
    >>> y = np.arange(40) % 2
    >>> X = np.random.default_rng(0).normal(size=(40, 5000))
    >>> X[:, :3] += 3 * y[:, None]
    >>> NaiveBayesLDA(selection=3).fit(X, y).selected_features_
    array([0, 1, 2])
    """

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

    def _solve(
        self, matrix: Matrix, labels: Labels, folds: Folds, masks: Array | None
    ) -> Discriminant:
        return solve_diagonal(matrix, labels, folds, masks)

    def _square_side(self, n_rows: int, n_columns: int) -> int:
        return min(n_rows, n_columns) if self.selection == "bound" else 0
