"""A row's overall level, which sequencing depth, dilution or loading sets.

A row is compared with the typical training row r on some reference columns. Its level
is the median of xⱼ/rⱼ, or Σxⱼ/Σrⱼ where too few values are positive for that, and it is
divided out. Signed data is taken for logarithms: the median of xⱼ − rⱼ is subtracted.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betainc

from .._data import COLUMNS, Labels, Matrix, least_and_median
from .._utils import TINY, Array, evenly

# This many columns say as much about a whole row as all of them do.
N_PROBES = 1000
# With fewer columns, a table is seldom of one kind of measurement.
_LEAST_COLUMNS = 100
# With more zeros than this, whole numbers are counts, and no data is logarithms.
_FEW_ZEROS = 0.05
# The median ratio needs this share of the columns to be positive in most rows.
_LEAST_POSITIVE = 0.3
# Levels tell the classes apart at this p-value, or if the classes explain this much.
_SIGNIFICANT, _MOSTLY = 1e-3, 0.8
# A signature's references come from this many of the most abundant columns.
_ABUNDANT = 200


@dataclass(frozen=True)
class Levels:
    """How to find and remove each row's level. Pickles store it.

    Attributes
    ----------
    kind : "ratio", "sum" or "difference".
    references, typical : the columns that give the level, and r.
    follows : marks the columns that vary with the level. The others are left alone.
    is_counts : whether the table holds counts.
    """

    kind: str
    references: Array
    typical: Array
    follows: Array
    is_counts: bool

    def measure(self, rows: Matrix) -> Array:
        """Return each row's level. A row that shows none gets the typical one."""
        if len(self.references) < rows.shape[1]:
            rows = rows.take(self.references, COLUMNS)
        if self.kind == "difference":
            return rows.by_row(lambda values: _medians(values - self.typical))
        if self.kind == "ratio":
            found = rows.by_row(
                lambda x: _medians(np.where(x > 0, x, np.nan) / self.typical)
            )
        else:
            absent = rows.mapped(np.isnan).project(self.typical)
            sizes = rows.mapped(lambda x: np.fmax(abs(x), 0))
            sums = sizes.project(np.ones(len(self.typical)))
            found = sums / np.maximum(self.typical.sum() - absent, TINY)
        return np.where(found > 0, found, 1.0)

    def remove(self, rows: Matrix, levels: Array | None = None) -> Matrix:
        """Return the rows without their levels, which are measured unless given."""
        levels = self.measure(rows) if levels is None else levels
        if self.kind == "difference":
            return rows.densified().mapped(_subtracted, [levels], [self.follows])
        return rows.mapped(_scaled, [1 / levels], [self.follows])

    def take(self, columns: Array) -> Levels:
        """Return the same for some sorted columns, among which are the references."""
        references = columns.searchsorted(self.references)
        return replace(self, references=references, follows=self.follows[columns])

    def tells_classes_apart(self, levels: Array, labels: Labels) -> bool:
        """Make the F test of the levels. Where it passes, the level is the signal."""
        logs = levels if self.kind == "difference" else np.log(levels)
        weights = labels.independent_weights
        logs = logs - np.average(logs, weights=weights)
        between = weights @ labels.class_means([logs])[0, labels.codes] ** 2
        explained = min(between / (weights @ logs**2 or np.inf), 1)
        within_freedom = max(weights.sum() - labels.n_classes, 1)
        p_value = betainc(within_freedom / 2, (labels.n_classes - 1) / 2, 1 - explained)
        return bool(p_value < _SIGNIFICANT or explained > _MOSTLY)

    def for_followers(
        self, levels: Array, weights: Array, means: Array, deviations: Array
    ) -> Levels:
        """Leave alone the columns that vary under half as much as the level implies."""
        implied = np.sqrt(np.cov(levels, aweights=weights, ddof=0))
        if self.kind != "difference":
            implied = implied * np.abs(means) / np.average(levels, weights=weights)
        return replace(self, follows=deviations > implied / 2)


def fit_levels(
    rows: Matrix, weights: Array, means: Array, deviations: Array, is_forced: bool
) -> Levels | None:
    """Say how to measure the levels of rows without gaps; None if they have none."""
    if np.count_nonzero(deviations) < (1 if is_forced else _LEAST_COLUMNS):
        return None
    columns = evenly(np.flatnonzero(deviations), N_PROBES)
    probes, shares = rows.take(columns, COLUMNS).cached(), weights / weights.sum()
    zeros, is_signed, is_fraction, is_large = probes.by_row(_describe) @ shares
    has_zeros = zeros > _FEW_ZEROS
    # Genotypes and marks of presence have no level, nor has a mix of signs and zeros.
    if not is_forced and (not (is_fraction or is_large) or (is_signed and has_zeros)):
        return None
    typical = probes.by_column(least_and_median, weights)[1]
    if is_signed and not has_zeros:
        kind = "difference"
    elif np.mean(is_positive := typical > 0) >= _LEAST_POSITIVE:
        kind, columns, typical = "ratio", columns[is_positive], typical[is_positive]
    else:
        kind, columns = "sum", np.flatnonzero((deviations > 0) | (means == 0))
        sizes = rows.mapped(np.abs).combine(shares) if is_signed else means
        typical = sizes[columns]
    is_counts = bool(has_zeros and not is_fraction)
    return Levels(kind, columns, typical, np.full(len(means), True), is_counts)


def choose_references(
    rule: Levels, levels: Array, filled: Matrix, weights: Array, count: int
) -> Levels:
    """Choose, one by one, a few columns whose mean best tracks the rows' levels."""
    shares = weights / weights.sum()
    means = filled.combine(shares)
    pool = np.lexsort((-means, ~rule.follows))[: max(_ABUNDANT, count)]
    values = filled.take(pool, COLUMNS).dense().T
    chosen: list[int] = []
    is_logged = rule.kind == "difference"
    for size in range(1, count + 1):
        trials = (values + values[chosen].sum(axis=0)) / size
        errors = (
            trials - levels if is_logged else np.log(np.maximum(trials, TINY) / levels)
        )
        errors = (errors - (errors @ shares)[:, None]) ** 2 @ shares
        errors[chosen] = np.inf
        chosen.append(errors.astype(np.float32).argmin())
    references = np.sort(pool[chosen])
    kind = "difference" if is_logged else "sum"
    return replace(rule, kind=kind, references=references, typical=means[references])


def _describe(values: Array) -> Array:
    """Return each row's share of zeros, and whether any is < 0, a fraction or > 2."""
    marks = values < 0, values != np.rint(values), values > 2
    return np.array([np.mean(values == 0, axis=1), *np.any(marks, axis=2)])


def _medians(values: Array) -> Array:
    """Sort each row, and return its median without NaN; 0 if nothing is left."""
    values.sort()
    count, lines = np.count_nonzero(values == values, axis=1), np.arange(len(values))
    middles = values[lines, (count - 1) // 2], values[lines, count // 2]
    return np.nan_to_num(np.mean(middles, axis=0))


def _subtracted(values: Array, levels: Array, follows: Array) -> Array:
    found = values - levels
    return found if follows.all() else np.where(follows, found, values)


def _scaled(values: Array, factors: Array, follows: Array) -> Array:
    found = values * factors
    return found if follows.all() else np.where(follows, found, values)
