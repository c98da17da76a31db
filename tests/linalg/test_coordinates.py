"""Rows as coordinates, and the distances between them."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from skhdlss import DWD
from skhdlss._data import wrap
from skhdlss._linalg import (
    as_coordinates,
    median_distance,
    row_space,
)
from tests.helpers import assert_close, classes
from tests.linalg.test_deletion import plain_labels


@pytest.mark.parametrize("rank", [3, 19])
def test_the_coordinates_of_wide_rows_keep_their_distances(rank):
    X = classes([20], rank)[0] @ classes([rank], 60, seed=1)[0]
    points = as_coordinates(row_space(wrap(X))).rows.dense()
    assert points.shape == (20, rank)
    assert_close(pdist(points), pdist(X))


@pytest.mark.parametrize("n_columns", [4, 60])
def test_the_median_distance_is_that_of_pairs_from_two_classes(n_columns):
    X, y = classes([8, 12], n_columns)
    found = median_distance(row_space(wrap(X)), plain_labels(y))
    assert found == pytest.approx(np.median(cdist(X[y == 0], X[y == 1])))


def test_the_median_distance_of_tall_data_is_close_and_ignores_row_order():
    X, y = classes([1500, 2500], 5)
    exact = np.median(np.linalg.norm(X[y == 0][::2, None] - X[y == 1][::2], axis=2))
    knee = DWD().fit(X, y).C_ ** -0.5
    assert 10_000 * knee == pytest.approx(exact, rel=0.02)
    assert pytest.approx(knee, rel=1e-9) == DWD().fit(X[::-1], y[::-1]).C_ ** -0.5
