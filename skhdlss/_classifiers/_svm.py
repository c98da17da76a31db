"""The hard-margin support vector machine."""

import warnings
from typing import Any

import numpy as np

from .._fitting import Margin, Problem
from .._utils import Array, check_parameter
from ._base import with_constructor
from ._docs import shared_docs
from ._geometric import IterativeClassifier


class InseparableWarning(UserWarning):
    """No hyperplane separates the classes, so the SVM fitted a soft margin."""


@shared_docs
@with_constructor
class HardMarginSVM(IterativeClassifier):
    """Separate the classes by the hyperplane with the widest margin.

    With more features than rows the classes can almost always be separated, so there
    is no penalty to tune. Several classes are fitted one against the rest.

    Parameters
    ----------
    $correctable_intercept_rule
    $common
    $kernel
    solver : {"auto", "osqp", "clarabel"}, default="auto"
        "auto" is the project's active-set method. Clarabel is also the fallback when
        another solver misses `tol`.
    on_inseparable : {"warn", "raise"}, default="warn"
        What to do if no hyperplane separates the classes, or if one row appears, all
        but unchanged, under two labels. "warn" fits the squared-hinge soft margin with
        the penalty 100/D², D being the median distance between the classes, and gives
        an :class:`InseparableWarning`.
    tol : float, default=1e-7
        The largest relative duality gap that is accepted without a warning.
    max_iter : int, default=200
        The most steps of the active-set method before the fallback.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        Scaled so that the support vectors score ±1. For several classes, so that each
        class's mean score exceeds the rest's by 1. Linear kernel only.
    support_ : ndarray of int
        The training rows that have a non-zero dual weight.
    margin_ : float or ndarray of shape (n_classes,)
        The distance from the standard hyperplane to the nearest row; for a soft
        margin, to where the loss begins.
    separable_ : bool
        Whether the margin is hard, for every class.
    $solver_attributes
    $attributes
    $kernel_attributes

    See Also
    --------
    DWD : Lets every row count, so that rows do not pile on the margin.

    References
    ----------
    Bolivar-Cime and Cordova-Rodriguez, "Binary discrimination methods for high
    dimensional data with a geometric representation". The corrected rule is that of
    Nakayama, Yata and Aoshima (2017).

    Examples
    --------
    >>> from skhdlss import HardMarginSVM
    >>> svm = HardMarginSVM().fit([[0, 0], [4, 0], [6, 3]], ["a", "b", "b"])
    >>> round(svm.margin_, 9), svm.support_
    (2.0, array([0, 1]))
    """

    on_inseparable: str = "warn"
    tol: float = 1e-7
    _has_correction = True

    def _rule(self) -> Margin:
        check_parameter("on_inseparable", self.on_inseparable, ["warn", "raise"])
        corrected = self.intercept_rule == "corrected"
        return Margin(corrected, self._settings("auto", "osqp", "clarabel"))

    def _store(self, problem: Problem, fit: Any, coef: Array) -> None:
        solution, space = fit.solution, fit.space
        self.separable_ = solution.separable
        if not self.separable_:
            fault = "The classes are not linearly separable"
            if self.on_inseparable == "raise":
                raise ValueError(f"{fault}. Use on_inseparable='warn' or DWD.")
            message = f"{fault}, so a soft margin was fitted."
            warnings.warn(message, InseparableWarning, stacklevel=3)
        super()._store(problem, fit, coef)
        self.support_ = np.flatnonzero(self.dual_coef_.any(axis=0))
        lengths = [space.norm_bound(normal) or np.inf for normal in solution.normal]
        margins = solution.unit / lengths
        self.margin_ = float(margins[0]) if len(margins) == 1 else margins
