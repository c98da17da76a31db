"""The rows' scores along a model's direction: in training, held out and in a test."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter1d

from .._utils import Array, Axes, check_parameter, import_extra
from ..inspection import map_coordinates, orthogonal_components, score_sets
from ._display import Display
from ._map import draw_points
from ._names import place_legend, wrapped
from ._style import GUIDE_COLOR, plain, series_style

_GRID_SIZE = 512
_GOLDEN_RATIO = (1 + 5**0.5) / 2


@dataclass(kw_only=True, eq=False, repr=False)
class ProjectionDisplay(Display):
    """Each class's scores, with the training rows beside rows the model has not seen.

    With many features the training rows look far better separated than new rows will,
    and may pile on one score. Build a display with :meth:`from_estimator`.

    Parameters
    ----------
    classes : array-like of shape (n_classes,)
        The labels, in the order of the scores' columns.
    scores : dict of str to ndarray
        For each set of rows, such as "Training", scores shaped like those of
        ``decision_function``. NaN is not drawn.
    labels : dict of str to ndarray
        The labels of each set.
    components : dict of str to ndarray, default=None
        A second coordinate for each score. With it, the display is a scatter plot.
    coordinates : dict of str to ndarray of shape (n_rows, 2), default=None
        With them, the display is one map of those sets of rows.
    colors : dict of str to array-like, default=None
        What colours the rows of each set in a map. None is their classes.

    Attributes
    ----------
    points_ : dict
        The ``PathCollection`` for each panel number, set and class.
    legend_ : matplotlib.legend.Legend
        The legend: below the panels of a new figure, else in the first panel.
    $axes

    Examples
    --------
    >>> from skhdlss import HDLSSGeometricGenerator, MaximalDataPiling
    >>> from skhdlss.plot import ProjectionDisplay
    >>> X, y = HDLSSGeometricGenerator(c=0.2, random_state=0).sample(20, 20)
    >>> display = ProjectionDisplay.from_estimator(MaximalDataPiling().fit(X, y), X, y)
    >>> {name: len(set(scores.round(6))) for name, scores in display.scores.items()}
    {'Training': 2, 'Held out': 40}
    """

    classes: ArrayLike
    scores: Mapping[str, Array]
    labels: Mapping[str, Array]
    components: Mapping[str, Array] | None = None
    coordinates: Mapping[str, Array] | None = None
    colors: Mapping[str, Any] | None = None

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: ArrayLike,
        y: ArrayLike,
        *,
        X_test: ArrayLike | None = None,
        y_test: ArrayLike | None = None,
        kind: str = "density",
        held_out: bool | None = None,
        groups: ArrayLike | None = None,
        color: ArrayLike | None = None,
        color_test: ArrayLike | None = None,
        ax: Any = None,
    ) -> Self:
        """Score a fitted model's training rows and unseen rows, and draw them.

        Parameters
        ----------
        estimator : fitted estimator
            A classifier with ``decision_function``, or a pipeline or search that ends
            in one. It must be linear, or a blend, for a "plane" or a "map" of two
            classes.
        X, y : array-like
            The rows and labels that it was fitted on.
        X_test, y_test : array-like, default=None
            Other rows and their labels. A map takes new classes too, or no labels.
        kind : {"density", "plane", "map"}, default="density"
            "density" draws the scores of each set of rows under their densities.
            "plane" draws the score against the training rows' first principal
            component orthogonal to the direction, as the last step sees them.
            "map" draws all classes in one panel, on the first two coordinates of
            ``transform``, and never draws training scores. For two classes it has the
            axes of "plane".
        held_out : bool, default=None
            Whether to draw held-out scores of the training rows, which "plane" cannot.
            None means only if there are no test rows. They come from refitting clones
            without sample weights, as for the "auc" of
            :func:`~skhdlss.inspection.diproperm`.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group are held out together.
        color, color_test : array-like, default=None
            For a map, a variable to colour the rows of X and of `X_test` by, such as
            their batch or age. Markers still show the classes.
        ax : Axes or array-like of Axes, default=None
            As in :meth:`plot`.
        """
        check_parameter("kind", kind, ["density", "plane", "map"])
        if (X_test is None) != (y_test is None) and (kind != "map" or X_test is None):
            raise ValueError("Give both `X_test` and `y_test`, or neither.")
        if held_out and kind == "plane":
            raise ValueError(
                "Each held-out row has a direction of its own, so they share no plane. "
                "Use kind='density', or pass `X_test` and `y_test`."
            )
        if held_out is None:
            held_out = kind != "plane" and X_test is None
        if kind == "map" and not held_out and X_test is None:
            raise ValueError("A map needs held-out scores or `X_test`.")
        test = None if X_test is None else (X_test, y_test)
        classes, scores, labels = score_sets(estimator, X, y, groups, held_out, test)
        tables = [X] if X_test is None else [X, X_test]
        extras: dict[str, Any] = {}
        is_colored = color is not None or color_test is not None
        if kind == "map":
            points = map_coordinates(estimator, scores, labels["Training"], tables)
            colors = {"Held out": color, "Test": color_test}
            if is_colored and any(colors[name] is None for name in points):
                raise ValueError(
                    "Colour every row that is drawn: `color` is for the held-out rows "
                    "of X, and `color_test` for `X_test`."
                )
            extras = {"coordinates": points, "colors": colors if is_colored else None}
        elif is_colored:
            raise ValueError("`color` and `color_test` are for kind='map'.")
        elif unknown := {*labels.get("Test", classes).tolist()} - {*classes.tolist()}:
            raise ValueError(
                f"`y_test` holds {unknown.pop()!r}, which is not among the model's "
                f"classes {classes.tolist()}. Leave out those rows, or use kind='map'."
            )
        if kind == "plane":
            across = orthogonal_components(estimator, tables)
            extras = {"components": dict(zip(scores, across, strict=True))}
        return cls(classes=classes, scores=scores, labels=labels, **extras).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : Axes or array-like of Axes, default=None
            One for two classes or a map, else one a class. None makes a new figure.
        """
        classes = np.asarray(self.classes).tolist()
        is_single = len(classes) == 2 or self.coordinates is not None
        self._make_panels(ax, 1 if is_single else len(classes))
        self.points_: dict[tuple[int, str, Any], Any] = {}
        for number, panel in enumerate(self.axes_):
            points, hollow = self._prepare_panel(panel, number, classes)
            rows = points, self.labels, self.colors, hollow
            drawn, entries = draw_points(panel, classes, *rows)
            self.points_ |= {(number, *key): each for key, each in drawn.items()}
            if len(classes) == 2:
                panel.axvline(0, color=GUIDE_COLOR, linestyle="--", linewidth=1)
            elif not is_single:
                panel.set_title(wrapped(classes[number]), fontsize="medium")
        line = import_extra("matplotlib.lines").Line2D
        handles = [line([], [], **{"linestyle": ""} | style) for _, style in entries]
        names = [name for name, _ in entries]
        self.legend_ = place_legend(self.ax_, handles, names, ax is None)
        return self

    def _prepare_panel(
        self, ax: Axes, number: int, classes: list[Any]
    ) -> tuple[Mapping[str, Array], list[str]]:
        """Draw all but the rows. Return each set's points, and the hollow sets."""
        ax.set(xlabel="Score", ylabel="First orthogonal principal component")
        if self.coordinates is not None:
            if len(classes) > 2:
                ax.set_xlabel("First discriminant axis")
                ax.set_ylabel("Second discriminant axis")
                ax.set_aspect("equal", adjustable="datalim")
            return self.coordinates, list(self.coordinates)[:-1]
        ax.locator_params(axis="x", nbins=6)
        points = {name: _column(each, number) for name, each in self.scores.items()}
        if self.components is not None:
            for name, scores in points.items():
                points[name] = np.c_[scores, _column(self.components[name], number)]
            return points, list(points)[1:]
        grid = _grid(np.concatenate(list(points.values())))
        for level, (name, scores) in enumerate(points.items()):
            for code, label in enumerate(classes):
                shown = scores[np.asarray(self.labels[name]) == label]
                _draw_density(ax, shown, grid, -level, series_style(code)["color"])
            # Heights that spread evenly, however many rows there are.
            spread = np.arange(len(scores)) * _GOLDEN_RATIO % 1
            points[name] = np.c_[scores, -level - 0.05 - 0.25 * spread]
        names = [plain(name) for name in points]
        ax.set_yticks(0.1 - np.arange(len(names)), names, rotation=90, va="center")
        ax.tick_params(axis="y", length=0)
        ax.set(xlim=grid[[0, -1]], ylim=(0.62 - len(names), 0.62), ylabel="")
        return points, []


