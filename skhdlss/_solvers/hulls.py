"""The nearest points of two convex hulls, which is the SVM's dual.

    min ‖Σ αᵢyᵢxᵢ‖² + Σ ρᵢαᵢ²  subject to α ≥ 0 and Σα = 1 on each side.

Unlike the primal it is feasible and bounded whether or not the hulls meet. The points
must be centred and about unit length.
"""

import warnings

import numpy as np
from scipy import sparse
from scipy.optimize import nnls

from .._typing import Array
from .outside import SETTINGS
from .solution import side_shares


def nearest_by_least_squares(points: Array, signs: Array) -> Array:
    """Return α by non-negative least squares, with ρ = 0.

    The constraint between the sides becomes a heavy row, which amounts to a slight
    penalty on the intercept: the result is exact if the hulls meet or the origin lies
    on the SVM's hyperplane.
    """
    system = np.vstack([points.T * signs, 30 * signs, np.ones(len(signs))])
    target = np.zeros(len(system))
    target[-1] = 2.0
    weights = nnls(system, target, maxiter=30 * len(signs))[0]
    return side_shares(signs, weights)


def nearest_by_solver(points: Array, signs: Array, ridge: Array, solver: str) -> Array:
    """Return α from OSQP or Clarabel. Its quality is for the caller to judge."""
    import qpsolvers

    n_rows, n_columns = points.shape
    # The difference of the two points is a variable too, so no n x n matrix is needed.
    equalities = sparse.block_array(
        [
            [points.T * signs, -sparse.eye_array(n_columns)],
            [sparse.coo_array(np.array([signs < 0, signs > 0], dtype=float)), None],
        ]
    )
    problem = qpsolvers.Problem(
        P=sparse.csc_matrix(sparse.diags_array(np.r_[ridge, np.ones(n_columns)])),
        q=np.zeros(n_rows + n_columns),
        G=sparse.csc_matrix(-sparse.eye_array(n_rows, n_rows + n_columns)),
        h=np.zeros(n_rows),
        A=sparse.csc_matrix(equalities),
        b=np.r_[np.zeros(n_columns), 1.0, 1.0],
    )
    with warnings.catch_warnings():
        # qpsolvers warns of any status but "solved"; the duality gap decides instead.
        warnings.filterwarnings("ignore", module="qpsolvers")
        found = qpsolvers.solve_problem(problem, solver, **SETTINGS[solver]).x
    weights = np.zeros(n_rows) if found is None else np.nan_to_num(found[:n_rows])
    weights = side_shares(signs, np.maximum(weights, 1e-300))
    return np.where(weights > 1e-8 * weights.max(), weights, 0.0)
