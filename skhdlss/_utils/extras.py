"""Optional dependencies, imported on use."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import matplotlib.axes
    import pandas

# For annotations. An alias is evaluated only on demand, so it imports nothing.
type Axes = matplotlib.axes.Axes
type DataFrame = pandas.DataFrame

_EXTRAS = {"pandas": "pandas", "matplotlib": "plot", "tqdm": "progress"}


def import_extra(name: str) -> ModuleType:
    """Import a module of an optional dependency, or say which extra installs it."""
    package = name.partition(".")[0]
    try:
        return import_module(name)
    except ImportError as error:
        extra = _EXTRAS[package]
        raise ImportError(
            f"This feature needs {package}. Install it, or install skhdlss with its "
            f"`{extra}` extra: pip install '.[{extra}]' in a clone."
        ) from error
