"""Less confidence for a row that is unlike the training rows.

Let D be the root mean square of a row's z-scores, and D₉₀ its upper decile among the
training rows, each left out of its own z-scores. Scores are divided by max(1, D/D₉₀).
"""

from dataclasses import dataclass

import numpy as np

from .._data import COLUMNS, Matrix
from .._linalg import column_spreads
from .._utils import TINY, Array

# This share of the median deviation is added to each, and no z-score counts as larger
# than the second number, so that a few columns cannot decide D.
_DEVIATION_FLOOR, _LARGEST_Z = 0.1, 10
# The quantile is the lower of two rows, whatever the rounding of the weights.
_ORDINARY = 0.9 - 1e-9


@dataclass(frozen=True)
class Softening:
    """The z-scores of some columns, and D₉₀. Pickles store it."""

    columns: Array
    means: Array
    scales: Array
    limit: float

    def divisors(self, rows: Matrix) -> Array:
        """Return what each row's scores are divided by."""
        probes = rows.take(self.columns, COLUMNS)
        found = probes.by_row(lambda x: _distances((x - self.means) / self.scales))
        return np.maximum(found / self.limit, 1)


def fit_softening(
    probes: Matrix, columns: Array, weights: Array
) -> tuple[Softening, Array]:
    """Return the softening by these columns, and the rows' divisors when held out."""
    means, deviations = column_spreads(probes, weights)
    floor = _DEVIATION_FLOOR * np.median(deviations) + TINY

    def left_out(values: Array, shares: Array) -> Array:
        rest = np.maximum(1 - shares[:, None], TINY)
        offsets = (values - means) / rest
        variances = deviations**2 / rest - shares[:, None] * offsets**2
        return _distances(offsets / (np.sqrt(np.maximum(variances, 0)) + floor))

    found = probes.by_row(left_out, weights / weights.sum())
    decile = np.quantile(found, _ORDINARY, weights=weights, method="inverted_cdf")
    fitted = Softening(columns, means, deviations + floor, float(decile) or np.inf)
    return fitted, np.maximum(found / fitted.limit, 1)


def _distances(z_scores: Array) -> Array:
    z_scores.clip(-_LARGEST_Z, _LARGEST_Z, out=z_scores)
    return np.sqrt(np.vecdot(z_scores, z_scores) / z_scores.shape[1])
