"""The affine scores Wx + b of a fitted model, in the coordinates of its input.

A step T of a pipeline turns weights on its output T(x) into weights on its input, by
the transpose of its linear part. Its inverse would give other vectors. The intercepts
b are then the scores of a row of zeros. W has one row, or one for each of several
classes.
"""

import warnings
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA, IncrementalPCA, TruncatedSVD
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import MaxAbsScaler, RobustScaler, StandardScaler
from sklearn.random_projection import GaussianRandomProjection, SparseRandomProjection

from .._data import read_matrix, widen
from .._utils import Array, import_extra, row_blocks
from .unwrapping import Steps, rule_input, shielded, split_model

_SCALERS = StandardScaler, RobustScaler, MaxAbsScaler
_DECOMPOSITIONS = PCA, IncrementalPCA, TruncatedSVD
_RANDOM_PROJECTIONS = GaussianRandomProjection, SparseRandomProjection


class NotLinearError(ValueError):
    """A model's score is not an affine function of its input."""


def input_weights(fitted: Any, on_average: bool = True) -> Array:
    """Return W, the change in each score for one unit of each input."""
    return _through_steps(split_model(fitted)[0], rule_scores(fitted, on_average)[0])


def intercept_terms(fitted: Any, n_features: int) -> Array:
    """Return columns that sum to b: one for each input of the rule, and its own b."""
    row, (weights, intercepts) = np.zeros((1, n_features)), rule_scores(fitted)
    with warnings.catch_warnings(action="ignore"):  # They concern a made-up row.
        for _, step in split_model(fitted)[0]:
            row = _transform(step, row)
    return np.c_[weights * row, intercepts]


def count_nonlinear_steps(fitted: Any) -> int:
    """Count the steps up to the last that is not affine."""
    steps, weights = split_model(fitted)[0], rule_scores(fitted, on_average=True)[0]
    for count in range(len(steps), 0, -1):
        try:
            weights = _through(*steps[count - 1], weights)
        except NotLinearError:
            return count
    return 0


def decision_scores(fitted: Any, X: Any) -> Array:
    """Return a model's scores, shape (1 or n_classes, n_rows)."""
    if not hasattr(fitted, "decision_function"):
        return linear_scores(fitted, X)[0]
    return np.atleast_2d(_dense(fitted.decision_function(shielded(fitted, X))).T)


def linear_scores(fitted: Any, X: Any) -> tuple[Array, Array]:
    """Return the rows' scores by `rule_scores`, and the lengths of their weights.

    A rule on ranks gives its own scores, and its lengths are in standard deviations.
    """
    rule, inputs = split_model(fitted)[1], rule_input(fitted, X)
    if uses_ranks(rule):
        scores, weights = decision_scores(rule, inputs), rule.weights_per_sd_
    else:
        (weights, intercepts), rows = rule_scores(rule), read_matrix(inputs).centred()
        scores = rows.project(weights) + (intercepts + weights @ rows.origin)[:, None]
    return scores, np.linalg.norm(weights, axis=1)


def uses_ranks(rule: Any) -> bool:
    """Say whether a fitted rule is a blend that is not linear in its input."""
    return hasattr(rule, "weights_per_sd_") and not hasattr(rule, "coef_")


