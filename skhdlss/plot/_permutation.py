"""A permutation test: the statistic against its null distribution."""

from typing import Any, Self

from numpy.typing import ArrayLike

from ..inspection import PermutationResult, diproperm
from ._names import place_legend
from ._style import PALETTE, get_axes, histogram

_AXIS_LABELS = {
    "mean_difference": "Difference of the mean projections",
    "t": "t statistic of the projections",
    "auc": "AUC of the held-out scores",
}


class PermutationDisplay:
    """A histogram of the statistic under permuted labels, and a line at the true ones.

    Build one with :meth:`from_estimator` or :meth:`from_result`.

    Parameters
    ----------
    result : PermutationResult
        What :func:`~skhdlss.inspection.diproperm` returned.

    Attributes
    ----------
    bars_ : matplotlib.container.BarContainer
        The null distribution.
    line_ : matplotlib.lines.Line2D
        The statistic for the true labels.
    legend_ : matplotlib.legend.Legend
        The legend, which states p and z.
    ax_ : matplotlib.axes.Axes
        The axes.
    figure_ : matplotlib.figure.Figure
        The figure they are in.

    Examples
    --------
    >>> from skhdlss import MeanDifference, HDLSSGeometricGenerator
    >>> from skhdlss.plot import PermutationDisplay
    >>> X, y = HDLSSGeometricGenerator(c=0.2, random_state=0).sample(20, 20)
    >>> display = PermutationDisplay.from_estimator(
    ...     MeanDifference(), X, y, n_permutations=999, random_state=0
    ... )
    >>> display.result.pvalue
    0.001
    """

    def __init__(self, result: PermutationResult) -> None:
        self.result = result

    @classmethod
    def from_result(cls, result: PermutationResult, *, ax: Any = None) -> Self:
        """Draw a test that has been run.

        Parameters
        ----------
        result : PermutationResult
            What :func:`~skhdlss.inspection.diproperm` returned.
        ax : Axes, default=None
            None makes a new figure.

        Returns
        -------
        PermutationDisplay
            The display, drawn.
        """
        return cls(result).plot(ax)

    @classmethod
    def from_estimator(
        cls, estimator: Any, X: ArrayLike, y: ArrayLike, *, ax: Any = None, **test: Any
    ) -> Self:
        """Run the test and draw it.

        Parameters
        ----------
        estimator, X, y : object
            As in :func:`~skhdlss.inspection.diproperm`.
        ax : Axes, default=None
            None makes a new figure.
        **test
            Passed to :func:`~skhdlss.inspection.diproperm`.

        Returns
        -------
        PermutationDisplay
            The display, drawn.
        """
        return cls(diproperm(estimator, X, y, **test)).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : Axes, default=None
            None makes a new figure.

        Returns
        -------
        PermutationDisplay
            This display.
        """
        result, null = self.result, self.result.null_distribution
        self.ax_ = get_axes(ax)
        self.figure_ = self.ax_.figure
        self.bars_ = histogram(self.ax_, null, color=PALETTE[0])
        self.line_ = self.ax_.axvline(result.statistic, color=PALETTE[1], linewidth=2)
        self.ax_.set(xlabel=_AXIS_LABELS[result.statistic_name], ylabel="Permutations")
        names = [
            f"{len(null):,} permutations",
            f"True labels: p = {result.pvalue:.2g}, z = {result.z_score:.1f}",
        ]
        self.legend_ = place_legend(
            self.ax_, [self.bars_, self.line_], names, ax is None
        )
        return self
