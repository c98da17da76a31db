"""A permutation test: the statistic against its null distribution."""

from typing import Any, Self

from numpy.typing import ArrayLike

from ..inspection import PermutationResult, diproperm
from ._display import Display
from ._names import place_legend
from ._style import PALETTE, histogram

_AXIS_LABELS = {
    "mean_difference": "Difference of the mean projections",
    "t": "t statistic of the projections",
    "auc": "AUC of the held-out scores",
}


class PermutationDisplay(Display):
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
    $axes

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
    def from_result(cls, result: PermutationResult, **options: Any) -> Self:
        """Draw a test that has been run.

        $from_result
        """
        return cls(result).plot(**options)

    @classmethod
    def from_estimator(
        cls, estimator: Any, X: ArrayLike, y: ArrayLike, *, ax: Any = None, **test: Any
    ) -> Self:
        """Run the test and draw it.

        Parameters
        ----------
        estimator, X, y : object
            As in :func:`~skhdlss.inspection.diproperm`.
        $ax
        **test
            Passed to :func:`~skhdlss.inspection.diproperm`.
        """
        return cls(diproperm(estimator, X, y, **test)).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw the display.

        Parameters
        ----------
        $ax
        """
        result, null = self.result, self.result.null_distribution
        self._make_panels(ax)
        self.bars_ = histogram(self.ax_, null, color=PALETTE[0])
        self.line_ = self.ax_.axvline(result.statistic, color=PALETTE[1], linewidth=2)
        self.ax_.set(xlabel=_AXIS_LABELS[result.statistic_name], ylabel="Permutations")
        names = [
            f"{len(null):,} permutations",
            f"True labels: p = {result.pvalue:.2g}, z = {result.z_score:.1f}",
        ]
        handles = [self.bars_, self.line_]
        self.legend_ = place_legend(self.ax_, handles, names, ax is None)
        return self