def rule_scores(fitted: Any, on_average: bool = False) -> tuple[Array, Array]:
    """Return the weights and the intercepts of a model's last step, on `rule_input`.

    With `on_average`, a rule on ranks gives its mean slopes, and intercepts of 0.
    """
    rule = split_model(fitted)[1]
    name, n_classes = type(rule).__name__, len(getattr(rule, "classes_", ()))
    if uses_ranks(rule):
        if not on_average:
            raise NotLinearError(
                f"{name} is not linear in the features, as it uses ranks or other "
                "steps. Fit it with `ranks=False`, and no `normalize`, `covariates` or "
                "`batch_column`."
            )
        scales = np.where(rule.feature_scales_, rule.feature_scales_, np.inf)
        return rule.weights_per_sd_ / scales, np.zeros(len(rule.weights_per_sd_))
    is_binary = n_classes <= 2
    is_one_pair = is_binary and isinstance(rule, OneVsOneClassifier)
    if is_one_pair or isinstance(rule, OneVsRestClassifier):
        weights = np.vstack([input_weights(each, False) for each in rule.estimators_])
        terms = [intercept_terms(each, weights.shape[1]) for each in rule.estimators_]
        return weights, np.array([each.sum() for each in terms])
    if is_binary and isinstance(rule, NearestCentroid) and rule.metric == "euclidean":
        return _nearest_centroid(rule)
    # The coefficients of SVC and NuSVC are for pairs of classes.
    is_pairwise = not is_binary and hasattr(rule, "decision_function_shape")
    if is_pairwise or getattr(rule, "coef_", None) is None:
        raise NotLinearError(
            f"{name} has no `coef_` for its classes, so it has no linear direction. "
            "Use a linear model with a linear kernel, inside OneVsRestClassifier if it "
            "compares several classes in pairs."
        )
    weights = np.atleast_2d(_dense(rule.coef_))
    if is_binary and len(weights) > 1:
        raise ValueError(
            f"{name} has {len(weights)} directions, one a target. Fit it on one target."
        )
    return weights, np.resize(_dense(getattr(rule, "intercept_", 0.0)), len(weights))


def _nearest_centroid(model: Any) -> tuple[Array, Array]:
    negative, positive = _dense(model.centroids_)
    weights, log_odds = (positive - negative)[None], 0.0
    # It standardises the features only when the priors differ.
    if not np.allclose(model.class_prior_, 0.5):
        deviations = model.within_class_std_dev_
        weights /= np.where(deviations > 0, deviations, 1) ** 2
        log_odds = np.log(model.class_prior_[1] / model.class_prior_[0])
    return weights, log_odds - weights @ (positive + negative) / 2


def _dense(values: Any) -> Array:
    return np.array(values.toarray() if sparse.issparse(values) else values, np.float64)


def _transform(step: Any, rows: Array) -> Array:
    if hasattr(step, "feature_names_in_"):
        rows = import_extra("pandas").DataFrame(rows, columns=step.feature_names_in_)
    with np.errstate(all="ignore"):
        return _dense(step.transform(rows))


def _through_steps(steps: Steps, weights: Array) -> Array:
    for name, step in reversed(steps):
        weights = _through(name, step, weights)
    return weights


def _through(name: str, step: Any, weights: Array) -> Array:
    """Turn weights on a step's output into weights on its input."""
    is_identity = type(step) is preprocessing.FunctionTransformer and not step.func
    if is_identity or not hasattr(step, "transform"):  # "passthrough", or a sampler.
        return weights
    if isinstance(step, FrozenEstimator):
        return _through(name, step.estimator, weights)
    if isinstance(step, Pipeline):
        return _through_steps(step.steps, weights)
    if isinstance(step, SelectorMixin):
        return widen(weights, kept := step.get_support(), len(kept))
    code = getattr(step, "missing_values", None)
    if isinstance(code, Real) and not np.isnan(float(code)):
        raise NotLinearError(
            f"The step {name!r} ({type(step).__name__}) is not affine, since it "
            f"replaces the value {code!r}. Mark the gaps with NaN."
        )
    # By exact type, since a subclass may transform in another way.
    kind = None if getattr(step, "clip", False) else type(step)
    if kind in _SCALERS:
        return weights if step.scale_ is None else weights / step.scale_
    if kind is preprocessing.MinMaxScaler:
        return weights * step.scale_
    if kind is SimpleImputer:  # As rows without missing values pass it.
        kept = ~np.isnan(_dense(step.statistics_))
        return widen(weights[:, : kept.sum()], kept, len(kept))
    if kind in _DECOMPOSITIONS + _RANDOM_PROJECTIONS:
        if getattr(step, "whiten", False):
            deviations = np.sqrt(step.explained_variance_)
            # PCA.transform puts the same floor under a component without variance.
            weights = weights / np.maximum(deviations, np.finfo(deviations.dtype).eps)
        return weights @ step.components_
    if kind is ColumnTransformer:
        return _column_transformer(step, weights)
    if kind is FeatureUnion:
        return _feature_union(step, weights)
    try:
        with warnings.catch_warnings(action="ignore"):  # They concern made-up rows.
            return _probe(step, weights)
    except (TypeError, ValueError) as error:
        raise NotLinearError(
            f"The step {name!r} ({type(step).__name__}) is not affine, so the model "
            "has no direction in the coordinates of its input. Remove the step, or "
            f"pass only the steps after it. {error}"
        ) from error


