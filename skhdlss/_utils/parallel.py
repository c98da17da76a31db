"""The one way to run independent tasks at once, with a progress bar if wanted."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from contextvars import copy_context
from itertools import starmap
from typing import Any

from joblib import effective_n_jobs
from sklearn.utils.parallel import Parallel, delayed

from .extras import import_extra
from .threads import allowed_threads, single_thread_blas, thread_pool


def map_tasks(
    function: Callable[..., Any],
    tasks: Sequence[tuple[Any, ...]],
    *,
    n_jobs: int | None = None,
    progress: bool = False,
    description: str | None = None,
    threads: bool = False,
    collect: Callable[[Iterator[Any]], Any] = list,
) -> Any:
    """Return ``collect(function(*task) for task in tasks)``, by default a list.

    `n_jobs` is the number of workers. None keeps the work in this process, on no more
    threads than BLAS may use, unless the user has opened a joblib context.

    The workers are joblib's. They get the caller's scikit-learn configuration and
    warning filters. Pass large arrays in a task, and not in a closure, so that joblib
    can share them.

    `threads` is for tasks that release the GIL. The workers are then threads that share
    memory, BLAS has one thread while they run, and None lets them take its place.
    `collect` gets each result in order as it comes, so it need not hold them all.
    """
    tqdm = import_extra("tqdm.auto").tqdm if progress else None
    with ExitStack() as stack:
        results: Iterable[Any] = starmap(function, tasks)
        if not threads:
            runner = Parallel(n_jobs)
            with suppress(ValueError):  # The multiprocessing back end cannot yield.
                runner = Parallel(n_jobs, return_as="generator")
            results = runner(starmap(delayed(function), tasks))
        elif (n_threads := _count_threads(n_jobs)) > 1:
            context = copy_context()  # It carries NumPy's error state.

            def run(task: tuple[Any, ...]) -> Any:
                with single_thread_blas():  # Some BLAS keep a limit for each thread.
                    return context.copy().run(function, *task)

            stack.enter_context(single_thread_blas())
            results = stack.enter_context(thread_pool(n_threads)).map(run, tasks)
        if tqdm:
            bar = tqdm(results, total=len(tasks), desc=description)
            results = stack.enter_context(bar)
        return collect(iter(results))


def _count_threads(n_jobs: int | None) -> int:
    if n_jobs is None:
        return allowed_threads()
    return n_jobs if n_jobs > 0 else effective_n_jobs(n_jobs)
