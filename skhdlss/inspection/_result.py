"""The tables of figures and differences that a comparison or an evaluation returns."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from .._data import Labels
from .._utils import Array, import_extra
from ._intervals import Figure, Intervals, mean_of_studies
from ._metrics import Design
from ._validation import Outputs, Splits, class_counts

if TYPE_CHECKING:
    import pandas as pd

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
    table: "pd.DataFrame"
    #: The same columns, for each model's figure less that of `reference`, or else of
    #: the best model. Two models differ if the interval excludes 0.
    differences: "pd.DataFrame"
    #: For each model, a frame with a line for each held-out prediction: `row` (its
    #: position in X), `split`, `y_true`, `y_pred`, the scores behind the AUC (`y_score`
    #: for the later of two classes, else ``y_score_<class>``), and ``proba_<class>``.
    predictions: dict[Any, "pd.DataFrame"] = field(repr=False)
    #: The level of the intervals.
    confidence: float
    #: The name of the model that `differences` subtracts; None if that is the best.
    reference: Any = None
    #: `table` for each study that was held out, or each value of `by`, with the index
    #: (group, model). It is None if there are no such groups.
    by_group: "pd.DataFrame | None" = None
    #: `differences` for each of those groups. All subtract the same model.
    differences_by_group: "pd.DataFrame | None" = None
    #: Whether `table` is the mean of the groups' figures, rather than of all the rows.
    is_mean_of_groups: bool = False

    def __repr__(self) -> str:
        if self.by_group is None:
            return _as_text(self.table)
        title = "Mean of the groups" if self.is_mean_of_groups else "All rows"
        return (
            f"{title}\n{_as_text(self.table)}\n\nEach group\n{_as_text(self.by_group)}"
        )


def _as_text(table: "pd.DataFrame") -> str:
    cells = [
        "-" if np.isnan(value) else f"{value:.3f} ({low:.2f} to {high:.2f})"
        for value, low, high in table.to_numpy().reshape(-1, 3)
    ]
    text = type(table)(
        np.reshape(cells, (len(table), -1)), table.index, table.columns[::3]
    )
    return text.to_string(index_names=False)


def summarise(
    outputs: dict[Any, Outputs],
    labels: Labels,
    splits: Splits,
    by: tuple[Array, Array] | None,
    scoring: list[str],
    reference: Any,
    confidence: float,
) -> ComparisonResult:
    """Judge each model's outputs for the test rows of the splits, end to end.

    Fixed models have one split, without training rows. `by` has the names of some
    groups, and each row's group. In a cross-validation they are the held-out studies.
    """
    pandas, (trained, tested) = import_extra("pandas"), zip(*splits, strict=True)
    rows = np.concatenate(tested)
    places = np.repeat(np.arange(len(splits)), [len(each) for each in tested])
    counts = class_counts(labels, trained)
    strata = np.unique(counts, axis=0, return_inverse=True)[1][places]
    intervals = plain = Intervals(confidence)
    if is_refitted := bool(counts.any()):
        # The noise in a rule grows as the sum of 1 / n over its classes.
        share = np.mean(1 / labels.counts) / np.mean(1 / counts)
        intervals = Intervals(confidence, training_share=float(share))

    def judge(kept: Any) -> Figures:
        design = Design(labels, rows[kept], strata[kept])
        return {
            k: design.figures(each.take(kept), scoring) for k, each in outputs.items()
        }

    names, groups = (by[0], by[1][rows]) if by else (np.empty(0), rows[:0])
    parts = [judge(groups == group) for group in np.unique(groups)]
    is_mean = is_refitted and by is not None
    overall = _means(parts) if is_mean else judge(slice(None))
    table, gaps = _tables(overall, overall, reference, intervals)
    by_group = gaps_by_group = None
    if by is not None:
        # No study trains the model that it tests, so its own interval is the plain one.
        pairs = [_tables(part, overall, reference, plain) for part in parts]
        keys = pandas.Index(names[np.unique(groups)], name="group")
        by_group, gaps_by_group = (
            pandas.concat(each, keys=keys) for each in zip(*pairs, strict=True)
        )
    common = {
        "row": rows,
        "split": places,
        "y_true": labels.classes[labels.codes[rows]],
    }
    frames = {
        name: pandas.DataFrame(common | each.columns(labels.classes))
        for name, each in outputs.items()
    }
    return ComparisonResult(
        table, gaps, frames, confidence, reference, by_group, gaps_by_group, is_mean
    )


def _means(studies: list[Figures]) -> Figures:
    """Average each figure over the studies that have it."""

    def mean(model: Any, name: str) -> Figure | None:
        known = [each for study in studies if (each := study[model][name])]
        return mean_of_studies(known) if known else None

    return {k: {name: mean(k, name) for name in each} for k, each in studies[0].items()}


def _tables(
    figures: Figures, overall: Figures, reference: Any, intervals: Intervals
) -> tuple["pd.DataFrame", "pd.DataFrame"]:
    """Return the figures, and their differences from the reference or overall best."""
    pandas, names = import_extra("pandas"), list(next(iter(figures.values())))
    table, differences = found = np.full((2, len(figures), len(names), 3), np.nan)
    for column, name in enumerate(names):
        merits = {
            model: -each.value if each.is_loss else each.value
            for model in overall
            if (each := overall[model][name])
        }
        base, n_rivals = reference, 1
        if reference is None and merits:
            base, n_rivals = max(merits, key=merits.__getitem__), len(merits) - 1
        for row, model in enumerate(figures):
            if figure := figures[model][name]:
                table[row, column] = intervals.around(figure)
                if model == base:
                    differences[row, column] = 0
                elif other := figures[base][name]:
                    differences[row, column] = intervals.difference(
                        figure, other, n_rivals
                    )
    index = pandas.Index(list(figures), name="model", tupleize_cols=False)
    columns = [name + end for name in names for end in ("", "_low", "_high")]
    first, second = (
        pandas.DataFrame(each.reshape(len(index), -1), index, columns) for each in found
    )
    return first, second
