"""The second-kind error bound, shared by the theory and by feature selection."""

import numpy as np

from .._utils import Array


def second_kind_argument(
    separation: Array | float,
    trace: Array | float,
    largest_eigenvalue: Array | float,
    n_own: Array | float,
    n_other: Array | float,
) -> Array:
    """Return z such that 1 − Φ(z) bounds the error for a row of one class.

    z = (s + γ(1/n_other − 1/n_own)) / (2 √(λmax (s + γ(1/n_own + 1/n_other))))

    The rule is linear discriminant analysis with sample means and a working covariance
    Σ_R. The separation s is ΔᵀΣ_R⁻¹Δ; the trace γ and λmax are those of Σ_R⁻¹Σ. The
    bound is asymptotic, and an upper bound only while z is positive.
    """
    shift = trace * (1 / n_other - 1 / n_own)
    noise = trace * (1 / n_other + 1 / n_own)
    spread = np.sqrt(largest_eigenvalue * (separation + noise))
    return np.asarray((separation + shift) / (2 * spread))
