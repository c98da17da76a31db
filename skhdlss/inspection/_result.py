"""The tables of figures and differences that a comparison or an evaluation returns."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._data import Labels
from .._utils import Array, DataFrame, import_extra
from ._intervals import Figure, Intervals, mean_of_studies
from ._metrics import Design

# The figures of each model, by the model's name and then the figure's.
Figures = dict[Any, dict[str, Figure | None]]


@dataclass(frozen=True, eq=False)
class ComparisonResult:
    """What :func:`compare_classifiers` or :func:`evaluate_classifiers` found.

    Printing it shows the figures with their intervals.
    """

    #: A row for each model, and three columns for each figure: its value and the ends
    #: of its interval, as in `roc_auc`, `roc_auc_low` and `roc_auc_high`. A figure is
    #: NaN if the model lacks the scores or probabilities for it, or the rows a class.
    table: DataFrame
    #: The same columns, for each model's figure less that of `reference`, or else of
    #: the best model. Two models differ if the interval excludes 0.
    differences: DataFrame
    #: For each model, a frame with a line for each held-out prediction: `row` (its
    #: position in X), `split`, `y_true`, `y_pred`, the scores behind the AUC (`y_score`
    #: for the later of two classes, else ``y_score_<class>``), and ``proba_<class>``.
    predictions: dict[Any, DataFrame] = field(repr=False)
    #: The level of the intervals.
    confidence: float
    #: The name of the model that `differences` subtracts; None if that is the best.
    reference: Any = None
    #: `table` for each study that was held out, or each value of `by`, with the index
    #: (group, model). It is None if there are no such groups.
    by_group: DataFrame | None = None
    #: What `table` describes: "All rows", or "Mean of the groups".
    scope: str = "All rows"

    def __repr__(self) -> str:
        text = _as_text(self.table)
        if self.by_group is None:
            return text
        return f"{self.scope}\n{text}\n\nEach group\n{_as_text(self.by_group)}"


def _as_text(table: DataFrame) -> str:
    cells = [
        "-" if np.isnan(value) else f"{value:.3f} ({low:.2f} to {high:.2f})"
        for value, low, high in table.to_numpy().reshape(-1, 3)
    ]
    text = type(table)(
        np.reshape(cells, (len(table), -1)), table.index, table.columns[::3]
    )
    return text.to_string(index_names=False)


def summarise(
    predictions: dict[Any, DataFrame],
    labels: Labels,
    training_counts: Array | None,
    by: tuple[Array, Array] | None,
    scoring: list[str],
    reference: Any,
    confidence: float,
) -> ComparisonResult:
    """Judge the predictions of each model, which are all for the same rows.

    `training_counts` has each split's training rows of each class; it is None for fixed
    models. `by` has the names of some groups, and each row's group. In a
    cross-validation they are the held-out studies.
    """
    rows, splits = next(iter(predictions.values()))[["row", "split"]].to_numpy().T
    strata, intervals = splits, Intervals(confidence)
    if training_counts is not None:
        strata = np.unique(training_counts, axis=0, return_inverse=True)[1][splits]
        # The noise in a rule grows as the sum of 1 / n over its classes.
        share = np.mean(1 / labels.counts) / np.mean(1 / training_counts)
        intervals = Intervals(confidence, training_share=float(share))

    def judge(kept: Any) -> Figures:
        design = Design(labels, rows[kept], strata[kept])
        return {k: design.figures(v[kept], scoring) for k, v in predictions.items()}

    by_group, scope, parts = None, "All rows", []
    if by is not None:
        names, groups = by[0], by[1][rows]
        parts = [judge(groups == group) for group in np.unique(groups)]
        # No study trains the model that it tests, so its own interval is the plain one.
        tables = [_table(part, Intervals(confidence)) for part in parts]
        keys = names[np.unique(groups)]
        by_group = import_extra("pandas").concat(tables, keys=keys, names=["group"])
    if parts and training_counts is not None:
        overall, scope = _means(parts), "Mean of the groups"
    else:
        overall = judge(slice(None))
    table = _table(overall, intervals)
    gaps = _differences(overall, table, reference, intervals)
    return ComparisonResult(
        table, gaps, predictions, confidence, reference, by_group, scope
    )


def _means(studies: list[Figures]) -> Figures:
    """Average each figure over the studies that have it."""

    def mean(model: Any, name: str) -> Figure | None:
        known = [each for study in studies if (each := study[model][name])]
        return mean_of_studies(known) if known else None

    return {k: {name: mean(k, name) for name in each} for k, each in studies[0].items()}


def _table(figures: Figures, intervals: Intervals) -> DataFrame:
    pandas, names = import_extra("pandas"), next(iter(figures.values()))
    cells = [
        [intervals.around(each) if each else [np.nan] * 3 for each in own.values()]
        for own in figures.values()
    ]
    index = pandas.Index(list(figures), name="model", tupleize_cols=False)
    columns = [name + end for name in names for end in ("", "_low", "_high")]
    return pandas.DataFrame(np.reshape(cells, (len(index), -1)), index, columns)


def _differences(
    figures: Figures, table: DataFrame, reference: Any, intervals: Intervals
) -> DataFrame:
    """Subtract the reference's figures, or else the best, in the shape of `table`."""
    gaps = np.full((len(table), table.shape[1] // 3, 3), np.nan)
    for column, name in enumerate(table.columns[::3]):
        known = {k: each for k in figures if (each := figures[k][name])}
        base, n_rivals = reference, 1
        if reference is None and known:
            best = min if name == "log_loss" else max
            base, n_rivals = best(known, key=lambda k: known[k].value), len(known) - 1
        for row, model in enumerate(figures):
            if model in known and base in known:
                pair = known[model], known[base], n_rivals
                gaps[row, column] = 0 if model == base else intervals.difference(*pair)
    return type(table)(gaps.reshape(table.shape), table.index, table.columns)
