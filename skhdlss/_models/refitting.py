"""Copying and refitting whatever model the user passes."""

from contextlib import suppress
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
from .unwrapping import nested_parts, shielded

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
_NAMELESS_MODULES = (
    "skhdlss._classifiers",
    "skhdlss.feature_selection",
    "sklearn.linear_model",
    "sklearn.svm",
)
_LABEL_FREE = (*_BY_POSITION, preprocessing.FunctionTransformer)


def require_refittable(estimator: Any) -> None:
    """Refuse a model with a frozen part, which may have seen every true label."""
    if any(isinstance(part, FrozenEstimator) for part in nested_parts(estimator)):
        raise ValueError(
            "The model must be fitted again on other rows or labels, which a "
            "FrozenEstimator never is. Pass the estimator inside it. If it is a step "
            "that was fitted to other data, apply it to X first."
        )


def apply_label_free_steps(estimator: Any, X: Any) -> tuple[Any, Any]:
    """Fit once the leading steps that ignore y. Return the rest, and its input."""
    X = without_names(estimator, X)
    while type(estimator) is Pipeline:
        steps = list(estimator.steps)
        while len(steps) > 1 and type(steps[0][1]) in _LABEL_FREE:
            X = clone(step := steps.pop(0)[1]).fit_transform(shielded(step, X))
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
        with suppress(TypeError, ValueError):  # Text is for the model to judge.
            return read_matrix(X).array()
    return X


def _ignores_names(estimator: Any) -> bool:
    if type(estimator) is Pipeline:
        return all(_ignores_names(step) for _, step in estimator.steps)
    if hasattr(getattr(estimator, "cv", None), "split"):
        return False  # A splitter is given X as it is.
    for name in "covariates", "batch_column":
        if getattr(estimator, name, None) is not None:
            return False
    kind = type(estimator)
    is_known = kind in (*_BY_POSITION, SelectKBest, SelectPercentile)
    return is_known or kind.__module__.startswith(_NAMELESS_MODULES)


def take_rows(X: Any, index: Array) -> Any:
    """Return some rows of X, stored as X is."""
    (X,) = indexable(np.asarray(X) if isinstance(X, list | tuple) else X)
    is_table = hasattr(X, "iloc") or hasattr(X, "column_names")  # pandas or PyArrow
    return X.take(index) if is_table else X[index]


def refit(
    estimator: Any, X: Any, y: Array, groups: Array | None, index: Array | None = None
) -> Any:
    """Fit a clone on the rows in `index`, with their groups if it can use them."""
    if index is not None:
        X, y = take_rows(X, index), y[index]
        groups = None if groups is None else groups[index]
    else:
        X = shielded(estimator, X)
    estimator = clone(estimator)
    if groups is not None:
        with config_context(enable_metadata_routing=True):
            for part in estimator, *estimator.get_params().values():
                _request_groups(part)
    return call_with_groups(estimator, "fit", groups, X, y)


def call_with_groups(estimator: Any, method: str, groups: Any, *arguments: Any) -> Any:
    """Call a method, and route the groups to every part that has asked for them."""
    if groups is not None:
        with config_context(enable_metadata_routing=True):
            try:
                asked = get_routing_for_object(estimator).consumes(method, ["groups"])
            except NotImplementedError:  # It can route nothing.
                asked = False
            if asked:
                return getattr(estimator, method)(*arguments, groups=groups)
    return getattr(estimator, method)(*arguments)


def _request_groups(part: Any) -> None:
    """Ask for the groups on behalf of a part that takes them and has not refused."""
    is_candidate = hasattr(part, "set_fit_request") and not isinstance(part, type)
    if is_candidate and has_fit_parameter(part, "groups"):
        request = get_routing_for_object(part)
        if not hasattr(request, "fit") or request.fit.requests.get("groups") is None:
            part.set_fit_request(groups=True)
