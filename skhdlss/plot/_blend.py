"""Which rules an `AutoDiscriminant` relies on."""

from typing import Any, Self

import numpy as np

from .._classifiers import AutoDiscriminant
from .._models import final_rule
from .._utils import DataFrame
from ._display import Display
from ._names import place_legend
from ._style import GUIDE_COLOR, series_style

_LABELS = {
    "weighting": "Weights: dense signal to sparse",
    "ridge": "Ridge: data piling to mean difference",
}


class BlendDisplay(Display):
    """The blend's shares by weighting and by ridge, and the best held-out losses.

    Tall bars on the left of the first panel mean that many features carry the signal,
    and on the right that a few do. Each view has a colour, so you can see whether the
    ranks helped. Build a display with :meth:`from_estimator`.

    Parameters
    ----------
    table : pandas.DataFrame
        What :meth:`skhdlss.AutoDiscriminant.rule_table` returned.
    n_classes : int
        The number of classes, which sets the loss of guessing.
    covariate_share : float, default=None
        The weight of the covariates beside that of the wide columns, if there are any.

    Attributes
    ----------
    bars_ : dict
        The ``BarContainer`` for "weighting" or "ridge", and each view.
    lines_ : dict
        The line of each view's least losses.
    legend_ : matplotlib.legend.Legend
        The views, with their total shares.
    $axes

    Examples
    --------
    >>> from skhdlss import AutoDiscriminant, HDLSSGeometricGenerator
    >>> from skhdlss.plot import BlendDisplay
    >>> X, y = HDLSSGeometricGenerator(c=0.2, random_state=0).sample(20, 20)
    >>> list(BlendDisplay.from_estimator(AutoDiscriminant().fit(X, y)).lines_)
    ['values', 'ranks']
    """

    def __init__(
        self, table: DataFrame, n_classes: int, covariate_share: Any = None
    ) -> None:
        self.table = table
        self.n_classes = n_classes
        self.covariate_share = covariate_share

    @classmethod
    def from_estimator(cls, estimator: Any, *, ax: Any = None) -> Self:
        """Draw a fitted blend.

        Parameters
        ----------
        estimator : fitted estimator
            An :class:`~skhdlss.AutoDiscriminant`, or a pipeline or search that ends in
            one.
        $ax
        """
        rule = final_rule(estimator, AutoDiscriminant)
        share = rule.source_weights_[1] if rule.covariate_features_.size else None
        return cls(rule.rule_table(), len(rule.classes_), share).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw the display.

        Parameters
        ----------
        $ax
        """
        self._make_panels(ax, 3)
        by_weighting, losses, by_ridge = self.axes_
        self.bars_, self.lines_, names = {}, {}, []
        stacks: dict[str, Any] = {"weighting": 0, "ridge": 0}
        for number, (view, rules) in enumerate(self.table.groupby("view", sort=False)):
            style = series_style(number)
            for key, panel in ("weighting", by_weighting), ("ridge", by_ridge):
                shares = rules.groupby(key, sort=False)["share"].sum()
                ticks = [
                    f"{each:g}" if key == "ridge" else each for each in shares.index
                ]
                self.bars_[key, view] = panel.bar(
                    ticks, shares, bottom=stacks[key], color=style["color"]
                )
                panel.set(xlabel=_LABELS[key], ylabel="Share of the blend", ylim=(0, 1))
                stacks[key] += shares
            least = rules.groupby("weighting", sort=False)["log_loss"].min()
            (self.lines_[view],) = losses.plot(least.index, least, **style)
            names.append(f"{view.capitalize()}: {rules['share'].sum():.0%}")
        guess = losses.axhline(
            np.log(self.n_classes), color=GUIDE_COLOR, linestyle="--"
        )
        losses.set(
            xlabel=_LABELS["weighting"], ylabel="Least held-out log loss", ylim=0
        )
        losses.set_ylim(top=1.08 * losses.get_ylim()[1])
        by_ridge.tick_params(axis="x", labelsize="small")
        handles = [*self.lines_.values(), guess]
        self.legend_ = place_legend(self.ax_, handles, [*names, "Guessing"], ax is None)
        if (share := self.covariate_share) is not None:
            title = (
                f"Wide columns: {1 - share:.0%} of the model; covariates: {share:.0%}"
            )
            self.legend_.set_title(title, {"size": "small"})
        return self
