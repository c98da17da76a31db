"""Ridge regression of the class indicators, for many ridges at once.

    min Σ sᵢ ‖tᵢ − Bxᵢ − b(batch of i)‖² + ρ Σ ‖B_j‖² / g_j

The shares s make the classes count equally, and g weights the columns. Each batch has
its own intercept, so B is fitted to rows and indicators centred within batches. As ρ
grows the rule runs from data piling to the mean difference. Each B is divided by the
share of the targets that it reproduces, which puts all ridges and folds on one scale.
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from scipy.linalg import lapack

from .._data import COLUMNS, ROWS, Labels, Matrix
from .._utils import TINY, Array, safe_blas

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
    batches : (n_rows,), each row's batch. With one batch it is [0], which broadcasts.
    centring : (n_batches, n_rows), the weights of each batch's mean by those shares.
    values : (n_scores, n_rows), the indicators, ±1, less that mean.
    averaging : (n_batches + 1, n_rows), the weights of each batch's plain mean x̄. The
        last, and that of a batch with no training rows, is the mean of all rows.
    means : (n_scores, n_batches + 1), the same means t̄ of the indicators.
    """

    def __init__(self, labels: Labels, batches: Array) -> None:
        self.training, self.shares = np.flatnonzero(labels.weights), labels.balanced
        self.batches = batches if batches.any() else batches[:1]
        members = batches == np.arange(batches.max() + 2)[:, None]
        self.centring = _summing_to_one(members[:-1] * self.shares)
        members[members @ labels.weights == 0] = True
        self.averaging = _summing_to_one(members * labels.weights)
        indicators = labels.signs - (labels.signs @ self.shares)[:, None]
        self.values = indicators - (indicators @ self.centring.T)[:, self.batches]
        self.means = indicators @ self.averaging.T
        self.total = (self.values**2 @ self.shares).sum() * len(self.training)

    def batches_of(self, rows: Array) -> Array:
        """Return the batches of some rows, in a form that broadcasts against them."""
        return self.batches if len(self.batches) == 1 else self.batches[rows]


def _summing_to_one(weights: Array) -> Array:
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), TINY)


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
                # Unlike SciPy's, NumPy's factorisation lets other threads run.
                factor = np.linalg.cholesky(shifted.T)
                each[:] = lapack.dpotrs(factor.T, right.T)[0].T
        return found

    def _per_share(self, solutions: Array, fitted: Array) -> Array:
        shares = np.einsum("rcn,cn->r", solutions, fitted) / max(
            self.targets.total, 1e-9
        )
        shares = np.where(shares > _LEAST_SHARE, shares, np.inf)
        return solutions / shares[:, None, None]


class _DualProblem(RidgeProblem):
    """Wide rows, solved for one coefficient a row. `gram` has their weights."""

    def __init__(self, rows: Matrix, targets: Targets, gram: Array | None) -> None:
        super().__init__(rows, targets)
        self.gram = gram

    def scores(self, ridges: Array, weights: Array | None, rows: Array) -> Array:
        duals, products = self._duals(ridges, weights)
        at_means = products @ self.targets.averaging.T
        at_means = at_means[:, self.targets.batches_of(rows)]
        return duals @ (products.take(rows, axis=1) - at_means)

    def coefficients(self, ridges: Array, weights: Array | None, mix: Array) -> Array:
        mixed = np.zeros(self.targets.values.shape)
        mixed[:, self.targets.training] = self._duals(ridges, weights)[0].T.dot(mix).T
        return self.rows.combine(mixed) * (1 if weights is None else weights)

    def _duals(self, ridges: Array, weights: Array | None) -> tuple[Array, Array]:
        """Return the training rows' coefficients, and their products with all rows."""
        targets, training, products = self.targets, self.targets.training, self.gram
        if products is None:
            products = self.rows.gram(None if weights is None else np.sqrt(weights))
        batches, shares = targets.batches_of(training), targets.shares[training]
        # Centring both rows of a product takes two terms from it, which are mirrors.
        with_means = targets.centring @ products
        half = (
            with_means[:, training] - (with_means @ targets.centring.T)[:, batches] / 2
        )
        products, half = products[training], half[batches]
        square, roots = products.take(training, axis=1), np.sqrt(shares * self.n_rows)
        size = square.diagonal() @ shares
        square -= half
        square -= half.T
        square *= roots
        square *= roots[:, None]
        right = targets.values[:, training] * roots
        duals = self._solve(square, right, ridges, size)
        duals = self._per_share(duals, right @ square) * roots
        # Within a batch they sum to 0, but for rounding, which small ridges magnify.
        centring = targets.centring[:, training]
        return duals - duals @ (centring > 0).T @ centring, products


class _PrimalProblem(RidgeProblem):
    """Tall rows, solved for one coefficient a column. Subsets share their moments."""

    moments: tuple[Array, Array, Array, Array] | None = None

    def scores(self, ridges: Array, weights: Array | None, rows: Array) -> Array:
        coef, means = self._coefficients(ridges, weights)
        scores = self.rows.take(rows, ROWS).project(coef.reshape(-1, coef.shape[2]))
        at_means = (coef @ means.T)[..., self.targets.batches_of(rows)]
        return scores.reshape(*coef.shape[:2], len(rows)) - at_means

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
        roots = np.ones(len(squares)) if weights is None else np.sqrt(weights)
        square = scatter * roots * roots[:, None]
        coef = self._solve(square, cross * roots, ridges, squares @ roots**2) * roots
        return self._per_share(coef, cross), mean

    def _moments(self) -> tuple[Array, Array, Array, Array]:
        """Return x̄, the mean squares, the cross-products with t, and the scatter."""
        targets, shares = self.targets, self.targets.shares
        factors = targets.averaging, targets.centring, targets.values * shares
        edges = np.cumsum([len(each) for each in factors[:2]])
        means, centres, cross = np.split(self.rows.combine(np.vstack(factors)), edges)
        products, masses = self.rows.scatter(shares), (targets.centring > 0) @ shares
        scatter = (products - centres.T * masses @ centres) * self.n_rows
        return means, products.diagonal().copy(), cross * self.n_rows, scatter


def ridge_problem(
    rows: Matrix, targets: Targets, gram: Array | None = None
) -> RidgeProblem:
    """Pose the problem on the smaller side. `gram` is the weighted rows', if known."""
    if rows.shape[1] < rows.shape[0]:
        return _PrimalProblem(rows, targets)
    return _DualProblem(rows, targets, gram)