def _column(values: Array, number: int) -> Array:
    return np.reshape(values, (len(values), -1))[:, number]


def _grid(scores: Array) -> Array:
    """Return the edges of narrow bins that cover the scores, with room for tails."""
    low, high = np.nanmin(scores), np.nanmax(scores)
    margin = 0.15 * max(high - low, 1e-6 * abs(high)) or 1.0
    return np.linspace(low - margin, high + margin, _GRID_SIZE + 1)


def _draw_density(
    ax: Axes, scores: Array, grid: Array, base: float, color: str
) -> None:
    """Draw a Gaussian kernel estimate at a fixed height; a pile becomes a spike."""
    if not (scores := scores[~np.isnan(scores)]).size:
        return
    # Silverman's rule, whose use of the quartiles keeps a partial pile sharp.
    spread = min(scores.std(), np.ptp(np.percentile(scores, [25, 75])) / 1.34)
    width = 0.9 * spread * len(scores) ** -0.2 / (grid[1] - grid[0])
    counts = np.histogram(scores, grid)[0].astype(np.float64)
    density = gaussian_filter1d(counts, max(width, 1.0), mode="constant")
    heights = base + 0.55 * density / density.max()
    ax.fill_between(
        (grid[1:] + grid[:-1]) / 2,
        base,
        heights,
        where=(density > 0).tolist(),
        facecolor=(color, 0.25),
        edgecolor=color,
    )
