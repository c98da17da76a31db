import sys
import threading

import joblib
import pytest
import sklearn

from skhdlss._parallel import map_tasks


def test_results_keep_the_order_of_tasks_that_finish_out_of_order():
    second_is_done = threading.Event()

    def run(index):
        if index == 0:
            assert second_is_done.wait(30)
        second_is_done.set()
        return index

    with joblib.parallel_config("threading"):
        assert map_tasks(run, [(0,), (1,)], n_jobs=2) == [0, 1]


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


def test_workers_get_the_callers_configuration():
    with sklearn.config_context(working_memory=77):
        configs = map_tasks(sklearn.get_config, [(), ()], n_jobs=2)
    assert [config["working_memory"] for config in configs] == [77, 77]
