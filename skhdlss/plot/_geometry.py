"""A data set's geometry, beside what the limit theorems assume and predict."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._utils import Axes, check_parameter
from ..inspection import GeometryReport, diagnose_geometry
from ..theory import limit_angle
from ._display import Display
from ._names import wrapped
from ._style import GUIDE_COLOR, PALETTE, histogram

_ALL_PANELS = ("distances", "spectrum", "angle")
# Below the axes a legend hides nothing, but only a new figure has room there.
_BELOW = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 4.5}


class GeometryDisplay(Display):
    """Pairwise distances, the noise spectrum, and the predicted angle and thresholds.

    Where the theory applies, the distances form narrow peaks and the eigenvalues stay
    near the shaded band. Build one with :meth:`from_data` or :meth:`from_result`.

    Parameters
    ----------
    report : GeometryReport
        What :func:`~skhdlss.inspection.diagnose_geometry` returned.

    Attributes
    ----------
    $axes

    Examples
    --------
    >>> from skhdlss import HDLSSGeometricGenerator
    >>> from skhdlss.plot import GeometryDisplay
    >>> X, y = HDLSSGeometricGenerator(c=0.5, random_state=0).sample(10, 30)
    >>> display = GeometryDisplay.from_data(X, y)
    >>> len(display.axes_), display.report.theory_applies
    (3, True)
    """

    def __init__(self, report: GeometryReport) -> None:
        self.report = report

    @classmethod
    def from_result(cls, report: GeometryReport, **options: Any) -> Self:
        """Draw a diagnosis that has been made.

        $from_result
        """
        return cls(report).plot(**options)

    @classmethod
    def from_data(cls, X: ArrayLike, y: ArrayLike, **options: Any) -> Self:
        """Diagnose two classes and draw the result.

        Parameters
        ----------
        X, y : array-like
            As in :func:`~skhdlss.inspection.diagnose_geometry`.
        **options
            Passed to :meth:`plot`.
        """
        return cls(diagnose_geometry(X, y)).plot(**options)

    def plot(
        self, ax: Any = None, *, panels: str | Sequence[str] = _ALL_PANELS
    ) -> Self:
        """Draw the display.

        Parameters
        ----------
        $ax
        panels : str or sequence of str, default=("distances", "spectrum", "angle")
            Which panels to draw.
        """
        names = list(panels) if np.ndim(panels) and len(panels) else [panels]
        for name in names:
            check_parameter("panels", name, _DRAWERS)
        self._make_panels(ax, len(names))
        for panel, name in zip(self.axes_, names, strict=True):
            title, entries = _DRAWERS[str(name)](panel, self.report)
            panel.set_title(title, fontsize="medium")
            labels, place = list(map(wrapped, entries)), _BELOW if ax is None else {}
            panel.legend(list(entries.values()), labels, fontsize="small", **place)
        if ax is None:
            self.figure_.set_figheight(self.figure_.get_figheight() + 1)
        return self


# A panel's title, and the artist for each label of its legend.
Drawn = tuple[str, dict[str, Any]]


def _draw_distances(ax: Axes, report: GeometryReport) -> Drawn:
    names = [*(f"Within {label}" for label in report.classes), "Between the classes"]
    entries = {}
    for name, distances, color in zip(names, report.distances, PALETTE, strict=False):
        style = {"histtype": "stepfilled", "facecolor": (color, 0.3)}
        bars = histogram(ax, distances, density=True, edgecolor=color, **style)
        entries[name] = bars[0]
    expected = np.sqrt(2 * report.noise_variance)
    line = ax.axvline(expected, color=GUIDE_COLOR, linestyle="--", linewidth=1)
    ax.set(xlabel="Distance between rows / √d", ylabel="Density", yticks=[])
    ax.locator_params(axis="x", nbins=5)
    title = f"Distances vary by {report.distance_spread:.1%}"
    return title, entries | {"Theory within a class: σ√2": line}


def _draw_spectrum(ax: Axes, report: GeometryReport) -> Drawn:
    shares = 100 * report.eigenvalue_shares
    (points,) = ax.plot(np.arange(1, len(shares) + 1), shares, ".-", color=PALETTE[0])
    # The eigenvalues of white noise lie between the squares of √n ± √d.
    sides = np.array([sum(report.class_sizes) - 2, report.n_features], dtype=float)
    edges = 100 * (np.sqrt(sides) @ [[1, 1], [-1, 1]]) ** 2 / sides.prod()
    band = ax.axhspan(*edges, color=GUIDE_COLOR, alpha=0.2, linewidth=0)
    ax.set(xlabel="Principal component within classes", ylabel="Share of variance (%)")
    ax.set_ylim(0, 1.15 * max(shares[0], edges[1]))
    ax.locator_params(nbins=5)
    ax.locator_params(axis="x", integer=True)
    title = f"Effective dimension {report.effective_dimension:,.0f}"
    entries = {"These data": points, "Independent features, one variance": band}
    return f"{title} of {report.n_features:,}", entries


def _draw_angle(ax: Axes, report: GeometryReport) -> Drawn:
    variance, sizes = report.noise_variance, report.class_sizes
    at_half_right_angle = np.sqrt(variance * (1 / sizes[0] + 1 / sizes[1]))
    end = 1.3 * max(report.signal_strength, report.dwd_threshold, at_half_right_angle)
    strengths = np.linspace(0, end, 200)
    angles = np.degrees([limit_angle(c, variance, *sizes) for c in strengths])
    angle = np.degrees(report.predicted_angle)
    (curve,) = ax.plot(strengths, angles, color=GUIDE_COLOR)
    (point,) = ax.plot(report.signal_strength, angle, "o", color=PALETTE[0])
    point.set(clip_on=False, zorder=3)
    entries = {"Limit": curve, "These data": point}
    if report.threshold:
        low = ax.axvline(report.threshold, color=PALETTE[2], linestyle="--")
        high = ax.axvline(report.dwd_threshold, color=PALETTE[1], linestyle=":")
        entries |= {"Threshold: MD, SVM, data piling": low, "Threshold: DWD": high}
    ax.set(xlabel="Signal strength c", ylabel="Angle to the truth (degrees)")
    ax.set(xlim=(0, end), ylim=(0, 90), yticks=range(0, 91, 15))
    ax.locator_params(axis="x", nbins=5)
    caveat = "" if report.theory_applies else " (assumptions fail)"
    return f"Predicted angle {angle:.0f}°{caveat}", entries


_DRAWERS = {
    "distances": _draw_distances,
    "spectrum": _draw_spectrum,
    "angle": _draw_angle,
}
