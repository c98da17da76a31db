"""The fit of least norm, against the pseudo-inverse."""

import numpy as np
import pytest

from skhdlss._data import wrap
from skhdlss._linalg import (
    fit_least_squares,
    row_space,
)
from tests.helpers import assert_close, classes
from tests.linalg.test_deletion import plain_labels


@pytest.mark.parametrize(("rank", "n_columns"), [(60, 60), (5, 60), (5, 5), (3, 5)])
def test_the_fit_is_the_pseudo_inverse_of_the_centred_rows(rank, n_columns):
    X, y = classes([8, 12], rank)
    X, signs = X @ classes([rank], n_columns, seed=1)[0], 2.0 * y - 1
    space = row_space(wrap(X))
    fit = fit_least_squares(space, signs[None], plain_labels(y))
    expected = np.linalg.pinv(X - X.mean(axis=0), 1e-10) @ (signs - signs.mean())
    assert_close(space.in_features(fit.normals, fit.intercepts)[0][0], expected)
