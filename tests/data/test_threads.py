"""Threads share the blocks of X, and change nothing but the time."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Barrier, get_ident, local

import joblib
import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from skhdlss import DWD, HDLSSGeometricGenerator
from skhdlss._data import _dense, _matrix, wrap
from skhdlss._data._blocks import over_blocks
from skhdlss._utils import single_thread_blas, threads
from skhdlss.simulation import run_study
from tests.helpers import SIX, assert_close, blas_threads, classes

pytestmark = pytest.mark.skipif(
    not blas_threads(),
    reason="threadpoolctl cannot set the threads of this BLAS",
)


@pytest.fixture
def small_blocks(monkeypatch):
    for module in _matrix, _dense:
        monkeypatch.setattr(module, "BLOCK_SIZE", 6000)


def count_threads(expected):
    seen, meeting = set(), Barrier(expected, timeout=30)

    def visit(cut):
        seen.add(get_ident())
        meeting.wait()
        return [], []

    over_blocks(visit, 1000, 10, shared=True)
    return len(seen)


@pytest.mark.parametrize("limit", [1, 2])
def test_blocks_get_the_threads_that_blas_is_allowed(limit):
    with threadpool_limits(limit):
        assert count_threads(limit) == limit


def test_a_call_from_another_thread_starts_no_more():
    with threadpool_limits(2), ThreadPoolExecutor(1) as pool:
        assert pool.submit(count_threads, 1).result() == 1


@pytest.mark.parametrize("first_to_leave", [0, 1])
def test_fits_that_overlap_in_threads_leave_blas_as_it_was(first_to_leave):
    before, limits = blas_threads(), [single_thread_blas(), single_thread_blas()]
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        pools = one, other
        for i in 0, 1:
            pools[i].submit(limits[i].__enter__).result()
        assert one.submit(blas_threads).result() == {1}
        for i in first_to_leave, 1 - first_to_leave:
            pools[i].submit(limits[i].__exit__, None, None, None).result()
    assert blas_threads() == before


def test_an_inner_limit_does_not_lift_the_outer():
    with single_thread_blas():
        with single_thread_blas():
            pass
        assert blas_threads() == {1}


@pytest.mark.parametrize("length", [16, 17, 21, 35, 1001])
@pytest.mark.parametrize("width", [1, 2, 60])
def test_every_line_is_in_one_block_of_the_allowed_width(length, width):
    def visit(cut):
        lines = np.arange(length)[cut]
        assert 0 < len(lines) <= width
        return [np.array([len(lines)])], [lines]

    with threadpool_limits(3):
        (total,), (lines,) = over_blocks(visit, length, width, shared=True)
    assert total == length
    np.testing.assert_array_equal(lines, np.arange(length))


def test_sums_round_alike_on_any_number_of_threads(small_blocks):
    matrix = wrap(np.float32(classes([10, 10], 9000)[0]))
    results = set()
    for limit in 1, 2, 3, 4:
        with threadpool_limits(limit):
            results.add(matrix.gram().tobytes())
    assert len(results) == 1


@pytest.mark.parametrize("kind", SIX)
def test_shared_blocks_give_the_fit_of_the_whole_array(kind, request):
    X, y = classes([5] * 4, 12_000, n_factors=2)
    X = np.float32(X)
    expected = kind().fit(np.float64(X), y)
    scores = expected.decision_function(np.float64(X))
    request.getfixturevalue("small_blocks")
    with threadpool_limits(4):
        model = kind().fit(X, y)
        assert_close(model.decision_function(X), scores)
    assert_close(model.held_out_scores_, expected.held_out_scores_)


@pytest.mark.parametrize("kind", SIX)
def test_a_fault_in_the_last_block_is_named_and_the_limit_lifted(kind, small_blocks):
    X, y = classes([10, 10], 12_000)
    X[-1, -1] = np.inf
    with threadpool_limits(2):
        before = threadpool_info()
        with pytest.raises(ValueError, match="X contains infinity"):
            kind().fit(np.float32(X), y)
        assert threadpool_info() == before


@pytest.mark.parametrize(("side", "count"), [(200, 1), (5000, 2), (16_000, 1)])
def test_only_factorisations_of_middling_size_use_threads(side, count):
    with threadpool_limits(2), single_thread_blas(side):
        assert blas_threads() == {count}


@pytest.mark.parametrize(
    "model", [DWD(), DWD(kernel=lambda a, b: wrap(a).gram())], ids=["X", "kernel"]
)
def test_a_product_large_enough_to_crash_blas_has_one_thread(model, wide, monkeypatch):
    seen, original = [], _matrix.Matrix._sum_products

    def spy(self, *arguments):
        seen.append((self.shape[0], blas_threads()))
        return original(self, *arguments)

    monkeypatch.setattr(_matrix.Matrix, "_sum_products", spy)
    monkeypatch.setattr(threads, "_LARGEST_THREADED_SIDE", 19)
    with threadpool_limits(2):
        model.fit(*wide)
    assert [found for side, found in seen if side == 20] == [{1}]


class PerThreadBlas:
    """A BLAS whose limit belongs to the calling thread, as under OpenMP."""

    lib_controllers, local = (None,), local()

    @contextmanager
    def limit(self, limits):
        before, self.local.threads = getattr(self.local, "threads", 2), limits
        yield
        self.local.threads = before


def test_each_worker_of_a_study_limits_a_blas_that_counts_by_thread(monkeypatch):
    blas = PerThreadBlas()
    monkeypatch.setattr(threads, "_per_thread_blas", lambda: blas)
    measures = {"threads": lambda *_: getattr(blas.local, "threads", 2)}
    with joblib.parallel_config("threading"):
        study = run_study(
            DWD(),
            HDLSSGeometricGenerator(50),
            n_repeats=40,
            measures=measures,
            n_jobs=2,
            progress=False,
        )
    assert set(study["threads"]) == {1}
