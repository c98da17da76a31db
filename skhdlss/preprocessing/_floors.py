"""A least value that many rows share: zero, or a limit of detection."""

from typing import NamedTuple

import numpy as np

from .._utils import Array

# A least value that this share of the rows have is a floor.
_FLOOR_SHARE = 0.15
# From this share, a column that stays at its floor is ordinary and not absent.
MOSTLY_FLOOR = 0.5


class Floors(NamedTuple):
    """Each column's least value, and the share of the rows that have it."""

    least: Array
    shares: Array

    def stand_ins(self, means: Array) -> Array:
        """Fill absent columns. By rank, the mean of a mostly-zero one is high."""
        return np.where(self.shares > MOSTLY_FLOOR, self.least, means)

    def both_have(self, batch: Floors) -> Array:
        """Say where many of these rows, and many of a batch, are at their least."""
        return np.minimum(batch.shares, self.shares) >= _FLOOR_SHARE

    def is_same(self, batch: Floors) -> Array:
        """Say where a batch's least value is one at which these rows tie."""
        return (batch.least == self.least) & (self.shares > 0)


def floors(values: Array) -> Floors:
    """Return the floors. A least value that only one row has gets the share 0."""
    least = np.fmin.reduce(values, axis=0)
    times = np.count_nonzero(values == least, axis=0)
    return Floors(least, times * (times > 1) / len(values))
