"""Ridge regression with a free intercept: the linear system behind every solver.

With row weights hᵢ = 1/ρᵢ, both classes solve for a vector w and a number b

    (I + Σ hᵢ xᵢxᵢᵀ) w + (Σ hᵢ xᵢ) b = v,        (Σ hᵢ xᵢ)·w + (Σ hᵢ) b = total.

A row with ρ = ∞ is left out. A row with ρ = 0 is fitted exactly (Gram form only).
"""

from functools import cached_property

import numpy as np
from scipy.linalg import lapack
from scipy.sparse.linalg import LinearOperator, cg

from .._data import Matrix
from .._utils import TINY, Array, safe_blas
from .factorisations import cholesky, eigenpairs, inverse_root

# What rounding can add to a column's scatter, or take from it, as a share.
_SCATTER_ROUNDING = 1e-13
# The relative residual that suffices for a step of Newton's method.
_ROUGH = 3e-3
# A factorisation costs about one step of conjugate gradients for so many rows.
_ROWS_A_STEP = 30


class GramSystem:
    """The bordered matrix [[K + diag(ρ), 1], [1ᵀ, 0]] on the rows of finite ρ."""

    def __init__(self, gram: Array, ridge: Array) -> None:
        self.ridge = ridge
        finite = ridge < np.inf
        self._rows: Array | slice = slice(None)
        if finite.all():
            matrix = gram.copy()
        else:
            self._rows = np.flatnonzero(finite)
            matrix = gram.take(self._rows, 0).take(self._rows, 1)
        matrix.flat[:: len(matrix) + 1] += ridge[self._rows]
        self.factor = cholesky(matrix)
        self.border = lapack.dpotrs(self.factor, np.ones(len(matrix)), lower=1)[0]
        self.border_sum = self.border.sum()

    @cached_property
    def inverse_root(self) -> Array:
        """T with TTᵀ the inverse of K + diag(ρ)."""
        return inverse_root(self.factor)

    @cached_property
    def least_eigenvalue(self) -> float:
        """An estimate, from the condition number."""
        return lapack.dpocon(self.factor, 1.0, uplo="L")[0]

    @cached_property
    def freedom(self) -> float:
        """How many independent values the deleted residuals amount to.

        It is n² over the sum of their squared correlations.
        """
        with safe_blas(len(self.ridge)):
            inverse = self.inverse_root @ self.inverse_root.T
        inverse -= np.outer(self.border, self.border / self.border_sum)
        precisions = 1 / np.maximum(inverse.diagonal(), TINY)
        squares = np.square(inverse, out=inverse)
        return len(inverse) ** 2 / float(precisions @ squares @ precisions)

    def fit(self, targets: Array) -> tuple[Array, Array]:
        """Return the vector and intercept that fit each row of `targets`."""
        chosen = targets[..., self._rows]
        intercepts = chosen @ self.border / self.border_sum
        vectors = np.zeros(targets.shape)
        centred = chosen.T - intercepts
        vectors[..., self._rows] = lapack.dpotrs(self.factor, centred, lower=1)[0].T
        return vectors, intercepts

    def solve(self, vectors: Array, totals: Array) -> tuple[Array, Array]:
        """Solve for right-hand sides whose `totals` are their coefficients' sums."""
        return self.fit(vectors * self.ridge)


def fit_iteratively(gram: Array, ridge: Array, targets: Array) -> tuple[Array, Array]:
    """Approximate `GramSystem.fit` by conjugate gradients, for finite positive ridges.

    `LinAlgError` means that it would take longer than a factorisation.
    """
    # The unknowns are scaled to a unit diagonal, and kept orthogonal to `edge`.
    scales = (np.abs(gram.diagonal()) + ridge) ** -0.5
    edge, most = scales / np.linalg.norm(scales), len(gram) // _ROWS_A_STEP

    def times(vector: Array) -> Array:
        return gram @ vector + ridge * vector

    def scaled(values: Array) -> Array:
        return values * scales - edge * (edge @ (values * scales))

    def solve(target: Array) -> Array:
        found, failed = cg(operator, scaled(target), rtol=_ROUGH, maxiter=most)
        if failed:
            raise np.linalg.LinAlgError("Conjugate gradients did not converge.")
        return found * scales

    operator = LinearOperator(
        gram.shape, lambda x: scaled(times(x * scales)), dtype="d"
    )
    vectors = np.apply_along_axis(solve, -1, targets)
    residuals = targets - np.apply_along_axis(times, -1, vectors)
    return vectors, np.average(residuals, axis=-1, weights=scales**2)


