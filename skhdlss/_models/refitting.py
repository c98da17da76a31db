"""Copying and refitting whatever model the user passes."""

from typing import Any

import numpy as np
from sklearn import config_context, preprocessing
from sklearn.base import clone
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.feature_selection import SelectKBest, SelectPercentile, VarianceThreshold
from sklearn.frozen import FrozenEstimator
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.utils import indexable
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from .._data import read_matrix
from .._utils import Array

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


def require_refittable(estimator: Any) -> None:
    """Refuse a frozen model, whose refits would all have seen every true label."""
    while isinstance(estimator, Pipeline):
        estimator = estimator[-1]
    if isinstance(estimator, FrozenEstimator):
        raise ValueError(
            "The model must be fitted again on other rows or labels, which a "
            "FrozenEstimator never is. Pass the estimator inside it."
        )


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
