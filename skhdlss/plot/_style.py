"""The colours, labels, axes and histograms that the displays share."""

from typing import Any

import numpy as np

from .._utils import Array, Axes, import_extra

# Okabe and Ito's colours, which stay distinct under the common kinds of colour
# blindness, without their yellow, which is faint on white.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
# For theory, thresholds and other guides.
GUIDE_COLOR = "#555555"


def series_style(index: int) -> dict[str, Any]:
    """Return the colour and marker of a series; the first 56 pairs all differ."""
    return {
        "color": PALETTE[index % len(PALETTE)],
        "marker": MARKERS[index % len(MARKERS)],
    }


def plain(label: object) -> str:
    """Return a label that Matplotlib draws as written, not as mathematics."""
    return str(label).replace("$", r"\$")


def get_panels(axes: Any, n_panels: int) -> list[Any]:
    """Return the given axes as a list, or a new figure's, at most three abreast."""
    if axes is not None:
        panels = list(np.ravel(axes))
        if len(panels) != n_panels:
            raise ValueError(
                f"This display needs {n_panels} axes, one a panel; `ax` holds "
                f"{len(panels)}. Pass that many, or None for a new figure."
            )
        return panels
    n_columns = 2 if n_panels == 4 else min(n_panels, 3)
    n_rows = -(-n_panels // n_columns)
    figure = import_extra("matplotlib.pyplot").figure(
        figsize=None if n_panels == 1 else (4 * n_columns, 3.5 * n_rows),
        layout="constrained",
    )
    return [figure.add_subplot(n_rows, n_columns, i + 1) for i in range(n_panels)]


def histogram(ax: Axes, values: Array, **style: Any) -> Any:
    """Draw a histogram and return its artists. Equal values make one narrow bar."""
    low, high = values.min(), values.max()
    margin = 0.01 * (abs(high) or 1.0)
    if high - low < 1e-6 * margin:
        edges = np.array([low - margin, high + margin])
    else:
        edges = np.linspace(low, high, 1 + min(40, int(np.sqrt(len(values))) + 1))
    return ax.hist(values, edges.tolist(), **style)[2]
