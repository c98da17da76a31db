"""The training rows behind one interface, whether they are wide or tall.

A solver handles *vectors* of a space without looking inside them. In a `GramSpace` a
vector is the coefficients of a combination of rows; in a `CoordinateSpace` it has one
entry per column. So each algorithm is written once.
"""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property

import numpy as np

from .._data import Matrix
from .._utils import Array
from .deletion import Changes
from .outliers import is_outlying
from .systems import CoordinateSystem, GramSystem

# Vectors, and their intercepts.
Hyperplanes = tuple[Array, Array]

# Squares of squared lengths must stay within float64.
_SMALLEST_SCALE, _LARGEST_SCALE = 1e-140, 1e140


class Space(ABC):
    """Rows with an inner product."""

    rows: Matrix  # What the space was made from; that of `take` is not kept.
    n_rows: int
    scale: float  # The mean squared distance of a row from the mean; 1 if that is 0.
    resolution: float  # A squared length below this is rounding error.
    is_wide: bool  # Whether there is room to fit every row exactly.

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
    def factor(self, ridge: Array) -> GramSystem | CoordinateSystem:
        """Factorise ridge regression with an intercept and row weights 1/`ridge`."""

    def solve_roughly(self, ridge: Array, vectors: Array, totals: Array) -> Hyperplanes:
        """Return `factor(ridge).solve`, to the few digits that a Newton step needs."""
        return self.factor(ridge).solve(vectors, totals)

    @abstractmethod
    def interpolate(self, targets: Array, support: Array) -> tuple[Array, Array, Array]:
        """Return the shortest w that fits the support exactly, with b and its dual."""

    @abstractmethod
    def leave_out(
        self, ridge: Array, forces: Array, sides: Array, groups: Array | None
    ) -> Changes:
        """Return what leaving out each group does to a ridge fit; see `deletion`."""

    @abstractmethod
    def in_features(self, vectors: Array, intercepts: Array) -> Hyperplanes:
        """Restate hyperplanes as coefficients and intercepts that score new rows."""

    def embed(self, vectors: Array, rows: Array) -> Array:
        """Turn vectors of `self.take(rows)` into vectors of this space."""
        return vectors

    def dual(self, vector: Array) -> Array:
        """Return coefficients that sum to zero and combine to `vector`."""
        return vector

    @property
    def near_copies(self) -> Array:
        """Pairs of rows, shape (n_pairs, 2), that are one row measured twice."""
        return np.empty((0, 2), dtype=np.intp)

    def conflicts(self, codes: Array) -> Array:
        """Say which rows have a near copy with another code."""
        found, pairs = np.zeros(self.n_rows, dtype=bool), self.near_copies
        found[pairs[codes[pairs[:, 0]] != codes[pairs[:, 1]]]] = True
        return found

    def survey(self, coefficients: Array) -> tuple[Array, Array]:
        """Return `combine(coefficients)` and its projection."""
        vectors = self.combine(coefficients)
        return vectors, self.project(vectors)

    def distances_from(self, shares: Array) -> Array:
        """Return each row's squared distance from a weighted mean of the rows."""
        products = self.project(self.combine(shares))
        return self.squared_norms() - 2 * products + products @ shares

    @cached_property
    def is_point(self) -> bool:
        """Whether all the rows are the same."""
        first = np.eye(1, self.n_rows)[0]
        return not (np.ptp(self.squared_norms()) or np.ptp(self.survey(first)[1]))

    @cached_property
    def outliers(self) -> Array:
        """Whether each row lies far out."""
        # An outlier drags the mean, so measure from the row nearest to it.
        middle = self.distances_from(np.full(self.n_rows, 1 / self.n_rows)).argmin()
        squares = self.distances_from(np.eye(1, self.n_rows, int(middle))[0])
        return is_outlying(np.sqrt(np.maximum(squares, self.resolution)))

    def threads(self) -> AbstractContextManager[object]:
        """Return the context in which to solve."""
        return nullcontext()


def check_scale(scale: float) -> None:
    """Refuse rows whose squared spread is out of float64's safe range."""
    if not _SMALLEST_SCALE < scale < _LARGEST_SCALE:
        raise ValueError(
            f"The rows of X lie about {scale**0.5:.0e} apart, outside the range 1e-70 "
            "to 1e70 in which float64 can hold their products. Rescale X."
        )
