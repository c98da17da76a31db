"""Distance-weighted discrimination."""

from typing import Any

import numpy as np

from .._fitting import SAFE_KNEE, DistanceWeighted, Problem
from .._utils import Array, check_parameter
from ._base import with_constructor
from ._docs import shared_docs
from ._geometric import IterativeClassifier

# The knee of the loss, as a share of the median distance between the classes.
_NAMED_KNEES = {"auto": 1e-4, "marron": 0.1}
# These kernels can separate any labels, so a small knee would let them learn the noise.
FLEXIBLE_KERNELS = "rbf", "poly"


@with_constructor
class BaseDWD(IterativeClassifier):
    """What DWD and its tuned form share: weights, and a path over knees."""

    q: float = 1.0
    class_weight: dict[Any, float] | str | None = None

    def _path(self, values: Any, is_relative: bool) -> DistanceWeighted:
        """Return the rule for some penalties, or for knees relative to the distance."""
        check_parameter("q", self.q, real_above=0)
        if not isinstance(self.class_weight, dict):
            check_parameter("class_weight", self.class_weight, [None, "balanced"])
        q, settings = self.q, self._settings("auto", "clarabel")
        knees = values if is_relative else (q / np.array(values)) ** (1 / (q + 1))
        return DistanceWeighted(knees, is_relative, q, self.class_weight, settings)

    @np.errstate(over="ignore")
    def _penalty(self, knee: Any) -> Any:
        return self.q * np.power(knee, -(self.q + 1.0))


@shared_docs
@with_constructor
class DWD(BaseDWD):
    """Distance-weighted discrimination.

    DWD minimises Σ rᵢ^−q + C ξᵢ, where rᵢ is a row's signed distance from the
    hyperplane plus its slack ξᵢ. Every row has a say, so rows do not pile on the margin
    as they do for the SVM. As a loss of the distance, this is a power above the *knee*
    (q/C)^(1/(q+1)) and a straight line below it. Several classes are fitted one against
    the rest, with the rest weighted to equal the class.

    Parameters
    ----------
    $intercept_rule
    $common
    $kernel
    C : {"auto", "marron"} or float, default="auto"
        The penalty on slack. With D the median distance between rows of different
        classes, "auto" puts the knee at D/10,000, or at D/100 where that is unsafe; see
        :ref:`classifiers`. "marron" puts it at D/10, which for q = 1 is the published
        default C = 100/D². A number depends on the units of X.
    $dwd

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        Of length 1, or less if the classes overlap. For several classes, scaled so
        that each class's mean score exceeds the rest's by 1. Linear kernel only.
    C_ : float
        The penalty that was used.
    $solver_attributes
    $attributes
    $kernel_attributes

    See Also
    --------
    DWDCV : Chooses C by held-out scores.

    References
    ----------
    Marron, Todd and Ahn (2007), "Distance-weighted discrimination". Class weights are
    those of Qiao et al. (2010).

    Examples
    --------
    >>> from skhdlss import DWD, HDLSSGeometricGenerator
    >>> population = HDLSSGeometricGenerator(n_features=2000, c=0.5, random_state=0)
    >>> dwd = DWD().fit(*population.sample(n_positive=20, n_negative=20))
    >>> dwd.score(*population.sample(n_positive=50, n_negative=50))
    1.0
    >>> dwd.duality_gap_ < 1e-10
    True
    """

    C: float | str = "auto"

    def _rule(self) -> DistanceWeighted:
        check_parameter("C", self.C, _NAMED_KNEES, real_above=0)
        if isinstance(self.C, str):
            least = SAFE_KNEE if self.kernel in FLEXIBLE_KERNELS else 0.0
            return self._path([max(_NAMED_KNEES[self.C], least)], is_relative=True)
        return self._path([self.C], is_relative=False)

    def _store(self, problem: Problem, fit: Any, coef: Array) -> None:
        super()._store(problem, fit, coef)
        is_named = isinstance(self.C, str)
        self.C_ = float(self._penalty(fit.solution.knee) if is_named else self.C)
