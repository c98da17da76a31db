"""Fitted models in forms that can leave the library."""

from copy import deepcopy
from typing import Any

import numpy as np
from sklearn import preprocessing
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline

from ._classifiers import Classifier
from ._models import input_intercepts, input_weights, split_model
from ._utils import Array
from .preprocessing import AlignFeatures

__all__ = ["to_logistic_regression", "to_panel"]

# The attributes that have one entry for each feature, on their last axis.
_BY_FEATURE = {
    Classifier: "coef_ weights_per_sd_ feature_scales_ means_ pooled_variances_ "
    "specific_variances_",
    preprocessing.StandardScaler: "mean_ var_ scale_ n_samples_seen_",
    preprocessing.RobustScaler: "center_ scale_",
    preprocessing.MaxAbsScaler: "max_abs_ scale_",
    preprocessing.MinMaxScaler: "min_ scale_ data_min_ data_max_ data_range_",
    preprocessing.QuantileTransformer: "quantiles_",
    preprocessing.FunctionTransformer: "",
    SimpleImputer: "statistics_",
    AlignFeatures: "means_",
}


def to_panel(fitted: Any) -> Any:
    """Return a copy of a model whose input is the selected columns alone.

    Parameters
    ----------
    fitted : fitted estimator
        A classifier of this library that selects features, or a pipeline or search that
        ends in one of its classifiers. The other steps must be selectors, or treat each
        column alone: scalers, ``SimpleImputer``, ``AlignFeatures``, or a NumPy function
        such as ``log1p``.

    Returns
    -------
    fitted estimator
        It takes the selected columns in their original order, by name if they had
        names, and gives the same outputs. It keeps nothing about the training rows that
        it does not need to predict.

    Examples
    --------
    >>> import numpy as np
    >>> from skhdlss import SignatureClassifier
    >>> from skhdlss.export import to_panel
    >>> X, y = np.random.default_rng(0).normal(size=(40, 2000)), np.arange(40) % 2
    >>> model = SignatureClassifier(n_features=5).fit(X, y)
    >>> panel, assayed = to_panel(model), X[:, model.get_support()]
    >>> np.allclose(panel.predict_proba(assayed), model.predict_proba(X))
    True
    """
    steps, rule = split_model(fitted)
    if not isinstance(rule, Classifier):
        raise ValueError(
            f"`to_panel` needs one of skhdlss's classifiers; got {type(rule).__name__}."
        )
    steps = _flattened(steps)
    selects = any(isinstance(step, SelectorMixin) for _, step in steps)
    if not (selects or hasattr(rule, "selected_features_")):
        raise ValueError(
            f"{type(rule).__name__} uses every feature, so it has no panel. Use "
            "SignatureClassifier, or the `selection` argument."
        )
    columns = getattr(rule, "selected_features_", np.arange(rule.n_features_in_))
    kept = [("rule", _narrow_rule(rule, columns))]
    for name, step in reversed(steps):
        if isinstance(step, SelectorMixin):
            columns = step.get_support(indices=True)[columns]
        else:
            kept.insert(0, (name, _narrow_step(name, step, columns)))
    # The first step that is kept takes over the check of the input's names, and so does
    # the one after a function, which hands a frame on.
    for _, step in kept:
        _copy_names(steps[0][1] if steps else rule, step, columns)
        if not isinstance(step, preprocessing.FunctionTransformer):
            break
    return Pipeline(kept) if len(kept) > 1 else kept[0][1]


