"""Wide rows, known by their inner products."""

import numpy as np

from skhdlss._data import wrap
from skhdlss._linalg import (
    row_space,
)
from tests.helpers import assert_close, classes


def test_the_centred_matrix_is_that_of_the_centred_rows():
    X = classes([20], 60)[0]
    centred = X - X.mean(axis=0)
    assert_close(row_space(wrap(X + 1e6)).centred(), centred @ centred.T)


def test_a_row_measured_twice_is_a_near_copy_and_conflicts_under_two_labels():
    X = classes([20], 200)[0]
    X[5], X[8] = X[2] + 1e-4 * X[5], X[4] + 1e-4 * X[8]
    space = row_space(wrap(X))
    assert space.near_copies.tolist() == [[2, 5], [4, 8]]
    assert np.flatnonzero(space.conflicts(np.arange(20) % 2)).tolist() == [2, 5]
