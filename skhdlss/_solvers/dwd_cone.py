"""DWD's dual as a cone program, for Clarabel."""

import numpy as np
from scipy import sparse

from .._typing import Array
from .outside import SETTINGS


def solve_cone_program(
    points: Array, signs: Array, weights: Array, knee: float, exponent: float
) -> tuple[Array, float]:
    """Return w and b, as the multipliers of the dual's constraints.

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
