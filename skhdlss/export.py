"""Fitted models in forms that can leave the library."""

import re
from copy import deepcopy
from typing import Any

import numpy as np
from sklearn import preprocessing
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from ._classifiers import Classifier
from ._models import input_weights, intercept_terms, nested_parts, split_model
from ._utils import Array
from .feature_selection import SelectFAIR, SelectHigherCriticism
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
    preprocessing.Binarizer: "",
    FunctionTransformer: "",
    SimpleImputer: "statistics_",
    AlignFeatures: "means_",
    SelectFAIR: "scores_",
    SelectHigherCriticism: "scores_",
}
# The attributes that hold positions of columns, and the parameters that set them.
_PLACES = {"covariate_features_": "covariates", "batch_feature_": "batch_column"}
# The rounding error that an export may have, as a share of the range of the scores.
_MOST_ROUNDING = 3e-3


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
    columns = np.arange(rule.n_features_in_)
    columns = columns[rule.get_support()] if hasattr(rule, "get_support") else columns
    kept = [("rule", _narrow_rule(rule, columns))]
    for name, step in reversed(steps):
        columns = _input_columns(step, columns)
        # No step of scikit-learn's could check labels that are not strings.
        if not isinstance(step, SelectorMixin) or hasattr(step, "column_labels_"):
            kept.insert(0, (name, _narrow_step(name, step, columns)))
    if steps:
        _hand_over_names(steps[0][1], [step for _, step in kept], columns)
    return Pipeline(kept) if len(kept) > 1 else kept[0][1]


def _input_columns(step: Any, outputs: Array) -> Array:
    """Return the input that each of these outputs of a column-wise step comes from."""
    if isinstance(step, SelectorMixin):
        return step.get_support(indices=True)[outputs]
    if type(step) is SimpleImputer:  # It drops empty columns, and appends indicators.
        kept = np.flatnonzero(step.statistics_ == step.statistics_)
        if outputs.max() >= len(kept):
            raise ValueError(
                "The model uses one of the imputer's indicators, which a panel cannot "
                "make. Use `add_indicator=False`."
            )
        return kept[outputs]
    return outputs


def _hand_over_names(first: Any, parts: list[Any], columns: Array) -> None:
    """Give each part of a panel the column names that it will now be passed."""
    names: Any = getattr(first, "feature_names_in_", None)
    names, gets_input = None if names is None else names[columns], True
    for part in parts:
        own = list(getattr(part, "feature_names_in_", []))
        is_numbered = own and all(re.fullmatch(r"x\d+", name) for name in own)
        if gets_input and names is not None:
            part.feature_names_in_ = names
        elif gets_input:
            vars(part).pop("feature_names_in_", None)
        elif is_numbered and not np.array_equal(own, names):
            # scikit-learn names unnamed columns by their positions, which have changed.
            part.feature_names_in_[:] = [f"x{place}" for place in range(len(own))]
        # A function hands its input on as it comes, and checks no names.
        gets_input &= type(part) is FunctionTransformer and not part.validate
        if gets_input:
            part.set_output(transform="default")
            part.feature_names_out = None if names is None else part.feature_names_out


