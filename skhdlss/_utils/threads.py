"""Decide where threads go: to BLAS, to blocks of X, or nowhere.

The NumPy and SciPy wheels each bring their own BLAS. After a large NumPy product its
threads spin for a while, and a threaded SciPy factorisation then takes several times
as long as it does on one thread.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from threading import Lock, current_thread, main_thread
from typing import Any

from threadpoolctl import ThreadpoolController

LARGEST_SMALL_SIDE = 2000
# OpenBLAS's threaded symmetric product, which its Cholesky factorisation calls too, can
# crash from about 15,000 a side (NumPy issue 19685). One thread is safe.
_LARGEST_THREADED_SIDE = 12_000

# The limit belongs to the process, and threadpoolctl lets only the thread that set it
# lift it. So whoever holds this lock does both, and overlapping calls do neither.
_owner = Lock()
# Each thread at work holds its task's arrays in memory, so few start unasked.
_MOST_THREADS = 4
# Within `own_threads`: their number, and their pool.
_own: ContextVar[tuple[int, Any]] = ContextVar("own", default=(0, None))


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def _per_thread_blas() -> ThreadpoolController:
    return _blas().select(threading_layer="openmp", internal_api="mkl")


def single_thread_blas(side: int = 0) -> AbstractContextManager[Any]:
    """Hold BLAS to one thread, unless matrices of this side are worth more."""
    if LARGEST_SMALL_SIDE < side <= _LARGEST_THREADED_SIDE:
        return nullcontext()
    is_held = _owner.locked() and not _per_thread_blas().lib_controllers
    return nullcontext() if is_held else _hold()


def safe_blas(side: int) -> AbstractContextManager[Any]:
    """Hold BLAS to one thread only if a product of this side could crash on more."""
    return single_thread_blas() if side > _LARGEST_THREADED_SIDE else nullcontext()


@contextmanager
def _hold() -> Iterator[None]:
    is_ours = _owner.acquire(blocking=False)
    try:
        # Some BLAS keep a limit for each thread, which the owner's does not reach.
        with (_blas() if is_ours else _per_thread_blas()).limit(limits=1):
            yield
    finally:
        if is_ours:
            _owner.release()


@contextmanager
def own_threads(side: int) -> Iterator[None]:
    """Give BLAS's threads to blocks and tasks, for long work on small matrices.

    BLAS's own would spin between its calls, and take the cores from that work.
    """
    if side > LARGEST_SMALL_SIDE:
        yield
        return
    count = allowed_threads()
    with (
        single_thread_blas(),
        ThreadPoolExecutor(count) as pool,
        _own.set((count, pool)),
    ):
        yield


def thread_pool(size: int) -> AbstractContextManager[ThreadPoolExecutor]:
    """Return the pool of `own_threads` if it has this size, and otherwise a new one."""
    count, pool = _own.get()
    return nullcontext(pool) if size == count else ThreadPoolExecutor(size)


def has_own_threads() -> bool:
    """Say whether the caller is within `own_threads`."""
    return _own.get()[0] > 0


def allowed_threads() -> int:
    """Return how many threads we may start: a few, and no more than BLAS may use."""
    if current_thread() is not main_thread():
        return 1  # Dask, joblib or a server already keeps the cores busy.
    if has_own_threads():
        return _own.get()[0]
    counts = (blas["num_threads"] for blas in _blas().info())
    return min(max(counts, default=1), _MOST_THREADS)
