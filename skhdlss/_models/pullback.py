"""The affine score w·x + b of a fitted model, in the coordinates of its input.

A step T of a pipeline turns a score w·z + b on its output z = T(x) into a score on
its input, by the transpose of its linear part. Its inverse would give another vector.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA, IncrementalPCA, TruncatedSVD
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    RobustScaler,
    StandardScaler,
)
from sklearn.random_projection import GaussianRandomProjection, SparseRandomProjection

from .._data import read_matrix, widen
from .._utils import Array, import_extra, row_blocks
from .unwrapping import Steps, rule_input, shielded, split_model


class NotLinearError(ValueError):
    """A model's score is not an affine function of its input."""


class Score(NamedTuple):
    """The function x ↦ weights·x + intercept."""

    weights: Array
    intercept: float


def affine_score(model: Any) -> Score:
    """Return the score of a fitted model, which is positive for ``classes_[1]``."""
    steps, rule = split_model(model)
    if len(getattr(rule, "classes_", ())) > 2:
        raise ValueError(
            f"One direction separates two classes, but {type(rule).__name__} was "
            f"fitted on {len(rule.classes_)}. Fit it on two of them."
        )
    return _through_steps(steps, rule_scores(rule)[0])


def affine_scores(fitted: Any, on_average: bool = False) -> list[Score]:
    """Return `rule_scores` in the coordinates of the model's input."""
    steps, rule = split_model(fitted)
    return [_through_steps(steps, each) for each in rule_scores(rule, on_average)]


def count_nonlinear_steps(fitted: Any) -> int:
    """Count the steps up to the last that is not affine."""
    steps, rule = split_model(fitted)
    score = rule_scores(rule, on_average=True)[0]
    for count in range(len(steps), 0, -1):
        try:
            score = _through(*steps[count - 1], score)
        except NotLinearError:
            return count
    return 0


def input_weights(fitted: Any) -> Array:
    """Return the mean change in each score for one unit of each input."""
    return np.array([score.weights for score in affine_scores(fitted, on_average=True)])


def decision_scores(fitted: Any, X: Any) -> Array:
    """Return a model's scores, shape (1 or n_classes, n_rows)."""
    if hasattr(fitted, "decision_function"):
        return np.atleast_2d(
            np.asarray(fitted.decision_function(shielded(fitted, X)), np.float64).T
        )
    return linear_scores(fitted, X)[0]


def linear_scores(fitted: Any, X: Any) -> tuple[Array, Array]:
    """Return the rows' scores by `rule_scores`, and the lengths of their weights.

    A rule on ranks gives its own scores, and its lengths are in standard deviations.
    """
    rule, inputs = split_model(fitted)[1], rule_input(fitted, X)
    if uses_ranks(rule):
        return decision_scores(rule, inputs), np.linalg.norm(
            rule.weights_per_sd_, axis=1
        )
    weights, intercepts = map(np.array, zip(*rule_scores(rule), strict=True))
    rows = read_matrix(inputs).centred()
    scores = rows.project(weights) + (intercepts + weights @ rows.origin)[:, None]
    return scores, np.linalg.norm(weights, axis=1)


def uses_ranks(rule: Any) -> bool:
    """Say whether a fitted rule is linear in ranks, and so not in its input."""
    return hasattr(rule, "rank_coef_")


