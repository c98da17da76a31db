"""Decide where threads go: to BLAS, to blocks of X, or nowhere.

The NumPy and SciPy wheels each bring their own BLAS. After a large NumPy product its
threads spin for a while, and a threaded SciPy factorisation then takes several times
as long as it does on one thread.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from threading import Lock, current_thread, main_thread
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")

_LARGEST_SMALL_SIDE = 2000

# The limit belongs to the process, and threadpoolctl lets only the thread that set it
# lift it. So whoever holds this lock does both, and overlapping calls do neither.
_owner = Lock()


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def small_algebra(side: int = 0) -> Iterator[bool]:
    """Hold BLAS to one thread, unless matrices of this side are worth more.

    Yields whether this call is the one that holds it.
    """
    if side > _LARGEST_SMALL_SIDE or not _owner.acquire(blocking=False):
        yield False
        return
    try:
        with _controller().limit(limits=1):
            yield True
    finally:
        _owner.release()


def side_by_side(function: Callable[[int], Result], n_tasks: int) -> list[Result]:
    """Call `function` on `range(n_tasks)`, on as many threads as BLAS may use now.

    BLAS has one thread meanwhile, so the user's limit holds and calls do not nest.
    """
    n_threads = 1 if n_tasks == 1 else min(n_tasks, _allowed_threads())
    if n_threads > 1:
        with small_algebra() as is_ours:
            if is_ours:
                return _in_threads(function, n_tasks, n_threads)
    return [function(task) for task in range(n_tasks)]


def _in_threads(
    function: Callable[[int], Result], n_tasks: int, n_threads: int
) -> list[Result]:
    def run(thread: int) -> list[Result]:
        first, stop = (i * n_tasks // n_threads for i in (thread, thread + 1))
        with _controller().limit(limits=1):  # Some BLAS keep a limit for each thread.
            return [function(task) for task in range(first, stop)]

    with ThreadPoolExecutor(n_threads - 1) as pool:
        # The context carries NumPy's error state.
        others = [pool.submit(copy_context().run, run, i) for i in range(1, n_threads)]
        return run(0) + [result for other in others for result in other.result()]


def _allowed_threads() -> int:
    if current_thread() is not main_thread():
        return 1  # Dask, joblib or a server already keeps the cores busy.
    return max((blas["num_threads"] for blas in _controller().info()), default=1)
