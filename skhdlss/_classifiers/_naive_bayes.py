"""Naive Bayes linear discriminant analysis."""

from .._fitting import DiagonalDiscriminant
from ._base import BaseLDA
from ._docs import shared_docs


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

    def _rule(self) -> DiagonalDiscriminant:
        return DiagonalDiscriminant()
