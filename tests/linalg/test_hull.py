"""The distance to a softened affine hull, against its normal equations."""

import numpy as np
import pytest

from skhdlss._data import wrap
from skhdlss._linalg import (
    fit_hull,
    squared_distances,
)
from tests.helpers import assert_close, classes


def squared_distance(row, rows, ridge):
    """Minimise ‖row − aX‖² + ridge ‖a‖² subject to Σa = 1."""
    products = (rows - row) @ (rows - row).T + ridge * np.eye(len(rows))
    return 1 / np.linalg.inv(products).sum()


@pytest.mark.parametrize("n_columns", [4, 60])
def test_new_and_left_out_rows_get_the_least_penalised_distance(n_columns):
    X, new = np.split(classes([23], n_columns)[0], [20])
    ridge = 0.001 * X.var(axis=0).sum()
    hull, left_out = fit_hull(wrap(X), None)
    expected = [squared_distance(row, X, ridge) for row in new]
    assert_close(squared_distances(hull, wrap(new)), expected)
    expected = [squared_distance(X[i], np.delete(X, i, 0), ridge) for i in range(20)]
    assert_close(left_out, expected)