def _column_transformer(step: Any, weights: Array) -> Array:
    pulled = np.zeros((step.n_features_in_, len(weights)))
    for name, part, columns in step.transformers_:
        share = weights[:, step.output_indices_[name]]
        if share.size:
            share = share * (step.transformer_weights or {}).get(name, 1)
            np.add.at(pulled, _positions(step, columns), _through(name, part, share).T)
    return pulled.T


def _positions(step: Any, columns: Any) -> Array:
    """Return the positions of columns given by position, mask or name."""
    positions = np.arange(step.n_features_in_)
    keys = [columns.start, columns.stop] if isinstance(columns, slice) else columns
    if any(isinstance(key, str) for key in np.atleast_1d(keys)):
        series = import_extra("pandas").Series(positions, step.feature_names_in_)
        return np.atleast_1d(series.loc[columns])
    return np.atleast_1d(positions[columns])


def _feature_union(step: Any, weights: Array) -> Array:
    for key, value in step.get_params().items():
        if key.endswith("__copy") and not value:
            raise NotLinearError(
                f"With `{key}=False`, one part of a FeatureUnion may overwrite the "
                "input of the next. Use `copy=True`."
            )
    parts = {name: part for name, part in step.transformer_list if part != "drop"}
    n_features = max(getattr(part, "n_features_in_", 0) for part in parts.values())
    pulled = np.zeros((len(weights), n_features))
    for name, part in parts.items():
        width = _transform(part, np.ones((1, n_features))).shape[1]
        share, weights = np.split(weights, [width], axis=1)
        factor = (step.transformer_weights or {}).get(name, 1)
        pulled += factor * _through(name, part, share)
    return pulled


def _probe(step: Any, weights: Array) -> Array:
    """Measure an unknown step on the unit vectors, and test it on random rows."""
    n_features = getattr(step, "n_features_in_", len(weights.T))
    rng = np.random.default_rng(0)
    # The data's units are unknown, so the test rows span many.
    scales = np.repeat(10.0 ** np.arange(-9, 10, 3), 2)[:, None]
    rows = scales * rng.standard_normal((len(scales), n_features))
    outputs = _transform(step, rows.copy())
    origin = _transform(step, np.zeros((1, n_features)))
    if not (np.isfinite(origin).all() and np.isfinite(outputs).all()):
        raise ValueError("It gives NaN or infinity for some rows.")
    if np.all(outputs == origin):
        raise ValueError("It gives the same output for rows far apart.")
    # One more, random, score tests the outputs that the model gives no weight.
    scores = np.vstack([weights, rng.standard_normal(weights.shape[1])]).T
    # Wide enough for a step that works in single precision.
    tolerance = 1e-5 * (np.abs(outputs) + np.abs(origin)) @ np.abs(scores)

    def slopes(inputs: Array, stride: float) -> Array:
        return (_transform(step, stride * inputs) - origin) @ scores / stride

    def check(predicted: Array) -> None:
        if not np.all(np.abs((outputs - origin) @ scores - predicted) <= tolerance):
            raise ValueError("Its output does not follow its input linearly.")

    # Most nonlinear steps fail this test, which costs far less than all unit vectors.
    check(slopes(rows, -2))
    pulled = np.empty((n_features, scores.shape[1]))
    for block in row_blocks(n_features, n_features, size=2**20):
        units = np.eye(block.stop - block.start, n_features, block.start)
        # A long stride, so that subtracting the origin loses no digits.
        pulled[block] = slopes(units, 2.0**30)
    check(rows @ pulled)
    return pulled.T[:-1]
