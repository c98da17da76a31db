"""Keep small factorisations on one thread.

The NumPy and SciPy wheels each bring their own BLAS. After a large NumPy product its
threads spin for a while, and a threaded SciPy factorisation then takes several times
as long as it does on one thread.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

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
