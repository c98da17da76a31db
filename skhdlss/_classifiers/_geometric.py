"""The base of the classifiers that depend on the rows only through inner products."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from scipy import sparse
from sklearn.utils import Tags

from .._data import COLUMNS, Matrix
from .._fitting import Plan, Problem
from .._linalg import Kernel
from .._solvers import Settings
from .._utils import Array, check_parameter
from ._base import BaseClassifier, with_constructor


@with_constructor
class GeometricClassifier(BaseClassifier):
    """A classifier whose rule is a `SpaceRule`, and which therefore takes kernels."""

    kernel: str | Callable[..., Any] = "linear"
    gamma: float | str = "scale"
    degree: int = 3
    coef0: float = 0.0

    def _plan(self) -> Plan:
        kernel = Kernel(self.kernel, self.gamma, self.degree, self.coef0)
        return replace(super()._plan(), kernel=kernel)

    def _store(self, problem: Problem, fit: Any, coef: Array) -> None:
        sample, is_linear = problem.sample, self.kernel == "linear"
        self.dual_coef_ = fit.solution.dual if is_linear else coef
        if not sample.is_whole:  # Copies share a dual weight as they share the weight.
            per_weight = self.dual_coef_ / sample.distinct.weights
            self.dual_coef_ = sample.spread(per_weight, 0) * sample.given.weights
        if is_linear:
            super()._store(problem, fit, coef)
        elif self.kernel != "precomputed":
            rows = problem.kept(problem.matrix, 0).array()
            self.X_fit_ = (rows.tocsr() if sparse.issparse(rows) else rows).copy()
            self.gamma_ = fit.space.kernel.gamma

    def _project(self, matrix: Matrix) -> Array:
        if hasattr(self, "coef_"):
            return super()._project(matrix)
        if not hasattr(self, "X_fit_"):
            return matrix.project(self.dual_coef_)
        matrix.check_finite()
        if hasattr(self, "selected_features_"):
            matrix = matrix.take(self.selected_features_, COLUMNS)
        kernel = Kernel(self.kernel, self.gamma_, self.degree, self.coef0)
        return self.dual_coef_ @ kernel.products(matrix.array(), self.X_fit_).T

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags


@with_constructor
class IterativeClassifier(GeometricClassifier):
    """A geometric classifier whose solver is judged by its duality gap."""

    solver: str = "auto"
    tol: float = 1e-9
    max_iter: int = 200

    def _settings(self, *solvers: str) -> Settings:
        check_parameter("solver", self.solver, solvers)
        check_parameter("tol", self.tol, real_above=0)
        check_parameter("max_iter", self.max_iter, integer_from=1)
        return Settings(self.solver, self.tol, self.max_iter)

    def _store(self, problem: Problem, fit: Any, coef: Array) -> None:
        super()._store(problem, fit, coef)
        self.duality_gap_ = float(fit.gap)
        self.n_iter_, self.solver_ = fit.solution.n_iter, fit.solution.solver
