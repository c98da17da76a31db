"""Rows as points, marked by class and coloured by class or by another variable."""

from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np

from .._data import encode_labels
from .._utils import Array, Axes, import_extra
from ._style import GUIDE_COLOR, PALETTE, plain, series_style


def draw_points(
    ax: Axes,
    classes: list[Any],
    points: Mapping[str, Array],
    labels: Mapping[str, Array],
    colors: Mapping[str, Any] | None,
    hollow: list[str],
) -> tuple[dict[tuple[str, Any], Any], list[tuple[Any, dict[str, Any]]]]:
    """Return the scatter of each set and class, and the legend's names and styles.

    The sets that `hollow` names get hollow markers.
    """
    labels = {name: np.asarray(labels[name]).astype(object) for name in points}
    names = list(dict.fromkeys(chain(classes, *labels.values())))
    styles = [series_style(code) for code in range(len(names))]
    entries, paints, drawn = list(zip(names, styles, strict=True)), None, {}
    if colors is not None:
        entries = [(name, style | {"color": GUIDE_COLOR}) for name, style in entries]
        paints, levels = _paint(ax, {name: colors[name] for name in points}, points)
        entries += levels
    for name, places in points.items():
        for label, style in zip(names, styles, strict=True):
            rows = (labels[name] == label) & np.isfinite(places).all(axis=1)
            color = style["color"] if paints is None else paints[name][rows]
            drawn[name, label] = ax.scatter(
                places[rows, 0],
                places[rows, 1],
                s=20,
                alpha=0.8,
                marker=style["marker"],
                edgecolors=color,
                facecolors="none" if name in hollow else color,
            )
        if hollow:
            fill = {"fillstyle": "none" if name in hollow else "full"}
            entries.append((name, {"color": GUIDE_COLOR, "marker": "o"} | fill))
    return drawn, entries


def _paint(
    ax: Any, colors: Mapping[str, Any], points: Mapping[str, Array]
) -> tuple[dict[str, Array], list[tuple[Any, dict[str, Any]]]]:
    """Return each row's colour, and the legend's entries for the variable's levels.

    Numbers with more levels than the palette has get a colour bar instead.
    """
    matplotlib = import_extra("matplotlib")
    for name, each in colors.items():
        argument = "color_test" if name == "Test" else "color"
        encode_labels(each, argument, len(points[name]))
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