def _flattened(steps: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    found = []
    for name, step in steps:
        step = step.estimator if isinstance(step, FrozenEstimator) else step
        inner = [(f"{name}_{key}", each) for key, each in getattr(step, "steps", [])]
        found += _flattened(inner) if isinstance(step, Pipeline) else [(name, step)]
    return [(name, step) for name, step in found if hasattr(step, "transform")]


def _narrow(part: Any, attributes: str, columns: Array) -> Any:
    copy = deepcopy(part)
    for name in "feature_names_in_", "column_labels_", *attributes.split():
        if np.ndim(value := vars(part).get(name, 0)):
            setattr(copy, name, np.take(value, columns, axis=-1))
    copy.n_features_in_ = len(columns)
    for name in vars(part).keys() & {"selected_features_", *_PLACES}:
        setattr(copy, name, columns.searchsorted(vars(part)[name]))
    return copy


def _narrow_rule(rule: Any, columns: Array) -> Any:
    copy = _narrow(rule, _BY_FEATURE[Classifier], columns)
    for attribute, parameter in _PLACES.items():
        are_positions = np.asarray(getattr(rule, parameter, None)).dtype.kind in "biu"
        if are_positions and not hasattr(rule, "column_labels_"):
            setattr(copy, parameter, getattr(copy, attribute).tolist())
    if hasattr(rule, "loadings_"):
        copy.loadings_ = rule.loadings_[columns]
    by_row = ["held_out_scores_", "support_", *["dual_coef_"] * hasattr(rule, "coef_")]
    for name in by_row:
        vars(copy).pop(name, None)
    return copy


def _narrow_step(name: str, step: Any, columns: Array) -> Any:
    is_by_column = type(step) in _BY_FEATURE
    if isinstance(step, FunctionTransformer):
        is_ufunc = isinstance(step.func, np.ufunc) and not step.kw_args
        is_by_column &= step.func is None or is_ufunc
        is_by_column &= not callable(step.feature_names_out)
    if not is_by_column:
        raise ValueError(
            f"The step {name!r} ({type(step).__name__}) may need all the columns, so "
            "the model has no panel. Apply that step first, and export the rest."
        )
    copy = _narrow(step, _BY_FEATURE[type(step)], columns)
    if getattr(step, "add_indicator", False):
        copy.add_indicator, copy.indicator_ = False, None
    return copy


def to_logistic_regression(
    fitted: Any, *, dtype: Any = np.float32
) -> LogisticRegression:
    """Restate a linear model as a fitted ``LogisticRegression`` on the same input.

    The result needs only scikit-learn, so it converts to ONNX, and SHAP explains it in
    log odds. Affine steps, such as scalers, selectors and PCA, are folded into it.

    Parameters
    ----------
    fitted : fitted estimator
        A linear classifier, or a pipeline or search of affine steps that ends in one.
    dtype : {numpy.float32, numpy.float64}, default=numpy.float32
        The least precision in which the result will be run; ONNX uses float32. A model
        whose labels that rounding could change is refused. See :ref:`export`.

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
    terms = intercept_terms(fitted, weights.shape[1])
    _check_export(fitted, rule, terms, dtype)
    temperature, exported = getattr(rule, "temperature_", 1.0), LogisticRegression()
    exported.coef_ = temperature * weights
    exported.intercept_ = temperature * terms.sum(axis=1)
    exported.classes_ = np.array(rule.classes_)
    exported.n_iter_ = np.zeros(1, dtype=int)
    exported.n_features_in_ = weights.shape[1]
    if hasattr(first := steps[0][1] if steps else rule, "feature_names_in_"):
        exported.feature_names_in_ = first.feature_names_in_.copy()
    return exported


def _check_export(fitted: Any, rule: Any, terms: Array, dtype: Any) -> None:
    """Refuse a model whose export could give other labels without an error."""
    if any(hasattr(part, "column_labels_") for part in nested_parts(fitted)):
        raise ValueError(
            "The model's column labels are not strings, so a LogisticRegression could "
            "not check their order. Fit it on `X.rename(columns=str)`, or on an array."
        )
    # The products with the columns' offsets must cancel, and each addition rounds.
    rounding = np.finfo(dtype).eps / 2 * terms.shape[1] ** 0.5
    error = rounding * np.linalg.norm(terms, axis=1).max()
    if error > _MOST_ROUNDING * getattr(rule, "score_limit_", 1.0):
        raise ValueError(
            "The columns lie so far from 0, for their spread, that rounding to "
            f"{np.dtype(dtype)} could change the labels. Keep the scaler apart, and "
            "export the steps after it: `to_logistic_regression(pipeline[1:])`. If "
            "the export will run in float64, pass `dtype=np.float64`."
        )
