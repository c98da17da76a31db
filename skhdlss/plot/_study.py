"""The results of a simulation study, beside what theory predicts."""

from typing import Any, Self

import numpy as np
from scipy.special import stdtrit

from .._utils import Axes, DataFrame, check_number
from ..simulation import run_study
from ._display import Display
from ._names import place_legend
from ._style import GUIDE_COLOR, plain, series_style

_AXIS_LABELS = {
    "n_features": "Number of features",
    "c": "Signal strength c",
    "angle": "Angle to the truth (radians)",
    "error_negative": "Error on the negative class",
    "error_positive": "Error on the positive class",
    "balanced_error": "Balanced error",
    "fit_time": "Time to fit (s)",
}
_SETTINGS = ("signal", "c", "delta", "noise", "n_features", "n_positive", "n_negative")
# Where the names that a study gives its populations state a setting.
_IN_NAMES = {"c": r", c=[^,]+(?=, δ=)", "delta": r", δ=[^,]+(?=, \w+ noise)"}


class StudyDisplay(Display):
    """Means over the repeats of a study, with confidence bands and the theory.

    Each population gets a panel, and each estimator a line. Build one with
    :meth:`from_results` or :meth:`from_estimators`.

    Parameters
    ----------
    results : pandas.DataFrame
        What :func:`~skhdlss.simulation.run_study` returned, or some of its rows.

    Attributes
    ----------
    summary_ : pandas.DataFrame
        The numbers drawn: `mean`, `standard_error`, `count`, `lower` and `upper` for
        each `panel`, `estimator` and value of `x`.
    legend_ : matplotlib.legend.Legend
        The legend: below the panels of a new figure, else in the first panel.
    $axes

    Examples
    --------
    >>> from sklearn.linear_model import RidgeClassifier
    >>> from skhdlss.datasets import HDLSSGeometricGenerator
    >>> from skhdlss.plot import StudyDisplay
    >>> populations = [HDLSSGeometricGenerator(d, random_state=0) for d in (100, 1000)]
    >>> display = StudyDisplay.from_estimators(
    ...     RidgeClassifier(), populations, n_repeats=5, progress=False
    ... )
    >>> display.summary_["n_features"].tolist()
    [100, 1000]
    """

    def __init__(self, results: DataFrame) -> None:
        self.results = results

    @classmethod
    def from_results(cls, results: DataFrame, **options: Any) -> Self:
        """Draw a study that has been run.

        $from_result
        """
        return cls(results).plot(**options)

    @classmethod
    def from_estimators(
        cls,
        estimators: Any,
        populations: Any,
        *,
        metric: str = "angle",
        x: str = "n_features",
        confidence: float = 0.95,
        ax: Any = None,
        **study: Any,
    ) -> Self:
        """Run a study and draw it.

        Parameters
        ----------
        estimators, populations : object, list or dict
            As in :func:`~skhdlss.simulation.run_study`.
        metric, x, confidence, ax : optional
            As in :meth:`plot`.
        **study
            Passed to :func:`~skhdlss.simulation.run_study`.
        """
        results = run_study(estimators, populations, **study)
        return cls(results).plot(ax, metric=metric, x=x, confidence=confidence)

    def plot(
        self,
        ax: Any = None,
        *,
        metric: str = "angle",
        x: str = "n_features",
        confidence: float = 0.95,
    ) -> Self:
        """Draw the display.

        Parameters
        ----------
        $ax
        metric : str, default="angle"
            The column to average. Angles are drawn with their theoretical limit and,
            where it differs, the same formula at each dimension's signal strength.
        x : str, default="n_features"
            The column for the horizontal axis. Rows that differ in any other setting,
            such as the class sizes, go to separate panels.
        confidence : float, default=0.95
            The coverage of the bands, which are t intervals for each mean.
        """
        confidence = check_number(confidence, "confidence", 0, 1)
        rows = _assign_panels(self.results, metric, x)
        self.summary_ = _summarise(rows, metric, x, confidence)
        titles, names = rows["panel"].unique(), list(rows["estimator"].unique())
        self._make_panels(ax, len(titles))
        lines: dict[Any, Any] = {}
        guides: dict[str, Any] = {}
        for panel, title in zip(self.axes_, titles, strict=True):
            summary = self.summary_[self.summary_["panel"] == title]
            for name, series in summary.groupby("estimator", sort=False, observed=True):
                style = series_style(names.index(name))
                (lines[name],) = panel.plot(
                    series[x], series["mean"], markersize=4, **style
                )
                band = series[x], series["lower"], series["upper"]
                panel.fill_between(*band, color=style["color"], alpha=0.2, linewidth=0)
            if metric == "angle":
                guides |= _draw_theory(panel, rows[rows["panel"] == title], x)
            panel.set_title(plain(title), fontsize="medium")
            panel.set_xlabel(plain(_AXIS_LABELS.get(x, x)))
            panel.set_ylabel(plain(_AXIS_LABELS.get(metric, metric)))
            if x == "n_features":
                panel.set_xscale("log")
        handles = [*lines.values(), *guides.values()]
        self.legend_ = place_legend(self.ax_, handles, [*lines, *guides], ax is None)
        return self


def _assign_panels(results: DataFrame, metric: str, x: str) -> DataFrame:
    """Add a column of panel titles, such that only repeats share a point."""
    for column in ("population", "estimator", metric, x):
        if column not in results:
            raise ValueError(
                f"The results have no column {column!r}. They have {list(results)}."
            )
    if results[metric].isna().all():
        raise ValueError(
            f"The results hold no value of {metric!r}. Choose another `metric`; an "
            "angle needs a linear model and a population with signal."
        )
    rows = results.reset_index(drop=True)
    rows["panel"] = rows["population"].map(str).astype(str)
    if x in _IN_NAMES:
        rows["panel"] = rows["panel"].str.replace(_IN_NAMES[x], "", regex=True)
    for setting in _SETTINGS:
        if setting in rows and setting != x:
            points = rows.groupby(["panel", x], observed=True)[setting]
            if points.nunique().max() > 1:
                rows["panel"] += f"\n{setting}=" + rows[setting].astype(str)
    return rows


def _summarise(rows: DataFrame, metric: str, x: str, confidence: float) -> DataFrame:
    ordered = rows.astype({metric: float}).sort_values(x, kind="stable")
    points = ordered.groupby(["panel", "estimator", x], sort=False, observed=True)
    summary = points[metric].agg(mean="mean", standard_error="sem", count="count")
    quantile = stdtrit(np.maximum(summary["count"] - 1, 1), (1 + confidence) / 2)
    margin = quantile * summary["standard_error"]
    bounds = {"lower": summary["mean"] - margin, "upper": summary["mean"] + margin}
    return summary.assign(**bounds).reset_index()


def _draw_theory(ax: Axes, rows: DataFrame, x: str) -> dict[str, Any]:
    """Draw the limit, and the finite-dimension prediction where that differs."""
    theory = rows.groupby(x, observed=True)[["limit_angle", "predicted_angle"]].mean()
    limit, predicted = theory["limit_angle"], theory["predicted_angle"]
    if limit.isna().all():
        return {}
    style: dict[str, Any] = {"color": GUIDE_COLOR, "linewidth": 1, "zorder": 3}
    if np.allclose(limit, limit.iloc[0]):
        guides = {"Limit": ax.axhline(limit.iloc[0], linestyle="--", **style)}
    else:
        guides = {"Limit": ax.plot(limit, linestyle="--", **style)[0]}
    if not np.allclose(predicted, limit, equal_nan=True):
        guides["Formula at this dimension"] = ax.plot(predicted, ":", **style)[0]
    return guides
