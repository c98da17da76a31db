"""Copying, taking apart and refitting whatever model the user passes."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn import config_context, preprocessing
from sklearn.base import BaseEstimator, clone
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.feature_selection import SelectKBest, SelectPercentile, VarianceThreshold
from sklearn.frozen import FrozenEstimator
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import indexable
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from .._classifiers._svm import InseparableWarning
from .._cloning import clone_replacing, seeded_clone
from .._data import read_matrix
from .._pullback import Score, affine_score
from .._typing import Array

# Steps that read neither the labels nor the columns' names. A subclass may do either.
_BY_POSITION = (
    preprocessing.MaxAbsScaler,
    preprocessing.MinMaxScaler,
    preprocessing.Normalizer,
    preprocessing.PowerTransformer,
    preprocessing.QuantileTransformer,
    preprocessing.RobustScaler,
    preprocessing.StandardScaler,
    KNNImputer,
    SimpleImputer,
    VarianceThreshold,
    PCA,
    TruncatedSVD,
)
_LABEL_FREE = (*_BY_POSITION, preprocessing.FunctionTransformer)


def seeded(estimator: Any, rng: np.random.Generator) -> Any:
    """Return a clone with a seed for every `random_state` that has none."""
    return seeded_clone(estimator, int(rng.integers(2**31 - 1)))


def require_refittable(estimator: Any) -> None:
    """Refuse a frozen model, whose refits would all have seen every true label."""
    while isinstance(estimator, Pipeline):
        estimator = estimator[-1]
    if isinstance(estimator, FrozenEstimator):
        raise ValueError(
            "The model must be fitted again on other rows or labels, which a "
            "FrozenEstimator never is. Pass the estimator inside it."
        )


@contextmanager
def resampled(estimator: Any) -> Iterator[Any]:
    """Yield a clone for permuted labels or subsamples, where overlap is no news."""
    with warnings.catch_warnings(action="ignore", category=InseparableWarning):
        yield clone_replacing(estimator, "on_inseparable", "raise", "warn")


def apply_label_free_steps(estimator: Any, X: Any) -> tuple[Any, Any]:
    """Fit once the leading steps that ignore y. Return the rest, and its input."""
    X = without_names(estimator, X)
    while type(estimator) is Pipeline:
        steps = list(estimator.steps)
        while len(steps) > 1 and type(steps[0][1]) in _LABEL_FREE:
            X = clone(steps.pop(0)[1]).fit_transform(X)
        if len(steps) > 1:
            estimator = Pipeline(steps, memory=estimator.memory)
            break
        estimator = steps[0][1]
    return estimator, without_names(estimator, X)


def without_names(estimator: Any, X: Any) -> Any:
    """Convert a data frame once, unless the model may look at its names.

    scikit-learn checks each column's type in each step, which outweighs a wide fit.
    """
    if hasattr(X, "columns") and _ignores_names(estimator):
        return read_matrix(X).array()
    return X


def _ignores_names(estimator: Any) -> bool:
    if type(estimator) is Pipeline:
        return all(_ignores_names(step) for _, step in estimator.steps)
    kind = type(estimator)
    return kind in (*_BY_POSITION, SelectKBest, SelectPercentile) or (
        kind.__module__.startswith(("skhdlss.", "sklearn.linear_model", "sklearn.svm"))
    )


def take_rows(X: Any, index: Array) -> Any:
    """Return some rows of X, stored as X is."""
    (X,) = indexable(np.asarray(X) if isinstance(X, list | tuple) else X)
    return X.iloc[index] if hasattr(X, "iloc") else X[index]


def refit(
    estimator: Any, X: Any, y: Array, groups: Array | None, index: Array | None = None
) -> Any:
    """Fit a clone on the rows in `index`, with their groups if it can use them."""
    if index is not None:
        X, y = take_rows(X, index), y[index]
        groups = None if groups is None else groups[index]
    keyword = None if groups is None else _groups_keyword(estimator)
    if keyword is None:
        return clone(estimator).fit(X, y)
    with config_context(enable_metadata_routing=False):
        return clone(estimator).fit(X, y, **{keyword: groups})


def _groups_keyword(estimator: Any) -> str | None:
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        keyword = _groups_keyword(last)
        return keyword and f"{name}__{keyword}"
    splitter = get_routing_for_object(getattr(estimator, "cv", None))
    if has_fit_parameter(estimator, "groups") or splitter.consumes("split", ["groups"]):
        return "groups"
    return None


def split_model(fitted: Any) -> tuple[list[tuple[str, Any]], Any]:
    """Return the transformers of a fitted model, in order, and the rule after them."""
    if isinstance(fitted, FrozenEstimator):
        return split_model(fitted.estimator)
    if hasattr(fitted, "best_estimator_"):
        return split_model(fitted.best_estimator_)
    if not isinstance(fitted, Pipeline):
        return [], fitted
    inner, rule = split_model(fitted[-1])
    steps = [step for step in fitted.steps[:-1] if hasattr(step[1], "transform")]
    return steps + inner, rule


def rule_input(fitted: Any, X: Any) -> Any:
    """Return X as the last step of a fitted model sees it."""
    for _, step in split_model(fitted)[0]:
        X = step.transform(X)
    return X


def rule_scores(fitted: Any) -> list[Score]:
    """Return the affine score, or one for each of several classes, on `rule_input`."""
    return [affine_score(rule) for rule in _one_against_rest(split_model(fitted)[1])]


def input_weights(fitted: Any) -> Array:
    """Return the weights of `rule_scores` in the coordinates of the model's input."""
    steps, last = split_model(fitted)
    pipelines = (Pipeline([*steps, ("", rule)]) for rule in _one_against_rest(last))
    return np.array([affine_score(pipeline).weights for pipeline in pipelines])


class _ClassRule(BaseEstimator):
    """One class's row of a fitted linear model."""

    def __init__(self, coef: Any, intercept: float) -> None:
        self.coef_, self.intercept_ = coef, intercept

    def fit(self) -> None:
        """Do nothing: scikit-learn knows an estimator by this method."""


def _one_against_rest(rule: Any) -> list[Any]:
    check_is_fitted(rule)
    n_classes = len(getattr(rule, "classes_", ()))
    if n_classes <= 2:
        return [rule]
    if isinstance(rule, OneVsRestClassifier):
        return list(rule.estimators_)
    # The coefficients of SVC and NuSVC are for pairs of classes.
    if not hasattr(rule, "coef_") or hasattr(rule, "decision_function_shape"):
        raise ValueError(
            f"{type(rule).__name__} has no linear direction for each of its "
            f"{n_classes} classes. Use a linear model and kernel, inside "
            "OneVsRestClassifier if it compares pairs of classes."
        )
    intercepts = np.broadcast_to(rule.intercept_, n_classes)
    return [_ClassRule(rule.coef_[k], intercepts[k]) for k in range(n_classes)]
