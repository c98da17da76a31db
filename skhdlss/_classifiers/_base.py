"""The base of the six, which fits a rule through the engine."""

from abc import abstractmethod
from annotationlib import get_annotations
from dataclasses import make_dataclass
from typing import Any, Self, dataclass_transform

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import helmert
from sklearn.utils import Tags

from .. import _fitting as engine
from .._data import (
    Matrix,
    Sample,
    naming_columns,
    read_new_matrix,
    read_sample,
    read_training_matrix,
    widen,
)
from .._fitting import Plan, Problem, Rule
from .._utils import Array, check_parameter
from ._docs import shared_docs
from ._scoring import Classifier


@dataclass_transform(kw_only_default=True, eq_default=False)
def with_constructor[Kind: type[Any]](cls: Kind) -> Kind:
    """Make a class's annotated attributes, and its base's, its keyword parameters.

    Only a dataclass's constructor is borrowed. `dask.compute` rebuilds a real dataclass
    from its fields, so it would turn a fitted model into an unfitted one.
    """
    cls._parameters = types = getattr(cls, "_parameters", {}) | get_annotations(cls)
    fields = [(name, types[name], getattr(cls, name)) for name in types]
    cls.__init__ = vars(make_dataclass(cls.__name__, fields, kw_only=True))["__init__"]
    return cls


@with_constructor
class BaseClassifier(Classifier):
    """A subclass turns its parameters into a rule, and the fit into its attributes."""

    intercept_rule: str = "standard"
    priors: str | ArrayLike = "uniform"
    selection: int | str | None = None
    cv: Any = None
    _has_correction = False  # Whether the method has a published bias correction.

    @abstractmethod
    def _rule(self) -> Rule:
        """Check the method's own parameters, and return its rule."""

    def _plan(self) -> Plan:
        rules = ["standard", *["corrected"] * self._has_correction, "held_out"]
        check_parameter("intercept_rule", self.intercept_rule, rules)
        options = self.intercept_rule, self.priors, self.selection, self.cv
        return Plan(self._rule(), *options)

    def _store(self, problem: Problem, fit: Any, coef: Array) -> None:
        """Set the attributes that score new rows, and the method's own."""
        self.coef_ = widen(coef, problem.columns(), problem.matrix.shape[1])

    @shared_docs
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit the rule, its held-out scores and its probabilities.

        $training_rows

        Returns
        -------
        self
            The fitted classifier.
        """
        plan = self._plan()
        matrix = read_training_matrix(self, X, y)
        plan.check_size(matrix.shape)
        with naming_columns(matrix, X):
            self._fit(plan, matrix, read_sample(matrix, y, sample_weight, groups), X)
        return self

    def _fit(self, plan: Plan, matrix: Matrix, sample: Sample, X: ArrayLike) -> None:
        sample.given.log_priors(plan.priors)  # Refuse bad ones before any work.
        problem = Problem(plan, matrix, sample, X)
        fit = engine.solve(problem)
        held_out, at_means = engine.held_out_scores(problem, fit), fit.at_means()
        coef, intercept = fit.hyperplanes()
        matrix.require_finite(intercept)
        if not at_means.any():
            matrix.require_no_underflow()
        if (columns := problem.columns()) is not None:
            self.selected_features_ = columns
        self._store(problem, fit, coef)
        information = fit.information()
        # With many classes, its training scores are as large as the held-out ones.
        del fit

        is_kernel = plan.kernel.name == "precomputed"
        engine.check_pairing(held_out, sample, problem.rows(), is_kernel)
        calibration = engine.calibrate_rule(problem, held_out, at_means, information)
        self._store_calibration(calibration, intercept, sample.given)

    def _selects(self) -> bool:
        return self.selection is not None

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "intercept_" in state and "score_limit_" not in state:  # Stored format 1.
            n_scores = len(state["intercept_"])
            state = state | {
                "score_limit_": np.inf,
                "log_priors_": np.zeros(n_scores),
                "axes_": helmert(n_scores) if n_scores > 1 else np.ones((1, 1)),
            }
        super().__setstate__(state)

    def _scores(self, X: ArrayLike) -> Array:
        matrix = read_new_matrix(self, X)
        with naming_columns(matrix, X):
            scores = self._project(matrix) + self.intercept_[:, None]
            matrix.require_finite(scores)
        return scores

    def _project(self, matrix: Matrix) -> Array:
        return matrix.project(self.coef_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # These options override class weights, or keep one of the checks' two columns.
        tags.classifier_tags.poor_score |= (
            self.intercept_rule == "held_out" or self.selection is not None
        )
        return tags


class BaseLDA(BaseClassifier):
    """A classifier that reports the moments of every column."""

    def _store(self, problem: Problem, fit: Any, coef: Array) -> None:
        super()._store(problem, fit, coef)
        moments = problem.summary if self.selection else fit.rule
        self.means_, self.pooled_variances_ = moments.means, moments.variances
        self.means_ += problem.centred.origin


def plan_of(estimator: Any) -> Plan | None:
    """Return what the engine does for a classifier; None if it fits in another way."""
    is_ours = getattr(type(estimator), "fit", None) is BaseClassifier.fit
    return estimator._plan() if is_ours else None  # noqa: SLF001
