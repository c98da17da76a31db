"""The folds on which a rule is refitted to get held-out scores."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

from .._utils import TINY, Array
from ._labels import Labels, has_freedom
from ._sample import Sample

DEFAULT_FOLDS = 5


@dataclass(frozen=True)
class Folds:
    """The full fit, first, and then each refit.

    Attributes
    ----------
    weights : (n_fits, n_distinct_rows), each row's weight in each fit.
    tested : (n_fits, n_distinct_rows), whether each fit must score each row.
    given_tested : (n_fits, n_given_rows), the same for the user's rows.
    """

    weights: Array
    tested: Array
    given_tested: Array

    def pooled(self, scores: Iterable[Array], sample: Sample, n_scores: int) -> Array:
        """Give the user's rows the scores of the folds that test them, on average.

        Each fold's scores have shape (n_scores, n_tested). A row of no fold gets NaN.
        """
        total = np.zeros((n_scores, len(sample.positions)))
        for fold, found in enumerate(scores, 1):
            rows = np.flatnonzero(self.given_tested[fold])
            places = np.cumsum(self.tested[fold])[sample.positions[rows]] - 1
            total[:, rows] += found[:, places]
        times = self.given_tested.sum(axis=0)
        total /= np.where(times, times, np.nan)
        return total

    def training_shares(self, labels: Labels) -> Array | float:
        """Return Σ1/n over each score's two sides: the full fit's over a fold's.

        That is (K − 1)/K for K even folds.
        """
        if len(self.weights) == 1:
            return 1.0
        own = np.array([np.bincount(labels.codes, each) for each in self.weights])
        noise = 1 / own + 1 / np.maximum(own.sum(axis=1, keepdims=True) - own, TINY)
        shares = noise[0] / noise[1:].mean(axis=0)
        return shares[1:] if labels.n_classes == 2 else shares


def make_folds(
    cv: Any, X: Any, sample: Sample, needs_variances: bool, batches: Any = 0
) -> Folds:
    """Read `cv`, skipping folds that lack a class or, if needed, a variance.

    With `cv=False` there is only the full fit. X is for the user's own splitter.
    Dealt folds share out each of the distinct rows' `batches` evenly.
    """
    given, distinct = sample.given, sample.distinct
    n_rows, kept = len(given.codes), sample.positions >= 0
    if cv is False:
        none = np.zeros((1, n_rows), dtype=bool)
        return Folds(distinct.weights[None], none[:, : len(sample.rows)], none)
    if cv is None or isinstance(cv, Integral):
        splits = _dealt_splits(sample, int(cv or DEFAULT_FOLDS), batches)
    else:
        splits = _given_splits(cv, X, sample)

    def by_distinct_row(values: Array) -> Array:
        return np.bincount(sample.positions[kept], values[kept], len(sample.rows))

    weights, given_tested = [distinct.weights], [np.zeros(n_rows, dtype=bool)]
    for times, test in splits:
        fold_weights = by_distinct_row(given.weights * times)
        sizes = np.bincount(distinct.codes, fold_weights > 0)
        has_variances = sizes.max() > 1 and has_freedom(fold_weights.sum(), len(sizes))
        if sizes.all() and (has_variances or not needs_variances):
            weights.append(fold_weights)
            given_tested.append(np.zeros(n_rows, dtype=bool))
            given_tested[-1][test] = kept[test]
    if len(weights) == 1 and not (cv is None or isinstance(cv, Integral)):
        raise ValueError(
            "`cv` gave no usable fold: each must train on every class. A generator of "
            "splits is spent after one fit, so pass the splitter, or a list of splits."
        )
    tested = [by_distinct_row(rows) > 0 for rows in given_tested]
    return Folds(np.array(weights), np.array(tested), np.array(given_tested))


def _given_splits(cv: Any, X: Any, sample: Sample) -> Iterator[tuple[Array, Array]]:
    """Yield how many times each of the user's rows is trained on, and the test rows."""
    index = np.arange(len(sample.y))
    splitter = check_cv(cv, sample.y, classifier=True)
    for train, test in splitter.split(X, sample.y, sample.groups):
        try:
            train, test = index[train], index[test]
        except IndexError as error:
            raise ValueError(
                f"`cv` holds rows beyond the {len(index)} of X. A list of splits suits "
                "only the rows that it was made for; pass the splitter instead."
            ) from error
        yield np.bincount(train, minlength=len(index)), test


def _dealt_splits(
    sample: Sample, n_folds: int, batches: Any
) -> Iterator[tuple[Array, Array]]:
    """Yield the same for dealt folds. Each holds out part of every tied row."""
    labels = sample.distinct
    tied = labels.codes < 0 if labels.tied is None else labels.tied
    turns, periods = np.full((2, len(tied)), -1)
    if (rows := np.flatnonzero(~tied)).size:
        rows = rows[np.broadcast_to(batches, len(tied))[rows].argsort(kind="stable")]
        groups = None if labels.groups is None else labels.groups[rows]
        turns[rows], periods[rows] = _deal(labels.codes[rows], groups, n_folds)
        n_folds = periods.max() if periods.max() > 1 else n_folds
    tied_shares = tied * np.maximum(1 / n_folds, 1 / labels.weights)
    for fold in range(n_folds):
        is_held = (periods > 1) & (fold % periods == turns)
        if (held := sample.spread(tied_shares + is_held, 0.0)).any():
            yield 1 - held, held > 0


def _deal(codes: Array, groups: Array | None, n_folds: int) -> tuple[Array, Array]:
    """Deal each class's rows, or groups, round-robin; return their turns and periods.

    There are no more folds than the second largest class can fill. A smaller class is
    dealt again and again, so that every fold has the same mix of classes. A row or
    group that is all of its class has the period 1, and is never held out.
    """
    units, strata, sizes = np.arange(len(codes)), codes, np.bincount(codes)
    if groups is not None:
        units, strata, sizes = _stratify_groups(groups, codes)
    order = np.argsort(strata, kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - np.searchsorted(strata[order], strata[order])
    n_folds = int(np.sort(sizes[sizes > 1])[-2:].min(initial=n_folds))
    periods = np.minimum(sizes, n_folds)[strata]
    return (ranks % periods)[units], periods[units]


def _stratify_groups(groups: Array, codes: Array) -> tuple[Array, Array, Array]:
    """Put the groups in order of appearance, and each with its rarest class.

    Returns each row's group, each group's class, and the groups that hold each class.
    """
    _, first_rows, groups = np.unique(groups, return_index=True, return_inverse=True)
    groups = np.argsort(np.argsort(first_rows))[groups]
    holds = np.zeros((len(first_rows), codes.max() + 1), dtype=bool)
    holds[groups, codes] = True
    sizes = holds.sum(axis=0)
    by_rarity = np.lexsort((holds.argmax(axis=0), sizes))
    return groups, by_rarity[holds[:, by_rarity].argmax(axis=1)], sizes


def shuffled_tests(labels: Labels, n_folds: int, rng: np.random.Generator) -> Array:
    """Deal the rows in a random order; return whether each fold tests each row."""
    order = np.argsort(
        rng.permutation(labels.units.max() + 1)[labels.units], kind="stable"
    )
    turns = np.empty_like(order)
    turns[order] = _deal(labels.codes[order], labels.units[order], n_folds)[0]
    return turns == np.unique(turns)[:, None]
