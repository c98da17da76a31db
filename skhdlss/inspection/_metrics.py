"""Each metric of a model's predictions, with what every unit adds to its error.

A unit is a row, or a group of rows that are not independent. Every metric is built
from means within the classes, so its variance comes from how the units of a class
differ.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from .._data import Labels
from .._utils import Array
from ._intervals import HIT_DEPENDENCE, Figure

DEFAULT_METRICS = "balanced_accuracy", "roc_auc", "log_loss"
_OF_ONE_CLASS = "sensitivity", "specificity"
METRICS = *DEFAULT_METRICS, "accuracy", "average_precision", *_OF_ONE_CLASS


def read_scoring(scoring: Any) -> list[str]:
    """Return the names of the metrics that `scoring` asks for."""
    if scoring is None:
        return list(DEFAULT_METRICS)
    is_list = np.iterable(scoring) and not isinstance(scoring, str | dict)
    names = list(scoring) if is_list else [scoring]
    if not names or any(name not in METRICS for name in names):
        raise ValueError(
            f"`scoring` must be one or more of the names {METRICS}; got {scoring!r}."
        )
    return names


class Design:
    """The class, the unit and the weight of each prediction.

    `rows` has the row that each prediction is for. `strata` marks the predictions of
    models that were trained on the same mix of classes. A model leans to the classes
    that it saw most, which are those that its test rows have least of, so plain pooling
    would put a guess below chance. Instead, a stratum has the same weight in every
    class, and its scores are ranked among themselves.
    """

    def __init__(self, labels: Labels, rows: Array, strata: Array) -> None:
        self.classes, self.codes = labels.classes, labels.codes[rows]
        self.units = np.unique(labels.units[rows], return_inverse=True)[1]
        self.strata = np.unique(strata, return_inverse=True)[1]
        # A row counts once, however often it is tested.
        self.repeats = np.bincount(rows)[rows]
        self.has_replicates = self.units.max() + 1 < len(np.unique(rows))
        counts = self._table(self.strata, 1 / self.repeats)
        self.present = counts.sum(axis=0) > 0
        # Weighting the strata by their harmonic sizes gives the least variance.
        sizes = 1 / (1 / counts[:, self.present]).sum(axis=1)
        weights = sizes[self.strata] / counts[self.strata, self.codes]
        # Each prediction's share of its class, and each class's share of the rows.
        self.shares = weights / self.repeats / sizes.sum()
        self.prevalences = counts.sum(axis=0) / counts.sum()
        self.whole_counts = labels.counts
        # Kish's effective number of units in each class; 1 for an absent class.
        squares = np.square(self._table(self.units, self.shares)).sum(axis=0)
        self.sizes = 1 / np.where(self.present, squares, 1)

    def figures(self, predictions: Any, scoring: list[str]) -> dict[str, Figure | None]:
        """Return the figures by name; None where a class or an output is lacking."""
        names, labels = self.classes.tolist(), predictions["y_pred"].to_numpy()
        scores = predictions.filter(regex="^y_score").to_numpy(float)
        if scores.shape[1] == 1:
            scores = np.c_[-scores, scores]
        needs = dict.fromkeys(["roc_auc", "average_precision"], scores)
        needs["log_loss"] = predictions.filter(regex="^proba_").to_numpy(float)
        found = {}
        for metric in scoring:
            measure, outputs = getattr(self, metric), needs.get(metric, labels)
            if metric in _OF_ONE_CLASS:
                for code in [1] if len(names) == 2 else range(len(names)):
                    name = metric if len(names) == 2 else f"{metric}_{names[code]}"
                    found[name] = measure(outputs, code)
            elif outputs.size and (metric == "accuracy" or self.present.sum() > 1):
                found[metric] = measure(outputs)
            else:
                found[metric] = None
        return found

    def balanced_accuracy(self, labels: Array) -> Figure:
        """Return the mean, over the classes, of the share that is predicted right."""
        is_right = labels == self.classes[self.codes]
        found = self._mean(is_right, self.present, chance=1 / len(self.classes))
        # A model that leans to one class can be right on all its rows and on none of
        # another's, which shows no variance. Close to that extreme, each class is
        # allowed one unit that goes the other way.
        recalls = np.bincount(self.codes, self.shares * is_right, len(self.classes))
        leaning = recalls[self.present].var() / (found.value * (1 - found.value) or 1)
        units = 1 / (self.present.sum() * self.sizes[self.present])
        unseen = leaning**4 * (units @ units)
        return replace(found, dependence=HIT_DEPENDENCE, unseen=unseen)

    def accuracy(self, labels: Array) -> Figure:
        """Return the share of all rows that is predicted right."""
        is_right = labels == self.classes[self.codes]
        found = self._proportion(is_right, self.prevalences, 1 / len(self.classes))
        standard = self._mean(is_right, self.whole_counts * self.present, found.chance)
        return replace(found, mix_effect=found.value - standard.value)

    def sensitivity(self, labels: Array, code: int) -> Figure | None:
        """Return the share of a class's rows that is predicted to be of that class."""
        mix = self.present & (np.arange(len(self.classes)) == code)
        is_called = labels == self.classes[code]
        return self._proportion(is_called, mix, 1 / len(mix)) if mix.any() else None

    def specificity(self, labels: Array, code: int) -> Figure | None:
        """Return the share of the other rows that is not predicted to be of a class."""
        mix = self.prevalences * (np.arange(len(self.classes)) != code)
        is_spared = labels != self.classes[code]
        return self._proportion(is_spared, mix, 1 - 1 / len(mix)) if mix.any() else None

    def log_loss(self, probabilities: Array) -> Figure:
        """Return the mean, over the classes, of −log(probability of the true class)."""
        own = probabilities[np.arange(len(self.codes)), self.codes]
        losses = -np.log(own.clip(np.finfo(float).eps, 1))
        found = self._mean(losses, self.present, chance=np.log(len(self.classes)))
        return replace(found, is_loss=True)

    def roc_auc(self, scores: Array) -> Figure:
        """Return the mean AUC over ordered pairs of classes, with DeLong's errors."""
        wins, n_others = np.zeros(len(self.codes)), self.present.sum() - 1
        for code in np.flatnonzero(self.present):
            ranks, is_own = self._ranks(scores[:, code]), self.codes == code
            own, rest = ranks[is_own], ranks[~is_own]
            wins[is_own] += _share_below(own, rest, self.shares[~is_own])
            wins[~is_own] += _share_below(-rest, -own, self.shares[is_own]) / n_others
        # Each pair of rows has been counted at both of its ends.
        found = self._mean(wins, self.present, chance=0.5)
        return replace(found, value=found.value / 2)

    def average_precision(self, scores: Array) -> Figure:
        """Return that of the later of two classes, or its mean over several."""
        judged = self.present if len(self.classes) > 2 else np.array([False, True])
        weights = self.shares * self.prevalences[self.codes]
        precisions, moves, own_parts = np.zeros((3, len(weights)))
        for code in np.flatnonzero(judged):
            ranks, is_own = self._ranks(scores[:, code]), self.codes == code
            own = ranks[is_own]
            # A row's precision is its class's share of the rows that score as high.
            called = _weight_up_to(-own, -ranks, weights)
            precisions[is_own] = _weight_up_to(-own, -own, weights[is_own]) / called
            own_parts[is_own] = np.minimum((weights * self.repeats)[is_own] / called, 1)
            # Each row also moves the precision of the class's rows that it outscores.
            steps = self.shares[is_own] / called / judged.sum()
            moves += is_own * _weight_up_to(ranks, own, steps)
            moves -= _weight_up_to(ranks, own, steps * precisions[is_own])
        chance = self.prevalences[judged].mean()
        found = self._mean(precisions, judged, chance)
        return replace(
            self._mean(precisions, self.present, chance),  # For its size and freedom.
            value=found.value,
            errors=found.errors + self._mean(moves, self.prevalences, chance).errors,
            # A precision counts its own row as a hit, which flatters a small sample.
            bias=(1 - found.value) * self._mean(own_parts, judged, chance).value,
        )

    def _proportion(self, hits: Array, mix: Array, chance: float) -> Figure:
        """Return the share of hits among the rows of some classes, taken together."""
        found = replace(self._mean(hits, mix, chance), dependence=HIT_DEPENDENCE)
        weights = self.shares * mix[self.codes] / mix.sum()
        errors = np.bincount(self.units, weights * (hits - found.value))
        if self.has_replicates:
            correction = np.sqrt(1 + 1 / found.freedom)
            return replace(found, errors=correction * errors)
        # The variance of single hits follows from their mean, so none is estimated.
        return replace(found, errors=errors, freedom=np.inf)

    def _mean(self, values: Array, mix: Array, chance: float) -> Figure:
        """Average the values within each class, and then the classes in this mix."""
        mix = mix / mix.sum()
        means = np.bincount(self.codes, self.shares * values, len(mix))
        freedoms = np.maximum(self.sizes - 1, 1)
        scales = mix * np.sqrt(self.sizes / freedoms)
        errors = self.shares * (values - means[self.codes]) * scales[self.codes]
        variances = mix**2 / self.sizes
        return Figure(
            # Rounding is removed, so that a perfect score is 1 and equal scores tie.
            value=float((mix @ means).round(12)),
            errors=np.bincount(self.units, errors),
            size=1 / variances.sum(),
            freedom=variances.sum() ** 2 / np.sum(variances**2 / freedoms),
            chance=chance,
        )

    def _ranks(self, scores: Array) -> Array:
        """Return the share of its stratum that each score exceeds."""
        ranks = np.empty(len(scores))
        for stratum in range(self.strata.max() + 1):
            own = self.strata == stratum
            ranks[own] = _share_below(scores[own], scores[own], self.shares[own])
        return ranks.round(12)

    def _table(self, places: Array, weights: Array) -> Array:
        """Add up the weights by place and class, shape (n_places, n_classes)."""
        table = np.zeros((places.max() + 1, len(self.classes)))
        np.add.at(table, (places, self.codes), weights)
        return table


def _weight_up_to(values: Array, others: Array, weights: Array) -> Array:
    """Return the weight of the others that are no greater than each value."""
    order = np.argsort(others)
    totals = np.r_[0, weights[order].cumsum()]
    return totals[others[order].searchsorted(values, "right")]


def _share_below(values: Array, others: Array, weights: Array) -> Array:
    """Return the share of the others' weight below each value; a tie counts half."""
    below = _weight_up_to(values, others, weights)
    above = _weight_up_to(-values, -others, weights)
    return (1 + (below - above) / weights.sum()) / 2
