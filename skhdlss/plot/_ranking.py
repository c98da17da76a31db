"""The leading features of a linear model, with their stability."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._utils import Axes, DataFrame, check_count, import_extra
from ..inspection import rank_features
from ._display import Display
from ._names import fit_names, list_shares, place_legend, wrapped
from ._style import GUIDE_COLOR, PALETTE


class FeatureRankingDisplay(Display):
    """Bars for the largest weights per standard deviation, a panel for each direction.

    Beside each bar stands the share of subsamples in which its feature is in the top
    k. Build one with :meth:`from_estimator` or :meth:`from_result`.

    Parameters
    ----------
    ranking : pandas.DataFrame
        What :func:`~skhdlss.inspection.rank_features` returned, or some of its rows.

    Attributes
    ----------
    bars_ : list of matplotlib.container.BarContainer
        The bars of each panel: there is one for two classes, else one a class.
    legend_ : matplotlib.legend.Legend
        What the colours of the two signs mean.
    $axes

    Examples
    --------
    >>> from skhdlss import DWD, HDLSSGeometricGenerator
    >>> from skhdlss.plot import FeatureRankingDisplay
    >>> X, y = HDLSSGeometricGenerator(500, signal="spike", random_state=0).sample()
    >>> display = FeatureRankingDisplay.from_estimator(DWD(), X, y, random_state=0)
    >>> display.ax_.get_yticklabels()[0].get_text()
    'x0'
    """

    def __init__(self, ranking: DataFrame) -> None:
        self.ranking = ranking

    @classmethod
    def from_result(cls, ranking: DataFrame, **options: Any) -> Self:
        """Draw a ranking that has been made.

        $from_result
        """
        return cls(ranking).plot(**options)

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: ArrayLike,
        y: ArrayLike,
        *,
        n_features: int | None = None,
        ax: Any = None,
        **options: Any,
    ) -> Self:
        """Rank the features and draw the leading ones.

        Parameters
        ----------
        estimator, X, y : object
            As in :func:`~skhdlss.inspection.rank_features`.
        n_features, ax : optional
            As in :meth:`plot`.
        **options
            Passed to :func:`~skhdlss.inspection.rank_features`.
        """
        ranking = rank_features(estimator, X, y, **options)
        return cls(ranking).plot(ax, n_features=n_features)

    def plot(self, ax: Any = None, *, n_features: int | None = None) -> Self:
        """Draw the display.

        Parameters
        ----------
        $ax
        n_features : int, default=None
            How many of the first rows to draw. None means the ranking's `top_k`, but
            at most 30.
        """
        ranking, top_k = self.ranking, self.ranking.attrs.get("top_k")
        if "weight_per_sd" not in ranking or ranking.empty:
            raise ValueError(
                "The ranking needs at least one row and a column 'weight_per_sd'; got "
                f"{len(ranking)} rows of {list(ranking)}. Use `rank_features`."
            )
        if n_features is None:
            n_features = min(top_k or 20, 30)
        n_features = check_count(n_features, "n_features")
        tables = {None: ranking}
        if ranking.index.nlevels > 1:
            by_class = ranking.groupby(level=0, sort=False)
            tables = {label: table.droplevel(0) for label, table in by_class}
        tables = {label: table.head(n_features) for label, table in tables.items()}

        self._make_panels(ax, len(tables))
        self.bars_ = []
        for panel, (label, table) in zip(self.axes_, tables.items(), strict=True):
            self.bars_.append(_draw_table(panel, table, top_k))
            if label is not None:
                panel.set_title(wrapped(label), fontsize="medium")
        if ax is None:
            width = 4.8 if len(tables) == 1 else 3.8 * self.ax_.get_gridspec().ncols
            fit_names(self.axes_, width, pitch=0.2, least=3.2)
        patch = import_extra("matplotlib.patches").Patch
        handles = [patch(color=color) for color in PALETTE[:2]]
        names = _meanings(ranking.attrs.get("classes", ()))
        self.legend_ = place_legend(self.ax_, handles, names, ax is None)
        return self


def _meanings(classes: Any) -> list[str]:
    """Say where a negative and a positive weight point."""
    if len(classes) == 2:
        return [f"Towards {label}" for label in classes]
    return ["Towards the rest", "Towards the class"] if classes else ["−", "+"]


def _draw_table(ax: Axes, table: DataFrame, top_k: int | None) -> Any:
    places, effects = np.arange(len(table)), table["weight_per_sd"].to_numpy()
    bars = ax.barh(places, effects, color=[PALETTE[int(each > 0)] for each in effects])
    ax.axvline(0, color=GUIDE_COLOR, linewidth=0.8)
    names = [wrapped(name) for name in table.index]
    ax.set_yticks(places, names, fontsize="small")
    ax.set(xlabel="Weight per standard deviation", ylim=(len(table) - 0.4, -0.6))
    ax.locator_params(axis="x", nbins=5)
    ax.ticklabel_format(axis="x", scilimits=(-3, 4))
    if "top_k_frequency" in table:
        title = f"Subsamples with it in the top {top_k or 'k'}"
        list_shares(ax, table["top_k_frequency"], title)
    return bars
