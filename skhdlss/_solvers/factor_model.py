"""Fit LLᵀ + diag(ψ), with ψ ≥ 0.01, to a correlation matrix R in Frobenius norm.

The method alternates "L is the top eigenpairs of R − diag ψ" with "ψ = 1 − rowsum(L²)",
from the probabilistic principal components.

For wide data R = WᵀW is never formed. An eigenvector v with eigenvalue θ is determined
by the n numbers u = Wv, since v = Wᵀu/(θ + ψ). So a step is one pass over X that
carries only u, and the eigenvectors of WWᵀ precondition it (Davidson's method).
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.linalg import eigh

from .._arguments import check_parameter
from .._data import Matrix, widen, wrap
from .._sample import Labels
from .._threads import small_algebra
from .._typing import Array
from .residuals import Residuals

LEAST_SPECIFIC_VARIANCE = 0.01
MAX_STEPS = 2000
_PATIENCE = 100
_TOLERANCE = 1e-4
FEW_COLUMNS = 64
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
        return replace(
            self,
            loadings=widen(self.loadings, columns, n_columns),
            specific=widen(self.specific, columns, n_columns, fill=1.0),
        )


def read_n_factors(n_factors: int | str, labels: Labels) -> int | None:
    """Check an `n_factors` argument against the rows. None stands for "auto"."""
    check_parameter("n_factors", n_factors, ["auto"], integer_from=0)
    if isinstance(n_factors, str):
        return None
    needed, n_rows = n_factors + labels.n_classes + 1, labels.weights.sum()
    if n_factors and n_rows < needed * (1 - 1e-9):
        raise ValueError(
            f"`n_factors={n_factors}` needs at least {needed} rows; got {n_rows:g}. "
            "Use fewer factors or `n_factors='auto'`."
        )
    return n_factors


@dataclass(frozen=True)
class Components:
    """The principal components of the residuals, from which a fit starts.

    Attributes
    ----------
    n_factors : how many to fit.
    values, vectors : eigenpairs, largest first, of WWᵀ or of `correlations`.
    correlations : R on the columns that vary, unless they are many.
    """

    residuals: Residuals
    n_factors: int
    values: Array
    vectors: Array
    correlations: Array | None = None


def find_components(residuals: Residuals, n_factors: int | None) -> Components:
    """Prepare to fit this many factors, or those that stand out from noise if None.

    No more are fitted than the rows and the varying columns can support.
    """
    n_varying = int(np.count_nonzero(residuals.scales))
    rank = min(n_varying, residuals.freedom)
    if rank < 2 or n_factors == 0:
        return Components(residuals, 0, np.empty(0), np.empty((0, 0)))
    correlations = None
    if n_varying > max(residuals.matrix.shape[0], FEW_COLUMNS):
        products = residuals.gram()
    elif n_varying == len(residuals.scales):
        products = correlations = residuals.correlations()
    else:
        products = correlations = residuals.take(
            np.flatnonzero(residuals.scales)
        ).correlations()
    with small_algebra(len(products)):
        values, vectors = np.linalg.eigh(products)
    values, vectors = values[::-1][:rank], vectors.T[::-1]
    if n_factors is None:
        n_factors = _count_factors(values, max(n_varying, residuals.freedom))
    values = values[values > LEAST_SPECIFIC_VARIANCE]  # The rest can hold no factor.
    n_factors = min(n_factors, rank - 1, len(values))
    return Components(
        residuals, n_factors, values, vectors[: len(values)], correlations
    )


def fit_factor_model(start: Components, max_steps: int = MAX_STEPS) -> FactorModel:
    """Take at most `max_steps` steps from the principal components."""
    n_factors, n_columns = start.n_factors, len(start.residuals.scales)
    if not n_factors:
        return FactorModel(np.zeros((0, n_columns)), np.ones(n_columns))
    n_varying = np.count_nonzero(start.residuals.scales)
    noise = (n_varying - start.values[:n_factors].sum()) / (n_varying - n_factors)
    noise = max(noise, LEAST_SPECIFIC_VARIANCE)
    varying, correlations = np.flatnonzero(start.residuals.scales), start.correlations
    if correlations is None:
        # Steps crawl only when the columns are few for the factors. R is then small,
        # and the dense method has momentum.
        can_switch = n_varying <= 4 * len(start.vectors.T) and max_steps > _PATIENCE
        model = _fit_wide(start, noise, _PATIENCE if can_switch else max_steps)
        if model.converged or not can_switch:
            return model
        correlations = start.residuals.take(varying).correlations()
        loadings = model.loadings[:, varying]
    else:
        strengths = np.sqrt(np.maximum(start.values[:n_factors, None] - noise, 0.0))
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


def _has_settled(new: Array, old: Array) -> bool:
    return bool((np.abs(new - old) <= _TOLERANCE * old).all())


def _fit_dense(correlations: Array, loadings: Array, max_steps: int) -> FactorModel:
    n_factors, n_columns = loadings.shape
    specific = specific_variances(loadings)
    top = (n_columns - n_factors, n_columns - 1)
    trial, run = specific, 0
    with small_algebra(n_columns):
        for step in range(1, max_steps + 1):
            values, vectors = eigh(correlations - np.diag(trial), subset_by_index=top)
            loadings = (vectors * np.sqrt(np.maximum(values, 0.0))).T[::-1]
            previous, specific = specific, specific_variances(loadings)
            if _has_settled(specific, trial):
                return FactorModel(loadings, specific, step)
            # With many factors for the columns the steps crawl. They are projected
            # gradient steps in ψ, so Nesterov's momentum applies, restarted on a turn.
            run = run + 1 if (specific - trial) @ (specific - previous) > 0 else 0
            trial = specific + run / (run + 4) * (specific - previous)
    return FactorModel(loadings, specific, max_steps, converged=False)


def _fit_wide(start: Components, noise: float, max_steps: int) -> FactorModel:
    """Iterate on the images u = Wv of the eigenvectors, a few more than are needed."""
    residuals, n_factors = start.residuals, start.n_factors
    values, vectors = start.values, start.vectors
    size = min(n_factors + _SPARE_VECTORS, len(values))
    images = vectors[:size] * np.sqrt(values[:size, None])
    strengths = np.maximum(values[:size] - noise, 0.0)
    specific = np.full(residuals.matrix.shape[1], noise)
    outer_values, outer_vectors = values[size:], vectors[size:]
    step, converged = 0, False
    while step < max_steps and not converged:
        step, previous = step + 1, specific
        sweep = partial(_sweep, residuals.labels, images, strengths, n_factors)
        (mapped, overlap, damped), (specific,) = residuals.matrix.map_strips(
            sweep, residuals.scales, previous, depth=4 * size
        )
        # The best eigenpairs within the span of the vectors that the pass built.
        with small_algebra():
            strengths, mixing = eigh(mapped @ mapped.T - damped, overlap)
        strengths, mixing = np.maximum(strengths[::-1], 0.0), mixing.T[::-1]
        errors = (mixing @ (mapped - images)) @ outer_vectors.T
        images = mixing @ mapped
        # The power step above shrinks the error along an outer eigenvector only by the
        # ratio of the eigenvalues; this adds the rest of that geometric series.
        gaps = np.maximum(values[:size, None] - outer_values, 0.02 * outer_values)
        corrections = errors * outer_values / np.maximum(gaps, LEAST_SPECIFIC_VARIANCE)
        images += corrections @ outer_vectors
        is_still = np.abs(errors[:n_factors]).max(initial=0.0) < _TOLERANCE
        converged = step > 1 and is_still and _has_settled(specific, previous)

    def final_strip(strip: Matrix, scales: Array, specific: Array) -> tuple[list, list]:
        products = Residuals(strip, residuals.labels, scales).combine(
            images[:n_factors]
        )
        loadings = _loadings(products, strengths[:n_factors], specific)
        return [], [loadings, specific_variances(loadings)]

    loadings, specific = residuals.matrix.map_strips(
        final_strip, residuals.scales, specific, depth=2 * n_factors
    )[1]
    return FactorModel(loadings, specific, step, converged)


def _loadings(products: Array, strengths: Array, specific: Array) -> Array:
    return products * np.sqrt(strengths[:, None]) / (strengths[:, None] + specific)


def _sweep(
    labels: Labels,
    images: Array,
    strengths: Array,
    n_factors: int,
    strip: Matrix,
    scales: Array,
    specific: Array,
) -> tuple[list[Array], list[Array]]:
    """Update ψ on one strip, and add its share of WV, VᵀV and VᵀΨV."""
    residuals = Residuals(strip.cached(), labels, scales)
    products = residuals.combine(images)
    specific = specific_variances(
        _loadings(products[:n_factors], strengths[:n_factors], specific)
    )
    vectors = products / (strengths[:, None] + specific)
    sums = [
        residuals.project(vectors),
        vectors @ vectors.T,
        vectors * specific @ vectors.T,
    ]
    return sums, [specific]
