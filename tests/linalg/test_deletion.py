"""Leaving rows out in closed form, against scikit-learn's refits."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from skhdlss._data import Labels, wrap
from skhdlss._linalg import fit_least_squares, row_space
from skhdlss._solvers.solution import shares_by_side
from tests.helpers import assert_close, classes

groupings = pytest.mark.parametrize(
    "groups", [None, np.arange(30) // 4], ids=["rows", "groups"]
)


def plain_labels(y, groups=None):
    return Labels(y, np.ones(len(y)), np.unique(y), groups)


def splits(n_rows, groups):
    units = np.arange(n_rows) if groups is None else groups
    return list(LeaveOneGroupOut().split(units, groups=units))


@groupings
@pytest.mark.parametrize("n_columns", [5, 200])
def test_deletion_from_a_ridge_fit_is_exact(n_columns, groups):
    X, y = classes([12, 18], n_columns, n_factors=2)
    signs, ridge = 2.0 * y - 1, np.full(30, 7.0)
    fitted = Ridge(7.0).fit(X, signs).predict(X)
    sides = shares_by_side(signs, np.ones(30))
    changes = row_space(wrap(X)).leave_out(ridge, (signs - fitted) / 7, sides, groups)
    expected = cross_val_predict(Ridge(7.0), X, signs, cv=splits(30, groups))
    assert_close(fitted + changes.own, expected)


@groupings
@pytest.mark.parametrize("case", ["wide", "tall", "low rank", "one row twice"])
def test_deletion_from_least_squares_is_exact(case, groups):
    X, y = classes([7, 9, 14], 200)
    if case == "one row twice":
        X[np.argmax(y)] = X[np.argmin(y)]
    elif case != "wide":
        X = X[:, :6] if case == "tall" else X[:, :6] @ X[:6]
    signs = 2 * np.eye(3)[y] - 1
    fit = fit_least_squares(row_space(wrap(X)), signs.T, plain_labels(y))
    own = [
        fit.leave_out(forces, shares_by_side(side, np.ones(30)), groups).own
        for forces, side in zip(fit.forces, signs.T, strict=True)
    ]
    expected = cross_val_predict(LinearRegression(), X, signs, cv=splits(30, groups))
    assert_close((fit.fitted + own).T, expected, 1e-6)
