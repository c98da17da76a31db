"""Kernels, as scikit-learn's SVC takes them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel

from .._data import Matrix
from .._utils import Array, check_finite, check_number, check_parameter, safe_blas
from .factorisations import eigenpairs
from .gram import GramSpace
from .moments import column_spreads

_NAMES = "linear", "precomputed", "rbf", "poly"
# A kernel in single precision is symmetric to far better than this.
_ASYMMETRY = 1e-3


@dataclass(frozen=True)
class Kernel:
    """A kernel's name, or function, and its parameters."""

    name: Any = "linear"
    gamma: Any = "scale"
    degree: int = 3
    coef0: float = 0.0

    def __post_init__(self) -> None:
        if not callable(self.name):
            check_parameter("kernel", self.name, _NAMES)
        check_parameter("gamma", self.gamma, ["scale", "auto"], real_above=0)
        check_parameter("degree", self.degree, integer_from=1)
        check_number(self.coef0, "coef0")

    def space(self, rows: Matrix, weights: Array) -> "KernelSpace":
        """Make the space of the rows. One of weight 0 is in it but shapes nothing."""
        kernel = self
        if self.name == "precomputed":
            products = rows.dense()
        else:
            rows.check_finite()
            kernel = replace(self, gamma=self._gamma(rows, weights))
            with safe_blas(rows.shape[0]):
                products = kernel.products(values := rows.array(), values)
            rows.require_finite(products)
        if np.abs(products - products.T).max() > _ASYMMETRY * np.abs(products).max():
            raise ValueError("The training rows' kernel matrix must be symmetric.")
        space = KernelSpace.from_products((products + products.T) / 2, weights)
        space.kernel, space.products = kernel, products
        if not space.is_definite(4 * space.resolution):
            space.drop_negative_directions()
        return space

    def products(self, new: Any, training: Any) -> Array:
        """Return the kernel of each new row with each training row."""
        if self.name == "poly":
            return polynomial_kernel(new, training, self.degree, self.gamma, self.coef0)
        if self.name == "rbf":
            if not (sparse.issparse(new) or sparse.issparse(training)):
                # Distances come from inner products, which cancel far from the origin.
                moved = training - training[0]
                new, training = moved if new is training else new - training[0], moved
            return rbf_kernel(new, training, gamma=self.gamma)
        found, expected = self.name(new, training), (new.shape[0], training.shape[0])
        dense = found.toarray() if sparse.issparse(found) else found
        found = check_finite(dense, "kernel(X, Y)")
        if found.shape != expected:
            raise ValueError(
                f"`kernel` must return an array of shape {expected}; got {found.shape}."
            )
        return found

    def _gamma(self, rows: Matrix, weights: Array) -> float:
        """Read `gamma` as SVC does; "scale" is 1/(d · the variance of all entries)."""
        if self.gamma != "scale":
            return 1 / rows.shape[1] if self.gamma == "auto" else self.gamma
        means, deviations = column_spreads(rows, weights)
        rows.require_finite(deviations)
        variance = np.mean(deviations**2) + np.var(means)
        return float(1 / (rows.shape[1] * variance)) if variance > 0 else 1.0


class KernelSpace(GramSpace):
    """The space of a kernel matrix. Its features are the kernel with each row."""

    kernel: Kernel
    products: Array
    _dropped: Array | None = None

    def in_features(self, vectors: Array, intercepts: Array) -> tuple[Array, Array]:
        row, scores = self.anchor(vectors, intercepts)
        if self._dropped is not None:
            vectors = vectors - vectors @ self._dropped.T @ self._dropped
        return vectors, scores - vectors @ self.products[row]

    def drop_negative_directions(self) -> None:
        """Mend a kernel that rounding has left slightly indefinite."""
        values, vectors = eigenpairs(self.centred())
        if -values[-1] > values[0] / 2:
            raise ValueError(
                "The kernel matrix is far from positive semi-definite: once centred, "
                f"its eigenvalues run from {values[-1]:.3g} to {values[0]:.3g}. It "
                "must hold inner products or similarities, not distances."
            )
        # Eigenvalues no larger than the most negative one are noise too.
        kept = values > max(-values[-1], self.resolution)
        self.matrix = vectors[kept].T * values[kept] @ vectors[kept] + self.scale
        self._dropped = vectors[~kept]
