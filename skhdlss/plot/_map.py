"""Rows in one plane, marked by class and coloured by class or by another variable."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._data import encode_labels
from .._utils import Array, import_extra
from ._names import place_legend
from ._style import GUIDE_COLOR, PALETTE, plain, series_style


def draw_map(
    ax: Any,
    classes: list[Any],
    points: Mapping[str, Array],
    labels: Mapping[str, Array],
    colors: Mapping[str, Any] | None,
    owns_figure: bool,
) -> tuple[dict[tuple[int, str, Any], Any], Any]:
    """Return the scatter of each set and class, and the legend.

    The first set is drawn hollow if another follows it.
    """
    seen = (label for name in points for label in labels[name].tolist())
    names = list(dict.fromkeys([*classes, *seen]))
    styles = [series_style(code) for code in range(len(names))]
    entries, paints, drawn = list(zip(names, styles, strict=True)), None, {}
    if colors is not None:
        entries = [(name, style | {"color": GUIDE_COLOR}) for name, style in entries]
        paints, levels = _paint(ax, {name: colors[name] for name in points}, points)
        entries += levels
    for level, (name, places) in enumerate(points.items()):
        is_hollow = level == 0 and len(points) > 1
        for label, style in zip(names, styles, strict=True):
            rows = np.array([each == label for each in labels[name].tolist()])
            rows &= np.isfinite(places).all(axis=1)
            color = style["color"] if paints is None else paints[name][rows]
            drawn[0, name, label] = ax.scatter(
                *places[rows].T,
                s=22,
                alpha=0.8,
                marker=style["marker"],
                edgecolors=color,
                facecolors="none" if is_hollow else color,
            )
        if len(points) > 1:
            fill = "none" if is_hollow else "full"
            entries.append(
                (name, {"color": GUIDE_COLOR, "marker": "o", "fillstyle": fill})
            )
    if len(classes) == 2:
        ax.axvline(0, color=GUIDE_COLOR, linestyle="--", linewidth=1)
        ax.set(xlabel="Score", ylabel="First orthogonal principal component")
    else:
        ax.set(xlabel="First discriminant axis", ylabel="Second discriminant axis")
        ax.set_aspect("equal", adjustable="datalim")
    line = import_extra("matplotlib.lines").Line2D
    handles = [line([], [], **{"linestyle": ""} | style) for _, style in entries]
    return drawn, place_legend(ax, handles, [name for name, _ in entries], owns_figure)


def _paint(
    ax: Any, colors: Mapping[str, Any], points: Mapping[str, Array]
) -> tuple[dict[str, Array], list[tuple[Any, dict[str, Any]]]]:
    """Return each row's colour, and the legend's entries for the variable's levels.

    Numbers with more levels than the palette has get a colour bar instead.
    """
    matplotlib = import_extra("matplotlib")
    for name, each in colors.items():
        encode_labels(
            each, "color_test" if name == "Test" else "color", len(points[name])
        )
    values = np.concatenate([np.asarray(each) for each in colors.values()])
    levels, codes = encode_labels(values, "color", len(values))
    entries = []
    if values.dtype.kind in "iuf" and len(levels) > len(PALETTE):
        scale = matplotlib.cm.ScalarMappable(cmap="viridis")
        paints = scale.to_rgba(values)
        title = getattr(next(iter(colors.values())), "name", None)
        ax.figure.colorbar(scale, ax=ax, label=plain(title or ""))
    else:
        many = matplotlib.colormaps["turbo"](np.linspace(0, 1, len(levels)))
        few = matplotlib.colors.to_rgba_array(PALETTE)
        palette = few if len(levels) <= len(few) else many
        paints = palette[codes]
        for level, color in zip(levels.tolist(), palette, strict=False):
            entries.append((level, {"color": color, "linestyle": "-", "linewidth": 6}))
    ends = np.cumsum([len(each) for each in points.values()])[:-1]
    return dict(zip(points, np.split(paints, ends), strict=True)), entries
