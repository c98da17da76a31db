"""Plumbing that knows nothing of statistics."""

from .arguments import (
    Seed,
    check_count,
    check_finite,
    check_number,
    check_parameter,
    check_vector,
    make_rng,
    unit_vector,
)
from .arrays import TINY, Array, evenly, row_blocks
from .cloning import clone_replacing, seed_splitter, seeded_clone
from .extras import Axes, DataFrame, import_extra
from .parallel import map_tasks
from .threads import (
    LARGEST_SMALL_SIDE,
    has_own_threads,
    own_threads,
    safe_blas,
    single_thread_blas,
)
