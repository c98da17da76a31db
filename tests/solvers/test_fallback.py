import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from skhdlss import DWD, HardMarginSVM
from skhdlss._solvers import outside
from skhdlss._solvers.outside import (
    nearest_by_least_squares,
    nearest_by_solver,
    solve_cone_program,
)
from tests.helpers import INSEPARABLE, assert_close, classes


@pytest.mark.filterwarnings(INSEPARABLE)
@pytest.mark.parametrize(
    ("kind", "n_columns"),
    [(HardMarginSVM, 60), (HardMarginSVM, 3), (DWD, 60), (DWD, 3)],
)
def test_clarabel_takes_over_when_the_steps_run_out(kind, n_columns):
    X, y = classes([20, 20], n_columns, signal=1, n_factors=3)
    own, forced = kind().fit(X, y), kind(max_iter=1).fit(X, y)
    assert (own.solver_, forced.solver_) == ("newton", "clarabel")
    assert forced.duality_gap_ <= forced.tol
    assert_close(forced.decision_function(X), own.decision_function(X))


def test_clarabel_takes_over_from_osqp(monkeypatch):
    X, y = classes([40, 40], 30, signal=0.8, n_factors=3)
    monkeypatch.setitem(outside.SETTINGS["osqp"], "max_iter", 1)
    forced = HardMarginSVM(solver="osqp").fit(X, y)
    assert forced.solver_ == "clarabel"
    assert_close(forced.coef_, HardMarginSVM().fit(X, y).coef_)


@pytest.mark.parametrize("kind", [HardMarginSVM, DWD])
def test_a_gap_that_no_solver_closes_is_stated(kind):
    X, y = classes([8, 8, 8, 8, 8, 8], 5 if kind is DWD else 60)
    with pytest.warns(ConvergenceWarning, match=r"duality gap is \d\.\de-\d+"):
        model = kind(tol=1e-300).fit(X, y)
    assert_close(model.coef_, kind().fit(X, y).coef_)


@pytest.mark.parametrize("n_columns", [2, 30])
def test_the_cone_program_solves_dwd_before_any_polishing(n_columns):
    X, y = classes([20, 20], n_columns)
    normal, intercept = solve_cone_program(X, 2.0 * y - 1, np.ones(40), 0.5, 1.0)
    expected = DWD(C=4.0).fit(X, y).decision_function(X)
    assert_close(X @ normal + intercept, expected, 1e-3)


@pytest.mark.parametrize("solver", ["osqp", "clarabel", None])
def test_the_nearest_points_of_two_segments_are_found_before_any_polishing(solver):
    points = np.array([[-1.0, -1], [-1, 3], [1, 0], [2, 5]])
    signs = np.array([-1.0, -1, 1, 1])
    if solver:
        weights = nearest_by_solver(points, signs, np.zeros(4), solver)
    else:
        weights = nearest_by_least_squares(points, signs)
    assert_close(weights, [0.75, 0.25, 1, 0], 1e-7)
