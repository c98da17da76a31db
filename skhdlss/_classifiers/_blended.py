"""The base of the classifiers that blend linear rules on views of the table."""

from abc import abstractmethod
from numbers import Integral, Number
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._blending import (
    BlendFit,
    Design,
    Ranks,
    Values,
    View,
    fit_auto,
    fit_coding,
    migrated,
    weigh_sources,
)
from .._data import (
    COLUMNS,
    N_KNOTS,
    Labels,
    Matrix,
    Parts,
    Sample,
    fitted_labels,
    make_folds,
    naming_columns,
    read_new_parts,
    read_sample,
    read_training_parts,
    wide_features,
    widen,
    wrap,
)
from .._fitting import calibrate, check_pairing
from .._utils import Array, check_parameter, own_threads
from ._base import with_constructor
from ._batched import BatchedClassifier
from ._docs import shared_docs


@with_constructor
class BlendedClassifier(BatchedClassifier):
    """A subclass says which rules to blend."""

    ranks: bool = True
    normalize: bool | str = "auto"
    covariates: Any = None
    batch_column: Any = None
    priors: str | ArrayLike = "uniform"
    cv: Any = None
    n_jobs: int | None = None
    progress: bool = False

    @abstractmethod
    def _blend(self, rows: Matrix, design: Design, normalize: bool | str) -> BlendFit:
        """Fit the blend to the wide columns, and set the subclass's own attributes."""

    def _views(self) -> list[View]:
        return [Values(), Ranks()] if self.ranks else [Values()]

    def _check_parameters(self, shape: tuple[int, int]) -> None:
        for name in "ranks", "progress":
            if not isinstance(value := getattr(self, name), bool | np.bool_):
                raise ValueError(f"`{name}` must be True or False; got {value!r}.")
        if not isinstance(self.normalize, bool | np.bool_):
            options: list[Any] = ["auto", True, False]
            check_parameter("normalize", self.normalize, options)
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
        batch: ArrayLike | None = None,
    ) -> Self:
        """Fit the rules in every fold, blend them, and fit the probabilities.

        $training_rows
        batch : array-like of shape (n_samples,), default=None
            Each row's batch, such as its site or run. The rules then learn only from
            differences within batches. See :ref:`cohorts`.

        Returns
        -------
        self
            The fitted classifier.
        """
        parts = read_training_parts(self, X, y, batch)
        self._check_parameters(parts.wide.shape)
        places, side = wide_features(self), min(parts.wide.shape)
        with naming_columns(parts.wide, X, places), own_threads(side):
            others = [*parts.covariates, parts.batches]
            sample = read_sample(parts.wide, y, sample_weight, groups, others=others)
            self._fit(parts, sample, X)
        return self

    def _fit(self, parts: Parts, sample: Sample, X: ArrayLike) -> None:
        sample.given.log_priors(self.priors)  # Refuse bad ones before any work.
        labels, rows = sample.distinct, sample.distinct_rows(parts.wide)
        seen, batches = np.unique(parts.batches[sample.rows], return_inverse=True)
        self.batches_ = parts.seen[seen] if parts.seen.size else parts.seen
        folds = make_folds(self.cv, X, sample, False, batches)
        design = Design(
            labels, batches, folds, min(rows.shape), self.n_jobs, self.progress
        )

        # Without ranks the model stays linear, with no normalising and no softening.
        normalize: bool | str = "auto" if self.ranks else False
        if not isinstance(self.normalize, str):
            normalize = bool(self.normalize)
        wide = self._blend(rows, design, normalize)
        fits = [wide.softened(labels.weights, folds.tested) if self.ranks else wide]
        if parts.covariates:
            columns = [column[sample.rows] for column in parts.covariates]
            names = [repr(name) for name in self._names(self.covariate_features_)]
            self.covariate_coding_ = fit_coding(columns, names, labels.weights)
            coded = wrap(self.covariate_coding_.code(columns))
            fits.append(fit_auto(coded, self._views(), design, False))
            factors = weigh_sources([fit.held_out for fit in fits], labels, folds)
            fits = list(map(BlendFit.scaled, fits, factors.T, strict=True))
        self._store_blends(*fits)

        by_fold = zip(*(fit.held_out for fit in fits), strict=True)
        scores = (np.sum(each, axis=0) for each in by_fold)
        held_out = folds.pooled(scores, sample, labels.n_scores)
        check_pairing(held_out, sample, wide.prepared.rows)
        worth = _information(labels)
        found = calibrate(
            held_out, sample, self.priors, information=worth, is_searched=True
        )
        intercept = np.sum([fit.intercepts[:, -1] for fit in fits], axis=0)
        self._store_calibration(found, intercept, sample.given)

    def _store_blends(self, wide: BlendFit, clinical: BlendFit | None = None) -> None:
        self.blend_, self.normalized_ = wide.blend(), wide.prepared.levels is not None
        self.weights_per_sd_: Any = self._widened(wide.weights_per_sd())
        scales, width = wide.prepared.deviations, self.n_features_in_
        self.feature_scales_ = widen(scales, wide_features(self), width)
        self.source_weights_ = np.array([1.0, 0.0])
        if clinical is not None:
            places, coding = self.covariate_features_, self.covariate_coding_
            self.covariate_blend_, weights = clinical.blend(), clinical.weights_per_sd()
            self.weights_per_sd_[:, places] = coding.by_covariate(weights)
            self.feature_scales_[places] = coding.by_covariate(coding.scales)
            scores = wide.held_out, clinical.held_out
            spreads = np.array([np.hstack(x).std() if x else 0.0 for x in scores])
            spreads = spreads if spreads.any() else np.ones(2)
            self.source_weights_ = spreads / spreads.sum()

    def _scores(self, X: ArrayLike, batch: ArrayLike | None = None) -> Array:
        parts = read_new_parts(self, X, batch)
        rows, places = parts.wide, wide_features(self)
        with naming_columns(rows, X, places):
            if hasattr(self, "selected_features_"):
                if not np.isfinite(rows.project(np.ones(rows.shape[1]))).all():
                    rows.check_finite(allow_nan=True)
                rows = rows.take(places.searchsorted(self.selected_features_), COLUMNS)
            with own_threads(0):
                scores = self.blend_.scores(rows, parts.batches)
        if parts.covariates:
            coded = wrap(self.covariate_coding_.code(parts.covariates))
            scores += self.covariate_blend_.scores(coded, parts.batches)
        return scores + (self.log_priors_ / self.temperature_)[:, None]

    @property
    def feature_importances_(self) -> Array:
        """The length of each feature's weights per standard deviation, summing to 1."""
        check_is_fitted(self)
        sizes = np.linalg.norm(self.weights_per_sd_, axis=0)
        return sizes / (sizes.sum() or 1.0)

    @property
    def coef_(self) -> Array:
        """The coefficients, if the model is linear in the features."""
        is_plain = len(wide_features(self)) == self.n_features_in_
        if list(self.blend_.views) != ["values"] or self.normalized_ or not is_plain:
            raise AttributeError(
                "Only a model with `ranks=False`, and without `normalize`, "
                "`covariates` or `batch_column`, has `coef_`."
            )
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
        return self._ranks().knots[:N_KNOTS]

    def _ranks(self) -> Any:
        if "ranks" not in self.blend_.views:
            raise AttributeError("A model with `ranks=False` has no rank codes.")
        return self.blend_.views["ranks"]

    def _names(self, places: Array) -> list[Any]:
        if (labels := fitted_labels(self)) is None:
            return [f"x{place}" for place in places]
        return labels[places].tolist()

    def _widened(self, values: Array) -> Array:
        columns = getattr(self, "selected_features_", wide_features(self))
        return widen(values, columns, self.n_features_in_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(migrated(state))


def _information(labels: Labels) -> Array:
    """Return how many rows a held-out row of each class is worth as evidence.

    The folds' rules are weaker than the full one, so where the rows are enough to be
    trusted, Platt's targets are too cautious.
    """
    return np.clip(labels.counts * labels.independent_shares / 3, 1, 10)
