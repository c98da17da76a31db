"""The second-kind error bound, shared by the theory and by feature selection."""

import numpy as np

from ._typing import Array


def second_kind_argument(
    separation: Array | float,
    trace: Array | float,
    largest_eigenvalue: Array | float,
    n_own: Array | float,
    n_other: Array | float,
) -> Array:
    """Return z such that 1 − Φ(z) bounds the error for a row of one class.

    The rule is linear discriminant analysis with sample means and a working
    covariance Σ_R in place of the true Σ, and Σ₀ = Σ_R^−½ Σ Σ_R^−½. The bound is
    asymptotic, and an upper bound only while z is positive. Arguments broadcast.

    Parameters
    ----------
    separation : ndarray or float
        s = Δᵀ Σ_R⁻¹ Δ, with Δ the difference of the class means.
    trace : ndarray or float
        γ = tr Σ₀, positive.
    largest_eigenvalue : ndarray or float
        The largest eigenvalue of Σ₀, positive.
    n_own, n_other : ndarray or float
        Training rows in the class of the new row, and in the other class.

    Returns
    -------
    ndarray
        (s + γ(1/n_other − 1/n_own)) / (2 √(λmax (s + γ(1/n_own + 1/n_other)))).
    """
    shift = trace * (1 / n_other - 1 / n_own)
    noise = trace * (1 / n_other + 1 / n_own)
    spread = np.sqrt(largest_eigenvalue * (separation + noise))
    return np.asarray((separation + shift) / (2 * spread))
