"""Move a batch that `fit` did not see onto the reference, without its labels."""

import warnings
from functools import cached_property
from typing import Any

import numpy as np

from .._classifiers import AutoDiscriminant
from .._fitting import WorseThanChanceWarning
from .._linalg import column_moments, is_spread
from .._utils import TINY, Array, evenly
from ._evidence import MOST_ROWS, contrast_sizes, strengths
from ._floors import MOSTLY_FLOOR, Floors, floors
from ._gains import is_nearly_noiseless, likeliest_gains
from ._imputation import infer_columns
from ._mixes import likely_mixes
from ._seen_batches import slide

# So many columns show whether the reference is like spectra.
_SAMPLED_COLUMNS = 200


class NewBatch:
    """A batch's rows, beside the reference of a fitted `BatchAdjuster`.

    The batches of one call share `rules`, the classifiers fitted to the reference.
    """

    def __init__(self, rows: Array, adjuster: Any, rules: dict[bytes, Any]) -> None:
        self.rows, self.adjuster, self.rules = rows, adjuster, rules
        self.reference = adjuster.reference_rows_
        # An adjuster that version 0.2.0 pickled knows no classes, and adjusts in full.
        self.is_old = not hasattr(adjuster, "classes_")
        self.floor = Floors(adjuster.floors_, adjuster.floor_shares_)
        self.counts, self.means, squares = column_moments(rows)
        self.deviations = np.sqrt(squares / (self.counts - 1).clip(1))
        self.varies = is_spread(self.deviations, self.means)
        self.is_usable = is_spread(adjuster.deviations_, adjuster.means_)
        self.measured = self.varies & self.is_usable
        self.is_mostly_floor = self.floor.shares >= MOSTLY_FLOOR

    @cached_property
    def members(self) -> Array:
        """Whether each row of the reference is in each class."""
        classes = self.adjuster.reference_classes_
        return classes == np.arange(classes.max() + 1)[:, None]

    @cached_property
    def class_moments(self) -> tuple[Array, Array]:
        """The reference's class means, about its own mean, and their variances."""
        counts, means, squares = column_moments(self.reference, self.members)
        return means, squares / counts.clip(1)

    @property
    def mix(self) -> Array:
        """The estimated share of each class."""
        return self.mixes[1] @ self.mixes[0]

    @cached_property
    def mixes(self) -> tuple[Array, Array]:
        """The mixes of classes that the batch may have, and their chances."""
        columns, units = self.measured, self.adjuster.deviations_[self.measured]
        if len(self.members) == 1 or not columns.any():
            return self.members.mean(axis=1)[None], np.ones(1)
        rule = self._rule()
        held_out = np.nan_to_num(rule.held_out_scores_.reshape(len(self.reference), -1))
        shift = (self.means - self.adjuster.means_)[columns] / units
        # What no mix of classes explains of the shift is a batch effect, or chance.
        between = self.class_moments[0][:, columns] / units
        effects = shift - np.linalg.lstsq(between.T, shift, 1e-8)[0] @ between
        chance = (self.deviations[columns] / units) ** 2 / self.counts[columns]
        size = max(0.0, np.mean(effects**2 - chance) - 1 / len(self.reference))
        effects *= np.sqrt(size / (np.mean(effects**2) + TINY))
        rows = evenly(self.rows, MOST_ROWS)[:, columns] - self.means[columns]
        rows = np.nan_to_num(rows * self.gains[columns] / self.deviations[columns])
        scores = (rows + shift) @ rule.coef_.T
        return likely_mixes(
            held_out, self.members, scores, (rule.coef_ * effects).T, size
        )

    def _rule(self) -> Any:
        """Return a linear classifier of the reference, in the measured columns."""
        if (key := self.measured.tobytes()) not in self.rules:
            rows = self._standard_reference(self.measured)
            with warnings.catch_warnings(
                action="ignore", category=WorseThanChanceWarning
            ):
                self.rules[key] = AutoDiscriminant(ranks=False).fit(
                    rows,
                    self.adjuster.reference_classes_,
                    batch=self.adjuster.reference_batches_,
                )
        return self.rules[key]

    @cached_property
    def strength(self) -> Array:
        """How much of each column's adjustment to make: 0 if a mix explains it all."""
        if self.is_old:
            return np.ones(len(self.means))
        own = evenly(self.rows, MOST_ROWS) - self.adjuster.means_
        others = evenly(np.arange(len(self.reference)), MOST_ROWS)
        others = np.union1d(others, self.members.argmax(axis=1))
        members, mixes = self.members[:, others], self.mixes[0]
        weights = np.full((len(mixes), len(own)), 1 / len(own))
        contrasts = np.c_[weights, -mixes / members.sum(axis=1) @ members]
        sizes, errors = contrast_sizes(np.r_[own, self.reference[others]], contrasts)
        overall = (sizes / errors)[[0, 1], sizes.argmin(axis=1)].max()
        # No mix takes a column's mean outside the range of its class means.
        means, shift = self.class_moments[0], self.means - self.adjuster.means_
        beyond = np.abs(shift - shift.clip(means.min(axis=0), means.max(axis=0)))
        errors = np.maximum(self.deviations, self.adjuster.deviations_) * np.sqrt(
            1 / self.counts.clip(1) + 1 / members.sum(axis=1).min()
        )
        by_column = np.divide(beyond, errors, out=0 * beyond, where=self.measured)
        is_known = (self.counts > 1) & ~np.isnan(self.floor.least)
        return strengths(overall, by_column) * is_known

    @cached_property
    def gains(self) -> Array:
        """What mends the matched deviations, if the reference is like spectra."""
        squares = np.einsum("ij,ij->j", self.reference, self.reference)
        units, gains = np.sqrt(squares / len(self.reference)), np.ones(len(squares))
        is_smooth = is_spread(units, self.adjuster.means_) & ~self.is_mostly_floor
        is_complete = self.counts == len(self.rows)
        columns = np.flatnonzero(self.varies & is_smooth & is_complete)
        sample = columns[:: 1 + len(columns) // _SAMPLED_COLUMNS]
        if is_nearly_noiseless(self.reference[:, sample] / units[sample]):
            factors = (self.adjuster.deviations_ / (self.deviations + TINY))[columns]
            rows = (self.rows - self.means)[:, columns] * factors / units[columns]
            gains[columns] = likeliest_gains(
                self.reference[:, columns] / units[columns], rows
            )
        return gains

    def adjusted(self) -> Array:
        """Return the rows as the reference's instrument would have measured them."""
        rows = self.rows
        if self.strength.any():
            is_dwd = self.adjuster.method == "dwd"
            moved = self._slid() if is_dwd else self._matched()
            # Where all of it is wanted, this leaves no rounding error in a floor.
            moved -= (1 - self.strength) * (moved - rows)
            rows = np.where(self.strength > 0, moved, rows)
        self._infer_absent(rows)
        return rows

    def _aims(self) -> tuple[Array, Array]:
        """Return the means and deviations of the reference at this batch's mix."""
        if len(self.members) == 1:
            return self.adjuster.means_, self.adjuster.deviations_
        means, variances = self.class_moments
        centre = self.mix @ means
        deviations = np.sqrt(self.mix @ (variances + (means - centre) ** 2))
        if (is_refined := self.gains != 1).any():
            # The gains have found the ratios between columns, whatever the mix.
            ratios = deviations[is_refined] / self.adjuster.deviations_[is_refined]
            deviations[is_refined] *= np.exp(np.log(ratios).mean()) / ratios
        return self.adjuster.means_ + centre, deviations

    def _keeps_floor(self, own: Floors) -> Array:
        return self.floor.is_same(own) & (not self.is_old)

    def _slid(self) -> Array:
        shift = slide(self.rows, self.reference + self._aims()[0])
        return self.rows - shift * ~self._keeps_floor(floors(self.rows))

    def _matched(self) -> Array:
        """Give the batch the reference's deviations, and its means or its floors.

        Nothing is shrunk, since that leaves noise of its own in each column, which
        drowns the fine differences that tell spectra apart. A floor that moved would
        take most rows to another rank.
        """
        (means, deviations), own = self._aims(), floors(self.rows)
        has_floor = self._keeps_floor(own) | np.where(
            self.varies, self.floor.both_have(own), self.is_mostly_floor
        )
        factors = (
            deviations * self.gains / np.where(self.varies, self.deviations, np.inf)
        )
        moved = (self.rows - np.where(has_floor, own.least, self.means)) * factors
        return moved + np.where(has_floor, self.floor.least, means)

    def _infer_absent(self, rows: Array) -> None:
        """Infer, in place, the columns that the reference has and the batch lacks.

        Gaps would not do: a rule for spectra cancels large common variations between
        its columns, and leaving one out upsets the balance.
        """
        is_constant = (self.counts == len(rows)) & ~self.varies
        # A column that has ties may be constant by chance.
        is_constant &= (self.strength == 1) | (self.floor.shares == 0)
        absent = ((self.counts == 0) | is_constant) & self.is_usable
        # A column that is mostly zero, or had gaps in training, is better left a gap.
        absent &= ~self.is_mostly_floor & ~np.isnan(self.reference.sum(axis=0))
        means, units = self.adjuster.means_, self.adjuster.deviations_
        if (measured := self.measured).any() and absent.any():
            new = np.nan_to_num((rows[:, measured] - means[measured]) / units[measured])
            known, targets = map(self._standard_reference, (measured, absent))
            inferred = infer_columns(known, targets, new)
            rows[:, absent] = means[absent] + inferred * units[absent]

    def _standard_reference(self, columns: Array) -> Array:
        scores = self.reference[:, columns] / self.adjuster.deviations_[columns]
        return np.nan_to_num(scores, copy=False)
