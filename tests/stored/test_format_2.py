"""What version 0.2.0 pickled opens whole, and gives what it gave then.

format_2.pickle was made by commit 58a8377 with record_2.py.
"""

import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

from tests.stored.record_2 import Panel, named_cases

RECORDS = pickle.loads((Path(__file__).parent / "format_2.pickle").read_bytes())
CASES = named_cases()

# Some of the pipelines hold steps of scikit-learn, which may be of another version.
pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.InconsistentVersionWarning"
)


def last_step(stored):
    return stored[-1] if hasattr(stored, "steps") else stored


@pytest.mark.parametrize("name", RECORDS)
def test_a_released_pickle_keeps_its_attributes(name):
    pickled, state, _ = RECORDS[name]
    stored = last_step(pickle.loads(pickled))
    for attribute, value in state.items():
        np.testing.assert_equal(getattr(stored, attribute), value, err_msg=attribute)


@pytest.mark.parametrize("name", RECORDS)
def test_a_released_pickle_gives_its_outputs_and_does_so_when_pickled_again(name):
    pickled, _, expected = RECORDS[name]
    stored = pickle.loads(pickled)
    for each in stored, pickle.loads(pickle.dumps(stored)):
        actual = CASES[name].outputs(each)
        for key, value in expected.items():
            if value.dtype.kind == "f":
                np.testing.assert_allclose(actual[key], value, 1e-9, 1e-11, err_msg=key)
            else:
                np.testing.assert_array_equal(actual[key], value, err_msg=key)


@pytest.mark.parametrize("name", [n for n in RECORDS if type(CASES[n]) is not Panel])
def test_a_released_pickle_prints_clones_and_refits_as_a_new_estimator_does(name):
    case, stored = CASES[name], pickle.loads(RECORDS[name][0])
    # The defaults of scikit-learn's own Pipeline differ between its versions.
    models = stored, clone(stored), case.estimator
    assert len({repr(getattr(each, "steps", each)) for each in models}) == 1
    assert stored.get_params().keys() == case.estimator.get_params().keys()
    expected = case.outputs(case.fit(clone(stored)))
    np.testing.assert_equal(case.outputs(case.fit(stored)), expected)
