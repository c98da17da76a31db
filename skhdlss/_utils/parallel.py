"""Running independent tasks through joblib, with a progress bar."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, TypeVar

from sklearn.utils.parallel import Parallel, delayed

from .extras import import_extra

Result = TypeVar("Result")


def map_tasks(
    function: Callable[..., Result],
    tasks: Sequence[tuple[Any, ...]],
    *,
    n_jobs: int | None = None,
    progress: bool = False,
    description: str | None = None,
) -> list[Result]:
    """Return ``[function(*task) for task in tasks]``, computed through joblib.

    Workers get the caller's scikit-learn configuration and warning filters. Pass large
    arrays in a task, not in a closure, so that joblib can share them.
    """
    runner = _CountingParallel(n_jobs)
    runner.bar = progress_bar(None, len(tasks), description, progress)
    with runner.bar if progress else nullcontext():
        return runner(delayed(function)(*task) for task in tasks)


def progress_bar(
    items: Any, total: int, description: str | None, is_shown: bool
) -> Any:
    """Count the items on a bar as they come, if one is wanted."""
    if not is_shown:
        return items
    return import_extra("tqdm.auto").tqdm(items, total=total, desc=description)


class _CountingParallel(Parallel):
    """Not every back end can yield results as they come, but all report progress."""

    bar: Any = None

    def print_progress(self) -> None:
        if self.bar is not None:
            self.bar.update(self.n_completed_tasks - self.bar.n)
