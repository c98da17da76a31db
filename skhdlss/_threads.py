"""Decide where threads go: to BLAS, to blocks of X, or nowhere.

The NumPy and SciPy wheels each bring their own BLAS. After a large NumPy product its
threads spin for a while, and a threaded SciPy factorisation then takes several times
as long as it does on one thread.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from functools import cache
from threading import Lock
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")

_LARGEST_SMALL_SIDE = 2000

# The limit belongs to the process, so of several fits in parallel threads the first
# sets it and the last lifts it.
_lock = Lock()
_limit = ExitStack()
_holders = 0


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def small_algebra(side: int = 0) -> Iterator[None]:
    """Hold BLAS to one thread, unless matrices of this side are worth more."""
    global _holders
    if side > _LARGEST_SMALL_SIDE:
        yield
        return
    with _lock:
        if not _holders:
            _limit.enter_context(_controller().limit(limits=1))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()


def side_by_side(function: Callable[[int], Result], n_tasks: int) -> list[Result]:
    """Call `function` on `range(n_tasks)`, on as many threads as BLAS may use now.

    BLAS has one thread meanwhile, so the user's limit holds and calls do not nest.
    """
    n_threads = 1 if n_tasks == 1 else min(n_tasks, _allowed_threads())
    if n_threads == 1:
        return [function(task) for task in range(n_tasks)]

    def run(thread: int) -> list[Result]:
        first, stop = (i * n_tasks // n_threads for i in (thread, thread + 1))
        return [function(task) for task in range(first, stop)]

    with small_algebra(), ThreadPoolExecutor(n_threads - 1) as pool:
        # The context carries NumPy's error state.
        others = [pool.submit(copy_context().run, run, i) for i in range(1, n_threads)]
        return run(0) + [result for other in others for result in other.result()]


def _allowed_threads() -> int:
    return min((blas["num_threads"] for blas in _controller().info()), default=1)
