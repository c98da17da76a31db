"""Fits of any model to other labels, or to subsets, of the same rows."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import effective_n_jobs

from .._classifiers import BlendedClassifier, Classifier, InseparableWarning, plan_of
from .._data import (
    PREFETCH_SIZE,
    Matrix,
    Sample,
    make_folds,
    read_matrix,
    read_sample,
    wrap,
)
from .._fitting import Resampler, WorseThanChanceWarning
from .._utils import Array, clone_replacing, map_tasks
from .pullback import decision_scores, input_weights, linear_scores
from .refitting import refit, require_refittable, take_rows

# With fewer entries in X, threads would spend their time waiting for the interpreter.
_FEWEST_THREADED = 500_000


def read_rows(X: Any, y: Any, groups: Any = None) -> tuple[Matrix, Sample]:
    """Check the labels and groups against X, and find copies of a row."""
    try:
        matrix = read_matrix(X)
    except TypeError, ValueError:
        shape = np.shape(X)
        if not (hasattr(X, "columns") or len(shape) == 1):
            raise
        # A pipeline may encode or drop text. If not, its fit says so.
        places = np.arange(shape[0])[:, None]
        matrix = wrap(np.broadcast_to(places, (*shape, 1)[:2]))
    return matrix, read_sample(matrix, y, None, groups)


def map_refits(
    function: Callable[..., Any],
    tasks: list[tuple[Any, ...]],
    estimator: Any,
    X: Any,
    n_jobs: int | None,
    progress: bool,
    name: str,
) -> list[Any]:
    """Call `map_tasks` for tasks that fit an estimator to rows of X.

    A blend of middling size keeps the cores busier if each thread has a whole fit.
    """
    is_middling = _FEWEST_THREADED <= np.prod(getattr(X, "shape", 0)) <= PREFETCH_SIZE
    threads = isinstance(estimator, BlendedClassifier) and bool(is_middling)
    threads &= n_jobs is None and effective_n_jobs(None) == 1
    return map_tasks(
        function,
        tasks,
        n_jobs=n_jobs,
        progress=progress,
        description=name,
        threads=threads,
    )


@contextmanager
def resampler_for(
    estimator: Any, X: Any, matrix: Matrix, sample: Sample
) -> Iterator["Resampler | _Refitter"]:
    """Yield the engine's resampler for our classifiers, and real refits for others."""
    require_refittable(estimator)
    if plan := plan_of(estimator):
        yield Resampler(plan, matrix, sample, X)
        return
    # With permuted labels or fewer rows, overlap and bad luck are no news.
    with warnings.catch_warnings(action="ignore", category=InseparableWarning):
        warnings.simplefilter("ignore", WorseThanChanceWarning)
        template = clone_replacing(estimator, "on_inseparable", "raise", "warn")
        yield _Refitter(template, X, sample)


@dataclass(frozen=True)
class _Refitter:
    """The methods of `Resampler`, by fitting clones."""

    estimator: Any
    X: Any
    sample: Sample

    def task_size(self, held_out: bool) -> int:
        return 5

    def held_out(self, labellings: Array) -> Array:
        return np.array([self._held_out(codes) for codes in labellings])

    def projections(self, labellings: Array) -> Array:
        found = [linear_scores(self._fit(codes), self.X) for codes in labellings]
        scores, lengths = map(np.array, zip(*found, strict=True))
        return scores / np.where(lengths, lengths, np.inf)[..., None]

    def coefficients(self, masks: Array) -> Array:
        fits = (self._fit(self.sample.given.codes, mask) for mask in masks)
        return np.array([input_weights(fitted) for fitted in fits])

    def _fit(self, codes: Array, mask: Array | None = None) -> Any:
        y = self.sample.given.classes[codes]
        rows = None if mask is None else np.flatnonzero(mask)
        return refit(self.estimator, self.X, y, self.sample.groups, rows)

    def _held_out(self, codes: Array) -> Array:
        if isinstance(self.estimator, Classifier):
            return np.atleast_2d(self._fit(codes).held_out_scores_.T)
        sample = self.sample.relabelled(codes).untied()
        scores = np.full(sample.given.signs.shape, np.nan)
        for tested in make_folds(None, None, sample, False).given_tested[1:]:
            fitted, rows = self._fit(codes, ~tested), np.flatnonzero(tested)
            scores[:, rows] = decision_scores(fitted, take_rows(self.X, rows))
        return scores
