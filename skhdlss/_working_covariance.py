"""The covariance Σ_R that a rule assumes, and how far it is from the true Σ."""

from itertools import count
from typing import Any

import numpy as np
from scipy.linalg import eigvalsh_tridiagonal

from ._arguments import check_count
from ._solvers.factor_model import specific_variances
from .datasets._covariance import Covariance, Diagonal, Factor
from .datasets._given import check_covariance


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

    Each step improves the leading eigenvectors of R − diag(ψ) within a small Krylov
    space and then updates ψ, and neither raises the misfit. Without common factors
    many fits are almost equally good, and the search drifts among them; the limit on
    its steps picks one.
    """
    deviations = np.sqrt(truth.variances)
    uniqueness = np.ones(len(deviations))

    def reduced_correlation(rows: Any) -> Any:
        return truth.multiply(rows / deviations) / deviations - rows * uniqueness

    vectors = np.random.default_rng(0).standard_normal((n_factors, len(deviations)))
    for _ in range(500):
        krylov = [vectors]
        for _ in range(3):
            krylov.append(reduced_correlation(krylov[-1]))
        basis = np.linalg.qr(np.vstack(krylov).T).Q.T
        values, rotation = np.linalg.eigh(reduced_correlation(basis) @ basis.T)
        vectors = rotation[:, -n_factors:].T @ basis
        loadings = vectors.T * np.sqrt(np.maximum(values[-n_factors:], 0))
        previous, uniqueness = uniqueness, specific_variances(loadings.T)
        if np.abs(uniqueness - previous).max() < 1e-10:
            break
    return Factor(loadings * deviations[:, None], uniqueness * truth.variances)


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
            last = len(diagonal) - 1
            previous, estimate = (
                estimate,
                eigvalsh_tridiagonal(
                    diagonal, norms[1:], select="i", select_range=(last, last)
                )[0],
            )
            if exhausted or estimate - previous <= 1e-6 * estimate:
                break
        vector /= norm
        previous_image, image = image, residual / norm
        residual = matrix.multiply(vector) - norm * previous_image
        diagonal.append(residual @ vector)
        norms.append(norm)
        residual -= diagonal[-1] * image
    return float(estimate)
