"""The maximal data piling classifier."""

from .._fitting import DataPiling
from ._docs import shared_docs
from ._geometric import GeometricClassifier


@shared_docs
class MaximalDataPiling(GeometricClassifier):
    """Classify along the direction on which each class collapses to a point.

    The normal vector is the pseudo-inverse of the total scatter times the difference
    of the class means: the least-squares fit of the labels that has least norm. With
    at most n − 2 features nothing piles, and it is Fisher's direction. It does worst
    when there are about as many features as rows.

    Parameters
    ----------
    $intercept_rule
    $common
    $kernel

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        Scaled so that the class means score −1 and 1. For several classes, the fit of
        1 for each class and −1 for the rest. Linear kernel only.
    $attributes
    $kernel_attributes

    See Also
    --------
    HardMarginSVM : Piles only the rows nearest the boundary.

    References
    ----------
    Ahn and Marron (2010), "The maximal data piling direction for discrimination".

    Examples
    --------
    >>> from skhdlss import MaximalDataPiling, HDLSSGeometricGenerator
    >>> population = HDLSSGeometricGenerator(n_features=2000, c=0.5, random_state=0)
    >>> X, y = population.sample(n_positive=3, n_negative=3)
    >>> scores = MaximalDataPiling().fit(X, y).decision_function(X)
    >>> sorted(scores.round(9).tolist())
    [-1.0, -1.0, -1.0, 1.0, 1.0, 1.0]
    """

    def _rule(self) -> DataPiling:
        return DataPiling()
