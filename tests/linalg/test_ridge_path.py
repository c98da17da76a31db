import numpy as np
import pytest
from sklearn.linear_model import Ridge

from skhdlss._data import Labels, wrap
from skhdlss._linalg import Targets, ridge_problem
from tests.helpers import assert_close, classes


@pytest.mark.parametrize("n_columns", [6, 90], ids=["tall", "wide"])
def test_each_rule_is_balanced_ridge_regression_over_its_share_of_the_targets(
    n_columns,
):
    X, y = classes([8, 12, 20], n_columns, n_factors=2)
    rng, tested = np.random.default_rng(0), np.arange(40) % 5 == 0
    weights, ridges = rng.uniform(0.1, 1, n_columns), np.array([1e-3, 2])
    problem = ridge_problem(wrap(X), Targets(Labels(y, 1.0 * ~tested, np.arange(3))))
    found = problem.scores(ridges, weights, np.flatnonzero(tested))

    Z, own = (X * weights**0.5)[~tested], y[~tested]
    shares = 1 / (3 * np.bincount(own)[own])
    targets = 2 * np.eye(3)[own] - 2 / 3
    eigenvalue = shares @ np.square(Z - shares @ Z).sum(axis=1) / len(Z)
    for scores, ridge, mix in zip(found, ridges, np.eye(2), strict=True):
        model = Ridge(ridge * eigenvalue).fit(Z, targets, shares)
        share = np.sum(shares @ (model.predict(Z) * targets)) / np.sum(
            shares @ targets**2
        )
        coef = model.coef_ * weights**0.5 / share
        assert_close(problem.coefficients(ridges, weights, mix), coef)
        assert_close(scores, coef @ (X[tested] - X[~tested].mean(axis=0)).T)
