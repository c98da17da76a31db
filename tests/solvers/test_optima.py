"""Each solver on plain arrays, against a formula or a general-purpose optimiser."""

import numpy as np
import pytest
from scipy.optimize import minimize

from skhdlss import _solvers
from skhdlss._data import wrap
from skhdlss._linalg import row_space
from skhdlss._solvers import Loss, Settings, Solution
from skhdlss._solvers.solution import first_certified
from tests.helpers import assert_close, classes

both_shapes = pytest.mark.parametrize("n_columns", [3, 30])


def small_problem(n_columns, signal):
    X, y = classes([9, 11], n_columns, signal=signal)
    return X, 2.0 * y - 1, row_space(wrap(X))


def optimum(objective, X, *constraints):
    """Minimise over (w, b) by SLSQP, and return the rows' scores."""
    found = minimize(
        objective,
        np.full(X.shape[1] + 1, 0.01),
        method="SLSQP",
        constraints=[{"type": "ineq", "fun": each} for each in constraints],
        options={"ftol": 1e-14, "maxiter": 1000},
    ).x
    return X @ found[:-1] + found[-1]


@both_shapes
def test_the_hard_margin_is_the_shortest_separating_normal(n_columns):
    X, signs, space = small_problem(n_columns, signal=6)
    expected = optimum(
        lambda v: v[:-1] @ v[:-1], X, lambda v: signs * (X @ v[:-1] + v[-1]) - 1
    )
    solution = _solvers.solve_hard_margin(space, signs, Settings(tol=1e-7))
    assert_close(solution.scores, expected, 1e-5)


def test_no_hard_margin_separates_the_diagonals_of_a_square():
    X = np.array([[0.0, 0], [1, 1], [0, 1], [1, 0]])
    signs = np.array([1.0, 1, -1, -1])
    assert _solvers.solve_hard_margin(row_space(wrap(X)), signs, Settings()) is None


@both_shapes
def test_the_soft_margin_minimises_the_squared_hinge(n_columns):
    X, signs, space = small_problem(n_columns, signal=0.5)
    penalties = np.linspace(0.5, 2, 20)

    def objective(v):
        slack = np.maximum(1 - signs * (X @ v[:-1] + v[-1]), 0)
        return v[:-1] @ v[:-1] + penalties @ slack**2

    solution = _solvers.solve_soft_margin(space, signs, penalties, Settings())
    assert_close(solution.scores, optimum(objective, X), 1e-5)


@both_shapes
@pytest.mark.parametrize("q", [1.0, 2.0])
def test_dwd_minimises_its_loss_in_the_unit_ball(n_columns, q):
    X, signs, space = small_problem(n_columns, signal=0.5)
    weights, knee = np.linspace(0.5, 2, 20), 0.4

    def objective(v):
        u = signs * (X @ v[:-1] + v[-1])
        tangent = knee**-q - q * knee ** (-q - 1) * (u - knee)
        return weights @ np.where(u > knee, np.maximum(u, knee) ** -q, tangent) / 20

    solution = _solvers.solve_dwd(space, Loss(signs, weights, knee, q), Settings())
    expected = optimum(objective, X, lambda v: 1 - v[:-1] @ v[:-1])
    assert_close(solution.scores, expected, 1e-4)


def test_the_ladder_stops_at_the_first_certified_answer_and_else_takes_the_best():
    def attempts():
        yield None
        for gap in 0.3, 0.01, 0.1:
            yield Solution(None, None, None, None, None, gap)

    assert first_certified(attempts(), tol=0.5).gap == 0.3
    assert first_certified(attempts(), tol=1e-9).gap == 0.01


def test_ranking_breaks_ties_by_position_and_puts_nan_last():
    statistics = np.float32([0, np.nan, 2, 1, 2, 0, np.nan, 1e-40])
    order = _solvers.top_columns(statistics, 8)
    np.testing.assert_array_equal(order, [2, 4, 3, 7, 0, 5, 1, 6])
