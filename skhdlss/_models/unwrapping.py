"""Take a fitted model apart into its transformers and the rule after them."""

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


def rule_input(fitted: Any, X: Any) -> Any:
    """Return X as the last step of a fitted model sees it."""
    for _, step in split_model(fitted)[0]:
        X = step.transform(X)
    return X
