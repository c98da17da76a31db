"""The nearest points of two convex hulls, which is the SVM's dual.

    min ‖Σ αᵢyᵢxᵢ‖² + Σ ρᵢαᵢ²  subject to α ≥ 0 and Σα = 1 on each side.

Unlike the primal it is feasible and bounded whether or not the hulls meet. The points
must be centred and about unit length.
"""

import numpy as np
from scipy.optimize import nnls

from .._utils import Array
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
