"""Figures of several classifiers on the same rows, by cross-validation or as fitted."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier
from sklearn.exceptions import NotFittedError

from .. import _models, _utils
from .._data import Labels, encode_labels, read_classes
from .._utils import Array, Seed, check_number, make_rng
from ._metrics import read_scoring
from ._result import ComparisonResult, summarise
from ._validation import (
    apply_model,
    are_studies,
    class_counts,
    join_splits,
    make_splits,
    run_split,
)


def compare_classifiers(
    estimators: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    cv: Any = None,
    scoring: str | Sequence[str] | None = None,
    reference: Any = None,
    confidence: float = 0.95,
    random_state: Seed = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> ComparisonResult:
    """Cross-validate classifiers on the same folds, and say which differences are real.

    Each interval is for the figure that the model, fitted to all of X, would get on new
    rows. See :ref:`compare`. This needs pandas.

    Parameters
    ----------
    estimators : estimator, or dict of name to estimator
        Any scikit-learn classifiers, pipelines or searches. They are cloned.
    X : array-like, sparse matrix or Dask array of shape (n_samples, n_features)
        The rows.
    y : array-like of shape (n_samples,)
        Labels of two or more classes.
    groups : array-like of shape (n_samples,), default=None
        Rows of one group, such as replicates of a patient, are held out together and
        count as one. The groups are passed on to the models that take them. A few large
        groups are :ref:`taken for studies <held_out_studies>`, each with its figures.
    cv : int, splitter, iterable or None, default=None
        None is 10 stratified folds, or as many as the smallest class fills. An integer
        is that many. Either is shuffled and repeated, to give 30 fits or more. With
        studies as `groups`, None holds out each of them once.
    scoring : str or list of str, default=None
        Names among "balanced_accuracy", "roc_auc", "log_loss", "accuracy",
        "average_precision", "sensitivity" and "specificity". None is the first three,
        in which the classes count equally. The last three are for the later of two
        classes. With more, each class has its own sensitivity and specificity.
    reference : str, default=None
        The name of the model that `differences` subtracts. None is the best model, and
        the intervals then allow for its having been chosen by the data.
    confidence : float, default=0.95
        The level of the intervals.
    random_state : int, Generator or RandomState, default=None
        Seeds the folds, and each `random_state` of the models that is None.
    n_jobs : int, default=None
        The number of workers; see :term:`n_jobs`. It does not affect the result.
    progress : bool, default=False
        Whether to show a progress bar, which needs tqdm.

    Returns
    -------
    ComparisonResult
        With `table`, `differences` and `predictions`.

    See Also
    --------
    evaluate_classifiers : The same for fitted models, on new rows.
    skhdlss.plot.ComparisonDisplay : Draws the result.

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from skhdlss import DWD, HDLSSGeometricGenerator
    >>> from skhdlss.inspection import compare_classifiers
    >>> X, y = HDLSSGeometricGenerator(c=0.2, random_state=0).sample(40, 40)
    >>> models = {"DWD": DWD(), "Neighbour": KNeighborsClassifier(1)}
    >>> result = compare_classifiers(models, X, y, random_state=0)
    >>> result.table["balanced_accuracy"].idxmax()
    'DWD'
    """
    models = _read_models(estimators, "estimators", reference)
    metrics = read_scoring(scoring)
    confidence = check_number(confidence, "confidence", 0, 1)
    rng = make_rng(random_state)
    seed = rng.integers(2**31 - 1)
    for model in models.values():
        _models.require_refittable(model)
    sample = _models.read_rows(X, y, groups)[1].untied()
    # Copies of a row are one unit.
    labels = replace(sample.given, groups=sample.distinct.units[sample.positions])
    splits = make_splits(cv, X, sample, labels, rng)
    (trains, tests), outputs = zip(*splits, strict=True), {}
    for name, model in models.items():
        model, table = _utils.seeded_clone(model, seed), _models.without_names(model, X)
        tasks = [(model, table, sample.y, sample.groups, *split) for split in splits]
        found = _models.map_refits(
            run_split, tasks, model, table, n_jobs, progress, f"Comparing {name}"
        )
        outputs[name] = join_splits(found, tests, labels)
    counts, studies = class_counts(labels, trains), None
    if are_studies(sample.given):
        # Within a study, the rows are the units.
        studies = encode_labels(groups, "groups", len(sample.y))
        labels = replace(labels, groups=sample.positions)
    return summarise(outputs, labels, counts, studies, metrics, reference, confidence)


def evaluate_classifiers(
    fitted: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    by: ArrayLike | None = None,
    scoring: str | Sequence[str] | None = None,
    reference: Any = None,
    confidence: float = 0.95,
) -> ComparisonResult:
    """Test fitted classifiers on new rows, and say which differences are real.

    Nothing is refitted. Each interval is for the figure that the model would get on
    many more rows like these. See :ref:`validate`. This needs pandas.

    Parameters
    ----------
    fitted : estimator, or dict of name to estimator
        Classifiers, pipelines or searches that were fitted to the same classes.
    X : array-like, sparse matrix or Dask array of shape (n_samples, n_features)
        Rows that played no part in fitting or choosing the models.
    y : array-like of shape (n_samples,)
        Their labels. If a class is absent, the figures that need it are NaN.
    groups : array-like of shape (n_samples,), default=None
        Marks rows that are not independent, such as replicates of a patient. That
        widens the intervals, and leaves the figures as they are.
    by : array-like of shape (n_samples,), default=None
        Each row's site or subgroup. Each gets its own figures in `by_group`.
    scoring, reference, confidence : object
        As in :func:`compare_classifiers`.

    Returns
    -------
    ComparisonResult
        With `table`, `differences` and `predictions`.
    """
    models, metrics = _read_models(fitted, "fitted", reference), read_scoring(scoring)
    confidence = check_number(confidence, "confidence", 0, 1)
    seen, codes = read_classes(y, np.shape(X))
    classes, n_rows = _shared_classes(models, seen), len(codes)
    units = None if groups is None else encode_labels(groups, "groups", n_rows)[1]
    sites = None if by is None else encode_labels(by, "by", n_rows)
    places = np.array([classes.tolist().index(label) for label in seen.tolist()])
    labels = Labels(places[codes], np.ones(n_rows), classes, units)
    groups = None if groups is None else np.asarray(groups)
    tests = [np.arange(n_rows)]
    outputs = {
        name: join_splits([apply_model(model, X, groups, classes)], tests, labels)
        for name, model in models.items()
    }
    return summarise(outputs, labels, None, sites, metrics, reference, confidence)


def _read_models(models: Any, argument: str, reference: Any) -> Mapping[Any, Any]:
    _utils.import_extra("pandas")  # Say that it is lacking before any work is done.
    if not isinstance(models, Mapping):
        last = models[-1] if hasattr(models, "steps") else models
        models = {type(last).__name__: models}
    if not models:
        raise ValueError(f"`{argument}` is empty. Give at least one classifier.")
    for model in models.values():
        is_estimator = hasattr(model, "fit") and not isinstance(model, type)
        if not (is_estimator and is_classifier(model)):
            raise ValueError(
                f"`{argument}` must be a classifier, or a dict of them by name; got "
                f"{model!r:.80}."
            )
    if reference is not None and reference not in list(models):
        raise ValueError(
            f"`reference` must be one of the names {list(models)}; got "
            f"{reference!r:.80}."
        )
    return models


def _shared_classes(models: Mapping[Any, Any], seen: Array) -> Array:
    """Return the classes of the fitted models, which must include those of `y`."""
    known = {}
    for name, model in models.items():
        if not hasattr(model, "classes_"):
            raise NotFittedError(
                f"The model {name!r} is not fitted: it has no `classes_`. Fit it to "
                "other rows first, or cross-validate it with compare_classifiers."
            )
        known[name] = (classes := np.asarray(model.classes_)).tolist()
    if any(each != classes.tolist() for each in known.values()):
        raise ValueError(f"The models must know the same classes; they know {known}.")
    if strange := [label for label in seen.tolist() if label not in classes.tolist()]:
        raise ValueError(
            f"`y` has the label {strange[0]!r}, but the models were fitted to the "
            f"classes {classes.tolist()}. Relabel or drop those rows."
        )
    return classes
