"""The base of the classifiers that blend linear rules on values and on ranks."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._data import COLUMNS, Matrix
from .._fitting import Plan, Problem
from .._utils import Array
from ._base import BaseClassifier


class BlendedClassifier(BaseClassifier):
    """A classifier that sets its own intercept, and may be linear in ranks too."""

    ranks: bool
    n_jobs: int | None
    progress: bool
    intercept_rule, selection = "own", None

    def _plan(self) -> Plan:
        for name in "ranks", "progress":
            if not isinstance(value := getattr(self, name), bool | np.bool_):
                raise ValueError(f"`{name}` must be True or False; got {value!r}.")
        if not (
            self.n_jobs is None or (isinstance(self.n_jobs, Integral) and self.n_jobs)
        ):
            raise ValueError(
                f"`n_jobs` must be None or a nonzero integer; got {self.n_jobs!r}."
            )
        options: Any = {"cv": self.cv, "n_jobs": self.n_jobs, "progress": self.progress}
        return Plan(self._rule(), "own", self.priors, **options)

    def _store(self, problem: Problem, fit: Any, coef: Array) -> None:
        self.weights_per_sd_ = fit.weights_per_sd()
        self.feature_scales_ = fit.views[0].deviations[0].copy()
        if fit.knots is None:
            self.coef_ = problem.matrix.arranged(coef)
        else:
            self.value_coef_, self.rank_coef_ = map(problem.matrix.arranged, fit.coefs)
            self.knots_ = fit.knots

    @property
    def feature_importances_(self) -> Array:
        """The length of each feature's weights per standard deviation, summing to 1."""
        check_is_fitted(self)
        sizes = np.linalg.norm(self.weights_per_sd_, axis=0)
        return sizes / (sizes.sum() or 1.0)

    def _project(self, matrix: Matrix) -> Array:
        if hasattr(self, "coef_"):
            return matrix.project(self.coef_)
        scores = matrix.project(self.value_coef_)
        matrix.require_finite(scores)
        if hasattr(self, "selected_features_"):
            kept = matrix.take(self.selected_features_, COLUMNS).ranked(self.knots_)
            return scores + kept.project(self.rank_coef_[:, self.selected_features_])
        return scores + matrix.ranked(self.knots_).project(self.rank_coef_)
