"""Run a function over consecutive blocks, and put its results together."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, starmap

import numpy as np

from .._utils import Array, has_own_threads, map_tasks

# What a function of one block returns: arrays to add up over the blocks, and arrays
# to join along their last axis.
Pieces = tuple[Sequence[Array], Sequence[Array]]

# On fewer blocks, threads lose what they gain to BLAS's own, which spin after a call.
_LEAST_SHARED = 16


def over_blocks(
    function: Callable[[slice], Pieces], length: int, width: int, shared: bool
) -> Pieces:
    """Call `function` on cuts of `range(length)` that are at most `width` long.

    The work may be `shared` among threads. Sums are taken in the order of the cuts, so
    they round alike on any number of threads.
    """
    n_cuts = -(-length // width)
    edges = (i * length // n_cuts for i in range(n_cuts + 1))
    cuts = list(starmap(slice, pairwise(edges)))

    def gather(results: Iterator[Pieces]) -> Pieces:
        for cut, (terms, parts) in zip(cuts, results, strict=True):
            if cut.start == 0:
                totals = terms
                joined = [np.empty((*p.shape[:-1], length), p.dtype) for p in parts]
            else:
                for total, term in zip(totals, terms, strict=True):
                    total += term
            for whole, part in zip(joined, parts, strict=True):
                whole[..., cut] = part
        return totals, joined

    n_jobs = None if has_own_threads() or (shared and n_cuts >= _LEAST_SHARED) else 1
    tasks = [(cut,) for cut in cuts]
    return map_tasks(function, tasks, n_jobs=n_jobs, threads=True, collect=gather)
