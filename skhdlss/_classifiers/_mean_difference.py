"""The mean difference classifier."""

import numpy as np

from .._data import Matrix
from .._sample import Labels
from .._solvers.mean_difference import solve_mean_difference
from .._solvers.spaces import Space
from .._typing import Array
from ._docs import shared_docs
from ._geometric import GeometricClassifier, Rule
from ._geometry import Geometry, coordinate_geometry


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

    _intercept_rules = ("standard", "corrected", "held_out")

    def _solve(self, space: Space, labels: Labels) -> Rule:
        return solve_mean_difference(space, labels, self.intercept_rule == "corrected")

    def _fold_scores(self, space: Space, fold: Labels) -> Array:
        # A row of weight 0 adds nothing to a mean, so the others need not be copied.
        (rule,) = self._rules(space, fold)
        return np.array([[solution.scores for solution in rule]])

    def _linear_geometry(self, rows: Matrix, weights: Array) -> Geometry:
        return coordinate_geometry(rows, check_now=False)  # One pass does it all.

    def _square_side(self, n_rows: int, n_columns: int) -> int:
        if self.kernel == "linear" and self.selection != "bound":
            return 0
        return super()._square_side(n_rows, n_columns)
