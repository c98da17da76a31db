"""Running independent tasks through joblib, with a progress bar."""

from collections.abc import Callable, Sequence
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
    # Imported first, so that a missing extra is reported before any work starts.
    tqdm = import_extra("tqdm.auto").tqdm if progress else None
    results = Parallel(n_jobs=n_jobs, return_as="generator")(
        delayed(function)(*task) for task in tasks
    )
    return list(tqdm(results, total=len(tasks), desc=description) if tqdm else results)
