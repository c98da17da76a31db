"""Running independent tasks through joblib, with a progress bar."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from sklearn.utils.parallel import Parallel, delayed

from ._extras import import_extra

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

    Workers get the caller's scikit-learn configuration and warning filters. Results
    arrive as a generator, which the loky, threading and Dask back ends support and
    the older "multiprocessing" one does not.

    Parameters
    ----------
    function : callable
        Called once a task. Pass large arrays in the task, not in a closure, so that
        joblib can share them between workers.
    tasks : sequence of tuple
        The positional arguments of each call.
    n_jobs : int, default=None
        As in :class:`joblib.Parallel`.
    progress : bool, default=False
        Whether to count finished tasks on a tqdm bar.
    description : str, default=None
        The bar's label.
    """
    # Imported first, so that a missing extra is reported before any work starts.
    tqdm = import_extra("tqdm.auto").tqdm if progress else None
    results = Parallel(n_jobs=n_jobs, return_as="generator")(
        delayed(function)(*task) for task in tasks
    )
    return list(tqdm(results, total=len(tasks), desc=description) if tqdm else results)
