"""Intervals for a figure, and for the paired difference of two.

The allowances here were chosen so that the intervals hold the truth about as often as
they claim to. benchmarks.coverage measures that.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from .._utils import Array

# In cross-validation, each unit also trains the models that score the others. Where one
# row sways another's score the sway is mutual, which can double the variance. Whether a
# prediction is right depends on the score's sign alone, which keeps 2 / π of that.
SCORE_DEPENDENCE, HIT_DEPENDENCE = 2.0, 1 + 2 / np.pi
# The separation of the classes grows with the training rows: as their square root for a
# diffuse signal, and faster while a model is still finding the right features.
_LEARNING_POWER = 0.75
# A sample with few errors says little about how they vary between the units. So the
# variance of a share is drawn, by this many units, towards that of whole units that are
# either right or wrong.
_PRIOR_UNITS = 0.5
# A sample can lack the few confident errors that make up a small log loss, so its
# interval allows for this share of a row at even odds.
_UNSEEN_ERRORS = 0.15


@dataclass(frozen=True)
class Figure:
    """An estimate, and what its interval needs.

    Attributes
    ----------
    value : the estimate.
    errors : what each independent unit adds to its error.
    size, freedom : the effective number of units, and Satterthwaite's freedom.
    chance : the figure of a guess.
    dependence : the factor by which cross-validation raises its variance.
    is_loss : whether it is a log loss. Any other figure is a share, from 0 to 1.
    unseen : variance that a small sample may have, but cannot show in its errors.
    bias : how far the estimate may be above the truth, or below it if negative.
    mix_effect : what it owes to a mix of classes unlike that of the whole sample.
    studies : each study's own value, if the figure is their mean.
    """

    value: float
    errors: Array
    size: float
    freedom: float
    chance: float
    dependence: float = SCORE_DEPENDENCE
    is_loss: bool = False
    unseen: float = 0.0
    bias: float = 0.0
    mix_effect: float = 0.0
    studies: Array | None = None


def mean_of_studies(figures: list[Figure]) -> Figure:
    """Return the mean of one figure over several held-out studies."""
    count, values = len(figures), np.array([each.value for each in figures])
    return replace(
        figures[0],
        value=float(values.mean().round(12)),
        errors=np.concatenate([each.errors for each in figures]) / count,
        size=count**2 / sum(1 / each.size for each in figures),
        freedom=sum(each.freedom for each in figures),
        chance=sum(each.chance for each in figures) / count,
        unseen=sum(each.unseen for each in figures) / count**2,
        # A study that is rich in one class meets a model that saw little of that class.
        bias=sum(each.bias + each.mix_effect for each in figures) / count,
        studies=values,
    )


@dataclass(frozen=True)
class Intervals:
    """Makes intervals at one level.

    `training_share` is the share of the rows that each split of a cross-validation
    trains on. It is None for a fixed model on new rows.
    """

    confidence: float
    training_share: float | None = None

    def around(self, figure: Figure) -> tuple[float, float, float]:
        """Return a figure and the ends of its interval."""
        ends = self._loss_ends(figure) if figure.is_loss else self._share_ends(figure)
        return figure.value, *ends

    def difference(
        self, figure: Figure, other: Figure, n_rivals: int
    ) -> tuple[float, float, float]:
        """Return a paired difference and the ends of its interval.

        If `other` was chosen as the best, any of `n_rivals` could have been, so
        Bonferroni's rule applies.
        """
        gap = replace(
            figure,
            value=figure.value - other.value,
            errors=figure.errors - other.errors,
            dependence=SCORE_DEPENDENCE,
        )
        if figure.studies is not None:
            gap = replace(gap, studies=figure.studies - other.studies)
        # One more unit, on which the models disagree, keeps a tie from seeming exact.
        half = np.sqrt(self._squared_margin(gap, 1 / gap.size**2, n_rivals))
        limit = np.inf if figure.is_loss else 1.0
        return gap.value, max(gap.value - half, -limit), min(gap.value + half, limit)

    def _share_ends(self, figure: Figure) -> tuple[float, float]:
        """Return Wilson's ends: the p for which (value − p)² = step × p (1 − p)."""
        value, prior = figure.value, _PRIOR_UNITS / figure.size
        step = self._squared_margin(figure, figure.unseen + prior / figure.size)
        step /= value * (1 - value) + prior

        def end(p: float, sign: int) -> float:
            p = np.clip(p, 0, 1)
            half = np.sqrt(step * p * (1 - p) + step**2 / 4)
            return ((p + step / 2 + sign * half) / (1 + step)).round(12)

        low = end(value - max(figure.bias, 0), -1)
        high = end(value - min(figure.bias, 0), 1)
        if figure.chance < value < 1:
            # More training rows move a share away from chance, on the probit scale.
            start = ndtri(figure.chance)
            high += ndtr(start + self._growth() * (ndtri(value) - start)) - value
        return np.clip(low, 0, value), np.clip(high, value, 1)

    def _loss_ends(self, figure: Figure) -> tuple[float, float]:
        """Return the losses L for which (value − L)² = step × L."""
        loss = figure.value or np.finfo(float).eps
        unseen = loss * _UNSEEN_ERRORS * figure.chance / figure.size
        step = self._squared_margin(figure, unseen) / loss
        high = loss + step / 2 + np.sqrt(step * loss + step**2 / 4)
        # More training rows shrink a loss geometrically from that of chance.
        shrinkage = min(loss / figure.chance, 1) ** (self._growth() - 1)
        return shrinkage * figure.value**2 / high, high

    def _squared_margin(
        self, figure: Figure, added_variance: float, n_rivals: int = 1
    ) -> float:
        """Return t² times the variance, and the same for what studies add to it."""
        level = 1 - (1 - self.confidence) / (2 * n_rivals)
        within = figure.errors @ figure.errors
        margin = stdtrit(figure.freedom, level) ** 2 * (within + added_variance)
        if figure.studies is not None and (count := len(figure.studies)) > 1:
            between = figure.studies.var(ddof=1) / count - within
            margin += stdtrit(count - 1, level) ** 2 * max(between, 0)
        return margin if self.training_share is None else figure.dependence * margin

    def _growth(self) -> float:
        """Return how much better the classes may be separated by a fit to all rows."""
        return max(1 / (self.training_share or 1), 1) ** _LEARNING_POWER
