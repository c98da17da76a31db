"""The splits of a cross-validation, and any classifier's predictions on new rows."""

from collections.abc import Iterable, Sequence
from copy import copy
from numbers import Number
from typing import Any

import numpy as np
from sklearn.model_selection import LeaveOneGroupOut, check_cv
from sklearn.utils import get_tags

from .._data import Labels, Sample, shuffled_tests
from .._models import call_with_groups, nested_parts, refit, shielded, take_rows
from .._utils import Array, DataFrame, check_count, import_extra, seed_splitter

# The default folds, and the fits of each model that the repeats come to.
_N_FOLDS, _N_FITS = 10, 30

Splits = list[tuple[Array, Array]]


def are_studies(labels: Labels) -> bool:
    """Say whether the groups are like studies or sites, rather than like patients.

    Studies are few and large, and most of them hold more than one class.
    """
    if labels.groups is None or (labels.groups.max() + 1) ** 2 > len(labels.groups):
        return False
    cells = np.unique(np.c_[labels.groups, labels.codes], axis=0)
    return bool(np.mean(np.bincount(cells[:, 0]) > 1) >= 0.5)


def make_splits(
    cv: Any, X: Any, sample: Sample, labels: Labels, rng: np.random.Generator
) -> Splits:
    """Return training and test rows that keep each of the units of `labels` whole."""
    index, classes = np.arange(len(sample.y)), labels.classes.tolist()
    sizes = [len(np.unique(labels.units[members])) for members in labels.members]
    is_dealt = cv is None or isinstance(cv, Number | str)
    least = check_count(cv, "cv", 2) if is_dealt and cv is not None else 2
    if min(sizes) < least:
        raise ValueError(
            f"The class {classes[np.argmin(sizes)]!r} is too small to split: it has "
            f"{min(sizes)} distinct rows or groups, and {least} folds need as many. "
            "Drop or merge that class" + (", or lower `cv`." if min(sizes) > 1 else ".")
        )
    has_studies = are_studies(sample.given)
    if cv is None and has_studies:
        splits = list(LeaveOneGroupOut().split(index, groups=labels.units))
    elif is_dealt:
        n_folds = least if cv else min(_N_FOLDS, *sizes)
        repeats = range(-(-_N_FITS // n_folds))
        tests = np.vstack([shuffled_tests(labels, n_folds, rng) for _ in repeats])
        distinct = {test.tobytes(): test for test in tests}.values()
        splits = [(index[~test], index[test]) for test in distinct]
    else:
        splitter = seed_splitter(copy(check_cv(cv)), rng.integers(2**31 - 1))
        given = splitter.split(X, sample.y, sample.groups)
        splits = [(index[train], index[test]) for train, test in given]
    _check_splits(splits, sample.given)
    if has_studies or class_counts(labels, [test for _, test in splits]).all():
        return splits
    return _with_equal_training_counts(splits, labels, rng)


def class_counts(labels: Labels, row_sets: Iterable[Array]) -> Array:
    """Count the rows of each class in each set, shape (n_sets, n_classes)."""
    return np.array(
        [np.bincount(labels.codes[rows], None, labels.n_classes) for rows in row_sets]
    )


def _with_equal_training_counts(
    splits: Splits, labels: Labels, rng: np.random.Generator
) -> Splits:
    """Drop random training rows, until all splits train on as many of each class.

    A split that tests only some classes, as in leave-one-out, must be pooled with the
    others. But it trains on fewer rows of just the classes that it tests, so its model
    leans to the wrong answer, and one that follows the majority is always wrong.
    """
    counts = class_counts(labels, [train for train, _ in splits]).min(axis=0)
    trimmed = []
    for train, test in splits:
        turns = rng.permutation(labels.units.max() + 1)[labels.units[train]]
        rows = train[np.argsort(turns, kind="stable")]
        kept = [rows[labels.codes[rows] == code][:n] for code, n in enumerate(counts)]
        trimmed.append((np.sort(np.concatenate(kept)), test))
    return trimmed


def _check_splits(splits: Splits, labels: Labels) -> None:
    tested = np.array([row for _, test in splits for row in test], dtype=np.intp)
    for counts in class_counts(labels, [tested, *(train for train, _ in splits)]):
        if lacking := labels.classes[counts == 0].tolist():
            raise ValueError(
                "Each class must be tested, and in every split's training rows, but "
                f"{lacking[0]!r} is not. Change `cv` or `groups`."
            )
    units = labels.units
    if any(np.isin(units[test], units[train]).any() for train, test in splits):
        raise ValueError(
            "`cv` puts a row or a group on both sides of a split. Use cv=None, or a "
            "splitter for groups such as StratifiedGroupKFold."
        )


def run_split(
    model: Any, X: Any, y: Array, groups: Array | None, train: Array, test: Array
) -> DataFrame:
    """Fit a clone on the training rows, and apply it to the test rows."""
    if get_tags(model).input_tags.pairwise:
        X = np.asarray(X)[:, train]
    fitted = refit(model, X, y, groups, train)
    new_groups = None if groups is None else groups[test]
    return apply_model(fitted, take_rows(X, test), new_groups, np.unique(y))


def apply_model(fitted: Any, X: Any, groups: Array | None, classes: Array) -> DataFrame:
    """Return a fitted model's labels, and any scores and probabilities that it has."""

    def call(method: str) -> Any:
        if not hasattr(fitted, method):
            return None
        return np.asarray(call_with_groups(fitted, method, groups, shielded(fitted, X)))

    columns = {"y_pred": call("predict")}
    scores = probabilities = call("predict_proba")
    # One of several scores says little alone, so their probabilities are preferred.
    shapes = (getattr(x, "decision_function_shape", "") for x in nested_parts(fitted))
    if len(classes) == 2 or (probabilities is None and "ovo" not in shapes):
        scores = call("decision_function")
        scores = probabilities if scores is None else scores
    for prefix, values in ("y_score", scores), ("proba", probabilities):
        if values is not None and prefix == "y_score" and len(classes) == 2:
            columns[prefix] = values if values.ndim == 1 else values[:, 1]
        elif values is not None:
            names = (f"{prefix}_{label}" for label in classes.tolist())
            columns |= zip(names, values.T, strict=True)
    return import_extra("pandas").DataFrame(columns)


def join_splits(
    parts: list[DataFrame], tests: Sequence[Array], labels: Labels
) -> DataFrame:
    """Put the splits' outputs end to end, after the row, split and class of each."""
    pandas, rows = import_extra("pandas"), np.concatenate(tests)
    splits = np.repeat(np.arange(len(tests)), [len(test) for test in tests])
    known = {"row": rows, "split": splits, "y_true": labels.classes[labels.codes[rows]]}
    outputs = pandas.concat(parts, join="inner", ignore_index=True)
    return pandas.DataFrame(known).join(outputs)
