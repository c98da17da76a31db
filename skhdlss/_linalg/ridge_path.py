"""Ridge regression of the class indicators, for many ridges at once.

    min Σ wᵢ ‖tᵢ − Bxᵢ − b‖² + ρ Σ ‖B_j‖² / g_j

The weights w make the classes count equally, and g weights the columns. As ρ grows the
rule runs from data piling to the mean difference. Each fit is divided by the share of
the targets that it reproduces, which puts all ridges and all folds on one scale.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from .._data import COLUMNS, ROWS, Labels, Matrix
from .._utils import Array, safe_blas

# A ridge below this share of the products that were centred is lost in their rounding.
_ROUNDING = 1e-14
# A fit that reproduces less than this of the targets has found nothing but rounding.
_LEAST_SHARE = 1e-20


@dataclass(frozen=True)
class RidgePath:
    """Fits for some ridges.

    Attributes
    ----------
    scores : gives those of some of the tested rows, (n_ridges, n_scores, n_rows).
    mixed : gives the coefficients and intercepts of a weighted sum of the fits.
    """

    scores: Callable[[Array], Array]
    mixed: Callable[[Array], tuple[Array, Array]]


class _Targets:
    """A fit's centred indicators, and the weights under which classes are equal."""

    def __init__(self, labels: Labels, tested: Array) -> None:
        self.training, self.tested = (
            np.flatnonzero(labels.weights),
            np.flatnonzero(tested),
        )
        self.shares = labels.weights / (labels.n_classes * labels.counts[labels.codes])
        self.values = labels.signs - (labels.signs @ self.shares)[:, None]
        self.total = (self.values**2 @ self.shares).sum() * len(self.training)


class RidgeProblem(ABC):
    """Rows and their classes. Those of weight 0 are not fitted, and can be scored."""

    products: Array | None = None

    def __init__(self, rows: Matrix, targets: _Targets) -> None:
        self.rows, self.targets = rows, targets
        self.shares, self.n_rows = targets.shares, len(targets.training)

    @abstractmethod
    def solve(self, ridges: Array, weights: Array | None = None) -> RidgePath:
        """Fit with these multiples of the mean eigenvalue, and these column weights."""

    @abstractmethod
    def take(self, columns: Array, load: bool = True) -> "RidgeProblem":
        """Return the problem on some columns. Loading them speeds repeated solves."""

    def _solve(self, square: Array, right: Array, ridges: Array, size: float) -> Array:
        """Solve (square + ρI) x = right for each ρ; `size` scales the rounding."""
        mean = square.trace() / self.n_rows
        found = np.zeros((len(ridges), *right.shape))
        if not mean > _ROUNDING * size:  # All rows are the same.
            return found
        ridges = np.maximum(ridges * mean, _ROUNDING * self.n_rows * size)
        with safe_blas(len(square)):
            for each, ridge in zip(found, ridges, strict=True):
                shifted = square.copy()
                shifted.flat[:: len(square) + 1] += ridge
                each[:] = lapack.dposv(shifted.T, right.T, 1, 1)[1].T
        return found

    def _per_share(self, solutions: Array, reproduced: Array) -> Array:
        shares = reproduced / self.targets.total
        return (
            solutions / np.where(shares > _LEAST_SHARE, shares, np.inf)[:, None, None]
        )


class _DualProblem(RidgeProblem):
    """Wide rows, solved for one coefficient a row."""

    def take(self, columns: Array, load: bool = True) -> RidgeProblem:
        rows = self.rows.take(columns, COLUMNS)
        return _pose(rows.loaded() if load else rows, self.targets)

    def solve(self, ridges: Array, weights: Array | None = None) -> RidgePath:
        products = self.products
        if products is None or weights is not None:
            products = self.rows.gram(None if weights is None else np.sqrt(weights))
        training, with_mean = self.targets.training, products @ self.shares
        roots, products = (
            np.sqrt(self.shares[training] * self.n_rows),
            products[training],
        )
        half = with_mean[training] - with_mean @ self.shares / 2
        square = products.take(training, axis=1)
        size = square.diagonal() @ self.shares[training]
        square -= half
        square -= half[:, None]
        square *= roots
        square *= roots[:, None]
        right = self.targets.values[:, training] * roots
        duals = self._solve(square, right, ridges, size)
        duals = (
            self._per_share(duals, np.einsum("rcn,cn->r", duals, right @ square))
            * roots
        )
        duals -= duals.sum(axis=2, keepdims=True) * self.shares[training]
        intercepts = -duals @ with_mean[training]
        tested = self.targets.tested
        scores = duals @ products[:, tested] + intercepts[..., None]

        def mixed(mix: Array) -> tuple[Array, Array]:
            combined = np.zeros(self.targets.values.shape)
            combined[:, training] = duals.T.dot(mix).T
            coef = self.rows.combine(combined)
            return coef if weights is None else coef * weights, mix @ intercepts

        return RidgePath(lambda rows: scores[..., np.searchsorted(tested, rows)], mixed)


class _PrimalProblem(RidgeProblem):
    """Tall rows, solved for one coefficient a column. Weightings share a scatter."""

    moments: tuple[Array, Array, Array] | None = None

    def take(self, columns: Array, load: bool = True) -> RidgeProblem:
        if len(columns) == self.rows.shape[1]:
            return self
        taken = _PrimalProblem(self.rows.take(columns, COLUMNS), self.targets)
        if self.moments is not None:
            mean, scatter, cross = self.moments
            taken.moments = (
                mean[columns],
                scatter[np.ix_(columns, columns)],
                cross[:, columns],
            )
        return taken

    def solve(self, ridges: Array, weights: Array | None = None) -> RidgePath:
        if self.moments is None:
            sums = self.rows.combine(
                np.vstack([self.shares, self.targets.values * self.shares])
            )
            scatter = self.rows.scatter(self.shares) - np.outer(sums[0], sums[0])
            self.moments = sums[0], scatter * self.n_rows, sums[1:] * self.n_rows
        mean, scatter, cross = self.moments
        roots = np.ones(len(mean)) if weights is None else np.sqrt(weights)
        size = (scatter.diagonal() / self.n_rows + mean**2) @ roots**2
        found = self._solve(
            scatter * roots * roots[:, None], cross * roots, ridges, size
        )
        coef = found * roots
        coef = self._per_share(coef, np.einsum("rcj,cj->r", coef, cross))
        intercepts, matrix = -coef @ mean, self.rows

        def scores(rows: Array) -> Array:
            flat = matrix.take(rows, ROWS).project(coef.reshape(-1, len(mean)))
            return flat.reshape(*intercepts.shape, -1) + intercepts[..., None]

        return RidgePath(scores, lambda mix: (coef.T.dot(mix).T, mix @ intercepts))


def ridge_problem(
    rows: Matrix, labels: Labels, tested: Array, products: Array | None = None
) -> RidgeProblem:
    """Pose the problem on the smaller side. `products` is from `shared_products`."""
    problem = _pose(rows, _Targets(labels, tested))
    problem.products = products
    return problem


def _pose(rows: Matrix, targets: _Targets) -> RidgeProblem:
    is_tall = rows.shape[1] < rows.shape[0]
    return _PrimalProblem(rows, targets) if is_tall else _DualProblem(rows, targets)


def shared_products(rows: Matrix) -> Array | None:
    """Return what all folds' unweighted problems can share: a Gram matrix, if wide."""
    return None if rows.shape[1] < rows.shape[0] else rows.gram()
