"""The rule of `SignatureClassifier`: recursive elimination, and then a blend."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._data import COLUMNS
from .._linalg import RidgeProblem, ridge_problem
from .._solvers import Verdict, top_columns
from .._utils import Array
from .blending import BlendFit, Family, HeldOut, run_fits
from .problem import Problem, Rule
from .views import View, make_views

# The sizes that are judged, besides the one asked for.
_SIZES = 1, 2, 3, 5, 10, 20, 50, 100
# Elimination starts from the most relevant columns: this many, or four times the
# largest size. It drops half at a time down to the second number, and then a third.
_CANDIDATES, _CAREFUL_FROM, _KEPT = 1000, 160, 2 / 3
# Multiples of the mean eigenvalue of the chosen columns.
_RIDGES = np.array([1e-5, 1e-3, 0.03, 0.3, 3])
# Their weights: a power of the relevance, of which even the least has a little.
_FINAL_POWER, _LEAST_RELEVANCE = 1.0, 1e-6
# This share of the typical deviation is added to that of each rank, as some are rare.
_SCALE_FLOOR = 0.1


@dataclass(frozen=True)
class _Search:
    """A way to eliminate: a view, a power of the relevance, and a ridge."""

    view: int
    power: float
    ridge: float


# The first suits markers that each tell the classes apart, and uses ranks if it may.
# The second also keeps columns that only cancel the noise of others, as in spectra.
# It fits noise more readily, so it must win by a standard error.
_SEARCHES = _Search(-1, 1.0, 3.0), _Search(0, 0.5, 0.003)


@dataclass(frozen=True)
class SignatureFit(BlendFit):
    """A blend on the chosen columns.

    Attributes
    ----------
    choices : the columns of the full fit, and then of each fold.
    curve : rows of the sizes, and their held-out errors, losses and standard errors.
    """

    choices: tuple[Array, ...] = ()
    curve: Array | None = None


@dataclass(frozen=True)
class Signature(Rule):
    """So many columns; or with None, the fewest that do about as well as any number."""

    size: int | None
    ranks: bool
    is_tuned = is_searched = True
    needs_square = False

    def solve(self, problem: Problem, fold: int = 0) -> SignatureFit:
        views, knots = make_views(problem, self.ranks)
        n_columns = problem.matrix.shape[1]
        sizes = np.unique(np.minimum([*_SIZES, self.size or 1], n_columns))[::-1]
        wanted = None if self.size is None else int(np.argmax(sizes <= self.size))
        count = max(_CANDIDATES, 4 * sizes[0])
        starts = [views[search.view].candidates(count) for search in _SEARCHES]
        views = [view.prefetched(np.unique(starts)) for view in views]

        def fit(number: int, fold: int) -> list[Family]:
            search, columns = _SEARCHES[number], starts[number][fold]
            chosen = list(
                _eliminate(problem, views[search.view], fold, search, columns, sizes)
            )
            return [*_refit(problem, views, fold, chosen)]

        families = run_fits(problem, len(_SEARCHES), fit)
        held_out = HeldOut(problem, families, len(_RIDGES))
        numbers = np.arange(len(families[0])).reshape(len(_SEARCHES), len(views), -1)

        def priors(search: int, size: int) -> Array:
            return np.where(
                np.isin(numbers, numbers[search, :, size]), 0, -np.inf
            ).ravel()

        verdicts = [held_out.judge(fold) for fold in range(len(families))]
        picks = [_choose(verdict, numbers, wanted) for verdict in verdicts]
        mixtures = [
            held_out.mixture(each, priors(*pick))
            for each, pick in zip(verdicts, picks, strict=True)
        ]
        choices = [
            each[numbers[search, 0, size]].columns
            for each, (search, size) in zip(families, picks, strict=True)
        ]
        curve = np.full((4, len(sizes)), np.nan)
        curve[0] = sizes
        if verdict := verdicts[0]:
            for size, best in enumerate(_best_families(verdict, numbers)):
                error = verdict.error(
                    verdict.mixture(priors(best // numbers[0].size, size))
                )
                curve[1:, size] = (
                    error,
                    verdict.family_losses[best],
                    verdict.standard_errors[best],
                )
        blend = held_out.fit(views, knots, mixtures)
        return SignatureFit(**vars(blend), choices=tuple(choices), curve=curve[:, ::-1])


def _best_families(verdict: Verdict, numbers: Array) -> Array:
    """Return the family of least loss for each size, favouring the first search."""
    losses = verdict.family_losses[numbers]
    losses[1:] += verdict.standard_errors[numbers[1:]]
    families = numbers.reshape(-1, numbers.shape[-1])
    best = losses.reshape(families.shape).astype(np.float32).argmin(axis=0)
    return families[best, np.arange(families.shape[1])]


def _choose(
    verdict: Verdict | None, numbers: Array, size: int | None
) -> tuple[int, int]:
    """Return the places of the best search, and of the size, which fall."""
    if verdict is None:
        return 0, size or 0
    best = _best_families(verdict, numbers)
    if size is None:
        losses = verdict.family_losses[best]
        limit = losses.min() + verdict.standard_errors[best[losses.argmin()]]
        size = int(np.flatnonzero(losses <= limit)[-1])
    return best[size] // numbers[0].size, size


def _eliminate(
    problem: Problem,
    view: View,
    fold: int,
    search: _Search,
    columns: Array,
    sizes: Array,
) -> Iterator[Array]:
    """Yield the columns that are left at each of the sizes, which fall."""
    part, ridge = _pose(problem, view, fold, columns), np.array([search.ridge])
    for size in sizes:
        while (count := len(columns)) > size:
            weights = _weights(view, fold, columns, search.power, not view.is_ranked)
            coef = part.solve(ridge, weights).mixed(np.ones(1))[0]
            effects = np.linalg.norm(coef, axis=0) * view.deviations[fold, columns]
            following = count // 2 if count > _CAREFUL_FROM else int(count * _KEPT)
            kept = np.sort(
                top_columns(effects.astype(np.float32), max(following, size))
            )
            columns, part = columns[kept], part.take(kept)
        yield columns


def _refit(
    problem: Problem, views: list[View], fold: int, chosen: list[Array]
) -> Iterator[Family]:
    """Fit each view on each of these sets of columns, which are nested."""
    for number, view in enumerate(views):
        part, earlier = _pose(problem, view, fold, chosen[0]), chosen[0]
        for columns in chosen:
            part, earlier = part.take(np.searchsorted(earlier, columns)), columns
            ridges = _RIDGES * max(1, part.n_rows / len(columns))
            path = part.solve(ridges, _weights(view, fold, columns, _FINAL_POWER, True))
            yield Family.of(number, columns, path, fold)


def _pose(problem: Problem, view: View, fold: int, columns: Array) -> RidgeProblem:
    rows = view.rows.take(columns, COLUMNS).loaded()
    return ridge_problem(rows, problem.labels_of(fold), problem.folds.tested[fold])


def _weights(
    view: View, fold: int, columns: Array, power: float, standardise: bool
) -> Array:
    """Return a power of each column's relevance, over its variance if asked."""
    weights = (
        np.maximum(view.relevance[fold, columns], _LEAST_RELEVANCE, dtype=float)
        ** power
    )
    scales = view.deviations[fold, columns]
    if view.is_ranked:
        scales = scales + _SCALE_FLOOR * np.sqrt(np.mean(scales**2))
    return (
        weights / np.where(scales > 0, scales, np.inf) ** 2 if standardise else weights
    )