def rule_scores(fitted: Any, on_average: bool = False) -> list[Score]:
    """Return the affine score, or one for each of several classes, on `rule_input`.

    With `on_average`, a rule on ranks gives its mean slopes, and no intercept.
    """
    rule = split_model(fitted)[1]
    if uses_ranks(rule):
        if not on_average:
            raise NotLinearError(
                f"{type(rule).__name__} is not linear in the features, since it uses "
                "their ranks too. Fit it with `ranks=False`."
            )
        scales = np.where(rule.feature_scales_, rule.feature_scales_, np.inf)
        return [Score(weights / scales, 0.0) for weights in rule.weights_per_sd_]
    name, n_classes = type(rule).__name__, len(getattr(rule, "classes_", ()))
    is_binary = n_classes <= 2
    is_one_pair = is_binary and isinstance(rule, OneVsOneClassifier)
    if is_one_pair or isinstance(rule, OneVsRestClassifier):
        return [affine_score(each) for each in rule.estimators_]
    if is_binary and isinstance(rule, NearestCentroid) and rule.metric == "euclidean":
        return [_nearest_centroid(rule)]
    # The coefficients of SVC and NuSVC are for pairs of classes.
    is_pairwise = hasattr(rule, "decision_function_shape")
    if not is_binary and (is_pairwise or not hasattr(rule, "coef_")):
        raise NotLinearError(
            f"{name} has no linear direction for each of its {n_classes} classes. Use "
            "a linear model and kernel, inside OneVsRestClassifier if it compares "
            "pairs of classes."
        )
    if getattr(rule, "coef_", None) is None:
        raise NotLinearError(
            f"{name} has no `coef_`, so it has no direction. Use a linear model, "
            "or a linear kernel."
        )
    weights = np.atleast_2d(_dense(rule.coef_))
    if is_binary and len(weights) > 1:
        raise ValueError(
            f"{name} has {len(weights)} directions, one a target. Fit it on one target."
        )
    intercepts = np.broadcast_to(_dense(getattr(rule, "intercept_", 0.0)), len(weights))
    return list(map(Score, weights, intercepts.tolist()))


def _nearest_centroid(model: Any) -> Score:
    negative, positive = _dense(model.centroids_)
    weights, log_odds = positive - negative, 0.0
    # It standardises the features only when the priors differ.
    if not np.allclose(model.class_prior_, 0.5):
        deviations = model.within_class_std_dev_
        weights /= np.where(deviations > 0, deviations, 1) ** 2
        log_odds = np.log(model.class_prior_[1] / model.class_prior_[0])
    return Score(weights, log_odds - weights @ (positive + negative) / 2)


def _dense(values: Any) -> Array:
    return np.array(values.toarray() if sparse.issparse(values) else values, np.float64)


def _through_steps(steps: Steps, score: Score) -> Score:
    for name, step in reversed(steps):
        score = _through(name, step, score)
    return score


def _through(name: str, step: Any, score: Score) -> Score:
    """Turn a score on a step's output into the same score on its input."""
    if not hasattr(step, "transform"):  # None, "passthrough" or a sampler.
        return score
    if isinstance(step, FrozenEstimator):
        return _through(name, step.estimator, score)
    if isinstance(step, Pipeline):
        return _through_steps(step.steps, score)
    if isinstance(step, SelectorMixin):
        return _selector(step, score)
    # By exact type, since a subclass may transform in another way.
    formula = _FORMULAS.get(type(step))
    if formula and not getattr(step, "clip", False):
        return formula(step, score)
    if isinstance(step, FunctionTransformer) and step.func is None:
        return score
    try:
        return _probe(step, score)
    except ValueError as error:
        raise NotLinearError(
            f"The step {name!r} ({type(step).__name__}) is not affine, so the model "
            "has no direction in the coordinates of its input. Remove the step, or "
            f"pass only the steps after it. {error}"
        ) from error


def _standardise(score: Score, centre: Array | None, scale: Array | None) -> Score:
    """Pass through z = (x − centre) / scale."""
    weights = score.weights if scale is None else score.weights / scale
    shift = 0.0 if centre is None else float(weights @ centre)
    return Score(weights, score.intercept - shift)


def _min_max(step: Any, score: Score) -> Score:
    weights, intercept = score
    return Score(weights * step.scale_, intercept + weights @ step.min_)


def _keep(kept: Array, score: Score) -> Score:
    return Score(widen(score.weights, kept, len(kept)), score.intercept)


def _selector(step: Any, score: Score) -> Score:
    return _keep(step.get_support(), score)


def _imputer(step: Any, score: Score) -> Score:
    """Pass through an imputer as rows without missing values do."""
    kept = ~np.isnan(_dense(step.statistics_))
    return _keep(kept, Score(score.weights[: kept.sum()], score.intercept))


def _projection(step: Any, score: Score) -> Score:
    return Score(step.components_.T @ score.weights, score.intercept)


