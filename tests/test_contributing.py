"""The classifier that the contributors' page builds is ridge regression."""

import textwrap
from pathlib import Path

import pytest
from scipy import sparse
from sklearn.linear_model import RidgeClassifier
from sklearn.utils.estimator_checks import check_estimator

from tests.helpers import assert_close, classes

PAGE = (Path(__file__).parents[1] / "doc" / "contributing.rst").read_text("utf-8")
EXAMPLE = PAGE.split(".. code-block:: python")[1].split("\n\nThen")[0]
exec(textwrap.dedent(EXAMPLE))  # In this module, so that its classes can be pickled.
Ridge = globals()["Ridge"]


@pytest.mark.parametrize("sizes", [[12, 18], [7, 9, 14]])
@pytest.mark.parametrize("n_columns", [5, 200])
def test_the_example_is_scikit_learns_ridge_classifier(sizes, n_columns):
    X, y = classes(sizes, n_columns)
    expected = RidgeClassifier(alpha=3.0).fit(X, y).decision_function(X)
    model = Ridge(alpha=3.0).fit(sparse.csr_array(X), y)
    assert_close(model.decision_function(X), expected)
    assert model.held_out_scores_.shape == expected.shape


def test_the_example_passes_every_estimator_check():
    assert {each["status"] for each in check_estimator(Ridge())} == {"passed"}
