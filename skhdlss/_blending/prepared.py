"""The first step: remove the rows' levels, and fill the gaps."""

from dataclasses import dataclass

from .._data import Labels, Matrix
from .gaps import Gaps, fit_gaps
from .levels import Levels, choose_references, fit_levels


@dataclass(frozen=True)
class Prepared:
    """The training rows as the views see them, and what was done to them."""

    rows: Matrix
    levels: Levels | None
    gaps: Gaps


def prepare(
    rows: Matrix, labels: Labels, normalize: bool | str, n_references: int | None = None
) -> Prepared:
    """Prepare the rows. With `n_references`, only that many columns give the level."""
    gaps, has_gaps = fit_gaps(rows, labels.weights)
    filled, is_forced = gaps.fill(rows) if has_gaps else rows, normalize != "auto"
    found = fit_levels(rows, filled, labels, is_forced) if normalize else None
    if found is None:
        return Prepared(filled, None, gaps)
    rule, levels = found
    if n_references is not None:
        # References take the place of markers, which pays only for counts.
        if not (n_references and (is_forced or rule.is_counts)):
            return Prepared(filled, None, gaps)
        rule = choose_references(rule, levels, filled, labels.weights, n_references)
        levels = rule.measure(rows)
    rows = rule.remove(rows, levels)
    return Prepared(gaps.fill(rows) if has_gaps else rows, rule, gaps)
