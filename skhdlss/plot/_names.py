"""Room for users' names of classes and features, however long."""

import textwrap
from collections.abc import Sequence
from typing import Any

from .._utils import Axes
from ._style import add_legend

_LINE_LENGTH = 36
# The most that a character of a small label is likely to take, and a line, in inches.
CHARACTER_WIDTH, LINE_HEIGHT = 0.075, 0.17


def wrapped(name: object) -> str:
    """Break a long name into lines, so that all of it shows."""
    text = str(name)
    return text if len(text) <= _LINE_LENGTH else textwrap.fill(text, _LINE_LENGTH)


def longest_line(names: Sequence[str]) -> int:
    """Count the characters in the longest line of any name."""
    return max(len(line) for name in names for line in name.split("\n"))


def fit_names(figure: Any, names: Sequence[str], width: float, pitch: float) -> None:
    """Size a new figure for a column of names, with `width` inches beside them."""
    pitch += LINE_HEIGHT * max(name.count("\n") for name in names)
    width += CHARACTER_WIDTH * longest_line(names)
    figure.set_size_inches(max(width, 5.5), max(2.6, 1.3 + pitch * len(names)))


def place_legend(
    ax: Axes, handles: Sequence[Any], names: Sequence[object], owns_figure: bool
) -> Any:
    """Add a legend below the display's own figure, which grows, or else in `ax`."""
    labels = [wrapped(name) for name in names]
    if not owns_figure:
        return add_legend(ax, handles, labels)
    figure: Any = ax.figure
    width, height = figure.get_size_inches()
    most = max(1, int(width / (0.6 + CHARACTER_WIDTH * longest_line(labels))))
    n_rows = -(-len(labels) // most)
    n_lines = n_rows * max(label.count("\n") + 1 for label in labels)
    figure.set_size_inches(width, height + LINE_HEIGHT * n_lines)
    n_columns, below = -(-len(labels) // n_rows), "outside lower center"
    return add_legend(figure, handles, labels, loc=below, ncols=n_columns)
