"""Distance-weighted discrimination."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.class_weight import compute_class_weight

from .._arguments import check_parameter
from .._sample import Labels, Sample
from .._solvers.distance import median_distance
from .._solvers.dwd import Problem, solve_dwd
from .._solvers.solution import Solution, comparable
from .._solvers.spaces import Space
from .._typing import Array
from ._docs import shared_docs
from ._geometric import Rule
from ._iterative import IterativeClassifier

# The knee of the loss, as a share of the median distance between the classes.
_NAMED_KNEES = {"auto": 0.01, "marron": 0.1}


class BaseDWD(IterativeClassifier):
    """What DWD and its tuned form share: weights, and a path over knees."""

    q: float
    class_weight: dict[Any, float] | str | None

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_parameter("q", self.q, real_above=0)
        if not isinstance(self.class_weight, dict):
            check_parameter("class_weight", self.class_weight, [None, "balanced"])

    def _solve_path(self, space: Space, labels: Labels, knees: Array) -> list[Rule]:
        """Solve for each knee, starting from the solution for the one before."""
        weights = labels.weights * self._class_weights(labels)[labels.codes]
        path: list[list[Solution]] = [[] for _ in knees]
        for signs in labels.signs:
            side_weights, solution = weights, None
            if labels.n_classes > 2:  # The rest, together, weigh as much as the class.
                rest, own = np.bincount(signs > 0, labels.weights)
                side_weights = weights * np.where(signs > 0, 1.0, own / rest)
            for rule, knee in zip(path, knees, strict=True):
                problem = Problem(signs, side_weights, knee, self.q)
                solution = solve_dwd(
                    space, problem, self.solver, self.tol, self.max_iter, solution
                )
                rule.append(solution)
        return [comparable(rule, labels) for rule in path]

    def _class_weights(self, labels: Labels) -> Array:
        if self.class_weight is None:
            return np.ones(labels.n_classes)
        if self.class_weight == "balanced":
            return labels.counts.mean() / labels.counts
        classes = self.classes_
        weights = compute_class_weight(self.class_weight, classes=classes, y=classes)
        if not (np.isfinite(weights) & (weights > 0)).all():
            raise ValueError(
                f"Every `class_weight` must be positive; got {self.class_weight!r}."
            )
        return weights

    def _knee(self, penalty: Any) -> Any:
        return (self.q / penalty) ** (1 / (self.q + 1))

    @np.errstate(over="ignore")
    def _penalty(self, knee: Any) -> Any:
        return self.q * np.power(knee, -(self.q + 1.0))


@shared_docs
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
        classes, "auto" puts the knee at D/100 and "marron" at D/10, which for q = 1 is
        the published default C = 100/D². A number depends on the units of X.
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

    def __init__(
        self,
        *,
        intercept_rule: str = "standard",
        priors: str | ArrayLike = "uniform",
        selection: int | str | None = None,
        cv: Any = None,
        kernel: str | Callable[..., Any] = "linear",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        C: float | str = "auto",
        q: float = 1.0,
        class_weight: dict[Any, float] | str | None = None,
        solver: str = "auto",
        tol: float = 1e-9,
        max_iter: int = 200,
    ) -> None:
        self.intercept_rule = intercept_rule
        self.priors = priors
        self.selection = selection
        self.cv = cv
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.C = C
        self.q = q
        self.class_weight = class_weight
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_parameter("C", self.C, _NAMED_KNEES, real_above=0)

    def _solve(self, space: Space, labels: Labels) -> Rule:
        if isinstance(self.C, str):
            knee = _NAMED_KNEES[self.C] * median_distance(space, labels)
        else:
            knee = self._knee(self.C)
        return self._solve_path(space, labels, np.array([knee]))[0]

    def _record(self, rule: Rule, space: Space, sample: Sample) -> None:
        super()._record(rule, space, sample)
        is_named = isinstance(self.C, str)
        self.C_ = float(self._penalty(rule[0].knee) if is_named else self.C)
