"""Ridge regression of the class indicators, for many ridges at once.

    min Σ sᵢ ‖tᵢ − Bxᵢ − b‖² + ρ Σ ‖B_j‖² / g_j

The shares s make the classes count equally, and g weights the columns. As ρ grows the
rule runs from data piling to the mean difference. Each B is divided by the share of the
targets that it reproduces, which puts all ridges and all folds on one scale.
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from scipy.linalg import lapack

from .._data import COLUMNS, ROWS, Labels, Matrix
from .._utils import Array, safe_blas

# A ridge below this share of the products that were centred is lost in their rounding.
_ROUNDING = 1e-14
# A fit that reproduces less than this of the targets has found nothing but rounding.
_LEAST_SHARE = 1e-20


class Targets:
    """What a fit aims at. Rows of weight 0 are not fitted, and can be scored.

    Attributes
    ----------
    training : the rows that are fitted.
    shares : (n_rows,), the s above.
    values : (n_scores, n_rows), the indicators, ±1, less their mean by those shares.
    averages : (n_rows,), the weights that give the plain mean x̄ of the training rows.
    mean : (n_scores,), the same mean t̄ of the values.
    """

    def __init__(self, labels: Labels) -> None:
        self.training, self.shares = np.flatnonzero(labels.weights), labels.balanced
        self.values = labels.signs - (labels.signs @ self.shares)[:, None]
        self.averages = labels.weights / labels.weights.sum()
        self.mean = self.values @ self.averages
        self.total = (self.values**2 @ self.shares).sum() * len(self.training)


class RidgeProblem(ABC):
    """Some rows and their targets.

    Ridges are multiples of the mean eigenvalue, and `weights` is g; None is all 1.
    """

    def __init__(self, rows: Matrix, targets: Targets) -> None:
        self.rows, self.targets, self.n_rows = rows, targets, len(targets.training)

    @abstractmethod
    def scores(self, ridges: Array, weights: Array | None, rows: Array) -> Array:
        """Return B(x − x̄) for some of the rows, (n_ridges, n_scores, n_rows)."""

    @abstractmethod
    def coefficients(self, ridges: Array, weights: Array | None, mix: Array) -> Array:
        """Return the sum of `mix` times each ridge's B, (n_scores, n_columns)."""

    def take(self, columns: Array) -> "RidgeProblem":
        """Return the problem on some of the columns, given in their own order."""
        if len(columns) == self.rows.shape[1]:
            return self
        return ridge_problem(self.rows.take(columns, COLUMNS).loaded(), self.targets)

    def _solve(self, square: Array, right: Array, ridges: Array, size: Any) -> Array:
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

    def _per_share(self, solutions: Array, fitted: Array) -> Array:
        shares = np.einsum("rcn,cn->r", solutions, fitted) / self.targets.total
        shares = np.where(shares > _LEAST_SHARE, shares, np.inf)
        return solutions / shares[:, None, None]


class _DualProblem(RidgeProblem):
    """Wide rows, solved for one coefficient a row. `gram` serves `weights=None`."""

    def __init__(self, rows: Matrix, targets: Targets, gram: Array | None) -> None:
        super().__init__(rows, targets)
        self.gram = gram

    def scores(self, ridges: Array, weights: Array | None, rows: Array) -> Array:
        duals, products = self._duals(ridges, weights)
        at_mean = products @ self.targets.averages
        return duals @ (products.take(rows, axis=1) - at_mean[:, None])

    def coefficients(self, ridges: Array, weights: Array | None, mix: Array) -> Array:
        mixed = np.zeros(self.targets.values.shape)
        mixed[:, self.targets.training] = self._duals(ridges, weights)[0].T.dot(mix).T
        return self.rows.combine(mixed) * (1 if weights is None else weights)

    def _duals(self, ridges: Array, weights: Array | None) -> tuple[Array, Array]:
        """Return the training rows' coefficients, and their products with all rows."""
        training, shares, products = (
            self.targets.training,
            self.targets.shares,
            self.gram,
        )
        if products is None or weights is not None:
            products = self.rows.gram(None if weights is None else np.sqrt(weights))
        with_mean = products @ shares
        half = with_mean[training] - with_mean @ shares / 2
        products, shares = products[training], shares[training]
        square, roots = products.take(training, axis=1), np.sqrt(shares * self.n_rows)
        size = square.diagonal() @ shares
        square -= half
        square -= half[:, None]
        square *= roots
        square *= roots[:, None]
        right = self.targets.values[:, training] * roots
        duals = self._solve(square, right, ridges, size)
        duals = self._per_share(duals, right @ square) * roots
        return duals - duals.sum(axis=2, keepdims=True) * shares, products


class _PrimalProblem(RidgeProblem):
    """Tall rows, solved for one coefficient a column. Subsets share their moments."""

    moments: tuple[Array, Array, Array, Array] | None = None

    def scores(self, ridges: Array, weights: Array | None, rows: Array) -> Array:
        coef, mean = self._coefficients(ridges, weights)
        scores = self.rows.take(rows, ROWS).project(coef.reshape(-1, len(mean)))
        return scores.reshape(*coef.shape[:2], -1) - (coef @ mean)[..., None]

    def coefficients(self, ridges: Array, weights: Array | None, mix: Array) -> Array:
        return self._coefficients(ridges, weights)[0].T.dot(mix).T

    def take(self, columns: Array) -> RidgeProblem:
        if len(columns) == self.rows.shape[1]:
            return self
        taken = _PrimalProblem(self.rows.take(columns, COLUMNS), self.targets)
        if self.moments is not None:
            mean, squares, cross, scatter = (
                part[..., columns] for part in self.moments
            )
            taken.moments = mean, squares, cross, scatter[columns]
        return taken

    def _coefficients(
        self, ridges: Array, weights: Array | None
    ) -> tuple[Array, Array]:
        """Return each ridge's B, and x̄."""
        self.moments = self.moments or self._moments()
        mean, squares, cross, scatter = self.moments
        roots = np.ones(len(mean)) if weights is None else np.sqrt(weights)
        square = scatter * roots * roots[:, None]
        coef = self._solve(square, cross * roots, ridges, squares @ roots**2) * roots
        return self._per_share(coef, cross), mean

    def _moments(self) -> tuple[Array, Array, Array, Array]:
        """Return x̄, the mean squares, the cross-products with t, and the scatter."""
        targets, shares = self.targets, self.targets.shares
        factors = np.vstack([targets.averages, shares, targets.values * shares])
        sums, products = self.rows.combine(factors), self.rows.scatter(shares)
        scatter = (products - np.outer(sums[1], sums[1])) * self.n_rows
        return sums[0], products.diagonal().copy(), sums[2:] * self.n_rows, scatter


def ridge_problem(
    rows: Matrix, targets: Targets, gram: Array | None = None
) -> RidgeProblem:
    """Pose the problem on the smaller side. `gram` is the rows' own, if it is known."""
    if rows.shape[1] < rows.shape[0]:
        return _PrimalProblem(rows, targets)
    return _DualProblem(rows, targets, gram)
