"""Structured covariance matrices that multiply, solve and draw in O(d) memory."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from scipy import linalg, ndimage
from scipy.sparse.linalg import LinearOperator

from .._utils import Array, row_blocks


class Covariance(LinearOperator, ABC):
    """A symmetric positive definite matrix Σ, known by what it does to vectors.

    `multiply` and `solve` act along the last axis, on one vector or on rows.
    """

    def __init__(self, variances: Array) -> None:
        super().__init__(np.float64, (len(variances), len(variances)))
        self.variances = variances

    def __setstate__(self, state: dict[str, Any]) -> None:
        # SciPy's part of the state differs between its versions, so it is made anew.
        LinearOperator.__init__(self, state["dtype"], state["shape"])
        self.__dict__ = state | self.__dict__

    @abstractmethod
    def multiply(self, rows: Array) -> Array:
        """Return rows @ Σ."""

    @abstractmethod
    def solve(self, rows: Array) -> Array:
        """Return rows @ Σ⁻¹."""

    @abstractmethod
    def _correlate(self, rows: Array, rng: np.random.Generator) -> None:
        """Give standard normal rows the covariance Σ, in place."""

    def draw(self, rng: np.random.Generator, n_rows: int) -> Array:
        """Draw rows from N(0, Σ)."""
        rows = np.empty((n_rows, self.shape[0]))
        for block in row_blocks(*rows.shape):
            self._correlate(rng.standard_normal(out=rows[block]), rng)
        return rows

    def relative_trace(self, other: "Covariance") -> float:
        """Return tr(Σ⁻¹ other)."""
        n_features = self.shape[0]
        trace = 0.0
        for block in row_blocks(n_features, n_features):
            units = np.eye(block.stop - block.start, n_features, block.start)
            trace += np.vdot(self.solve(units), other.multiply(units))
        return float(trace)

    def _matmat(self, columns: Array) -> Array:
        return self.multiply(np.asarray(columns, dtype=np.float64).T).T

    def _adjoint(self) -> "Covariance":
        return self


class Diagonal(Covariance):
    """Uncorrelated features."""

    def multiply(self, rows: Array) -> Array:
        return rows * self.variances

    def solve(self, rows: Array) -> Array:
        return rows / self.variances

    def _correlate(self, rows: Array, rng: np.random.Generator) -> None:
        rows *= np.sqrt(self.variances)

    def relative_trace(self, other: Covariance) -> float:
        return float(np.sum(other.variances / self.variances))


class Paired(Covariance):
    """The matrix [[I, I], [I, 3I]], which is the covariance of quadratic noise."""

    def __init__(self, n_features: int) -> None:
        super().__init__(np.repeat([1.0, 3.0], n_features // 2))

    def multiply(self, rows: Array) -> Array:
        first, second = np.split(rows, 2, axis=-1)
        return np.concatenate([first + second, first + 3 * second], axis=-1)

    def solve(self, rows: Array) -> Array:
        first, second = np.split(rows, 2, axis=-1)
        return np.concatenate([3 * first - second, second - first], axis=-1) / 2

    def _correlate(self, rows: Array, rng: np.random.Generator) -> None:
        first, second = np.split(rows, 2, axis=-1)
        second *= np.sqrt(2)
        second += first


class Block(Covariance):
    """Unit variances, with correlation rho within runs of neighbouring features."""

    def __init__(self, n_features: int, block_size: int, rho: float) -> None:
        super().__init__(np.ones(n_features))
        self.rho = rho
        self.starts = np.arange(0, n_features, block_size)
        self.sizes = np.diff(self.starts, append=n_features)

    def _power(self, rows: Array, exponent: float, out: Array | None = None) -> Array:
        # A block of m features has the eigenvalue 1 + (m − 1)ρ along its constant
        # vector, and 1 − ρ across it.
        across = (1 - self.rho) ** exponent
        along = (1 + (self.sizes - 1) * self.rho) ** exponent
        shifts = np.add.reduceat(rows, self.starts, axis=-1)
        shifts *= (along - across) / self.sizes
        result = np.multiply(rows, across, out=out)
        result += np.repeat(shifts, self.sizes, axis=-1)
        return result

    def multiply(self, rows: Array) -> Array:
        return self._power(rows, 1)

    def solve(self, rows: Array) -> Array:
        return self._power(rows, -1)

    def _correlate(self, rows: Array, rng: np.random.Generator) -> None:
        self._power(rows, 0.5, out=rows)


class Banded(Covariance):
    """Unit variances, with the given correlations at lags 1, 2, ... and 0 beyond."""

    def __init__(self, n_features: int, correlations: Array) -> None:
        super().__init__(np.ones(n_features))
        self.correlations = correlations[: n_features - 1]
        bands = np.outer(np.append(1.0, self.correlations), self.variances)
        self.root = np.ascontiguousarray(linalg.cholesky_banded(bands, lower=True))

    def multiply(self, rows: Array) -> Array:
        window = np.r_[self.correlations[::-1], 1.0, self.correlations]
        return ndimage.convolve1d(rows, window, mode="constant")

    def solve(self, rows: Array) -> Array:
        return linalg.cho_solve_banded((self.root, True), rows.T).T

    def _correlate(self, rows: Array, rng: np.random.Generator) -> None:
        white = rows.copy()
        rows *= self.root[0]
        for lag, band in enumerate(self.root[1:], start=1):
            rows[:, lag:] += band[:-lag] * white[:, :-lag]


class Autoregressive(Covariance):
    """The matrix with entries rho ** |i − j|."""

    def __init__(self, n_features: int, rho: float) -> None:
        super().__init__(np.ones(n_features))
        self.rho = rho

    def _accumulate(self, rows: Array, gain: float = 1.0) -> Array:
        """Return x with x[j] = rho x[j − 1] + gain rows[j]."""
        from scipy.signal import lfilter

        return lfilter([gain], [1.0, -self.rho], rows)

    def multiply(self, rows: Array) -> Array:
        backward = self._accumulate(rows[..., ::-1])[..., ::-1]
        return self._accumulate(rows) + backward - rows

    def solve(self, rows: Array) -> Array:
        # Σ⁻¹ = BᵀB, where B maps a series to its standardised innovations.
        result = rows.copy()
        result[..., 1:] -= self.rho * rows[..., :-1]
        result[..., 1:] /= 1 - self.rho**2
        result[..., :-1] -= self.rho * result[..., 1:]
        return result

    def _correlate(self, rows: Array, rng: np.random.Generator) -> None:
        gain = np.sqrt(1 - self.rho**2)
        rows[:, 0] /= gain  # The series starts at its stationary variance.
        rows[:] = self._accumulate(rows, gain)


class Factor(Covariance):
    """LLᵀ + diag(ψ), with loadings L of shape (n_features, n_factors)."""

    def __init__(self, loadings: Array, specific_variances: Array) -> None:
        super().__init__(specific_variances + np.sum(loadings**2, axis=1))
        self.factors = np.ascontiguousarray(loadings.T)
        self.specific = Diagonal(specific_variances)
        # Woodbury's identity: Σ⁻¹ = diag(1/ψ) − CᵀC.
        scaled = self.specific.solve(self.factors)
        core = np.eye(len(scaled)) + scaled @ loadings
        self.correction = np.linalg.solve(np.linalg.cholesky(core), scaled)

    def multiply(self, rows: Array) -> Array:
        return self.specific.multiply(rows) + rows @ self.factors.T @ self.factors

    def solve(self, rows: Array) -> Array:
        return self.specific.solve(rows) - rows @ self.correction.T @ self.correction

    def _correlate(self, rows: Array, rng: np.random.Generator) -> None:
        self.specific._correlate(rows, rng)
        rows += rng.standard_normal((len(rows), len(self.factors))) @ self.factors

    def relative_trace(self, other: Covariance) -> float:
        common = np.vdot(self.correction, other.multiply(self.correction))
        return self.specific.relative_trace(other) - float(common)


class Dense(Covariance):
    """A matrix held in full."""

    def __init__(self, matrix: Array) -> None:
        super().__init__(matrix.diagonal())
        self.matrix = matrix
        self.root = linalg.cholesky(matrix)

    def multiply(self, rows: Array) -> Array:
        return rows @ self.matrix

    def solve(self, rows: Array) -> Array:
        return linalg.cho_solve((self.root, False), rows.T, check_finite=False).T

    def _correlate(self, rows: Array, rng: np.random.Generator) -> None:
        rows[:] = rows @ self.root
