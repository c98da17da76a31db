import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, Ridge

from skhdlss._data import Labels, wrap
from skhdlss._linalg import Targets, ridge_problem
from tests.helpers import assert_close, classes


@pytest.mark.parametrize("n_columns", [6, 90], ids=["tall", "wide"])
@pytest.mark.parametrize("n_batches", [1, 3])
def test_each_rule_is_balanced_ridge_regression_over_its_share_of_the_targets(
    n_columns, n_batches
):
    X, y = classes([8, 12, 20], n_columns, n_factors=2)
    rng, tested = np.random.default_rng(0), np.arange(40) % 5 == 0
    weights, ridges = rng.uniform(0.1, 1, n_columns), np.array([1e-3, 2])
    batches = np.arange(40) % n_batches
    X += 3 * rng.normal(size=(n_batches, n_columns))[batches]
    labels = Labels(y, 1.0 * ~tested, np.arange(3))
    problem = ridge_problem(wrap(X), Targets(labels, batches))
    found = problem.scores(ridges, weights, np.flatnonzero(tested))

    own, marks = y[~tested], np.eye(n_batches)[batches[~tested]]
    shares = 1 / (3 * np.bincount(own)[own])
    Z, targets = (
        each - LinearRegression().fit(marks, each, shares).predict(marks)
        for each in ((X * weights**0.5)[~tested], 2 * np.eye(3)[own])
    )
    eigenvalue = shares @ np.square(Z).sum(axis=1) / len(Z)
    means = marks.T @ X[~tested] / marks.sum(axis=0)[:, None]
    for scores, ridge, mix in zip(found, ridges, np.eye(2), strict=True):
        model = Ridge(ridge * eigenvalue).fit(Z, targets, shares)
        share = np.sum(shares @ (model.predict(Z) * targets)) / np.sum(
            shares @ targets**2
        )
        coef = model.coef_ * weights**0.5 / share
        assert_close(problem.coefficients(ridges, weights, mix), coef)
        assert_close(scores, coef @ (X - means[batches])[tested].T)
