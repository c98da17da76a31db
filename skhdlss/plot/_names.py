"""Room for users' names of classes and features, however long."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .._utils import Axes
from ._style import plain

_LINE_LENGTH = 36
# The most that a character of a small label is likely to take, and a line, in inches.
_CHARACTER_WIDTH, _LINE_HEIGHT = 0.075, 0.17


def wrapped(name: object) -> str:
    """Return a name as Matplotlib must get it to show all of it, as it is written."""
    is_long = len(str(name)) > _LINE_LENGTH
    return plain(textwrap.fill(str(name), _LINE_LENGTH) if is_long else name)


def _extent(names: Iterable[str]) -> tuple[float, int]:
    """Return the inches of the longest line of any name, and the most lines."""
    lines = [name.split("\n") for name in names] or [[""]]
    longest = max(len(line) for each in lines for line in each)
    return _CHARACTER_WIDTH * longest, max(map(len, lines))


def fit_names(panels: Sequence[Any], width: float, pitch: float, least: float) -> None:
    """Size a new figure for the names on the vertical axes.

    A row of panels takes `width` inches beside the names, and `pitch` for each name or
    `least` in all.
    """
    names = [[label.get_text() for label in ax.get_yticklabels()] for ax in panels]
    n_rows, n_columns = panels[0].get_gridspec().get_geometry()
    for column in range(n_columns):
        width += max((_extent(each)[0] for each in names[column::n_columns]), default=0)
    pitch += _LINE_HEIGHT * (max(_extent(each)[1] for each in names) - 1)
    height = max(least, 1.3 + pitch * max(map(len, names)))
    panels[0].figure.set_size_inches(max(width, 5.5), n_rows * height)


def list_shares(ax: Axes, shares: Any, title: str) -> None:
    """Write a percentage for each name down the right-hand side."""
    side = ax.secondary_yaxis("right")
    labels = ["" if np.isnan(share) else f"{share:.0%}" for share in shares]
    side.set_yticks(range(len(labels)), labels, fontsize="small")
    side.tick_params(length=0)
    side.set_ylabel(title)


def place_legend(
    ax: Any, handles: Sequence[Any], names: Sequence[object], owns_figure: bool
) -> Any:
    """Add a legend below the display's own figure, which grows, or else in `ax`."""
    labels = [wrapped(name) for name in names]
    if not owns_figure:
        return ax.legend(handles, labels, fontsize="small")
    (width, height), (longest, n_lines) = ax.figure.get_size_inches(), _extent(labels)
    n_rows = -(-len(labels) // max(1, int(width / (0.6 + longest))))
    ax.figure.set_size_inches(width, height + _LINE_HEIGHT * n_rows * n_lines)
    place = {"loc": "outside lower center", "ncols": -(-len(labels) // n_rows)}
    return ax.figure.legend(handles, labels, fontsize="small", **place)
