"""The scores that any model gives to rows, seen in training or held out."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils import check_consistent_length, column_or_1d

from .._classifiers._base import BaseClassifier
from .._classifiers._calibration import by_row
from .._data import read_matrix
from .._folds import make_folds
from .._typing import Array
from ._models import (
    apply_label_free_steps,
    refit,
    require_refittable,
    rule_input,
    rule_scores,
    split_model,
    take_rows,
)
from ._rows import Rows, read_rows


def decision_scores(fitted: Any, X: Any) -> Array:
    """Return a model's scores, shape (1 or n_classes, n_rows)."""
    if hasattr(fitted, "decision_function"):
        return np.atleast_2d(np.asarray(fitted.decision_function(X), np.float64).T)
    weights, intercepts = zip(*rule_scores(fitted), strict=True)
    projections = read_matrix(rule_input(fitted, X)).project(np.array(weights))
    return projections + np.array(intercepts)[:, None]


def held_out_scores(estimator: Any, X: Any, rows: Rows, codes: Array) -> Array:
    """Score each row by a fit to these classes that did not see it or its group.

    The shape is that of `decision_scores`. A row that cannot be held out gets NaN.
    """
    y = rows.classes[codes]
    if isinstance(estimator, BaseClassifier):
        return np.atleast_2d(refit(estimator, X, y, rows.groups).held_out_scores_.T)
    sample = rows.sample(codes)
    if sample.distinct.tied is not None:
        # Another model cannot hold out part of a row, so tied copies are dealt singly.
        is_tied = sample.distinct.tied[sample.positions]
        copies = np.where(is_tied, len(codes) + np.arange(len(codes)), rows.copies)
        sample = replace(rows, copies=copies).sample(codes)
    scores = np.full(sample.given.signs.shape, np.nan)
    for tested in make_folds(None, sample, needs_variances=False).given_tested[1:]:
        fitted = refit(estimator, X, y, rows.groups, np.flatnonzero(~tested))
        scores[:, tested] = decision_scores(
            fitted, take_rows(X, np.flatnonzero(tested))
        )
    return scores


def score_sets(
    fitted: Any, X: Any, y: Any, groups: Any, held_out: bool, test: Any
) -> tuple[Array, dict[str, Array], dict[str, Array]]:
    """Return the classes, and the scores and labels of each set of rows by name.

    `test` is None or a pair of X and y. Scores are shaped as by `decision_function`.
    """
    rows = read_rows(X, y, groups)
    classes, rule = rows.classes, split_model(fitted)[1]
    scores = {"Training": by_row(decision_scores(fitted, X))}
    labels = {"Training": classes[rows.codes]}
    known = np.asarray(getattr(rule, "classes_", classes)).tolist()
    if known != classes.tolist():
        raise ValueError(
            f"The model was fitted on the classes {known}, but `y` has "
            f"{classes.tolist()}. Pass its training rows as `X` and `y`."
        )
    if len(classes) > 2 and getattr(rule, "decision_function_shape", None) == "ovo":
        raise ValueError(
            "The model scores pairs of classes. Use decision_function_shape='ovr'."
        )
    if held_out:
        require_refittable(fitted)
        model, inputs = apply_label_free_steps(fitted, X)
        scores["Held out"] = by_row(held_out_scores(model, inputs, rows, rows.codes))
        labels["Held out"] = labels["Training"]
    if test is not None:
        check_consistent_length(*test)
        scores["Test"] = by_row(decision_scores(fitted, test[0]))
        labels["Test"] = column_or_1d(test[1], warn=True)
        if unknown := set(labels["Test"].tolist()) - set(known):
            raise ValueError(
                f"`y_test` holds {unknown.pop()!r}, which is not among the model's "
                f"classes {known}. Leave out those rows."
            )
    return classes, scores, labels
