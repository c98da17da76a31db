"""The folds on which a rule is refitted to get held-out scores."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

from .._utils import Array
from ._labels import has_freedom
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

    @property
    def training_share(self) -> float:
        """The mean share of the rows that a refit sees: (K − 1)/K for K folds."""
        totals = self.weights.sum(axis=1)
        return totals[1:].mean() / totals[0] if len(totals) > 1 else 1.0


def make_folds(cv: Any, X: Any, sample: Sample, needs_variances: bool) -> Folds:
    """Read `cv`, skipping folds that lack a class or, if needed, a variance.

    With `cv=False` there is only the full fit. X is for the user's own splitter.
    """
    given, distinct = sample.given, sample.distinct
    n_rows, kept = len(given.codes), sample.positions >= 0
    if cv is False:
        none = np.zeros((1, n_rows), dtype=bool)
        return Folds(distinct.weights[None], none[:, : len(sample.rows)], none)
    if cv is None or isinstance(cv, Integral):
        splits = _dealt_splits(sample, int(cv or DEFAULT_FOLDS))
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
    tested = [by_distinct_row(rows) > 0 for rows in given_tested]
    return Folds(np.array(weights), np.array(tested), np.array(given_tested))


def _given_splits(cv: Any, X: Any, sample: Sample) -> Iterator[tuple[Array, Array]]:
    """Yield how many times each of the user's rows is trained on, and the test rows."""
    index = np.arange(len(sample.y))
    splitter = check_cv(cv, sample.y, classifier=True)
    for train, test in splitter.split(X, sample.y, sample.groups):
        yield np.bincount(index[train], minlength=len(index)), test


def _dealt_splits(sample: Sample, n_folds: int) -> Iterator[tuple[Array, Array]]:
    """Yield the same for dealt folds. Each holds out part of every tied row."""
    labels = sample.distinct
    tied = labels.codes < 0 if labels.tied is None else labels.tied
    dealt = np.full(len(tied), -1)
    if not tied.all():
        groups = None if labels.groups is None else labels.groups[~tied]
        dealt[~tied], n_folds = _deal(labels.codes[~tied], groups, n_folds)
    tied_shares = tied * np.maximum(1 / n_folds, 1 / labels.weights)
    for fold in range(n_folds):
        held = sample.spread(tied_shares + (dealt == fold), 0.0)
        if held.any():
            yield 1 - held, held > 0


def _deal(codes: Array, groups: Array | None, n_folds: int) -> tuple[Array, int]:
    """Deal each class's rows, or groups, round-robin; return the folds and K.

    A row or group that is all of its class gets -1, and is never held out.
    """
    units, strata, sizes = np.arange(len(codes)), codes, np.bincount(codes)
    if groups is not None:
        units, strata, sizes = _stratify_groups(groups, codes)
    order = np.argsort(strata, kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - np.searchsorted(strata[order], strata[order])
    n_folds = int(sizes[sizes > 1].min(initial=n_folds))
    return np.where(sizes[strata] > 1, ranks % n_folds, -1)[units], n_folds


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
