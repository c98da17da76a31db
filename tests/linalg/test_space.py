"""What wide and tall rows answer alike, against dense computations."""

import numpy as np
import pytest

from skhdlss._data import wrap
from skhdlss._linalg import (
    row_space,
)
from tests.helpers import assert_close, classes

pytestmark = pytest.mark.parametrize("n_columns", [4, 60])


def test_distances_from_a_weighted_mean_ignore_the_origin(n_columns):
    X, shares = classes([20], n_columns)[0], np.arange(20) / 190
    found = row_space(wrap(X + 1e4)).distances_from(shares)
    assert_close(found, np.sum((X - shares @ X) ** 2, axis=1))


def test_a_hyperplane_in_features_gives_the_same_scores(n_columns):
    X, y = classes([10, 10], n_columns)
    space = row_space(wrap(X + 3))
    vectors = space.combine((2.0 * y - 1)[None])
    coef, intercept = space.in_features(vectors, np.array([0.5]))
    assert_close(coef[0], (2 * y - 1) @ X)
    assert_close((X + 3) @ coef[0] + intercept, space.project(vectors)[0] + 0.5)


def test_only_the_row_with_a_corrupt_cell_is_an_outlier(n_columns):
    X = classes([20], n_columns)[0]
    X[7, 0] = 1e4
    assert np.flatnonzero(row_space(wrap(X)).outliers).tolist() == [7]
