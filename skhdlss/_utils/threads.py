"""Decide where threads go: to BLAS, to blocks of X, or nowhere.

The NumPy and SciPy wheels each bring their own BLAS. After a large NumPy product its
threads spin for a while, and a threaded SciPy factorisation then takes several times
as long as it does on one thread.
"""

from collections.abc import Iterator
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
# Within `own_threads`, the number that BLAS had.
_taken = ContextVar("taken", default=0)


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
    token = _taken.set(allowed_threads() if side <= LARGEST_SMALL_SIDE else 0)
    try:
        with single_thread_blas() if has_own_threads() else nullcontext():
            yield
    finally:
        _taken.reset(token)


def has_own_threads() -> bool:
    """Say whether the caller is within `own_threads`."""
    return _taken.get() > 0


def allowed_threads() -> int:
    """Return how many threads BLAS may use now, and so how many we may start."""
    if current_thread() is not main_thread():
        return 1  # Dask, joblib or a server already keeps the cores busy.
    return _taken.get() or max(
        (blas["num_threads"] for blas in _blas().info()), default=1
    )
