"""Cross-validation of several classifiers on the same folds, with intervals."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier

from .. import _models, _utils
from .._data import Labels
from .._utils import Array, Seed, check_number, make_rng, map_tasks
from ._intervals import Design, Figure
from ._validation import Outputs, make_splits, run_split

if TYPE_CHECKING:
    import pandas as pd

METRICS = "balanced_accuracy", "roc_auc", "log_loss"


@dataclass(frozen=True, eq=False)
class ComparisonResult:
    """What :func:`compare_classifiers` found. Printing it shows the table."""

    #: A row for each model, with `balanced_accuracy`, `roc_auc` and `log_loss`, and the
    #: ends of their intervals, as in `roc_auc_low` and `roc_auc_high`. A figure is NaN
    #: if the model lacks the scores or probabilities for it.
    table: "pd.DataFrame"
    #: The same columns, for each model's figure less the best model's. A model is worse
    #: if its interval excludes 0. The intervals allow for the choice of the best.
    differences: "pd.DataFrame"
    #: For each model, a frame with a line for each held-out prediction: `row` (its
    #: position in X), `split`, `y_true`, `y_pred`, the scores behind the AUC (`y_score`
    #: for the later of two classes, else ``y_score_<class>``), and ``proba_<class>``.
    predictions: dict[Any, "pd.DataFrame"] = field(repr=False)
    #: The level of the intervals.
    confidence: float

    def __repr__(self) -> str:
        cells = {
            metric: [
                "-" if np.isnan(value) else f"{value:.3f} ({low:.2f} to {high:.2f})"
                for value, low, high in self.table.filter(like=metric).to_numpy()
            ]
            for metric in METRICS
        }
        return type(self.table)(cells, self.table.index).to_string(index_names=False)


def compare_classifiers(
    estimators: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    cv: Any = None,
    confidence: float = 0.95,
    random_state: Seed = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> ComparisonResult:
    """Cross-validate classifiers on the same folds, and say which differences are real.

    Each interval is for the figure that the model, fitted to all of X, would get on new
    rows. Classes count equally in every figure. See :ref:`compare`. This needs pandas.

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
        count as one. The groups are passed on to the models that take them.
    cv : int, splitter, iterable or None, default=None
        None is 10 stratified folds, or as many as the smallest class fills. An integer
        is that many. Either is shuffled and repeated, to give 30 fits or more. Anything
        else is used as given.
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
    pandas, rng = _utils.import_extra("pandas"), make_rng(random_state)
    confidence = check_number(confidence, "confidence", 0, 1)
    models = _read_models(estimators, rng.integers(2**31 - 1))
    sample = _models.read_rows(X, y, groups)[1].untied()
    labels = Labels(
        sample.given.codes,
        sample.given.weights,
        sample.given.classes,
        sample.distinct.units[sample.positions],  # Copies of a row are one unit.
    )
    splits = make_splits(cv, X, sample, labels, rng)
    inputs = _models.shared_inputs(list(models.values()), X)
    tasks = [
        (model, table, sample.y, sample.groups, *split)
        for split in splits
        for model, table in zip(models.values(), inputs, strict=True)
    ]
    found = map_tasks(
        run_split, tasks, n_jobs=n_jobs, progress=progress, description="Comparing"
    )

    rows = np.concatenate([test for _, test in splits])
    design = Design(labels, rows)
    places = np.repeat(np.arange(len(splits)), [len(test) for _, test in splits])
    common = {"row": rows, "split": places, "y_true": sample.y[rows]}
    figures, predictions = [], {}
    for number, name in enumerate(models):
        outputs = Outputs.joined(found[number :: len(models)])
        figures.append(_figures(design, outputs, sample.y[rows]))
        predictions[name] = pandas.DataFrame(common | outputs.columns(labels.classes))
    index = pandas.Index(list(models), name="model", tupleize_cols=False)
    columns = [metric + end for metric in METRICS for end in ("", "_low", "_high")]
    table, differences = (
        pandas.DataFrame(each.reshape(len(index), -1), index, columns)
        for each in _summarise(design, figures, confidence)
    )
    return ComparisonResult(table, differences, predictions, confidence)


def _read_models(estimators: Any, seed: Any) -> dict[Any, Any]:
    if not isinstance(estimators, Mapping):
        last = estimators[-1] if hasattr(estimators, "steps") else estimators
        estimators = {type(last).__name__: estimators}
    if not estimators:
        raise ValueError("`estimators` is empty. Give at least one classifier.")
    for model in estimators.values():
        is_estimator = hasattr(model, "fit") and not isinstance(model, type)
        if not (is_estimator and is_classifier(model)):
            raise ValueError(
                "`estimators` must be a classifier, or a dict of them by name; got "
                f"{model!r:.80}."
            )
        _models.require_refittable(model)
    return {name: _utils.seeded_clone(each, seed) for name, each in estimators.items()}


def _figures(design: Design, outputs: Outputs, truth: Array) -> list[Figure | None]:
    """Return a model's figure for each of `METRICS`."""
    auc = None if outputs.scores is None else design.auc(outputs.scores)
    loss = None
    if outputs.probabilities is not None:
        own = outputs.probabilities[np.arange(len(truth)), design.codes].astype(float)
        loss = design.mean(-np.log(own.clip(np.finfo(float).eps, 1)))
    return [design.mean(1.0 * (outputs.labels == truth)), auc, loss]


def _summarise(
    design: Design, figures: list[list[Figure | None]], confidence: float
) -> Array:
    """Return the figures and the differences, each (n_models, n_metrics, 3)."""
    table, differences = found = np.full((2, len(figures), len(METRICS), 3), np.nan)
    for place, metric in enumerate(METRICS):
        known = {k: figure for k, each in enumerate(figures) if (figure := each[place])}
        is_loss = metric == "log_loss"
        interval = design.loss_interval if is_loss else design.share_interval
        best = (min if is_loss else max)(known, key=lambda k: known[k].value, default=0)
        # Any of the others could have come out best, so Bonferroni's rule applies.
        level = 1 - (1 - confidence) / max(len(known) - 1, 1)
        for k, figure in known.items():
            table[k, place] = figure.value, *interval(figure, confidence)
            gap = design.difference(figure, known[best], level)
            differences[k, place] = 0 if k == best else gap
    return found
