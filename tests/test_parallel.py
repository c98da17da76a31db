import os
import sys
from threading import Barrier, Event, get_ident

import joblib
import pytest
from threadpoolctl import threadpool_limits

from skhdlss._utils import map_tasks


@pytest.mark.parametrize("progress", [False, True])
def test_the_bar_counts_tasks_only_when_asked(progress, capsys):
    tasks = [(2, 3), (3, 2)]
    assert map_tasks(pow, tasks, progress=progress, description="Powers") == [8, 9]
    shown = capsys.readouterr().err
    assert ("Powers" in shown and "2/2" in shown) if progress else not shown


def test_only_the_bar_needs_tqdm(monkeypatch):
    monkeypatch.setitem(sys.modules, "tqdm.auto", None)
    assert map_tasks(abs, [(-1,)]) == [1]
    with pytest.raises(ImportError, match="`progress` extra"):
        map_tasks(abs, [(-1,)], progress=True)


def where(_):
    return os.getpid(), get_ident()


@pytest.mark.parametrize("threads", [False, True])
def test_by_default_the_work_stays_here_if_blas_has_one_thread(threads):
    with threadpool_limits(1):
        assert set(map_tasks(where, [(0,)] * 8, threads=threads)) == {where(0)}


def test_by_default_an_open_joblib_context_gets_the_work():
    with joblib.parallel_config("threading", n_jobs=2):
        assert where(0) not in map_tasks(where, [(0,)] * 8)


def test_a_number_starts_that_many_threads_and_keeps_the_order(capsys):
    meeting = Barrier(3, timeout=30)

    def meet(number):
        meeting.wait()
        return number, get_ident()

    tasks = [(number,) for number in range(6)]
    with threadpool_limits(1):
        found = map_tasks(meet, tasks, n_jobs=3, threads=True, progress=True)
    numbers, threads = zip(*found, strict=True)
    assert numbers == tuple(range(6))
    assert len(set(threads)) == 3
    assert "6/6" in capsys.readouterr().err


def test_results_are_collected_before_the_later_tasks_end():
    collected = Event()

    def collect(results):
        next(results)
        collected.set()
        return next(results)

    tasks = [(0,), (30,)]
    assert map_tasks(collected.wait, tasks, n_jobs=2, threads=True, collect=collect)
