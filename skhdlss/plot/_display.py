"""What every display has: its axes, and the parts of its docstrings that recur."""

from inspect import cleandoc
from string import Template
from typing import Any

from ._style import get_panels

_PARTS = {
    "axes": """\
ax_ : matplotlib.axes.Axes
    The first panel, or the only one.
axes_ : list of matplotlib.axes.Axes
    All the panels.
figure_ : matplotlib.figure.Figure
    The figure they are in.""",
    "ax": """\
ax : Axes or array-like of Axes, default=None
    One for each panel. None makes a new figure.""",
}
_RETURNS = "\n\nReturns\n-------\n$name\n    The display, drawn."


class Display:
    """A figure whose public methods all draw it and return it, as their docs then say.

    In a docstring, `$from_result` is the parameters of the class and options of `plot`.
    """

    def __init_subclass__(cls) -> None:
        cls.__doc__ = Template(cleandoc(cls.__doc__ or "")).safe_substitute(_PARTS)
        own = cls.__doc__.partition("\n\nAttributes")[0].rpartition("\n\n")[2]
        parts = _PARTS | {"name": cls.__name__}
        parts["from_result"] = f"{own}\n**options\n    Passed to :meth:`plot`."
        for name, member in vars(cls).items():
            method = getattr(member, "__func__", member)
            if name == "plot" or name.startswith("from_"):
                text = cleandoc(method.__doc__ or "") + _RETURNS
                method.__doc__ = Template(text).safe_substitute(parts)

    def _make_panels(self, ax: Any, n_panels: int = 1) -> None:
        self.axes_ = get_panels(ax, n_panels)
        self.ax_, self.figure_ = self.axes_[0], self.axes_[0].figure