def _principal_components(step: Any, score: Score) -> Score:
    if step.whiten:
        deviations = np.sqrt(step.explained_variance_)
        # PCA.transform puts the same floor under a component without variance.
        floor = np.finfo(deviations.dtype).eps
        score = _standardise(score, None, np.maximum(deviations, floor))
    return _standardise(_projection(step, score), step.mean_, None)


def _column_transformer(step: Any, score: Score) -> Score:
    weights, intercept = np.zeros(step.n_features_in_), score.intercept
    for name, part, columns in step.transformers_:
        share = score.weights[step.output_indices_[name]]
        if share.size:
            factor = (step.transformer_weights or {}).get(name, 1)
            pulled = _through(name, part, Score(factor * share, intercept))
            np.add.at(weights, _positions(step, columns), pulled.weights)
            intercept = pulled.intercept
    return Score(weights, intercept)


def _positions(step: Any, columns: Any) -> Array:
    """Return the positions of columns given by position, mask or name."""
    positions = np.arange(step.n_features_in_)
    keys = [columns.start, columns.stop] if isinstance(columns, slice) else columns
    if any(isinstance(key, str) for key in np.atleast_1d(keys)):
        series = import_extra("pandas").Series(positions, step.feature_names_in_)
        return np.atleast_1d(series.loc[columns])
    return np.atleast_1d(positions[columns])


def _feature_union(step: Any, score: Score) -> Score:
    parts = {name: part for name, part in step.transformer_list if part != "drop"}
    n_features = max(getattr(part, "n_features_in_", 0) for part in parts.values())
    weights, (remaining, intercept) = np.zeros(n_features), score
    for name, part in parts.items():
        width = _transform(part, np.ones((1, n_features))).shape[1]
        share, remaining = np.split(remaining, [width])
        factor = (step.transformer_weights or {}).get(name, 1)
        pulled = _through(name, part, Score(factor * share, intercept))
        weights, intercept = weights + pulled.weights, pulled.intercept
    return Score(weights, intercept)


_FORMULAS: dict[type, Callable[[Any, Score], Score]] = {
    StandardScaler: lambda step, score: _standardise(
        score, step.mean_ if step.with_mean else None, step.scale_
    ),
    RobustScaler: lambda step, score: _standardise(score, step.center_, step.scale_),
    MaxAbsScaler: lambda step, score: _standardise(score, None, step.scale_),
    MinMaxScaler: _min_max,
    SimpleImputer: _imputer,
    PCA: _principal_components,
    IncrementalPCA: _principal_components,
    TruncatedSVD: _projection,
    GaussianRandomProjection: _projection,
    SparseRandomProjection: _projection,
    ColumnTransformer: _column_transformer,
    FeatureUnion: _feature_union,
}


def _transform(step: Any, rows: Array) -> Array:
    if hasattr(step, "feature_names_in_"):
        rows = import_extra("pandas").DataFrame(rows, columns=step.feature_names_in_)
    with np.errstate(all="ignore"):
        return _dense(step.transform(rows))


def _probe(step: Any, score: Score) -> Score:
    """Measure an unknown step on the unit vectors, and test it on random rows."""
    n_features = getattr(step, "n_features_in_", len(score.weights))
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
    # A random second score tests the outputs that the model gives no weight.
    scores = np.column_stack([score.weights, rng.standard_normal(len(score.weights))])
    # Wide enough for a step that works in single precision.
    tolerance = 1e-5 * (np.abs(outputs) + np.abs(origin)) @ np.abs(scores)

    def slopes(inputs: Array, stride: float) -> Array:
        return (_transform(step, stride * inputs) - origin) @ scores / stride

    def check(predicted: Array) -> None:
        if not np.all(np.abs((outputs - origin) @ scores - predicted) <= tolerance):
            raise ValueError("Its output does not follow its input linearly.")

    # Most nonlinear steps fail this test, which costs far less than all unit vectors.
    check(slopes(rows, -2))
    weights = np.empty((n_features, 2))
    for block in row_blocks(n_features, n_features, size=2**20):
        units = np.eye(block.stop - block.start, n_features, block.start)
        # A long stride, so that subtracting the origin loses no digits.
        weights[block] = slopes(units, 2.0**30)
    check(rows @ weights)
    return Score(weights[:, 0], score.intercept + (origin @ score.weights).item())
