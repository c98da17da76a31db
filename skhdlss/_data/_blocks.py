"""Run a function over consecutive blocks, and put its results together."""

from collections.abc import Callable, Sequence
from functools import reduce
from threading import Lock

import numpy as np

from .._threads import side_by_side
from .._typing import Array

# What a function of one block returns: arrays to add up over the blocks, and arrays
# to join along their last axis.
Pieces = tuple[Sequence[Array], Sequence[Array]]

# Sums are taken within each lane and then across the lanes, so they round alike on any
# number of threads. Each lane at work holds one block in memory.
LANES = 4
# On fewer blocks, threads lose what they gain to BLAS's own, which spin after a call.
_LEAST_SHARED = 16


def over_blocks(
    function: Callable[[slice], Pieces], length: int, width: int, shared: bool
) -> Pieces:
    """Call `function` on cuts of `range(length)` that are at most `width` long.

    If the work is to be `shared` among threads, the cuts are dealt into equal lanes.
    """
    n_cuts = -(-length // width)
    n_lanes = LANES if shared and _LEAST_SHARED <= n_cuts <= length - LANES else 1
    per_lane = -(-n_cuts // n_lanes)
    n_cuts = per_lane * n_lanes
    joined: list[Array] = []
    lock = Lock()

    def run(lane: int) -> Sequence[Array]:
        totals: Sequence[Array] = []
        for i in range(lane * per_lane, (lane + 1) * per_lane):
            cut = slice(i * length // n_cuts, (i + 1) * length // n_cuts)
            terms, parts = function(cut)
            totals = _add_to(totals, terms)
            with lock:
                for part in parts[len(joined) :]:
                    joined.append(np.empty((*part.shape[:-1], length), part.dtype))
            for whole, part in zip(joined, parts, strict=True):
                whole[..., cut] = part
        return totals

    return reduce(_add_to, side_by_side(run, n_lanes)), joined


def _add_to(totals: Sequence[Array], terms: Sequence[Array]) -> Sequence[Array]:
    """Add the terms to the totals in place, or start the totals with them."""
    for total, term in zip(totals, terms, strict=False):
        total += term
    return totals or terms
