"""Where any model puts rows: along its direction, and across it."""

from typing import Any

import numpy as np
from sklearn.utils import check_consistent_length, column_or_1d

from .. import _models
from .._data import Labels, read_matrix
from .._fitting import by_row, discriminant_axes
from .._linalg import GramSpace, Space, eigenpairs, row_space
from .._models import decision_scores, read_rows, rule_input, rule_scores
from .._utils import Array


def score_sets(
    fitted: Any, X: Any, y: Any, groups: Any, held_out: bool, test: Any
) -> tuple[Array, dict[str, Array], dict[str, Array]]:
    """Return the classes, and the scores and labels of each set of rows by name.

    `test` is None or a pair of X and y; that y may be None. Scores are shaped as by
    `decision_function`.
    """
    rows = read_rows(X, y, groups)[1].given
    classes, rule = rows.classes, _models.split_model(fitted)[1]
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
        model, inputs = _models.apply_label_free_steps(fitted, X)
        read = read_rows(inputs, y, groups)
        with _models.resampler_for(model, inputs, *read) as resampler:
            scores["Held out"] = by_row(resampler.held_out(rows.codes[None])[0])
        labels["Held out"] = labels["Training"]
    if test is not None:
        X_new, y_new = test
        check_consistent_length(X_new, y_new)
        scores["Test"] = by_row(decision_scores(fitted, X_new))
        unknown = np.full(len(scores["Test"]), "Unlabelled")
        labels["Test"] = unknown if y_new is None else column_or_1d(y_new, warn=True)
    return classes, scores, labels


def map_coordinates(
    fitted: Any, scores: dict[str, Array], y: Array, tables: list[Any]
) -> dict[str, Array]:
    """Return two coordinates for the rows of each set of `score_sets`, but "Training".

    `tables` are the training rows, and the test rows if there are any.
    """
    if scores["Training"].ndim == 1:
        across = orthogonal_components(fitted, tables)
        seconds = {"Held out": across[0], "Test": across[-1]}
        return {name: np.c_[scores[name], seconds[name]] for name in list(scores)[1:]}
    axes = getattr(_models.split_model(fitted)[1], "axes_", None)
    if axes is None:
        classes, codes = np.unique(y, return_inverse=True)
        known = scores.get("Held out", scores["Training"]).T
        axes = discriminant_axes(known, Labels(codes, np.ones(len(y)), classes))
    return {name: scores[name] @ axes[:2].T for name in list(scores)[1:]}


def orthogonal_components(fitted: Any, tables: list[Any]) -> list[Array]:
    """Project each table on the first one's leading component across each direction.

    Everything is in the coordinates that the model's last step sees. Each result is
    shaped as by `decision_function`.
    """
    weights = rule_scores(fitted, on_average=True)[0]
    lengths = np.linalg.norm(weights, axis=1, keepdims=True)
    matrices = [read_matrix(rule_input(fitted, table)) for table in tables]
    normals = weights / np.where(lengths > 0, lengths, 1.0)
    space = row_space(matrices[0])
    components = np.array([_component_across(space, normal) for normal in normals])
    projections = [matrix.project(components) for matrix in matrices]
    centre = projections[0].mean(axis=1, keepdims=True)
    return [by_row(each - centre) for each in projections]


def _component_across(space: Space, normal: Array) -> Array:
    """Return the first principal axis of the rows' parts across a unit normal."""
    rows, n_rows = space.rows, space.n_rows
    if isinstance(space, GramSpace):
        scores = rows.project(normal)
        scores -= scores.mean()
        dual = eigenpairs(space.centred() - np.outer(scores, scores), 1)[1][0]
        axis = rows.combine(dual - dual.mean())
    else:
        total = rows.combine(np.ones(n_rows))
        scatter = rows.scatter(np.ones(n_rows)) - np.outer(total, total) / n_rows
        scatter -= np.outer(scatter @ normal, normal)
        axis = eigenpairs(scatter - np.outer(normal, normal @ scatter), 1)[1][0]
    across = axis - (axis @ normal) * normal
    # Rows that vary along the direction alone have no component across it.
    if (length := np.linalg.norm(across)) <= 1e-6 * np.linalg.norm(axis):
        return 0 * across
    # An eigenvector's sign is arbitrary, so its largest entry is made positive.
    return across / np.copysign(length, across[np.abs(across).argmax()])
