"""Take a fitted model apart into its transformers and the rule after them."""

from collections.abc import Iterator
from typing import Any

from sklearn.feature_selection import RFE
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

Steps = list[tuple[str, Any]]


def split_model(fitted: Any) -> tuple[Steps, Any]:
    """Return the named transformers, in order, and the rule, nested to any depth."""
    if isinstance(fitted, Pipeline):
        inner, rule = split_model(fitted[-1])
        # A sampler has no `transform`: it acts in `fit` alone.
        steps = [step for step in fitted.steps[:-1] if hasattr(step[1], "transform")]
        return steps + inner, rule
    check_is_fitted(fitted)
    if isinstance(fitted, FrozenEstimator):
        return split_model(fitted.estimator)
    if hasattr(fitted, "best_estimator_"):
        return split_model(fitted.best_estimator_)
    if hasattr(fitted, "cv_results_") and getattr(fitted, "refit", True) is False:
        raise ValueError(
            f"{type(fitted).__name__} kept no model, since it was fitted with "
            "`refit=False`. Fit it with `refit=True`."
        )
    if isinstance(fitted, RFE):
        inner, rule = split_model(fitted.estimator_)
        return [("rfe", fitted), *inner], rule
    return [], fitted


def nested_parts(model: Any) -> Iterator[Any]:
    """Yield a model and every estimator inside it, such as a step or a candidate."""
    if hasattr(model, "get_params") and not isinstance(model, type):
        yield model
        model = vars(model)
    if isinstance(model, dict | list | tuple):
        for part in model.values() if isinstance(model, dict) else model:
            yield from nested_parts(part)


def final_rule(fitted: Any, kind: type) -> Any:
    """Return the last step of a fitted model, which must be of this kind."""
    if not isinstance(rule := split_model(fitted)[1], kind):
        raise ValueError(
            f"The model must be a fitted {kind.__name__}, or end in one; got "
            f"{type(rule).__name__}."
        )
    return rule


def rule_input(fitted: Any, X: Any) -> Any:
    """Return X as the last step of a fitted model sees it."""
    for _, step in split_model(fitted)[0]:
        X = step.transform(shielded(step, X))
    return X


def shielded(model: Any, X: Any) -> Any:
    """Return a copy of X, unless the model is known to leave its input alone."""
    is_safe = type(model).__module__.startswith(("skhdlss.", "sklearn."))
    for name, value in model.get_params().items():
        module = type(value).__module__
        if name.rpartition("__")[2] in ("copy", "copy_X", "func"):
            is_safe &= value is True or value is None
        elif hasattr(value, "fit"):
            is_safe &= module.startswith(("skhdlss.", "sklearn."))
    return X if is_safe or not hasattr(X, "copy") else X.copy()