def _flattened(steps: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    found = []
    for name, step in steps:
        step = step.estimator if isinstance(step, FrozenEstimator) else step
        inner = [(f"{name}_{key}", each) for key, each in getattr(step, "steps", [])]
        found += _flattened(inner) if isinstance(step, Pipeline) else [(name, step)]
    return [(name, step) for name, step in found if hasattr(step, "transform")]


def _narrow(part: Any, attributes: str, columns: Array) -> Any:
    copy = deepcopy(part)
    for name in attributes.split():
        if np.ndim(value := vars(part).get(name, 0)):
            setattr(copy, name, np.take(value, columns, axis=-1))
    copy.n_features_in_ = len(columns)
    _copy_names(part, copy, columns)
    return copy


def _copy_names(source: Any, target: Any, columns: Array) -> None:
    for name in "feature_names_in_", "column_labels_":
        if hasattr(source, name):
            setattr(target, name, getattr(source, name)[columns])


def _narrow_rule(rule: Any, columns: Array) -> Any:
    copy = _narrow(rule, _BY_FEATURE[Classifier], columns)
    if hasattr(rule, "selected_features_"):
        copy.selected_features_ = np.arange(len(columns))
    if hasattr(rule, "loadings_"):
        copy.loadings_ = rule.loadings_[columns]
    by_row = ["held_out_scores_", "support_", *["dual_coef_"] * hasattr(rule, "coef_")]
    for name in by_row:
        vars(copy).pop(name, None)
    return copy


def _narrow_step(name: str, step: Any, columns: Array) -> Any:
    is_by_column = type(step) in _BY_FEATURE
    if isinstance(step, preprocessing.FunctionTransformer):
        is_by_column &= step.func is None or (
            isinstance(step.func, np.ufunc) and not step.kw_args
        )
    if isinstance(step, SimpleImputer):
        is_by_column &= (
            len(step.get_feature_names_out()) == step.n_features_in_
            and not step.add_indicator
        )
    if not is_by_column:
        raise ValueError(
            f"The step {name!r} ({type(step).__name__}) may need all the columns, so "
            "the model has no panel. Apply that step first, and export the rest."
        )
    return _narrow(step, _BY_FEATURE[type(step)], columns)


def to_logistic_regression(fitted: Any) -> LogisticRegression:
    """Restate a linear model as a fitted ``LogisticRegression`` on the same input.

    The result needs only scikit-learn, so it converts to ONNX, and SHAP explains it in
    log odds. Affine steps, such as scalers, selectors and PCA, are folded into it.

    Parameters
    ----------
    fitted : fitted estimator
        A linear classifier, or a pipeline or search of affine steps that ends in one.

    Returns
    -------
    LogisticRegression
        It has the same predictions. For this library's classifiers it has the same
        probabilities too, as far as ``score_limit_``; beyond that its own keep rising.
        It takes complete rows only, even if the pipeline had an imputer.

    Raises
    ------
    NotLinearError
        A ``ValueError`` that names the part that is not linear.

    Examples
    --------
    >>> import numpy as np
    >>> from skhdlss import AutoDiscriminant, HDLSSGeometricGenerator
    >>> from skhdlss.export import to_logistic_regression
    >>> population = HDLSSGeometricGenerator(500, c=0.3, random_state=0)
    >>> model = AutoDiscriminant(ranks=False).fit(*population.sample(20, 20))
    >>> X_new, _ = population.sample(50, 50)
    >>> exported = to_logistic_regression(model)
    >>> np.array_equal(exported.predict(X_new), model.predict(X_new))
    True
    """
    weights = input_weights(fitted, on_average=False)
    steps, rule = split_model(fitted)
    if not hasattr(rule, "classes_"):
        raise ValueError(f"{type(rule).__name__} has no `classes_`. Pass a classifier.")
    temperature, exported = getattr(rule, "temperature_", 1.0), LogisticRegression()
    exported.coef_ = temperature * weights
    exported.intercept_ = temperature * input_intercepts(fitted, weights.shape[1])
    exported.classes_ = np.array(rule.classes_)
    exported.n_iter_ = np.zeros(1, dtype=int)
    exported.n_features_in_ = weights.shape[1]
    if hasattr(first := steps[0][1] if steps else rule, "feature_names_in_"):
        exported.feature_names_in_ = first.feature_names_in_.copy()
    return exported
