"""The training rows as a Gram matrix or as coordinates, behind one interface.

A solver handles *vectors* of a space without looking inside them. In a `GramSpace` a
vector is the coefficients of a combination of rows; in a `CoordinateSpace` it has one
entry a column. So each algorithm serves wide and tall data alike.
"""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from .._data import Matrix, widen, wrap
from .._threads import small_algebra
from .._typing import Array
from .systems import CoordinateSystem, GramSystem

EPSILON = float(np.finfo(np.float64).eps)
_SMALLEST_SCALE, _LARGEST_SCALE = 1e-140, 1e140


class Space(ABC):
    """Rows with an inner product.

    Attributes
    ----------
    n_rows : the number of rows.
    scale : the mean squared distance of a row from the mean; 1 if all are equal.
    resolution : a squared length below this is rounding error.
    """

    n_rows: int
    scale: float
    resolution: float

    @abstractmethod
    def combine(self, coefficients: Array) -> Array:
        """Return the vector Σ aᵢxᵢ, for each row a of `coefficients`."""

    @abstractmethod
    def project(self, vectors: Array) -> Array:
        """Return the inner product of each vector with every row."""

    @abstractmethod
    def inner(self, left: Array, right: Array) -> Array:
        """Return the inner products of two vectors, or two stacks of them."""

    @abstractmethod
    def norm_bound(self, vector: Array) -> float:
        """Return the length of a vector, rounded up by what rounding may hide."""

    @abstractmethod
    def squared_norms(self) -> Array:
        """Return the inner product of each row with itself."""

    @abstractmethod
    def blocks(self, index: Array) -> Array:
        """Return the Gram matrix of the rows in each row of `index`."""

    @abstractmethod
    def take(self, rows: Array) -> "Space":
        """Return the space of some of the rows, with the same origin."""

    @abstractmethod
    def embed(self, vectors: Array, rows: Array) -> Array:
        """Turn vectors of `self.take(rows)` into vectors of this space."""

    @abstractmethod
    def factor(self, ridge: Array) -> GramSystem | CoordinateSystem:
        """Factorise ridge regression with an intercept and row weights 1/`ridge`."""

    @abstractmethod
    def coordinates(self) -> "CoordinateSpace":
        """Return the same rows as coordinates, about some origin."""

    def survey(self, coefficients: Array) -> tuple[Array, Array]:
        """Return `combine(coefficients)` and its projection."""
        vectors = self.combine(coefficients)
        return vectors, self.project(vectors)

    @property
    def is_point(self) -> bool:
        """Whether all the rows are the same."""
        return not np.ptp(self.squared_norms()) and not np.ptp(
            self.project(self.combine(np.eye(1, self.n_rows)[0]))
        )

    @cached_property
    def outliers(self) -> Array:
        """Whether each row lies over ten times as far out as a typical one."""
        norms = self.squared_norms()
        mean = self.combine(np.full(self.n_rows, 1 / self.n_rows))
        # An outlier drags the mean, so measure from the row nearest to it.
        middle = int(np.argmin(norms - 2 * self.project(mean)))
        centre = self.combine(np.eye(1, self.n_rows, middle)[0])
        radii = norms - 2 * self.project(centre) + norms[middle]
        return radii > 100 * max(np.sort(radii)[self.n_rows // 2], self.resolution)

    def threads(self) -> AbstractContextManager[object]:
        """Return the context in which to solve."""
        return nullcontext()


class GramSpace(Space):
    """Rows known by their inner products.

    `matrix` is the Gram matrix of the centred rows plus a constant. The constant
    changes nothing for coefficients that sum to zero, and makes the matrix positive
    definite when the rows are in general position.
    """

    def __init__(self, matrix: Array, scale: float, resolution: float) -> None:
        self.matrix, self.scale, self.resolution = matrix, scale, resolution
        self.n_rows = len(matrix)

    @classmethod
    def from_products(cls, products: Array, weights: Array) -> "GramSpace":
        """Centre, in place, inner products that were taken about any origin."""
        shares = weights / weights.sum()
        largest = np.abs(products.diagonal()).max()
        means = products @ shares
        centre = means @ shares
        scale = shares @ products.diagonal() - centre
        resolution = max(len(products), 64) * EPSILON * largest
        if np.abs(scale) <= resolution:
            products[:] = 1.0
            return cls(products, 1.0, len(products) * EPSILON)
        _check_scale(abs(scale))
        means -= (centre + abs(scale)) / 2
        products -= means
        products -= means[:, None]
        return cls(products, abs(scale), resolution)

    def combine(self, coefficients: Array) -> Array:
        return coefficients

    def project(self, vectors: Array) -> Array:
        return vectors @ self.matrix

    def inner(self, left: Array, right: Array) -> Array:
        return left @ (self.matrix @ right.T)

    def norm_bound(self, vector: Array) -> float:
        hidden = EPSILON * self.scale * (vector @ vector)
        return float(max(self.inner(vector, vector), hidden) ** 0.5)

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
        return GramSystem(self.matrix, ridge)

    def coordinates(self) -> "CoordinateSpace":
        return CoordinateSpace(wrap(self._pivoted_factor), self.resolution)

    def threads(self) -> AbstractContextManager[object]:
        return small_algebra(self.n_rows)

    def is_blurred_by_offset(self) -> bool:
        """Say whether products about a nearer origin would resolve more directions."""
        if self.resolution < 16 * max(self.n_rows, 64) * EPSILON * self.scale:
            return False
        return not self.is_definite(-1e6 * self.resolution)

    def is_definite(self, ridge: float) -> bool:
        """Say whether the matrix is positive definite with `ridge` on its diagonal."""
        with self.threads(), suppress(np.linalg.LinAlgError):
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
        """Pairs of rows, shape (n_pairs, 2), that are one row measured twice.

        Such rows lie a hundred times closer to each other than a typical row lies to
        the span of the others. That never holds in low dimension, where rows lie in
        each other's span, nor merely because one column dwarfs the rest.
        """
        close = self.squared_distances < 1e-4 * self.scale
        if np.count_nonzero(close) == self.n_rows:
            return np.empty((0, 2), dtype=np.intp)
        factor = self._pivoted_factor
        middle = self.n_rows // 2
        spacing = (factor[:, middle] ** 2).max() if factor.shape[1] > middle else 0.0
        limit = max(1e-4 * spacing, self.resolution)
        return np.argwhere(np.triu(self.squared_distances < limit, 1))

    @cached_property
    def _pivoted_factor(self) -> Array:
        """Z with ZZᵀ the centred Gram matrix, and as many columns as its rank."""
        centred = self.centred()
        if centred.diagonal().max() <= self.resolution:
            return np.zeros((self.n_rows, 1))
        factor, pivots, rank, _ = lapack.dpstrf(centred, tol=self.resolution, lower=1)
        return np.tril(factor[:, :rank])[np.argsort(pivots)]


class CoordinateSpace(Space):
    """Rows known by their coordinates. No n x n matrix is formed."""

    def __init__(self, matrix: Matrix, resolution: float = 0.0) -> None:
        self.matrix, self._resolution = matrix, resolution
        self.n_rows = matrix.shape[0]
        self._squared_norms: Array | None = None

    @cached_property
    def scale(self) -> float:  # type: ignore[override]
        mean = self.combine(np.full(self.n_rows, 1 / self.n_rows))
        return float(self.squared_norms().mean() - mean @ mean) or 1.0

    @cached_property
    def resolution(self) -> float:  # type: ignore[override]
        return max(self._resolution, 1e-22 * self.scale)

    def combine(self, coefficients: Array) -> Array:
        return self.matrix.combine(coefficients)

    def project(self, vectors: Array) -> Array:
        return self.matrix.project(vectors)

    def inner(self, left: Array, right: Array) -> Array:
        return left @ right.T

    def norm_bound(self, vector: Array) -> float:
        return float((vector @ vector) ** 0.5)

    def squared_norms(self) -> Array:
        if self._squared_norms is None:
            self._squared_norms = self._checked(self.matrix.squared_norms())
        return self._squared_norms

    def survey(self, coefficients: Array) -> tuple[Array, Array]:
        if self._squared_norms is not None:
            return super().survey(coefficients)
        vectors, products, norms = self.matrix.survey(coefficients)
        self._squared_norms = self._checked(norms)
        return vectors, products

    def blocks(self, index: Array) -> Array:
        rows = self.matrix.take(index.ravel(), 0)
        if len(index) == 1:
            return rows.gram()[None]
        stacks = rows.dense().reshape(*index.shape, -1)
        return stacks @ stacks.mT

    def take(self, rows: Array) -> "CoordinateSpace":
        return CoordinateSpace(self.matrix.take(rows, 0).cached(), self._resolution)

    def embed(self, vectors: Array, rows: Array) -> Array:
        return vectors

    def factor(self, ridge: Array) -> CoordinateSystem:
        return CoordinateSystem(self.matrix, 1 / ridge)

    def coordinates(self) -> "CoordinateSpace":
        return self

    def representer(self, vector: Array) -> Array:
        """Return the least coefficients, summing to zero, that combine to `vector`."""
        rough = self._least_squares.representer(vector)
        return rough + self._least_squares.representer(vector - self.combine(rough))

    @cached_property
    def _least_squares(self) -> CoordinateSystem:
        return CoordinateSystem(self.matrix, np.ones(self.n_rows), penalised=False)

    def _checked(self, norms: Array) -> Array:
        self.matrix.require_finite(norms)
        if norms.any():
            _check_scale(norms.max())
        return norms


def _check_scale(scale: float) -> None:
    if not _SMALLEST_SCALE < scale < _LARGEST_SCALE:
        raise ValueError(
            f"The rows of X lie about {scale**0.5:.0e} apart, outside the range 1e-70 "
            "to 1e70 in which float64 can hold their products. Rescale X."
        )
