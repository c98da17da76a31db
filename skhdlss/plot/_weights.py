"""A model's weights along a spectrum, or along any other row of ordered columns."""

from typing import Any, Self

import numpy as np
from sklearn.frozen import FrozenEstimator

from .._data import frame_labels
from .._utils import DataFrame, import_extra
from ..inspection import rank_features
from ._display import Display
from ._names import wrapped
from ._style import GUIDE_COLOR, PALETTE


class WeightDisplay(Display):
    """Each column's weight per standard deviation, in the order of the columns.

    If most labels are rising or falling numbers, such as wavelengths, they form the
    horizontal axis, and the other columns, such as covariates, are left out. Otherwise
    the axis gives positions. Build one with :meth:`from_estimator`.

    Parameters
    ----------
    weights : pandas.DataFrame
        A row for each feature, and a column for each class that the weights point to.

    Attributes
    ----------
    lines_ : list of matplotlib.lines.Line2D
        The weights in each panel: there is one for two classes, else one a class.
    $axes
    """

    def __init__(self, weights: DataFrame) -> None:
        self.weights = weights

    @classmethod
    def from_estimator(cls, estimator: Any, X: Any, y: Any, *, ax: Any = None) -> Self:
        """Draw the weights that :func:`~skhdlss.inspection.rank_features` gives.

        Parameters
        ----------
        estimator : fitted estimator
            A linear classifier or a blend, or a pipeline or search that ends in one.
        X, y : array-like
            The training rows, which give the standard deviations, and their classes.
        $ax
        """
        places = range(np.shape(X)[1])
        ranking = rank_features(
            FrozenEstimator(estimator), X, y, feature_names=places, n_subsamples=0
        )
        if ranking.index.get_level_values(-1).inferred_type != "integer":
            raise ValueError(
                f"The step {ranking.attrs['after_step']!r} makes new columns, so those "
                "of X have no weights. Pass the steps after it, and its output as X."
            )
        found, classes = ranking["weight_per_sd"], ranking.attrs["classes"]
        is_binary = len(classes) == 2
        weights = found.to_frame(classes[1]) if is_binary else found.unstack(0)[classes]
        # A column that was dropped ahead of a non-linear step is not in the ranking.
        weights = weights.reindex(places, fill_value=0.0)
        return cls(weights.set_axis(frame_labels(X) or places)).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw the display.

        Parameters
        ----------
        $ax
        """
        n_panels, (weights, title) = self.weights.shape[1], _along_axis(self.weights)
        if ax is None:
            size = 9, 1.4 + 1.6 * n_panels
            ax = import_extra("matplotlib.pyplot").subplots(
                n_panels, sharex=True, sharey=True, figsize=size, layout="constrained"
            )[1]
        self._make_panels(ax, n_panels)
        self.lines_ = []
        for panel, (label, curve) in zip(self.axes_, weights.items(), strict=True):
            panel.axhline(0, color=GUIDE_COLOR, linewidth=0.8)
            self.lines_ += panel.plot(curve, PALETTE[0], linewidth=1)
            panel.set(title=f"Towards {wrapped(label)}", ylabel="Weight per SD")
            panel.xaxis.set_inverted(not weights.index.is_monotonic_increasing)
        self.axes_[-1].set_xlabel(title)
        return self


def _along_axis(weights: DataFrame) -> tuple[DataFrame, str]:
    """Index the weights by their places on the horizontal axis, and name that axis."""
    numbers = import_extra("pandas").to_numeric(weights.index.map(str), errors="coerce")
    numbered = weights.set_axis(numbers)[numbers.notna()]
    steps = np.diff(numbered.index)
    # Numbers in no order are identifiers, such as those of genes.
    if len(numbered) > len(weights) / 2 and (all(steps >= 0) or all(steps <= 0)):
        return numbered, "Column"
    return weights.reset_index(drop=True), "Position of the column"
