"""What all the rules of a blend share: the classes, the folds and the workers."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._data import Folds, Labels, Matrix
from .._linalg import Targets
from .._utils import LARGEST_SMALL_SIDE, Array, map_tasks, single_thread_blas
from .relevance import Table, measure
from .views import View

# The most held-out scores that are kept. Past it, rules are judged on some of the rows.
_MOST_SCORES, _LEAST_JUDGED = 2**21, 100
# Below this side, threads would spend their time waiting for the interpreter.
_LEAST_THREADED_SIDE = 80


class Design:
    """The classes and folds of the training rows, and how to share out the work."""

    def __init__(self, labels: Labels, folds: Folds, side: int, **options: Any) -> None:
        self.labels, self.folds, self.side, self.options = labels, folds, side, options
        self.targets = [Targets(labels.reweighted(each)) for each in folds.weights]
        if not _LEAST_THREADED_SIDE <= side <= LARGEST_SMALL_SIDE:
            options["n_jobs"] = 1

    def tables(self, rows: Matrix, views: Sequence[View]) -> dict[str, Table]:
        """Fit the views, and measure the rows in each. The folds share the views."""
        viewed = (view.fit_transform(rows, self.labels.weights) for view in views)
        tables = (measure(each, self.labels, self.folds) for each in viewed)
        return dict(zip((view.name for view in views), tables, strict=True))

    def run(self, function: Callable[..., Any], tasks: list[tuple[Any, ...]]) -> Any:
        """Call a function for each task. It rounds alike for any `n_jobs`."""
        with single_thread_blas(self.side):
            return map_tasks(function, tasks, threads=True, **self.options)

    def judged_rows(self, n_rules: int) -> Array:
        """Mark the tested rows whose scores are kept, as evenly by class as can be."""
        labels, is_judged = self.labels, self.folds.tested.sum(axis=0) > 0
        most = max(_MOST_SCORES // (n_rules * labels.n_scores), _LEAST_JUDGED)
        if len(rows := np.flatnonzero(is_judged)) > most:
            rows = rows[np.argsort(labels.codes[rows], kind="stable")]
            reached = np.cumsum(labels.take(rows).balanced)
            is_judged[:] = False
            is_judged[rows[reached.searchsorted((np.arange(most) + 0.5) / most)]] = True
        return is_judged