class SpectralSystem(GramSystem):
    """The same from eigenvectors, which allow a ridge below the rounding error of K.

    `root` is T with TTᵀ the rows' block of the inverse of the bordered matrix.
    """

    def __init__(self, root: Array, ridge: Array) -> None:
        self.inverse_root, self.ridge = root, ridge
        self.border, self.border_sum = np.zeros(len(root)), 1.0

    def fit(self, targets: Array) -> tuple[Array, Array]:
        """Return the vectors alone; the intercepts are 0."""
        return targets @ self.inverse_root @ self.inverse_root.T, targets @ self.border


class CoordinateSystem:
    """The weighted scatter about the weighted mean, plus I if `penalised`.

    `whitener` is T with TTᵀ its inverse, or its pseudo-inverse if it is singular.
    """

    def __init__(self, matrix: Matrix, weights: Array, penalised: bool = True) -> None:
        self.matrix, self.weights, self.total = matrix, weights, weights.sum()
        self.centre = matrix.combine(weights / self.total)
        scatter = matrix.scatter(weights)
        noise = _SCATTER_ROUNDING * scatter.diagonal()
        scatter -= self.total * np.outer(self.centre, self.centre)
        if penalised:
            scatter.flat[:: len(scatter) + 1] += 1 + noise
            self.whitener = inverse_root(cholesky(scatter))
        else:
            self.whitener = _pseudo_inverse_root(scatter, noise)

    @property
    def freedom(self) -> float:
        """The residuals' degrees of freedom, without the penalty."""
        return len(self.weights) - 1 - self.whitener.shape[1]

    def fit(self, targets: Array) -> tuple[Array, Array]:
        """Return the vector and intercept that fit each row of `targets`."""
        weighted = targets * self.weights
        return self.solve(self.matrix.combine(weighted), weighted.sum(axis=-1))

    def solve(self, vectors: Array, totals: Array) -> tuple[Array, Array]:
        """Solve for each right-hand side."""
        centred = vectors - np.multiply.outer(totals, self.centre)
        solved = centred @ self.whitener @ self.whitener.T
        return solved, totals / self.total - solved @ self.centre

    def dual(self, vectors: Array) -> Array:
        """Return coefficients that combine to each vector (without the penalty)."""
        solved, intercepts = self.solve(vectors, np.zeros(vectors.shape[:-1]))
        return (self.matrix.project(solved) + intercepts[..., None]) * self.weights


def _pseudo_inverse_root(scatter: Array, noise: Array) -> Array:
    """Return T with TTᵀ = pinv(scatter). The rank does not depend on column units."""
    varies = scatter.diagonal() > noise
    if not varies.any():
        return np.zeros((len(scatter), 1))
    units = np.sqrt(scatter.diagonal()[varies])[:, None]
    values, vectors = eigenpairs(scatter[np.ix_(varies, varies)] / units / units.T)
    kept = values > (noise[varies] / units[:, 0] ** 2).max() * values[0]
    kept[0] = True
    factor = vectors[kept].T / np.sqrt(values[kept]) / units
    if not kept.all():
        # Of all the least-squares solutions, take the shortest in the data's units.
        null = np.linalg.qr(vectors[~kept].T / units)[0]
        factor -= null @ (null.T @ factor)
    whitener = np.zeros((len(scatter), factor.shape[1]))
    whitener[varies] = factor
    return whitener
