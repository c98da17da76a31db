"""Factor-model linear discriminant analysis."""

import warnings
from typing import Any

from sklearn.exceptions import ConvergenceWarning

from .._fitting import FactorDiscriminant, Problem
from .._utils import Array
from ._base import BaseLDA, with_constructor
from ._docs import shared_docs


@shared_docs
@with_constructor
class FactorModelLDA(BaseLDA):
    """Linear discriminant analysis whose correlations come from a few common factors.

    The pooled correlation matrix is fitted by LLᵀ + diag(ψ) in Frobenius norm, with
    ψ > 0. The rule then discounts directions in which many features move together,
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

    n_factors: int | str = "auto"

    def _rule(self) -> FactorDiscriminant:
        return FactorDiscriminant(self.n_factors)

    def _store(self, problem: Problem, fit: Any, coef: Array) -> None:
        super()._store(problem, fit, coef)
        model = fit.model.widened(problem.columns(), problem.matrix.shape[1])
        if not model.converged:
            text = f"The factors did not settle in {model.n_iter} steps. Use fewer."
            warnings.warn(text, ConvergenceWarning, stacklevel=3)
        self.n_factors_, self.n_iter_ = len(model.loadings), model.n_iter
        self.loadings_, self.specific_variances_ = model.loadings.T, model.specific
