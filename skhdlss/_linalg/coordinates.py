"""Tall rows, known by their coordinates."""

from functools import cached_property

import numpy as np

from .._data import ROWS, Labels, Matrix, wrap
from .._utils import TINY, Array
from .deletion import Changes, primal_changes
from .gram import GramSpace
from .space import Space, check_scale
from .systems import CoordinateSystem

# Up to the first number of rows all pairs are formed; past it, those of the second.
_MAX_EXACT_ROWS, _SAMPLED_ROWS = 2000, 1000
# Coordinates resolve lengths down to 1e-11 of their spread; this is the square.
_RESOLUTION = 1e-22


class CoordinateSpace(Space):
    """Rows known by their coordinates. No n x n matrix is formed."""

    is_wide = False

    def __init__(self, rows: Matrix, resolution: float = 0.0) -> None:
        self.rows, self._resolution = rows, resolution
        self.n_rows = rows.shape[0]
        self._squared_norms: Array | None = None

    @cached_property
    def scale(self) -> float:  # type: ignore[override]
        mean = self.combine(np.full(self.n_rows, 1 / self.n_rows))
        return float(self.squared_norms().mean() - mean @ mean) or 1.0

    @cached_property
    def resolution(self) -> float:  # type: ignore[override]
        return max(self._resolution, _RESOLUTION * self.scale)

    def combine(self, coefficients: Array) -> Array:
        return self.rows.combine(coefficients)

    def project(self, vectors: Array) -> Array:
        return self.rows.project(vectors)

    def inner(self, left: Array, right: Array) -> Array:
        return left @ right.T

    def norm_bound(self, vector: Array) -> float:
        return float((vector @ vector) ** 0.5)

    def squared_norms(self) -> Array:
        if self._squared_norms is None:
            self._squared_norms = self._checked(self.rows.squared_norms())
        return self._squared_norms

    def survey(self, coefficients: Array) -> tuple[Array, Array]:
        if self._squared_norms is not None:
            return super().survey(coefficients)
        vectors, products, norms = self.rows.survey(coefficients)
        self._squared_norms = self._checked(norms)
        return vectors, products

    def blocks(self, index: Array) -> Array:
        rows = self.rows.take(index.ravel(), ROWS)
        if len(index) == 1:
            return rows.gram()[None]
        stacks = rows.dense().reshape(*index.shape, -1)
        return stacks @ stacks.mT

    def take(self, rows: Array) -> "CoordinateSpace":
        return CoordinateSpace(self.rows.take(rows, ROWS).cached(), self._resolution)

    def factor(self, ridge: Array) -> CoordinateSystem:
        return CoordinateSystem(self.rows, 1 / ridge)

    def interpolate(self, targets: Array, support: Array) -> tuple[Array, Array, Array]:
        # Working on the rows, not their products, keeps narrow margins accurate.
        points, targets = self.rows.dense()[support], targets[support]
        centre = points.mean(axis=0)
        points, level = points - centre, targets.mean()
        inverse = np.linalg.pinv(points, rtol=1e-13)
        normal, dual = inverse @ (targets - level), np.zeros(self.n_rows)
        # X multiplies an error in the dual twice over, so a second round removes it.
        for _ in range(2):
            dual[support] += (normal - dual[support] @ points) @ inverse
            dual[support] -= dual[support].mean()
        return normal, level - normal @ centre, dual

    def leave_out(
        self, ridge: Array, forces: Array, sides: Array, groups: Array | None
    ) -> Changes:
        if ridge.all():
            return primal_changes(self.factor(ridge), forces, sides, groups)
        # Rows that are fitted exactly need the Gram form, but there are few of them.
        # The other rows of each side enter only through their mean.
        chosen = ridge == 0 if groups is None else np.isin(groups, groups[ridge == 0])
        rows, others = np.flatnonzero(chosen), sides * ~chosen
        points = self.rows.take(rows, ROWS).dense()
        centre, totals = points.mean(axis=0), others.sum(axis=1, keepdims=True)
        means = (self.combine(others) - totals * centre) / np.maximum(totals, TINY)
        points = np.vstack([points - centre, means])
        few = GramSpace.from_products(points @ points.T, np.ones(len(points)))
        ridge, forces = np.r_[ridge[rows], np.inf, np.inf], np.r_[forces[rows], 0, 0]
        sides = np.c_[sides[:, rows], np.eye(2) * totals]
        groups = None if groups is None else np.r_[groups[rows] + 2, 0, 1]
        changes = few.leave_out(ridge, forces, sides, groups)
        own, typical = np.zeros((2, self.n_rows))
        own[rows], typical[rows] = changes.own[:-2], changes.typical[:-2]
        return Changes(own, typical)

    def dual(self, vector: Array) -> Array:
        rough = self._unpenalised.dual(vector)
        return rough + self._unpenalised.dual(vector - self.combine(rough))

    def in_features(self, vectors: Array, intercepts: Array) -> tuple[Array, Array]:
        return vectors, intercepts - vectors @ self.rows.origin

    @cached_property
    def _unpenalised(self) -> CoordinateSystem:
        return CoordinateSystem(self.rows, np.ones(self.n_rows), penalised=False)

    def _checked(self, norms: Array) -> Array:
        self.rows.require_finite(norms)
        if norms.any():
            check_scale(norms.max())
        return norms


