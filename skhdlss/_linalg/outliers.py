"""The one rule for rows that lie far from the rest."""

import numpy as np

from .._data import Labels
from .._utils import Array

# No ordinary spread reaches this multiple of its median, and a corrupt cell passes it.
_FAR = 10


def is_outlying(sizes: Array, labels: Labels | None = None) -> Array:
    """Say which sizes are over ten times the median, or every class's median."""
    if labels is None:
        return sizes > _FAR * np.sort(sizes)[len(sizes) // 2 :][:1]
    order, counts = np.lexsort((sizes, labels.codes)), labels.counts
    halves = (np.cumsum(counts) - counts * (0.5 + 1e-9))[counts > 0]
    middles = np.searchsorted(np.cumsum(labels.weights[order]), halves)
    return sizes > _FAR * sizes[order[middles.clip(max=len(order) - 1)]].max(initial=0)
