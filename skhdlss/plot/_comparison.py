"""The figures of several classifiers with their intervals, overall and by group."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._utils import Array, import_extra
from ..inspection import ComparisonResult, compare_classifiers
from ._display import Display
from ._names import fit_names, place_legend, wrapped
from ._style import GUIDE_COLOR, plain, series_style

_TITLES = {
    "balanced_accuracy": "Balanced accuracy",
    "roc_auc": "AUC",
    "log_loss": "Log loss (lower is better)",
    "average_precision": "Average precision",
}
_VERDICTS = (
    "{} (the reference)",
    "Worse than {}",
    "Cannot be told from {}",
    "Better than {}",
)
_BASE, _WORSE, _UNCLEAR, _BETTER = range(4)
_GROUP_STYLE: dict[str, Any] = {"markersize": 4, "linewidth": 1}


class ComparisonDisplay(Display):
    """Each model's figures and intervals, marked by how it compares with the best.

    If the result has a `reference`, the models are compared with that. The verdict
    comes from paired differences, so two intervals can overlap though the models
    differ. A result with figures `by_group` is drawn as a forest plot: each model's
    overall figure stands on a shaded line, above those of its groups. There is a panel
    for each figure that any model has.

    Build a display with :meth:`from_estimator` or :meth:`from_result`.

    Parameters
    ----------
    result : ComparisonResult
        What :func:`~skhdlss.inspection.compare_classifiers` or
        :func:`~skhdlss.inspection.evaluate_classifiers` returned.

    Attributes
    ----------
    errorbars_ : dict
        The ``ErrorbarContainer`` for each (figure's column name, model), and in a
        forest plot for each (column name, model, group) too.
    legend_ : matplotlib.legend.Legend
        What the markers mean.
    $axes

    Examples
    --------
    >>> from skhdlss import DWD, HDLSSGeometricGenerator, MeanDifference
    >>> from skhdlss.plot import ComparisonDisplay
    >>> X, y = HDLSSGeometricGenerator(c=0.2, random_state=0).sample(20, 20)
    >>> models = {"DWD": DWD(), "Mean difference": MeanDifference()}
    >>> len(ComparisonDisplay.from_estimator(models, X, y, random_state=0).axes_)
    3
    """

    def __init__(self, result: ComparisonResult) -> None:
        self.result = result

    @classmethod
    def from_result(cls, result: ComparisonResult, **options: Any) -> Self:
        """Draw a comparison or an evaluation that has been run.

        Parameters
        ----------
        $from_result
        """
        return cls(result).plot(**options)

    @classmethod
    def from_estimator(
        cls,
        estimators: Any,
        X: ArrayLike,
        y: ArrayLike,
        *,
        ax: Any = None,
        **options: Any,
    ) -> Self:
        """Cross-validate the models, and draw the comparison.

        Parameters
        ----------
        estimators, X, y : object
            As in :func:`~skhdlss.inspection.compare_classifiers`.
        $ax
        **options
            Passed to :func:`~skhdlss.inspection.compare_classifiers`.
        """
        return cls(compare_classifiers(estimators, X, y, **options)).plot(ax)

    def plot(self, ax: Any = None, *, differences: bool = False) -> Self:
        """Draw the display.

        Parameters
        ----------
        $ax
        differences : bool, default=False
            Whether to draw the paired differences, in place of the figures.
        """
        result, metrics = self.result, self.result.table.columns[::3]
        gaps = _by_line(result.differences, result.differences_by_group)
        values = gaps if differences else _by_line(result.table, result.by_group)
        columns = np.flatnonzero(np.isfinite(values).any(axis=(0, 2)))
        if not columns.size:
            raise ValueError(f"No model has any of {list(metrics)}; change `scoring`.")
        self._make_panels(ax, len(columns))
        self.errorbars_: dict[tuple[Any, ...], Any] = {}
        lines, verdicts = _line_names(result), set()
        names = [plain(wrapped(name)) for name in lines.values()]
        # The panels of our own figure wrap into rows, and each row needs the names.
        first: Any = self.ax_
        n_abreast = first.get_gridspec().ncols if ax is None else len(columns)
        for number, (panel, column) in enumerate(zip(self.axes_, columns, strict=True)):
            metric = metrics[column]
            for place, (model, *group) in enumerate(lines):
                if result.by_group is not None and not group:
                    panel.axhspan(place - 0.5, place + 0.5, color="0.93", zorder=0)
                value, low, high = values[place, column]
                if np.isfinite(value):
                    can_tie = result.reference is None and not group
                    verdict = _verdict(gaps[place, column], metric, can_tie)
                    verdicts.add(verdict)
                    style = series_style(verdict) | (_GROUP_STYLE if group else {})
                    self.errorbars_[metric, model, *group] = panel.errorbar(
                        value, place, xerr=[[value - low], [high - value]], **style
                    )
            if differences:
                panel.axvline(0, color=GUIDE_COLOR, linestyle="--", linewidth=1)
            panel.set_yticks(range(len(names)), [] if number % n_abreast else names)
            panel.set(xlabel=_title(metric), ylim=(len(names) - 0.5, -0.5))
            panel.locator_params(axis="x", nbins=5)
            panel.grid(axis="y", alpha=0.3)
        if ax is None:
            fit_names(first.figure, names, 2.7 * n_abreast, pitch=0.3)
            n_rows = first.get_gridspec().nrows
            first.figure.set_figheight(n_rows * first.figure.get_figheight())
        base = "the best" if result.reference is None else result.reference
        line, used = import_extra("matplotlib.lines").Line2D, sorted(verdicts)
        handles = [line([], [], **series_style(verdict)) for verdict in used]
        labels = [_VERDICTS[verdict].format(base) for verdict in used]
        labels[0] = "Best" if result.reference is None else labels[0]
        self.legend_ = place_legend(self.ax_, handles, labels, ax is None)
        self.legend_.set_title(f"{100 * result.confidence:g}% intervals")
        self.legend_.get_title().set_fontsize("small")
        return self


def _line_names(result: ComparisonResult) -> dict[tuple[Any, ...], str]:
    """Name each (model,) line of the plot, followed by its (model, group) lines."""
    if result.by_group is None:
        return {(model,): str(model) for model in result.table.index}
    names: dict[tuple[Any, ...], str] = {}
    overall = "mean" if result.is_mean_of_groups else "all rows"
    for model in result.table.index:
        names[model,] = f"{model}: {overall}"
        names |= {(model, each): str(each) for each in result.by_group.index.unique(0)}
    return names


def _by_line(overall: Any, by_group: Any) -> Array:
    """Return two tables in the order of the lines, shape (n_lines, n_figures, 3)."""
    rows = np.vstack([overall] if by_group is None else [overall, by_group])
    by_model = rows.reshape(-1, *overall.shape).swapaxes(0, 1)
    return by_model.reshape(len(rows), -1, 3)


def _verdict(difference: Array, metric: str, can_tie: bool) -> int:
    gap, low, high = difference
    if low == high or (can_tie and gap == 0):
        return _BASE
    if low * high > 0:
        return _BETTER if (gap < 0) == (metric == "log_loss") else _WORSE
    return _UNCLEAR


def _title(metric: str) -> str:
    """Name a figure, or a class's sensitivity or specificity."""
    name, _, label = metric.partition("_")
    text = f"{name.capitalize()} for {label}" if label else name.capitalize()
    return plain(wrapped(_TITLES.get(metric, text)))
