"""Ridge regression with a free intercept, in each form."""

import numpy as np
import pytest

from skhdlss import DWD
from skhdlss._data import wrap
from skhdlss._linalg import (
    coordinate_space,
    gram,
    row_space,
    systems,
)
from tests.helpers import assert_close, classes
from tests.populations import population


@pytest.mark.parametrize("make_space", [row_space, coordinate_space])
def test_both_spaces_give_one_ridge_fit(make_space):
    X, y = classes([9, 11], 30)
    space, signs, ridge = make_space(wrap(X)), 2.0 * y - 1, np.linspace(1, 5, 20)
    design = np.c_[X, np.ones(20)]
    normal = design.T / ridge @ design + np.diag(np.r_[np.ones(30), 0])
    expected = design @ np.linalg.solve(normal, design.T @ (signs / ridge))
    vector, intercept = space.factor(ridge).fit(signs)
    assert_close(space.project(vector) + intercept, expected)


@pytest.mark.parametrize("kind", ["gaussian", "mostly zero", "spectra"])
def test_conjugate_gradients_reach_the_optimum_that_factorisations_do(
    kind, monkeypatch
):
    y = np.arange(300) % 3
    X = population(kind, 3, 500, 0.3, 0)(y)
    expected = DWD().fit(X, y)
    monkeypatch.setattr(gram, "_LEAST_ITERATIVE", 0)
    monkeypatch.setattr(systems, "_ROWS_A_STEP", 6)
    found = DWD().fit(X, y)
    assert found.duality_gap_ <= found.tol
    assert_close(found.coef_, expected.coef_, 1e-6)
    assert_close(found.held_out_scores_, expected.held_out_scores_, 1e-5)
