"""The covariance Σ_R that a rule assumes, and how far it is from the true Σ."""

from itertools import count
from typing import Any

import numpy as np
from scipy.linalg import eigvalsh_tridiagonal

from .._solvers import has_settled, specific_variances
from .._utils import Array, check_count
from ..datasets import Covariance, Diagonal, Factor, check_covariance


def make_working_covariance(
    working: Any, n_factors: int | None, truth: Covariance
) -> Covariance:
    """Return the working covariance that a name or a given covariance stands for."""
    name = working if isinstance(working, str) else None
    if n_factors is not None and name != "factor":
        raise ValueError(f"`n_factors={n_factors!r}` needs `working='factor'`.")
    if name is None:
        return check_covariance(working, "working", truth.shape[0])
    if name == "diagonal":
        return Diagonal(truth.variances)
    if name != "factor":
        raise ValueError(
            f"`working` must be 'diagonal', 'factor' or a covariance; got {name!r}."
        )
    if n_factors is None:
        n_factors = len(truth.factors) if isinstance(truth, Factor) else 1
    elif check_count(n_factors, "n_factors", 0) > truth.shape[0]:
        raise ValueError(
            f"`n_factors` can be at most {truth.shape[0]}, one a feature; "
            f"got {n_factors}."
        )
    return fit_factors(truth, n_factors) if n_factors else Diagonal(truth.variances)


def fit_factors(truth: Covariance, n_factors: int) -> Factor:
    """Fit LLᵀ + diag(ψ) to a population's correlation matrix R in Frobenius norm.

    Without common factors many fits are almost equally good, and the search drifts
    among them; the limit on its steps picks one.
    """
    deviations, specific = np.sqrt(truth.variances), np.ones(truth.shape[0])
    vectors = np.random.default_rng(0).normal(size=(n_factors, truth.shape[0]))

    def reduced(rows: Array) -> Array:
        """Multiply by R − diag ψ."""
        return truth.multiply(rows / deviations) / deviations - rows * specific

    for _ in range(500):
        # Improve the leading eigenvectors within a small Krylov space.
        krylov = [vectors]
        for _ in range(3):
            krylov.append(reduced(krylov[-1]))
        basis = np.linalg.qr(np.vstack(krylov).T).Q.T
        values, rotation = np.linalg.eigh(reduced(basis) @ basis.T)
        vectors = rotation[:, -n_factors:].T @ basis
        loadings = vectors * np.sqrt(values[-n_factors:, None].clip(0))
        earlier, specific = specific, specific_variances(loadings)
        if has_settled(specific, earlier, tolerance=1e-10):
            break
    return Factor((loadings * deviations).T, specific * truth.variances)


def largest_eigenvalue(matrix: Covariance, metric: Covariance) -> float:
    """Return the largest eigenvalue of metric⁻¹ matrix, to about six digits.

    This is the Lanczos recurrence in the inner product of `metric`. The eigenvalues of
    a stationary covariance crowd at the ends of its spectrum, where the eigenvector is
    slow to converge and the eigenvalue is not, so it stops on the eigenvalue alone:
    when twice as many steps no longer change it.
    """
    start = np.random.default_rng(0).standard_normal(metric.shape[0])
    residual = start * np.sqrt(metric.variances)
    image = np.zeros_like(residual)
    diagonal: list[float] = []
    norms: list[float] = []
    estimate = 0.0
    for step in count(1):
        vector = metric.solve(residual)
        norm = np.sqrt(max(residual @ vector, 0))
        exhausted = bool(diagonal) and norm <= 1e-10 * max(diagonal)
        if exhausted or (step >= 32 and step.bit_count() == 1):
            previous, last = estimate, (len(diagonal) - 1,) * 2
            (estimate,) = eigvalsh_tridiagonal(diagonal, norms[1:], "i", last)
            if exhausted or estimate - previous <= 1e-6 * estimate:
                break
        vector /= norm
        previous_image, image = image, residual / norm
        residual = matrix.multiply(vector) - norm * previous_image
        diagonal.append(residual @ vector)
        norms.append(norm)
        residual -= diagonal[-1] * image
    return float(estimate)
