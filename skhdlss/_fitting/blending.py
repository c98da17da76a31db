"""From the ridge paths of every fold to one blended rule and its held-out scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from .._data import Labels
from .._linalg import RidgePath
from .._solvers import Blender, Mixture, Verdict, prior_mixture
from .._utils import (
    LARGEST_SMALL_SIDE,
    Array,
    map_tasks,
    row_blocks,
    single_thread_blas,
)
from .problem import Fit, Problem, Refit
from .views import View

# Held-out scores of all rules that are held at once. Tall data is judged on fewer rows.
_MOST_SCORES = 2**20
# Below this side, threads would spend their time waiting for the interpreter.
_LEAST_THREADED_SIDE = 80


class Family(NamedTuple):
    """A ridge path on some columns of one view; None is all of them."""

    view: int
    columns: Array | None
    scores: Callable[[Array], Array]
    mixed: Any

    @classmethod
    def of(
        cls, view: int, columns: Array | None, path: RidgePath, fold: int
    ) -> "Family":
        """Keep what is needed: a fold gives no coefficients, so it frees its rows."""
        return cls(view, columns, path.scores, None if fold else path.mixed)


@dataclass(frozen=True)
class BlendFit(Fit):
    """A sum of linear rules, one for each view."""

    labels: Labels
    views: list[View]
    knots: Array | None
    coefs: list[Array]
    intercept: Array
    mixture: Mixture
    refits: list[Refit] | None = None
    known_means: list[Array] = field(default_factory=list)

    def information(self) -> Array:
        # The folds' rules are weaker than the full one, so where the rows are enough to
        # be trusted, Platt's targets are too cautious.
        return np.clip(self.labels.counts * self.labels.independent_shares / 3, 1, 10)

    def scores(self) -> Array:
        pairs = zip(self.views, self.coefs, strict=True)
        return (
            sum(view.rows.project(coef) for view, coef in pairs)
            + self.intercept[:, None]
        )

    def at_means(self) -> Array:
        if not self.known_means:  # It costs a pass over each view.
            self.known_means.append(self.labels.class_means(self.scores()))
        return self.known_means[0]

    def hyperplanes(self) -> tuple[Array, Array]:
        return self.coefs[0], self.intercept - self.coefs[0] @ self.views[0].rows.origin

    def weights_per_sd(self) -> Array:
        """Return the change in the scores for one standard deviation of each column."""
        pairs = zip(self.views, self.coefs, strict=True)
        return np.sum([coef * view.deviations[0] for view, coef in pairs], axis=0)

    def slopes(self) -> Array:
        scales = self.views[0].deviations[0]
        return self.weights_per_sd() / np.where(scales, scales, np.inf)

    def lengths(self) -> Array:
        normals = self.coefs[0] if self.knots is None else self.weights_per_sd()
        return np.linalg.norm(normals, axis=1)


def run_fits(
    problem: Problem, n_parts: int, fit: Callable[[int, int], list[Family]]
) -> list[list[Family]]:
    """Call `fit(part, fold)` for each pair, and return each fold's families.

    Each call has the same BLAS threads for any `n_jobs`, and so the same rounding.
    """
    n_fits, plan, side = (
        len(problem.folds.weights),
        problem.plan,
        min(problem.matrix.shape),
    )
    tasks = [(part, fold) for fold in range(n_fits) for part in range(n_parts)]
    is_shared = _LEAST_THREADED_SIDE <= side <= LARGEST_SMALL_SIDE

    def run(part: int, fold: int) -> list[Family]:
        with single_thread_blas(side):
            return fit(part, fold)

    options: Any = {"progress": plan.progress, "description": "Fitting"}
    n_jobs = plan.n_jobs if is_shared else 1
    found = map_tasks(run, tasks, n_jobs=n_jobs, threads=True, **options)
    starts = range(0, len(found), n_parts)
    return [list(chain(*found[start : start + n_parts])) for start in starts]


class HeldOut:
    """The held-out scores of every fold's families, and mixtures fitted to them."""

    def __init__(
        self, problem: Problem, families: Sequence[Sequence[Family]], n_ridges: int
    ) -> None:
        self.problem, self.families, labels = problem, families, problem.labels
        self.shape = len(families[0]), n_ridges, labels.n_scores
        times = problem.folds.tested.sum(axis=0)
        most = _MOST_SCORES // (int(np.prod(self.shape)) * labels.n_classes)
        self.rows = rows = _evenly(labels, times > 0, max(most, 2))
        self.blender, judged = None, labels.take(rows)
        if np.count_nonzero(judged.counts) > 1:
            scores = np.zeros((*self.shape, len(rows)))
            for fold, tested in enumerate(problem.folds.tested[:, rows]):
                if tested.any():
                    scores[..., tested] += self._scores(fold, rows[tested])
            self.blender = Blender(
                scores / times[rows], judged, labels.independent_shares
            )

    def judge(self, fold: int) -> Verdict | None:
        """Judge the rules on a fold's training rows, if two classes have scores."""
        weights = self.problem.folds.weights[fold, self.rows]
        if (
            self.blender is None
            or np.count_nonzero(self.blender.labels.reweighted(weights).counts) < 2
        ):
            return None
        return self.blender.judge(weights if fold else None)

    def mixture(self, verdict: Verdict | None, priors: Array) -> Mixture:
        """Mix the families, given the logarithms of their priors."""
        return (
            verdict.mixture(priors)
            if verdict
            else prior_mixture(priors, *self.shape[1:])
        )

    def _refit(self, fold: int, mixture: Mixture) -> Refit:
        """Blend a fold's scores on the rows that it tests."""
        rows = np.flatnonzero(self.problem.folds.tested[fold])
        scores = np.empty((self.shape[2], len(rows)))
        for cut in row_blocks(len(rows), int(np.prod(self.shape)), _MOST_SCORES):
            scores[:, cut] = mixture(self._scores(fold, rows[cut]))
        return Refit(scores)

    def fit(
        self, views: list[View], knots: Array | None, mixtures: list[Mixture]
    ) -> BlendFit:
        """Add up the full fit's rules. Each fold is blended by its own mixture."""
        refits = [self._refit(*each) for each in enumerate(mixtures[1:], 1)]
        problem, mixture, decoder = self.problem, mixtures[0], mixtures[0].decoder
        coefs = [np.zeros((len(decoder), view.rows.shape[1])) for view in views]
        # The bias of unequal classes goes as 1/n, so smaller fits overstate it.
        intercept = -mixture.centre() * problem.folds.training_shares(problem.labels)
        for (view, columns, _, mixed), mix in zip(
            self.families[0], mixture.weights, strict=True
        ):
            if not mix.any():
                continue
            coef, offset = mixed(mix)
            coefs[view][:, slice(None) if columns is None else columns] += (
                decoder @ coef
            )
            intercept += offset
        intercept = decoder @ intercept + mixture.offsets
        return BlendFit(problem.labels, views, knots, coefs, intercept, mixture, refits)

    def _scores(self, fold: int, rows: Array) -> Array:
        return np.array([family.scores(rows) for family in self.families[fold]])


def _evenly(labels: Labels, is_eligible: Array, most: int) -> Array:
    """Return the eligible rows, thinned evenly to at most so many a class."""
    classes = (
        np.flatnonzero(is_eligible & (labels.codes == k))
        for k in range(labels.n_classes)
    )
    return np.sort(
        np.concatenate([rows[:: 1 + (len(rows) - 1) // most or 1] for rows in classes])
    )
