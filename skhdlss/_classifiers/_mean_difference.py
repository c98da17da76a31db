"""The mean difference classifier."""

from .._fitting import NearestMean
from ._docs import shared_docs
from ._geometric import GeometricClassifier


@shared_docs
class MeanDifference(GeometricClassifier):
    """Assign each row to the nearest class mean.

    The normal vector is the difference of the class means. With the linear kernel a
    fit needs no square matrix, so it takes any number of rows and columns.

    Parameters
    ----------
    $correctable_intercept_rule
    $common
    $kernel

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        The difference of the class means. For several classes, each class mean less
        the overall mean. Linear kernel only.
    $attributes
    $kernel_attributes

    See Also
    --------
    NaiveBayesLDA : The same, after scaling each feature by its variance.

    References
    ----------
    Bolivar-Cime and Cordova-Rodriguez, "Binary discrimination methods for high
    dimensional data with a geometric representation". The corrected rule is that of
    Aoshima and Yata (2014).

    Examples
    --------
    >>> from skhdlss import MeanDifference, HDLSSGeometricGenerator
    >>> population = HDLSSGeometricGenerator(n_features=5000, c=0.3, random_state=0)
    >>> X, y = population.sample(n_positive=3, n_negative=30)
    >>> X_new, y_new = population.sample(n_positive=50, n_negative=50)
    >>> MeanDifference().fit(X, y).score(X_new, y_new)
    0.5
    >>> MeanDifference(intercept_rule="corrected").fit(X, y).score(X_new, y_new)
    1.0
    """

    _has_correction = True

    def _rule(self) -> NearestMean:
        return NearestMean(corrected=self.intercept_rule == "corrected")
