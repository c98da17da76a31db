"""What a release pickled opens whole, and gives what it gave then.

format_1.pickle was made by commit 69a9ec1 (version 0.1.1) with record.py.
"""

import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

from skhdlss.export import to_panel
from tests.stored.record import as_input, outputs, table

RECORDS = pickle.loads((Path(__file__).parent / "format_1.pickle").read_bytes())
CLASSIFIERS = [name for name in RECORDS if name.endswith("classes")]


@pytest.mark.parametrize("name", RECORDS)
def test_a_released_pickle_keeps_its_attributes_and_outputs(name):
    pickled, state, expected = RECORDS[name]
    stored = pickle.loads(pickled)
    for attribute, value in state.items():
        np.testing.assert_array_equal(getattr(stored, attribute), value)
    for key, actual in outputs(stored).items():
        if np.asarray(actual).dtype.kind == "f":
            np.testing.assert_allclose(actual, expected[key], rtol=1e-9, atol=1e-300)
        else:
            np.testing.assert_array_equal(actual, expected[key])


@pytest.mark.filterwarnings("ignore::skhdlss.InseparableWarning")
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_new_fit_has_every_released_attribute_as_plain_data(name):
    pickled, state, _ = RECORDS[name]
    stored = pickle.loads(pickled)
    X, y, _ = table(len(stored.classes_))
    fitted = vars(clone(stored).fit(as_input(stored, X, X), y))
    assert state.keys() <= fitted.keys()
    for value in fitted.values():
        assert isinstance(value, np.ndarray | int | float | str | None)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_released_classifier_has_the_later_methods_too(name):
    stored = pickle.loads(RECORDS[name][0])
    X, _, new = table(len(stored.classes_))
    coordinates = stored.transform(as_input(stored, new, X))
    assert coordinates.shape == (len(new), len(stored.classes_) - 1)
    if stored.selection:
        assert to_panel(stored).n_features_in_ == stored.get_support().sum()
