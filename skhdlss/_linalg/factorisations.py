"""Factorisations of symmetric matrices, each on as many threads as suit its size."""

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import eigsh

from .._utils import Array, single_thread_blas

# Past this side, Lanczos's method finds a few eigenpairs sooner than LAPACK does.
_LANCZOS_SIDE = 200
# A combination of unit vectors whose squared length is below this has few true digits.
_INDEPENDENT = 1e-10


def cholesky(matrix: Array) -> Array:
    """Overwrite a symmetric matrix with its lower Cholesky factor."""
    with single_thread_blas(len(matrix)):
        factor, failed = linalg.lapack.dpotrf(matrix.T, lower=1, overwrite_a=1, clean=0)
    if failed:
        raise np.linalg.LinAlgError("The matrix is not positive definite.")
    return factor


def inverse_root(factor: Array) -> Array:
    """Return T with TTᵀ the inverse of the matrix that has this Cholesky factor."""
    with single_thread_blas(len(factor)):
        root = linalg.lapack.dtrtri(factor, lower=1)[0].T
    np.copyto(root, 0.0, where=np.tri(len(root), k=-1, dtype=bool))
    return root


def whiten(matrix: Array, metric: Array) -> Array:
    """Return L⁻¹ matrix L⁻ᵀ for LLᵀ = metric, which whitens every leading block too."""
    with single_thread_blas(len(matrix)):
        root = np.linalg.cholesky(metric)
        half = linalg.solve_triangular(root, matrix, lower=True)
        return linalg.solve_triangular(root, half.T, lower=True)


def eigenpairs(matrix: Array, count: int | None = None) -> tuple[Array, Array]:
    """Return the largest eigenvalues, falling, and their eigenvectors as rows."""
    with single_thread_blas(side := len(matrix)):
        if count and side > _LANCZOS_SIDE * (1 + count / 16) and matrix.any():
            # A fixed start, with no pattern that an eigenvector could be orthogonal to.
            start = np.cos(np.arange(side) ** 2)
            values, vectors = eigsh(matrix, count, which="LA", v0=start)
        elif count:
            top = side - count, side - 1
            values, vectors = linalg.eigh(matrix, subset_by_index=top)
        # LAPACK can return too few of a subset that ends among equal eigenvalues.
        if not count or len(values) < count:
            values, vectors = np.linalg.eigh(matrix)
    return values[::-1][:count], vectors.T[::-1][:count]


def ritz_pairs(matrix: Array, overlap: Array) -> tuple[Array, Array]:
    """Return the eigenpairs of A within the span of V, from VᵀAV and VᵀV.

    The vectors are combinations of V, as rows. If V is nearly dependent they are fewer.
    """
    lengths = np.sqrt(overlap.diagonal())
    units = 1 / np.where(lengths, lengths, np.inf)
    with single_thread_blas(len(matrix)):
        sizes, axes = np.linalg.eigh(overlap * units * units[:, None])
        kept = sizes > _INDEPENDENT
        basis = (axes[:, kept] / np.sqrt(sizes[kept])).T * units
        values, vectors = np.linalg.eigh(basis @ matrix @ basis.T)
        return values[::-1], vectors.T[::-1] @ basis
