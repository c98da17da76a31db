"""Repeated stratified splits, and any classifier's outputs on one of them."""

from copy import copy
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import check_cv
from sklearn.utils import get_tags

from .._data import Labels, Sample, shuffled_tests
from .._models import call_with_groups, refit, shielded, take_rows
from .._utils import Array, check_count, seed_splitter

# The default folds, and the fits of each model that the repeats come to.
_N_FOLDS, _N_FITS = 10, 30


def make_splits(
    cv: Any, X: Any, sample: Sample, labels: Labels, rng: np.random.Generator
) -> list[tuple[Array, Array]]:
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
    if is_dealt:
        n_folds = least if cv else min(_N_FOLDS, *sizes)
        repeats = range(-(-_N_FITS // n_folds))
        tests = np.vstack([shuffled_tests(labels, n_folds, rng) for _ in repeats])
        splits = [(index[~test], index[test]) for test in tests]
    else:
        splitter = seed_splitter(copy(check_cv(cv)), rng.integers(2**31 - 1))
        given = splitter.split(X, sample.y, sample.groups)
        splits = [(index[train], index[test]) for train, test in given]
    _check_splits(splits, sample.given)
    return splits


def _check_splits(splits: list[tuple[Array, Array]], labels: Labels) -> None:
    tested = np.array([row for _, test in splits for row in test], dtype=np.intp)
    for rows in tested, *(train for train, _ in splits):
        if lacking := np.setdiff1d(
            labels.classes, labels.classes[labels.codes[rows]]
        ).tolist():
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


class Outputs(NamedTuple):
    """A model's predicted labels, and its scores and probabilities by class, if any."""

    labels: Array
    scores: Array | None
    probabilities: Array | None

    @classmethod
    def joined(cls, parts: list["Outputs"]) -> "Outputs":
        """Put several splits' outputs end to end."""
        fields: Any = (
            None if any(each is None for each in arrays) else np.concatenate(arrays)
            for arrays in zip(*parts, strict=True)
        )
        return cls(*fields)

    def columns(self, classes: Array) -> dict[str, Array]:
        """Name the outputs as columns of a frame."""
        columns = {"y_pred": self.labels}
        for prefix, values in ("y_score", self.scores), ("proba", self.probabilities):
            if values is not None and prefix == "y_score" and len(classes) == 2:
                columns[prefix] = values[:, 1]
            elif values is not None:
                names = (f"{prefix}_{label}" for label in classes.tolist())
                columns |= zip(names, values.T, strict=True)
        return columns


def run_split(
    model: Any, X: Any, y: Array, groups: Array | None, train: Array, test: Array
) -> Outputs:
    """Fit a clone on the training rows, and apply it to the test rows."""
    if get_tags(model).input_tags.pairwise:
        X = np.asarray(X)[:, train]
    fitted = refit(model, X, y, groups, train)
    new, new_groups = take_rows(X, test), None if groups is None else groups[test]

    def call(method: str) -> Any:
        if not hasattr(fitted, method):
            return None
        rows = shielded(fitted, new)
        return np.asarray(call_with_groups(fitted, method, new_groups, rows))

    scores = probabilities = call("predict_proba")
    # One of several scores says little alone, so their probabilities are preferred.
    if probabilities is None or probabilities.shape[1] == 2:
        scores = call("decision_function")
    if scores is None and probabilities is not None:
        scores = probabilities[:, 1]
    if scores is not None and scores.ndim == 1:
        scores = np.column_stack([-scores, scores])
    elif probabilities is None and _scores_pairs(fitted):
        scores = None
    return Outputs(call("predict"), scores, probabilities)


def _scores_pairs(model: Any) -> bool:
    options = model.get_params().items()
    return any(
        key.endswith("function_shape") and each == "ovo" for key, each in options
    )
