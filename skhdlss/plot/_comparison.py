"""Cross-validated figures of several classifiers, with their intervals."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._utils import import_extra
from ..inspection import METRICS, ComparisonResult, compare_classifiers
from ._names import fit_names, place_legend, wrapped
from ._style import GUIDE_COLOR, get_panels, plain, series_style

_TITLES = "Balanced accuracy", "AUC", "Log loss (lower is better)"
_VERDICTS = "Best", "Worse than the best", "Cannot be told from the best"


class ComparisonDisplay:
    """Each model's figures and intervals, marked by whether it is worse than the best.

    The verdict comes from paired differences, so two intervals can overlap though the
    models differ. Build a display with :meth:`from_estimator` or :meth:`from_result`.

    Parameters
    ----------
    result : ComparisonResult
        What :func:`~skhdlss.inspection.compare_classifiers` returned.

    Attributes
    ----------
    errorbars_ : dict
        The ``ErrorbarContainer`` for each figure's column name and model.
    legend_ : matplotlib.legend.Legend
        What the markers mean.
    axes_ : list of matplotlib.axes.Axes
        One panel for each figure that any model has.
    ax_ : matplotlib.axes.Axes
        The first panel.
    figure_ : matplotlib.figure.Figure
        The figure they are in.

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
        """Draw a comparison that has been run.

        Parameters
        ----------
        result : ComparisonResult
            What :func:`~skhdlss.inspection.compare_classifiers` returned.
        **options
            Passed to :meth:`plot`.

        Returns
        -------
        ComparisonDisplay
            The display, drawn.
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
        """Run the comparison and draw it.

        Parameters
        ----------
        estimators, X, y : object
            As in :func:`~skhdlss.inspection.compare_classifiers`.
        ax : array-like of Axes, default=None
            As in :meth:`plot`.
        **options
            Passed to :func:`~skhdlss.inspection.compare_classifiers`.

        Returns
        -------
        ComparisonDisplay
            The display, drawn.
        """
        return cls(compare_classifiers(estimators, X, y, **options)).plot(ax)

    def plot(self, ax: Any = None, *, differences: bool = False) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : array-like of Axes, default=None
            One for each panel. None makes a new figure.
        differences : bool, default=False
            Whether to draw the differences from the best, in place of the figures.

        Returns
        -------
        ComparisonDisplay
            This display.
        """
        gaps = self.result.differences
        table = gaps if differences else self.result.table
        titles = dict(zip(METRICS, _TITLES, strict=True))
        metrics = [metric for metric in METRICS if table[metric].notna().any()]
        self.axes_, self.errorbars_ = get_panels(ax, len(metrics)), {}
        self.ax_, self.figure_ = self.axes_[0], self.axes_[0].figure
        names = [plain(wrapped(name)) for name in table.index]
        for panel, metric in zip(self.axes_, metrics, strict=True):
            figures, paired = (
                each.filter(like=metric).to_numpy() for each in (table, gaps)
            )
            for place in np.flatnonzero(np.isfinite(figures[:, 0])):
                (value, low, high), (gap, least, most) = figures[place], paired[place]
                verdict = 0 if gap == 0 else 1 if least * most > 0 else 2
                self.errorbars_[metric, table.index[place]] = panel.errorbar(
                    value,
                    place,
                    xerr=[[value - low], [high - value]],
                    **series_style(verdict),
                )
            if differences:
                panel.axvline(0, color=GUIDE_COLOR, linestyle="--", linewidth=1)
            panel.set_yticks(range(len(names)), names if panel is self.ax_ else [])
            panel.set(xlabel=titles[metric], ylim=(len(names) - 0.5, -0.5))
            panel.locator_params(axis="x", nbins=5)
            panel.grid(axis="y", alpha=0.3)
        if ax is None:
            fit_names(self.figure_, names, 2.7 * len(metrics), pitch=0.3)
        line = import_extra("matplotlib.lines").Line2D
        handles = [line([], [], **series_style(k)) for k in range(len(_VERDICTS))]
        self.legend_ = place_legend(self.ax_, handles, _VERDICTS, ax is None)
        self.legend_.set_title(f"{100 * self.result.confidence:g}% intervals")
        self.legend_.get_title().set_fontsize("small")
        return self
