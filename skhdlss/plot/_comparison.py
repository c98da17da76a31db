"""The figures of several classifiers with their intervals, overall and by group."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._utils import import_extra
from ..inspection import ComparisonResult, compare_classifiers
from ._display import Display
from ._names import fit_names, place_legend, wrapped
from ._style import GUIDE_COLOR, series_style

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
_GROUP_STYLE: dict[str, Any] = {"color": GUIDE_COLOR, "marker": ".", "linewidth": 1}


class ComparisonDisplay(Display):
    """Each model's figures and intervals, marked by how it compares with the best.

    If the result has a `reference`, the models are compared with that. The verdict
    comes from paired differences, so two intervals can overlap though the models
    differ. A result with figures `by_group` is drawn as a forest plot: each model's
    overall figure stands above those of its groups, which are grey.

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
        result, verdicts = self.result, set()
        table = result.differences if differences else result.table
        metrics = [name for name in table.columns[::3] if table[name].notna().any()]
        if not metrics:
            raise ValueError(
                f"No model has any of {list(table)[::3]}; change `scoring`."
            )
        self._make_panels(ax, len(metrics))
        self.errorbars_: dict[tuple[Any, ...], Any] = {}
        lines = _lines(table, None if differences else result.by_group, result.scope)
        names = [wrapped(line.name) for line in lines.values()]
        # The panels of our own figure wrap into rows, and each row needs the names.
        n_abreast = self.ax_.get_gridspec().ncols if ax is None else len(metrics)
        for number, (panel, metric) in enumerate(zip(self.axes_, metrics, strict=True)):
            columns = [metric, f"{metric}_low", f"{metric}_high"]
            for place, ((model, *group), line) in enumerate(lines.items()):
                value, low, high = line[columns]
                if np.isnan(value):
                    continue
                style = _GROUP_STYLE
                if not group:
                    verdicts.add(verdict := _verdict(result, model, columns))
                    style = series_style(verdict)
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
            fit_names(self.axes_, 2.7 * n_abreast, pitch=0.3, least=2.6)
        base = "the best" if result.reference is None else result.reference
        key, used = import_extra("matplotlib.lines").Line2D, sorted(verdicts)
        handles = [key([], [], **series_style(verdict)) for verdict in used]
        labels = [_VERDICTS[verdict].format(base) for verdict in used]
        labels[0] = "Best" if result.reference is None else labels[0]
        self.legend_ = place_legend(self.ax_, handles, labels, ax is None)
        title = f"{100 * result.confidence:g}% intervals"
        self.legend_.set_title(title, {"size": "small"})
        return self


def _lines(table: Any, by_group: Any, scope: str) -> dict[tuple[Any, ...], Any]:
    """Return the named row of each (model,), followed by each (model, group)'s."""
    rows = [] if by_group is None else list(by_group.iterrows())
    lines = {}
    for model, row in table.iterrows():
        lines[model,] = row.rename(f"{model}: {scope.lower()}" if rows else str(model))
        lines |= {(model, g): each.rename(g) for (g, own), each in rows if own == model}
    return lines


def _verdict(result: ComparisonResult, model: Any, columns: list[str]) -> int:
    gap, low, high = result.differences.loc[[model], columns].iloc[0]
    if low == high or (result.reference is None and gap == 0):
        return _BASE
    if low * high > 0:
        return _BETTER if (gap < 0) == (columns[0] == "log_loss") else _WORSE
    return _UNCLEAR


def _title(metric: str) -> str:
    """Name a figure, or a class's sensitivity or specificity."""
    name, _, label = metric.partition("_")
    text = f"{name.capitalize()} for {label}" if label else name.capitalize()
    return wrapped(_TITLES.get(metric, text))
