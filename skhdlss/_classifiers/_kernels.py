"""Kernels other than the linear one."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel

from .._data import Matrix
from .._solvers.spaces import GramSpace
from .._typing import Array


def resolve_gamma(gamma: float | str, matrix: Matrix, weights: Array) -> float:
    """Read `gamma` as SVC does; "scale" is 1/(d · the variance of all entries)."""
    n_columns = matrix.shape[1]
    if not isinstance(gamma, str):
        return gamma
    if gamma == "auto":
        return 1 / n_columns
    matrix, shares = matrix.centred(by_column=True), weights / weights.sum()
    means = matrix.combine(shares)
    variance = np.mean(matrix.combine_squares(shares) - means**2)
    matrix.require_finite(variance)
    variance += np.var(means + matrix.origin)
    return float(1 / (n_columns * variance)) if variance > 0 else 1.0


def kernel_products(
    kernel: Any, gamma: float, degree: int, coef0: float, new: Any, training: Any
) -> Array:
    """Return the kernel of each new row with each training row."""
    if kernel == "poly":
        return polynomial_kernel(new, training, degree=degree, gamma=gamma, coef0=coef0)
    if kernel == "rbf":
        if not (sparse.issparse(new) or sparse.issparse(training)):
            # Distances come from inner products, which cancel far from the origin.
            moved = training - training[0]
            new, training = moved if new is training else new - training[0], moved
        return rbf_kernel(new, training, gamma=gamma)
    products = kernel(new, training)
    products = np.array(
        products.toarray() if sparse.issparse(products) else products, float
    )
    expected = (new.shape[0], training.shape[0])
    if products.shape != expected:
        raise ValueError(
            f"`kernel` must return an array of shape {expected}; got {products.shape}."
        )
    if not np.isfinite(products).all():
        raise ValueError("`kernel` returned NaN or infinity.")
    return products


def kernel_space(products: Array, weights: Array) -> tuple[GramSpace, Array | None]:
    """Return the space of a kernel matrix.

    Rounding can leave a kernel slightly indefinite. Its negative directions are then
    dropped, and returned so that they can be taken out of the dual weights.
    """
    if np.abs(products - products.T).max() > 1e-3 * np.abs(products).max():
        raise ValueError("The kernel matrix of the training rows must be symmetric.")
    space = GramSpace.from_products((products + products.T) / 2, weights)
    if space.is_definite(4 * space.resolution):
        return space, None
    with space.threads():
        return _drop_negative_directions(space)


def _drop_negative_directions(space: GramSpace) -> tuple[GramSpace, Array]:
    values, vectors = np.linalg.eigh(space.centred())
    if -values[0] > values[-1] / 2:
        raise ValueError(
            "The kernel matrix is far from positive semi-definite: once centred, its "
            f"eigenvalues run from {values[0]:.3g} to {values[-1]:.3g}. It must hold "
            "inner products or similarities, not distances."
        )
    # Eigenvalues no larger than the most negative one are noise too.
    kept = values > max(-values[0], space.resolution)
    matrix = vectors[:, kept] * values[kept] @ vectors[:, kept].T + space.scale
    return GramSpace(matrix, space.scale, space.resolution), vectors[:, ~kept]
