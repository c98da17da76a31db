"""The first step: remove the rows' levels, and fill the gaps."""

from dataclasses import dataclass, replace

import numpy as np

from .._data import Labels, Matrix
from .._linalg import column_spreads
from .._utils import Array
from .gaps import Gaps, fit_gaps
from .levels import Levels, choose_references, fit_levels


@dataclass(frozen=True)
class Prepared:
    """The training rows as the views see them, and what was done to them.

    `deviations` are the columns' standard deviations before the levels were removed.
    """

    rows: Matrix
    deviations: Array
    gaps: Gaps
    levels: Levels | None = None

    def take(self, columns: Array) -> Prepared:
        """Return what is done to some sorted columns, which include any references."""
        levels = None if self.levels is None else self.levels.take(columns)
        return replace(self, gaps=self.gaps.take(columns), levels=levels)


def prepare(
    rows: Matrix, labels: Labels, normalize: bool | str, n_references: int | None = None
) -> Prepared:
    """Prepare the rows. With `n_references`, only that many columns give the level."""
    means, deviations = column_spreads(rows, labels.weights)
    gaps, filled = fit_gaps(rows, labels.weights, means), rows
    if has_gaps := np.isnan(means).any():
        means, deviations = column_spreads(filled := gaps.fill(rows), labels.weights)
    filled.require_finite(deviations)
    plain, is_forced = Prepared(filled, deviations, gaps), normalize is True
    if not normalize or n_references == 0:
        return plain
    if not (rule := fit_levels(filled, labels.weights, means, deviations, is_forced)):
        return plain
    # References take the place of a signature's markers, which pays only for counts.
    is_certain = is_forced or rule.is_counts
    if n_references and not is_certain:
        return plain
    levels = rule.measure(rows)
    if not is_certain and rule.tells_classes_apart(levels, labels):
        return plain
    rule = rule.for_followers(levels, labels.weights, means, deviations)
    if n_references:
        rule = choose_references(rule, levels, filled, labels.weights, n_references)
        levels = rule.measure(rows)
    rows = rule.remove(rows, levels)
    return Prepared(gaps.fill(rows) if has_gaps else rows, deviations, gaps, rule)
