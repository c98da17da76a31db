"""The median distance between classes, which sets the scale of the penalties."""

import numpy as np

from .._sample import Labels
from .._typing import Array
from .spaces import CoordinateSpace, GramSpace, Space

_MAX_EXACT_ROWS = 2000
_SAMPLED_ROWS = 1000


def median_distance(space: Space, labels: Labels) -> float:
    """Return the median distance between rows of different classes.

    A pair counts by the product of its weights. Tall data of more than 2,000 rows is
    represented by about 1,000 of them, whatever their order.
    """
    codes, weights = labels.codes, labels.weights
    if isinstance(space, CoordinateSpace):
        rows = np.arange(space.n_rows)
        if space.n_rows > _MAX_EXACT_ROWS:
            rows, weights = _representatives(space, labels)
        codes = codes[rows]
        space = GramSpace.from_products(space.blocks(rows[None])[0], weights)
    assert isinstance(space, GramSpace)
    between = codes[:, None] < codes
    squares = space.squared_distances[between]
    if weights.min() == weights.max():
        middle = (len(squares) - 1) // 2
        squares.partition(middle)
        pair = squares[middle], squares[len(squares) // 2 :].min()
    else:
        order = np.argsort(squares)
        reached = np.cumsum(np.outer(weights, weights)[between][order])
        halves = reached[-1] / 2 * np.array([1 - 1e-12, 1 + 1e-12])
        pair = tuple(squares[order[np.searchsorted(reached, halves)]])
    if pair[1] <= space.resolution:  # Most pairs are one point under two labels.
        return float(np.sqrt(2 * space.scale))
    return float(max(pair[0], 0.0) ** 0.5 + pair[1] ** 0.5) / 2


def _representatives(space: Space, labels: Labels) -> tuple[Array, Array]:
    """Pick each class's rows at even quantiles of their distance from the mean."""
    mean = space.combine(labels.weights / labels.weights.sum())
    radii = space.squared_norms() - 2 * space.project(mean)
    size = max(1, _SAMPLED_ROWS // labels.n_classes)
    quantiles = (np.arange(size) + 0.5) / size
    picks = []
    for members in labels.members:
        rows = np.flatnonzero(members)
        rows = rows[np.argsort(radii[rows])]
        reached = np.cumsum(labels.weights[rows])
        picks.append(rows[np.searchsorted(reached, quantiles * reached[-1])])
    return np.concatenate(picks), np.repeat(labels.counts, size)
