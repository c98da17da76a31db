"""What all the rules of a blend share: the classes, batches, folds and workers."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .._data import Folds, Labels, Matrix
from .._linalg import Targets
from .._utils import LARGEST_SMALL_SIDE, Array, map_tasks, single_thread_blas
from .relevance import Table, measure
from .views import View

# The most held-out scores that are kept. Past it, rules are judged on some of the rows.
_MOST_SCORES, _LEAST_JUDGED = 600_000, 100
# Below this side, threads would spend their time waiting for the interpreter.
_LEAST_THREADED_SIDE = 80


class Design:
    """The classes, batches and folds of the training rows, and who does the work.

    `batches` numbers each row's batch from 0. Without batches, it is all 0.
    """

    def __init__(
        self,
        labels: Labels,
        batches: Array,
        folds: Folds,
        side: int,
        n_jobs: int | None,
        progress: bool,
    ) -> None:
        _require_shared_batches(labels, batches)
        self.labels, self.batches, self.folds = labels, batches, folds
        self.targets = [Targets(labels.reweighted(w), batches) for w in folds.weights]
        self.side, self.progress = side, progress
        is_middling = _LEAST_THREADED_SIDE <= side <= LARGEST_SMALL_SIDE
        self.n_jobs = n_jobs if is_middling else 1

    def tables(self, rows: Matrix, views: Sequence[View]) -> dict[str, Table]:
        """Fit the views, and measure the rows in each. The folds share the views."""
        known = self.labels, self.batches, self.folds.weights
        return {view.name: measure(view, rows, *known) for view in views}

    def run(
        self, function: Callable[..., Any], tasks: list[tuple[Any, ...]], name: str = ""
    ) -> Any:
        """Call a function for each task. It rounds alike for any `n_jobs`.

        Only work with a `name` gets a progress bar.
        """

        def alone(*task: Any) -> Any:
            with single_thread_blas(self.side):
                return function(*task)

        bar: Any = {"progress": self.progress and bool(name), "description": name}
        return map_tasks(alone, tasks, n_jobs=self.n_jobs, threads=True, **bar)

    def judged_rows(self, n_rules: int) -> Array:
        """Mark the tested rows whose scores are kept, as evenly by class as can be."""
        labels, is_judged = self.labels, self.folds.tested.sum(axis=0) > 0
        most = max(_MOST_SCORES // (n_rules * labels.n_classes), _LEAST_JUDGED)
        if len(rows := np.flatnonzero(is_judged)) > most:
            rows = rows[np.argsort(labels.codes[rows], kind="stable")]
            reached = np.cumsum(labels.take(rows).balanced)
            is_judged[:] = False
            is_judged[rows[reached.searchsorted((np.arange(most) + 0.5) / most)]] = True
        return is_judged


def _require_shared_batches(labels: Labels, batches: Array) -> None:
    """Refuse classes that no chain of shared batches links with the others."""
    if not batches.any():
        return
    holds = sparse.csr_array((labels.weights, (labels.codes, batches)))
    count, parts = connected_components(holds @ holds.T)
    if count > 1:
        first, others = (labels.classes[i].tolist() for i in (parts == 0, parts > 0))
        raise ValueError(
            f"No batch holds both a class of {first} and one of {others}, so the "
            "batches cannot be told from the classes. Measure some rows of both in one "
            "batch. If you trust that the batches are alike, leave `batch` out."
        )
