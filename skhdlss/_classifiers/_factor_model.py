"""Factor-model linear discriminant analysis."""

import warnings
from typing import Any

from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from .._data import Matrix
from .._folds import Folds
from .._sample import Labels
from .._solvers.discriminant import Discriminant, solve_with_factors
from .._solvers.factor_model import MAX_STEPS, read_n_factors
from .._typing import Array
from ._docs import shared_docs
from ._lda import BaseLDA


@shared_docs
class FactorModelLDA(BaseLDA):
    """Linear discriminant analysis whose correlations come from a few common factors.

    The pooled correlation matrix is fitted by LLᵀ + diag(ψ) in Frobenius norm, with
    ψ ≥ 0.01. The rule then discounts directions in which many features move together,
    such as batch effects or a spectrum's baseline. Units of features do not matter.

    Parameters
    ----------
    $intercept_rule
    $common
    n_factors : int or "auto", default="auto"
        The columns of L. "auto" counts the singular values of the standardised
        residuals above Gavish and Donoho's threshold. 0 is :class:`NaiveBayesLDA`.

    Attributes
    ----------
    n_factors_ : int
        The number of factors fitted. It is below the number of kept features that
        vary, and at most the rank of the residuals, whatever `n_factors` asks.
    loadings_ : ndarray of shape (n_features, n_factors)
        L, on the scale of correlations; zero for a feature that is not kept.
    specific_variances_ : ndarray of shape (n_features,)
        ψ, the share of each feature's variance that the factors leave.
    n_iter_ : int
        Steps taken to fit the factors.
    $lda_attributes
    $attributes

    See Also
    --------
    NaiveBayesLDA : The same rule with no factors.

    References
    ----------
    Duarte Silva (2011), "Two-group classification with high-dimensional correlated
    data: a factor model approach".

    Examples
    --------
    >>> import numpy as np
    >>> from skhdlss import FactorModelLDA
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(40, 2)) @ rng.normal(size=(2, 1000))
    >>> X += rng.normal(size=X.shape)
    >>> FactorModelLDA().fit(X, np.arange(40) % 2).n_factors_
    2
    """

    def __init__(
        self,
        *,
        intercept_rule: str = "standard",
        priors: str | ArrayLike = "uniform",
        selection: int | str | None = None,
        cv: Any = None,
        n_factors: int | str = "auto",
    ) -> None:
        self.intercept_rule = intercept_rule
        self.priors = priors
        self.selection = selection
        self.cv = cv
        self.n_factors = n_factors

    def _factors_wanted(self, labels: Labels) -> int | None:
        return read_n_factors(self.n_factors, labels)

    def _solve(
        self, matrix: Matrix, labels: Labels, folds: Folds, masks: Array | None
    ) -> Discriminant:
        n_factors = self._factors_wanted(labels)
        rule, model = solve_with_factors(matrix, labels, folds, masks, n_factors)
        if not model.converged:
            warnings.warn(
                f"The factors did not settle in {MAX_STEPS} steps. Use fewer of them.",
                ConvergenceWarning,
                stacklevel=4,
            )
        self.n_factors_, self.n_iter_ = len(model.loadings), model.n_iter
        self.loadings_, self.specific_variances_ = model.loadings.T, model.specific
        return rule
