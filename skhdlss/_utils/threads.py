"""Decide where threads go: to BLAS, to blocks of X, or nowhere.

The NumPy and SciPy wheels each bring their own BLAS. After a large NumPy product its
threads spin for a while, and a threaded SciPy factorisation then takes several times
as long as it does on one thread.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import copy_context
from functools import cache
from threading import Lock, current_thread, main_thread
from typing import Any

from threadpoolctl import ThreadpoolController

_LARGEST_SMALL_SIDE = 2000

# The limit belongs to the process, and threadpoolctl lets only the thread that set it
# lift it. So whoever holds this lock does both, and overlapping calls do neither.
_owner = Lock()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def single_thread_blas(side: int = 0) -> AbstractContextManager[None]:
    """Hold BLAS to one thread, unless matrices of this side are worth more."""
    return nullcontext() if side > _LARGEST_SMALL_SIDE or _owner.locked() else _hold()


@contextmanager
def _hold() -> Iterator[None]:
    with ExitStack() as stack:
        if _owner.acquire(blocking=False):
            stack.callback(_owner.release)
            stack.enter_context(_blas().limit(limits=1))
        yield


@contextmanager
def thread_map(most_threads: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """Yield a `map` that runs on as many threads as BLAS may use now.

    BLAS has one thread meanwhile, so the user's limit holds and calls do not nest.
    """
    n_threads = 1 if most_threads == 1 else min(most_threads, _allowed_threads())
    if n_threads == 1:
        yield map
        return
    context = copy_context()  # It carries NumPy's error state.

    def run(function: Callable[[Any], Any], task: Any) -> Any:
        with _blas().limit(limits=1):  # Some BLAS keep a limit for each thread.
            return context.copy().run(function, task)

    with single_thread_blas(), ThreadPoolExecutor(n_threads) as pool:
        yield lambda function, tasks: pool.map(lambda task: run(function, task), tasks)


def _allowed_threads() -> int:
    if current_thread() is not main_thread():
        return 1  # Dask, joblib or a server already keeps the cores busy.
    return max((blas["num_threads"] for blas in _blas().info()), default=1)
