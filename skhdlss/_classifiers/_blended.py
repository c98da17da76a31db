"""The base of the classifiers that blend linear rules on views of the table."""

from abc import abstractmethod
from numbers import Integral, Number
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from .._blending import BlendFit, Design, Ranks, Values, View, migrated
from .._data import (
    COLUMNS,
    Labels,
    Matrix,
    make_folds,
    read_sample,
    read_training_matrix,
    widen,
)
from .._fitting import calibrate, check_pairing
from .._utils import Array, check_parameter
from ._docs import shared_docs
from ._scoring import Classifier


class BlendedClassifier(Classifier):
    """A subclass says which rules to blend."""

    weights_per_sd_: Any
    ranks: bool
    cv: Any
    n_jobs: int | None
    progress: bool

    @abstractmethod
    def _blend(self, rows: Matrix, design: Design) -> BlendFit:
        """Fit the blend to the distinct rows, and set the subclass's own attributes."""

    def _views(self) -> list[View]:
        return [Values(), Ranks()] if self.ranks else [Values()]

    def _check_parameters(self, shape: tuple[int, int]) -> None:
        for name in "ranks", "progress":
            if not isinstance(value := getattr(self, name), bool | np.bool_):
                raise ValueError(f"`{name}` must be True or False; got {value!r}.")
        if self.n_jobs == 0 or not isinstance(self.n_jobs, Integral | None):
            raise ValueError(
                f"`n_jobs` must be None or a nonzero integer; got {self.n_jobs!r}."
            )
        if isinstance(self.cv, Number | str):
            check_parameter("cv", self.cv, [None], integer_from=2)

    @shared_docs
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit the rules in every fold, blend them, and fit the probabilities.

        $training_rows

        Returns
        -------
        self
            The fitted classifier.
        """
        matrix = read_training_matrix(self, X, y)
        self._check_parameters(matrix.shape)
        sample = read_sample(matrix, y, sample_weight, groups)
        sample.given.log_priors(self.priors)  # Refuse bad ones before any work.
        rows, folds = (
            sample.distinct_rows(matrix),
            make_folds(self.cv, X, sample, False),
        )
        options = {"n_jobs": self.n_jobs, "progress": self.progress}
        fit = self._blend(
            rows, Design(sample.distinct, folds, min(rows.shape), **options)
        )
        self.blend_ = fit.blend
        self.weights_per_sd_ = sum(
            self._widened(coef) * fit.deviations[view]
            for view, coef in fit.blend.coefs.items()
        )
        self.feature_scales_ = fit.deviations["values"]

        held_out = folds.pooled(fit.held_out, sample, sample.given.n_scores)
        check_pairing(held_out, sample, rows)
        worth = _information(sample.distinct)
        calibration = calibrate(
            held_out, sample, self.priors, information=worth, is_searched=True
        )
        self._store_calibration(calibration, fit.intercept, sample.given)
        return self

    @property
    def feature_importances_(self) -> Array:
        """The length of each feature's weights per standard deviation, summing to 1."""
        check_is_fitted(self)
        sizes = np.linalg.norm(self.weights_per_sd_, axis=0)
        return sizes / (sizes.sum() or 1.0)

    @property
    def coef_(self) -> Array:
        """The coefficients, if the model is linear in the features."""
        if list(self.blend_.views) != ["values"]:
            raise AttributeError("Only a model with `ranks=False` has `coef_`.")
        return self.value_coef_

    @property
    def value_coef_(self) -> Array:
        """The coefficients of the values."""
        return self._widened(self.blend_.coefs["values"])

    @property
    def rank_coef_(self) -> Array:
        """The coefficients of the rank codes, if the model has ranks."""
        return self._widened(self.blend_.coefs[self._ranks().name])

    @property
    def knots_(self) -> Array:
        """The knots that define the rank codes, if the model has ranks."""
        return self._ranks().knots

    def _ranks(self) -> Any:
        if "ranks" not in self.blend_.views:
            raise AttributeError("A model with `ranks=False` has no rank codes.")
        return self.blend_.views["ranks"]

    def _widened(self, values: Array) -> Array:
        columns = getattr(self, "selected_features_", None)
        return widen(values, columns, self.n_features_in_)

    def _project(self, matrix: Matrix) -> Array:
        if hasattr(self, "selected_features_"):
            matrix.require_finite(matrix.project(np.ones(matrix.shape[1])))
            matrix = matrix.take(self.selected_features_, COLUMNS)
        return self.blend_.scores(matrix)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(migrated(state))


def _information(labels: Labels) -> Array:
    """Return how many rows a held-out row of each class is worth as evidence.

    The folds' rules are weaker than the full one, so where the rows are enough to be
    trusted, Platt's targets are too cautious.
    """
    return np.clip(labels.counts * labels.independent_shares / 3, 1, 10)
