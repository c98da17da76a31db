"""Fit LLᵀ + diag(ψ), with ψ ≥ 1e-8, to a correlation matrix R in Frobenius norm.

The method alternates "L is the top eigenpairs of R − diag ψ" with "ψ = 1 − rowsum(L²)",
from the probabilistic principal components.

For wide data R = WᵀW is never formed. An eigenvector v with eigenvalue θ is determined
by the n numbers u = Wv, since v = Wᵀu/(θ + ψ), and its loadings are √θ v. So a step is
one pass over X that carries only u. The eigenvectors of WWᵀ precondition it, as in
Davidson's method.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from .._data import Labels, Pieces, widen, wrap
from .._linalg import Residuals, eigenpairs, ritz_pairs
from .._utils import Array

# Far below the noise of a precise instrument, and far above rounding error.
LEAST_SPECIFIC_VARIANCE = 1e-8
_MAX_STEPS = 2000
# Up to this many columns, R itself is decomposed, and a fold takes a few steps.
_FEW_COLUMNS, _FOLD_STEPS = 64, 10
# Wide steps that are taken before a small R is formed after all.
_PATIENCE = 100
# The mean relative change in ψ at which a fit has settled; far below its sampling
# error. A few columns that nearly make a factor of their own drift on at no gain.
_TOLERANCE = 1e-4
# Eigenvectors that are carried beyond the factors, so that a near tie can be resolved.
_SPARE_VECTORS = 3


@dataclass(frozen=True)
class FactorModel:
    """Loadings Lᵀ (n_factors, n_columns) and specific variances ψ (n_columns,)."""

    loadings: Array
    specific: Array
    n_iter: int = 1
    converged: bool = True

    def solve(self, vectors: Array) -> None:
        """Multiply `vectors` in place by the inverse of LLᵀ + diag ψ (Woodbury)."""
        vectors /= self.specific
        if len(self.loadings):
            core = wrap(self.loadings).gram(self.specific**-0.5)
            core += np.eye(len(core))
            all_factors = np.linalg.solve(core, self.loadings @ vectors.T).T
            for vector, factors in zip(vectors, all_factors, strict=True):
                vector -= factors @ self.loadings / self.specific

    def widened(self, columns: Array | None, n_columns: int) -> "FactorModel":
        """Return the model of all columns, in which the others are pure noise."""
        loadings = widen(self.loadings, columns, n_columns)
        specific = widen(self.specific, columns, n_columns, fill=1.0)
        return replace(self, loadings=loadings, specific=specific)


@dataclass(frozen=True)
class Components:
    """The principal components of the residuals, from which a fit starts."""

    residuals: Residuals
    n_factors: int  # How many to fit.
    values: Array  # The eigenvalues, largest first, of WWᵀ or of `correlations`.
    vectors: Array
    trace: float = 0.0  # The sum of all the eigenvalues.
    correlations: Array | None = None  # R on the columns that vary, if they are few.

    @property
    def noise(self) -> float:
        """The mean variance that the components leave in a column."""
        left = self.trace - self.values[: self.n_factors].sum()
        freedom = np.count_nonzero(self.residuals.scales) - self.n_factors
        return max(left / max(freedom, 1), LEAST_SPECIFIC_VARIANCE)


def find_components(
    residuals: Residuals, n_factors: int | None, is_fold: bool = False
) -> Components:
    """Prepare to fit this many factors, or those that stand out from noise if None.

    No more are fitted than the rows and the varying columns can support. A fold
    needs only the leading components.
    """
    n_varying = int(np.count_nonzero(residuals.scales))
    rank = min(n_varying, residuals.freedom)
    if rank < 2 or n_factors == 0:
        return Components(residuals, 0, np.empty(0), np.empty((0, 0)))
    correlations = None
    if n_varying > max(residuals.matrix.shape[0], _FEW_COLUMNS):
        products = residuals.gram()
    elif n_varying == len(residuals.scales):
        products = correlations = residuals.correlations()
    else:
        varying = residuals.take(np.flatnonzero(residuals.scales))
        products = correlations = varying.correlations()
    count = min(n_factors or 0, rank) if is_fold else None
    values, vectors = eigenpairs(products, count)
    values = values[:rank]
    if n_factors is None:
        n_factors = _count_factors(values, max(n_varying, residuals.freedom))
    values = values[values > LEAST_SPECIFIC_VARIANCE]  # The rest can hold no factor.
    n_factors = min(n_factors, rank - 1, len(values))
    vectors, trace = vectors[: len(values)], float(products.trace())
    return Components(residuals, n_factors, values, vectors, trace, correlations)


def fit_factor_model(start: Components, is_fold: bool = False) -> FactorModel:
    """Start from the principal components. A fold stays there, or near them."""
    n_factors, n_columns = start.n_factors, len(start.residuals.scales)
    if not n_factors:
        return FactorModel(np.zeros((0, n_columns)), np.ones(n_columns))
    max_steps = _FOLD_STEPS * (n_columns <= _FEW_COLUMNS) if is_fold else _MAX_STEPS
    varying, correlations = np.flatnonzero(start.residuals.scales), start.correlations
    if correlations is None:
        # Steps crawl only when the columns are few for the factors. R is then small,
        # and the dense method has momentum.
        can_switch = len(varying) <= 4 * len(start.vectors.T) and max_steps > _PATIENCE
        model = _fit_wide(start, _PATIENCE if can_switch else max_steps)
        if model.converged or not can_switch:
            return model
        correlations = start.residuals.take(varying).correlations()
        loadings = model.loadings[:, varying]
    else:
        strengths = np.sqrt(np.maximum(start.values[:n_factors, None] - start.noise, 0))
        loadings = start.vectors[:n_factors] * strengths
    return _fit_dense(correlations, loadings, max_steps).widened(varying, n_columns)


def _count_factors(values: Array, longer_side: int) -> int:
    """Count singular values above Gavish and Donoho's threshold for unknown noise."""
    singular = np.sqrt(np.maximum(values, 0.0))
    factor = np.polyval([0.56, -0.95, 1.82, 1.43], len(values) / longer_side)
    return int(np.count_nonzero(singular > factor * np.median(singular)))


