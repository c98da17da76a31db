"""The problems as other libraries' solvers take them.

The SVM is posed as its dual, which finds the nearest points of two convex hulls:

    min ‖Σ αᵢyᵢxᵢ‖² + Σ ρᵢαᵢ²  subject to α ≥ 0 and Σα = 1 on each side.

Unlike the primal it is feasible and bounded whether or not the hulls meet. The points
must be centred and about unit length.
"""

import threading
import warnings
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import nnls

from .._utils import TINY, Array
from .solution import side_shares

# Under these, the solvers are accurate on normalised data.
SETTINGS: dict[str, dict[str, Any]] = {
    "clarabel": {
        "verbose": False,
        "max_threads": 1,
        "tol_gap_abs": 1e-12,
        "tol_gap_rel": 1e-12,
        "tol_feas": 1e-12,
    },
    "osqp": {
        "eps_abs": 1e-9,
        "eps_rel": 1e-9,
        "polishing": True,
        "raise_error": False,
        "max_iter": 20_000,
    },
}
# Threads share the warning filters, so one would restore them under another.
_FILTERS_LOCK = threading.Lock()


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
    """Return α by OSQP or Clarabel. Its quality is for the caller to judge."""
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
    with _FILTERS_LOCK, warnings.catch_warnings():
        # qpsolvers warns of any status but "solved"; the duality gap decides instead.
        warnings.filterwarnings("ignore", module="qpsolvers")
        found = qpsolvers.solve_problem(problem, solver, **SETTINGS[solver]).x
    weights = np.zeros(n_rows) if found is None else np.nan_to_num(found[:n_rows])
    weights = side_shares(signs, np.maximum(weights, TINY))
    return np.where(weights > 1e-8 * weights.max(), weights, 0.0)


def solve_cone_program(
    points: Array, signs: Array, weights: Array, knee: float, exponent: float
) -> tuple[Array, float]:
    """Return DWD's w and b, as the multipliers of the dual's constraints.

    With β = α/(Cs) and lengths in units of the knee, the dual is

        max Σ (q + 1) sᵢtᵢ − q τ  subject to  tᵢ ≤ βᵢ^(q/(q+1)),  β ≤ 1,
        Σ sᵢβᵢyᵢ = 0  and  ‖Σ sᵢβᵢyᵢxᵢ‖ ≤ τ.

    Clarabel solves this form reliably, and often fails on the primal.
    """
    import clarabel

    n_rows, n_columns = points.shape
    weights = weights / weights.mean()
    centre = weights @ points / n_rows
    signed = weights * signs
    identity = sparse.eye_array(n_rows)
    # The variables are (β, t, τ), and each block of rows is `limits − A x` in a cone.
    constraints = sparse.block_array(
        [
            [signed[None], None, None],
            [identity, None, None],
            [None, None, -np.ones((1, 1))],
            [-(points - centre).T * (signed / knee), None, None],
            [
                sparse.kron(identity, [[-1], [0], [0]]),
                sparse.kron(identity, [[0], [0], [-1]]),
                None,
            ],
        ],
        format="csc",
    )
    limits = np.r_[
        0, np.ones(n_rows), np.zeros(n_columns + 1), np.tile([0, 1, 0], n_rows)
    ]
    cones = [
        clarabel.ZeroConeT(1),
        clarabel.NonnegativeConeT(n_rows),
        clarabel.SecondOrderConeT(n_columns + 1),
        *[clarabel.PowerConeT(exponent / (exponent + 1))] * n_rows,
    ]
    costs = np.r_[np.zeros(n_rows), -(1 + 1 / exponent) * weights, 1.0]
    settings = clarabel.DefaultSettings()
    for name, value in SETTINGS["clarabel"].items():
        setattr(settings, name, value)
    no_quadratic = sparse.csc_array((len(costs), len(costs)))
    solver = clarabel.DefaultSolver(
        no_quadratic, costs, constraints, limits, cones, settings
    )
    multipliers = np.nan_to_num(solver.solve().z)
    normal = -multipliers[n_rows + 2 : n_rows + 2 + n_columns]
    length = max(1.0, float(np.linalg.norm(normal)))
    return normal / length, float(multipliers[0] * knee - normal @ centre) / length
