"""The operator of the residuals, against the matrix that it stands for."""

import numpy as np

from skhdlss._data import wrap
from skhdlss._linalg import (
    Residuals,
    RowParts,
    summarise,
)
from tests.helpers import assert_close, classes
from tests.linalg.test_deletion import plain_labels


def test_every_product_is_that_of_the_standardised_residuals():
    X, y = classes([5, 7, 9], 40)
    matrix, labels = wrap(X), plain_labels(y)
    summary = summarise(matrix, RowParts.whole(labels))
    residuals = Residuals.standardised(matrix, labels, summary)
    dense = X - np.array([X[y == label].mean(axis=0) for label in range(3)])[y]
    dense /= np.linalg.norm(dense, axis=0)
    assert_close(residuals.combine(np.eye(21)), dense)
    assert_close(residuals.project(np.eye(40)), dense.T)
    assert_close(residuals.gram(), dense @ dense.T)
    assert_close(residuals.correlations(), dense.T @ dense)
