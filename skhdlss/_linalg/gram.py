"""Wide rows, known by their inner products."""

from contextlib import AbstractContextManager, suppress
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import lapack

from .._data import Matrix, widen
from .._utils import Array, single_thread_blas
from .deletion import Changes, dual_changes
from .space import Hyperplanes, Space, check_scale
from .systems import GramSystem, fit_iteratively

_EPSILON = float(np.finfo(np.float64).eps)
# This multiple of the scale stands for an infinite ridge, and leaves nine digits.
_LARGE_RIDGE = 1e7
# Near copies lie a hundred times closer than other rows; this is the square.
_NEAR = 1e-4
# With fewer rows than this, a factorisation is quicker than conjugate gradients.
_LEAST_ITERATIVE = 800


class GramSpace(Space):
    """Rows known by their inner products.

    `matrix` is the Gram matrix of the centred rows plus a constant. The constant
    changes nothing for coefficients that sum to zero, and makes the matrix positive
    definite when the rows are in general position.
    """

    is_wide = True

    def __init__(self, matrix: Array, scale: float, resolution: float) -> None:
        self.matrix, self.scale, self.resolution = matrix, scale, resolution
        self.n_rows = len(matrix)

    @classmethod
    def from_products(cls, products: Array, weights: Array) -> Self:
        """Centre, in place, inner products that were taken about any origin."""
        shares = weights / weights.sum()
        largest = np.abs(products.diagonal()).max()
        means = products @ shares
        centre = means @ shares
        scale = shares @ products.diagonal() - centre
        resolution = max(len(products), 64) * _EPSILON * largest
        if np.abs(scale) <= resolution:
            products[:] = 1.0
            return cls(products, 1.0, len(products) * _EPSILON)
        check_scale(abs(scale))
        means -= (centre + abs(scale)) / 2
        products -= means
        products -= means[:, None]
        return cls(products, abs(scale), resolution)

    @classmethod
    def from_rows(cls, rows: Matrix, weights: Array) -> Self:
        """Form the inner products, about a nearer origin if that resolves more."""
        products = rows.gram()
        rows.require_finite(products.diagonal())
        space = cls.from_products(products, weights)
        if cls._is_blurred_by_offset(space) and (moved := rows.recentred()) is not rows:
            return cls.from_rows(moved, weights)
        space.rows = rows
        return space

    def combine(self, coefficients: Array) -> Array:
        return coefficients

    def project(self, vectors: Array) -> Array:
        return vectors @ self.matrix

    def inner(self, left: Array, right: Array) -> Array:
        return left @ self.project(right).T

    def norm_bound(self, vector: Array) -> float:
        hidden = _EPSILON * self.scale * vector.dot(vector)
        return float(max(vector.dot(self.matrix.dot(vector)), hidden)) ** 0.5

    def squared_norms(self) -> Array:
        return self.matrix.diagonal()

    def blocks(self, index: Array) -> Array:
        return self.matrix[index[:, :, None], index[:, None, :]]

    def take(self, rows: Array) -> "GramSpace":
        matrix = self.matrix.take(rows, 0).take(rows, 1)
        return GramSpace(matrix, self.scale, self.resolution)

    def embed(self, vectors: Array, rows: Array) -> Array:
        return widen(vectors, rows, self.n_rows)

    def factor(self, ridge: Array) -> GramSystem:
        return GramSystem(self.matrix, ridge) if ridge.any() else self.exact_system

    @cached_property
    def exact_system(self) -> GramSystem:
        """The system with no ridge, which all classes and all relabellings share."""
        return GramSystem(self.matrix, np.zeros(self.n_rows))

    def solve_roughly(self, ridge: Array, vectors: Array, totals: Array) -> Hyperplanes:
        if self.n_rows >= _LEAST_ITERATIVE:
            with suppress(np.linalg.LinAlgError):
                return fit_iteratively(self.matrix, ridge, vectors * ridge)
        return super().solve_roughly(ridge, vectors, totals)

    def interpolate(self, targets: Array, support: Array) -> tuple[Array, Array, Array]:
        dual, intercept = self.factor(np.where(support, 0.0, np.inf)).fit(targets)
        return dual, intercept, dual

    def leave_out(
        self, ridge: Array, forces: Array, sides: Array, groups: Array | None
    ) -> Changes:
        ridge = np.clip(ridge, self.resolution, _LARGE_RIDGE * self.scale)
        return dual_changes(self.factor(ridge), forces, sides, groups)

    def in_features(self, vectors: Array, intercepts: Array) -> Hyperplanes:
        row, scores = self.anchor(vectors, intercepts)
        coef = self.rows.combine(vectors)
        return coef, scores - coef @ self.rows.row(row)

    def anchor(self, vectors: Array, intercepts: Array) -> tuple[int, Array]:
        """Return an ordinary row and its scores, which fix intercepts in any origin."""
        row = int(np.argmin(self.outliers))
        return row, vectors @ self.matrix[row] + intercepts

    def threads(self) -> AbstractContextManager[object]:
        return single_thread_blas(self.n_rows)

    def _is_blurred_by_offset(self) -> bool:
        if self.resolution < 16 * max(self.n_rows, 64) * _EPSILON * self.scale:
            return False
        return not self.is_definite(-1e6 * self.resolution)

    def is_definite(self, ridge: float) -> bool:
        """Say whether the matrix is positive definite with `ridge` on its diagonal."""
        with suppress(np.linalg.LinAlgError):
            self.factor(np.full(self.n_rows, ridge))
            return True
        return False

    def centred(self, weights: Array | None = None) -> Array:
        """Return the inner products of the rows about their mean, with no constant."""
        means = np.average(self.matrix, axis=0, weights=weights)
        return self.matrix - means - means[:, None] + np.average(means, weights=weights)

    @cached_property
    def squared_distances(self) -> Array:
        """The squared distance between every two rows."""
        distances = -2 * self.matrix
        distances += self.matrix.diagonal()
        distances += self.matrix.diagonal()[:, None]
        return distances

    @cached_property
    def near_copies(self) -> Array:
        # They lie far closer to each other than a typical row lies to the span of the
        # others. That never holds in low dimension, where rows lie in each other's
        # span, nor merely because one column dwarfs the rest.
        if np.count_nonzero(self.squared_distances < _NEAR * self.scale) == self.n_rows:
            return super().near_copies
        factor, middle = self.pivoted_factor, self.n_rows // 2
        spacing = (factor[:, middle] ** 2).max() if factor.shape[1] > middle else 0.0
        limit = max(_NEAR * spacing, self.resolution)
        return np.argwhere(np.triu(self.squared_distances < limit, 1))

    @cached_property
    def pivoted_factor(self) -> Array:
        """Z with ZZᵀ the centred Gram matrix, and as many columns as its rank."""
        centred = self.centred()
        if centred.diagonal().max() <= self.resolution:
            return np.zeros((self.n_rows, 1))
        factor, pivots, rank, _ = lapack.dpstrf(centred, tol=self.resolution, lower=1)
        return np.tril(factor[:, :rank])[np.argsort(pivots)]
