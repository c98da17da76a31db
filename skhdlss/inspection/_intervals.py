"""Cross-validated figures as sums over independent units, and their intervals.

Each figure is a mean over the classes of a mean over rows. The variance of such a mean
comes from how the units, rows or groups, differ within their class. Cross-validation
errs by more than that, since each unit also trains the models that score the others.
The two allowances below were chosen so that intervals cover the final model's true
figure; see benchmarks.coverage.
"""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from .._data import Labels
from .._utils import Array

# Where one row sways another's prediction, the sway is mutual. That can double the
# variance.
_DEPENDENCE = 2.0
# A sample can lack the few confident errors that make up a small log loss, so its
# interval allows for this share of a row at even odds.
_UNSEEN_ERRORS = 0.3


@dataclass(frozen=True)
class Figure:
    """An estimate, and what each unit adds to its error."""

    value: float
    errors: Array


class Design:
    """The class and the unit of each prediction, in which classes count equally."""

    def __init__(self, labels: Labels, rows: Array) -> None:
        self.codes, self.units = labels.codes[rows], labels.units[rows]
        self.n_classes = labels.n_classes
        weights = 1 / np.bincount(rows)[rows]
        self.shares = weights / np.bincount(self.codes, weights)[self.codes]
        cells = np.zeros((self.n_classes, self.units.max() + 1))
        np.add.at(cells, (self.codes, self.units), self.shares)
        # Kish's effective number of units in each class, and Satterthwaite's freedom.
        sizes = 1 / np.square(cells).sum(axis=1)
        freedoms = np.maximum(sizes - 1, 1)
        self._corrections = np.sqrt(sizes / freedoms)[self.codes]
        self.size = self.n_classes**2 / np.sum(1 / sizes)
        self.freedom = np.sum(1 / sizes) ** 2 / np.sum(1 / (sizes**2 * freedoms))

    def mean(self, values: Array) -> Figure:
        """Return the balanced mean of one value a prediction."""
        means = np.bincount(self.codes, self.shares * values)
        errors = self.shares * (values - means[self.codes]) * self._corrections
        # Rounding is removed, so that a perfect score is 1 and equal scores tie.
        value = float(means.mean().round(12))
        return Figure(value, np.bincount(self.units, errors) / self.n_classes)

    def auc(self, scores: Array) -> Figure:
        """Return the mean AUC over pairs of classes, with DeLong's errors.

        Each class's score is judged against every other class in turn. `scores` has a
        column for each class.
        """
        wins = np.zeros(len(self.codes))
        for code, column in enumerate(scores.T):
            is_own = self.codes == code
            own, rest = (column[each] for each in (is_own, ~is_own))
            wins[is_own] += _share_below(own, rest, self.shares[~is_own])
            wins[~is_own] += (1 - _share_below(rest, own, self.shares[is_own])) / (
                self.n_classes - 1
            )
        # Each pair of rows has been counted at both of its ends.
        found = self.mean(wins)
        return Figure(found.value / 2, found.errors)

    def share_interval(self, figure: Figure, confidence: float) -> tuple[float, float]:
        """Return Wilson's interval for an accuracy or an AUC."""
        p = figure.value
        spread = figure.errors @ figure.errors / max(p * (1 - p), 1e-9)
        step = (
            self._quantile(confidence) ** 2 * _DEPENDENCE * max(spread, 1 / self.size)
        )
        half = np.sqrt(step * p * (1 - p) + step**2 / 4)
        low, high = (p + step / 2 + np.array([-half, half])) / (1 + step)
        return np.clip(low, 0, figure.value), np.clip(high, figure.value, 1)

    def loss_interval(self, figure: Figure, confidence: float) -> tuple[float, float]:
        """Return the like for a log loss, whose variance grows in step with it."""
        loss, quantile = figure.value, self._quantile(confidence)
        variance = _DEPENDENCE * figure.errors @ figure.errors
        unseen = quantile**2 * _UNSEEN_ERRORS * np.log(self.n_classes) / self.size
        step = quantile**2 * variance / (loss or 1.0) + unseen
        half = np.sqrt(step * loss + step**2 / 4)
        high = loss + step / 2 + half
        return loss**2 / high, high

    def difference(
        self, figure: Figure, best: Figure, confidence: float
    ) -> tuple[float, float, float]:
        """Return a paired difference and its interval."""
        gap, errors = figure.value - best.value, figure.errors - best.errors
        # One more unit, on which the models disagree, keeps a tie from seeming exact.
        variance = _DEPENDENCE * errors @ errors + 1 / self.size**2
        half = self._quantile(confidence) * np.sqrt(variance)
        return gap, gap - half, gap + half

    def _quantile(self, confidence: float) -> float:
        return stats.t.ppf((1 + confidence) / 2, self.freedom)


def _share_below(values: Array, others: Array, weights: Array) -> Array:
    """Return the share of the others' weight below each value; a tie counts half."""
    order = np.argsort(others)
    below = np.r_[0, weights[order].cumsum()] / weights.sum()
    ordered = others[order]
    ends = ordered.searchsorted(values), ordered.searchsorted(values, "right")
    return (below[ends[0]] + below[ends[1]]) / 2
