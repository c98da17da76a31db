import sys

import pytest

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
