"""A histogram that also serves values which are all but equal."""

from typing import TYPE_CHECKING, Any

import numpy as np

from .._typing import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def histogram(ax: "Axes", values: Array, **style: Any) -> Any:
    """Draw a histogram and return its artists. Equal values make one narrow bar."""
    low, high = values.min(), values.max()
    margin = 0.01 * (abs(high) or 1.0)
    if high - low < 1e-6 * margin:
        edges = np.array([low - margin, high + margin])
    else:
        edges = np.linspace(low, high, 1 + min(40, int(np.sqrt(len(values))) + 1))
    return ax.hist(values, edges.tolist(), **style)[2]