def specific_variances(loadings: Array) -> Array:
    """Return the ψ that best fits these loadings, one factor a row."""
    explained = np.einsum("aj,aj->j", loadings, loadings)
    return np.maximum(1 - explained, LEAST_SPECIFIC_VARIANCE)


def has_settled(specific: Array, earlier: Array, tolerance: float = _TOLERANCE) -> bool:
    """Say whether the mean relative change in ψ is within the tolerance."""
    return bool(np.mean(abs(specific - earlier) / specific) <= tolerance)


def _fit_dense(correlations: Array, loadings: Array, max_steps: int) -> FactorModel:
    """Alternate with exact eigenpairs, starting from these loadings."""
    trial = specific = specific_variances(loadings)
    run = 0
    for n_iter in range(1, max_steps + 1):
        values, vectors = eigenpairs(correlations - np.diag(trial), len(loadings))
        loadings = vectors * np.sqrt(np.maximum(values, 0.0))[:, None]
        previous, specific = specific, specific_variances(loadings)
        if has_settled(specific, trial):
            return FactorModel(loadings, specific, n_iter)
        # With many factors for the columns, plain steps would crawl. They are projected
        # gradient steps in ψ, so Nesterov's momentum applies, restarted on a turn.
        run = run + 1 if (specific - trial) @ (specific - previous) > 0 else 0
        trial = specific + run / (run + 4) * (specific - previous)
    return FactorModel(loadings, specific, max_steps, converged=False)


def _fit_wide(start: Components, max_steps: int) -> FactorModel:
    """Alternate with approximate eigenpairs, which each pass over X improves."""
    residuals, n_factors = start.residuals, start.n_factors
    size = min(n_factors + _SPARE_VECTORS, len(start.values))
    values, outer_values = np.split(start.values, [size])
    outer_vectors = start.vectors[size:]
    images = start.vectors[:size] * np.sqrt(values[:, None])  # The u.
    strengths = np.maximum(values - start.noise, 0.0)  # The θ.
    specific = np.broadcast_to(start.noise, len(residuals.scales))
    n_iter, converged = 0, False
    while n_iter < max_steps and not converged:
        earlier, n_iter = specific, n_iter + 1
        sweep = partial(_sweep, residuals.labels, n_factors, strengths, images)
        (mapped, overlap, damped), (specific,) = residuals.matrix.map_strips(
            sweep, residuals.scales, earlier, depth=4 * size
        )
        # The best eigenpairs within the span of the vectors that the pass built.
        strengths, mixing = ritz_pairs(mapped @ mapped.T - damped, overlap)
        found, errors = len(strengths), mixing @ (mapped - images) @ outer_vectors.T
        # The power step shrinks the error along an outer eigenvector only by the ratio
        # of the eigenvalues; this adds the rest of that geometric series.
        gaps = (values[:found, None] - outer_values).clip(0.02 * outer_values)
        corrections = errors * outer_values / np.maximum(gaps, LEAST_SPECIFIC_VARIANCE)
        images = mixing @ mapped + corrections @ outer_vectors
        # Vectors that fell together, as where ψ is near 0, start again.
        images = np.vstack([images, start.vectors[found:size]])
        strengths = np.r_[strengths.clip(0), np.zeros(size - found)]
        is_still = n_iter > 1 and (np.abs(errors[:n_factors]) < _TOLERANCE).all()
        converged = bool(is_still) and has_settled(specific, earlier)
    loadings = residuals.combine(images[:n_factors])
    for loading, strength in zip(loadings, strengths, strict=False):
        loading[:] = loading * np.sqrt(strength) / (strength + specific)
    return FactorModel(loadings, specific_variances(loadings), n_iter, converged)


def _sweep(
    labels: Labels, n_factors: int, strengths: Array, images: Array, *strip: Any
) -> Pieces:
    """Update ψ on a strip of columns, and add its share of WV, VᵀV and VᵀΨV."""
    columns, scales, specific = strip
    residuals, values = Residuals(columns.cached(), labels, scales), strengths[:, None]
    products, leading = residuals.combine(images), values[:n_factors]
    loadings = products[:n_factors] * np.sqrt(leading) / (leading + specific)
    specific = specific_variances(loadings)
    vectors = products / (values + specific)
    squares = vectors @ vectors.T, vectors * specific @ vectors.T
    return [residuals.project(vectors), *squares], [specific]