def coordinate_space(rows: Matrix) -> CoordinateSpace:
    """Know the rows by their coordinates, without reading them yet."""
    is_tall = rows.shape[1] < rows.shape[0]
    return CoordinateSpace(rows.centred(by_column=is_tall).cached())


def row_space(rows: Matrix, weights: Array | None = None) -> Space:
    """Know wide rows by their inner products, and tall ones by their coordinates."""
    if rows.shape[1] >= rows.shape[0] - 1:
        weights = np.ones(rows.shape[0]) if weights is None else weights
        return GramSpace.from_rows(rows.centred(), weights)
    space = coordinate_space(rows)
    space.squared_norms()  # They show any NaN.
    return space


def as_coordinates(space: Space) -> CoordinateSpace:
    """Return the same rows as coordinates, about some origin."""
    if isinstance(space, GramSpace):
        return CoordinateSpace(wrap(space.pivoted_factor), space.resolution)
    assert isinstance(space, CoordinateSpace)
    return space


def median_distance(space: Space, labels: Labels) -> float:
    """Return the median distance between rows of different classes.

    A pair counts by the product of its weights. Tall data of more than 2,000 rows is
    represented by about 1,000 of them, whatever their order.
    """
    if isinstance(space, CoordinateSpace):
        rows = np.arange(space.n_rows)
        if space.n_rows > _MAX_EXACT_ROWS:
            rows, labels = _representatives(space, labels)
        space = GramSpace.from_products(space.blocks(rows[None])[0], labels.weights)
    assert isinstance(space, GramSpace)
    weights, between = labels.weights, labels.codes[:, None] < labels.codes
    squares = space.squared_distances[between]
    if weights.min() == weights.max():
        middle = (len(squares) - 1) // 2
        squares.partition(middle)
        low, high = squares[middle], squares[len(squares) // 2 :].min()
    else:
        order = np.argsort(squares)
        reached = np.cumsum(np.outer(weights, weights)[between][order])
        halves = reached[-1] / 2 * np.array([1 - 1e-12, 1 + 1e-12])
        low, high = squares[order[np.searchsorted(reached, halves)]]
    if high <= space.resolution:  # Most pairs are one point under two labels.
        return float(np.sqrt(2 * space.scale))
    return float(max(low, 0.0) ** 0.5 + high**0.5) / 2


def _representatives(space: Space, labels: Labels) -> tuple[Array, Labels]:
    """Pick each class's rows at even quantiles of their distance from the mean."""
    distances = space.distances_from(labels.weights / labels.weights.sum())
    size = max(1, _SAMPLED_ROWS // labels.n_classes)
    quantiles, picks = (np.arange(size) + 0.5) / size, []
    for members in labels.members:
        rows = np.flatnonzero(members)
        rows = rows[np.argsort(distances[rows])]
        reached = np.cumsum(labels.weights[rows])
        picks.append(rows[np.searchsorted(reached, quantiles * reached[-1])])
    rows = np.concatenate(picks)
    return rows, labels.take(rows).reweighted(np.repeat(labels.counts, size))
