"""Linear discriminant analysis with a diagonal or a factor-model covariance.

    score(x) = (mean − reference)ᵀ Σ̂⁻¹ (x − (mean + reference)/2)

There is one for each class mean, with the overall mean as the reference. Two classes
need only one, with the first class's mean as the reference.
"""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from .._data import COLUMNS, Folds, Labels, Matrix, Pieces
from .._linalg import ColumnSummary, Residuals, RowParts
from .._utils import TINY, Array
from .factor_model import (
    LEAST_SPECIFIC_VARIANCE,
    Components,
    FactorModel,
    find_components,
)


@dataclass(frozen=True)
class Discriminant:
    """The rule `coef @ x + intercept`, with x measured from the matrix's origin."""

    coef: Array
    intercept: Array
    means: Array  # Of the classes.
    variances: Array  # Pooled within the classes.
    # If they were fitted with it, each fold's scores on the rows that it tests, and its
    # gaps between the mean scores of each class and of the rest.
    folds: list[tuple[Array, Array]] = field(default_factory=list)


def factor_discriminant(summary: ColumnSummary, model: FactorModel) -> Discriminant:
    """Return the rule for Σ̂ = D (LLᵀ + diag ψ) D, with D the standard deviations."""
    centre = summary.counts @ summary.means / summary.counts.sum()
    contrasts, reference = _contrasts(summary.means - centre, centre)
    scales = np.sqrt(summary.precisions)
    coef = contrasts * scales
    model.solve(coef)
    coef *= scales
    intercept = _intercepts(coef, contrasts, reference)[0]
    return Discriminant(coef, intercept, summary.means, summary.variances)


def _contrasts(deviations: Array, centres: Array) -> tuple[Array, Array]:
    """Return each score's mean less the reference, and the reference."""
    if deviations.shape[-2] == 2:
        first = deviations[..., :1, :]
        return deviations[..., 1:, :] - first, centres[..., None, :] + first
    return deviations, centres[..., None, :]


def _intercepts(coef: Array, contrasts: Array, reference: Array) -> tuple[Array, Array]:
    """Return each score's intercept, and the squared length of its contrast."""
    squared_distances = np.vecdot(coef, contrasts)
    return -squared_distances / 2 - np.vecdot(coef, reference), squared_distances


def solve_diagonal(
    matrix: Matrix, labels: Labels, folds: Folds, masks: Array | None
) -> Discriminant:
    """Fit naive Bayes LDA and all its folds in one pass over the matrix.

    `masks` holds each fit's selected columns; the rule is on those of the first.
    """
    # Past a third of the columns, gathering them would cost more than it saves.
    if masks is not None and masks.any(axis=0).mean() <= 1 / 3:
        used = np.flatnonzero(masks.any(axis=0))
        matrix, masks = matrix.take(used, COLUMNS).cached(), masks[:, used]
    parts = RowParts(labels, folds.weights, folds.tested)
    solve, aligned = partial(_solve_strip, parts), [] if masks is None else [masks]
    pieces = matrix.map_strips(solve, *aligned, depth=parts.depth)
    (intercepts, gaps, *scores), (coef, means, variances) = pieces
    matrix.require_finite(variances.sum() + intercepts[0])
    if masks is not None:
        coef, means, variances = (each[..., masks[0]] for each in pieces[1])
    refits = _fold_results(parts, folds, scores, intercepts, gaps)
    return Discriminant(coef, intercepts[0], means, variances, refits)


def _solve_strip(parts: RowParts, strip: Matrix, mask: Array | None = None) -> Pieces:
    moments, pieces = parts.read(strip)
    precisions = moments.precisions if mask is None else moments.precisions * mask
    contrasts, reference = _contrasts(moments.deviations, moments.centres)
    coef = contrasts * precisions[:, None]
    scores = [pieces[part].project(coef[fit]) for part, fit in parts.tests]
    totals = [*_intercepts(coef, contrasts, reference), *scores]
    return totals, [coef[0], moments.means, moments.variances[0]]


def score_factor_folds(start: Components, folds: Folds) -> list[tuple[Array, Array]]:
    """Return `Discriminant.folds` for the factor model, from one pass over the matrix.

    A fold's factors are its principal components, so in the units of X its loadings are
    L = `combinations[fold] @ X`. By Woodbury's identity its rule is that of naive Bayes
    with the specific variances Ψ, less (LΨ⁻¹Δ)ᵀ (I + LΨ⁻¹Lᵀ)⁻¹ LΨ⁻¹. So no vector of
    all the columns is needed.
    """
    whole, n_factors = start.residuals, start.n_factors
    matrix, labels = whole.matrix, whole.labels
    parts = RowParts(labels, folds.weights, folds.tested)
    combinations = np.zeros((len(folds.weights), n_factors, matrix.shape[0]))
    for fold, weights in enumerate(folds.weights[1:], 1):
        residuals = Residuals(matrix, labels.reweighted(weights), whole.scales)
        residuals.products = whole.products  # The folds share the full fit's pass.
        own = find_components(residuals, n_factors, is_fold=True)
        if count := own.n_factors:
            kept = np.sqrt(np.maximum(1 - own.noise / own.values[:count, None], 0))
            combinations[fold, :count] = residuals.on_rows(own.vectors[:count] * kept)
    solve = partial(_factor_strip, parts, combinations)
    depth = parts.depth + 4 * n_factors * len(combinations)
    totals = matrix.map_strips(solve, depth=depth)[0]
    intercepts, gaps, core, along, offsets, *scores = totals
    mixes = np.linalg.solve(core + np.eye(n_factors), along).mT
    explained = np.vecdot(mixes, along.mT)
    intercepts += explained / 2 + (mixes @ offsets)[..., 0]
    scores = [
        each[:-n_factors] - mixes[fit] @ each[-n_factors:]
        for each, (_, fit) in zip(scores, parts.tests, strict=True)
    ]
    return _fold_results(parts, folds, scores, intercepts, gaps - explained)


def _factor_strip(parts: RowParts, combinations: Array, strip: Matrix) -> Pieces:
    moments, pieces = parts.read(strip := strip.cached())
    loadings = strip.combine(combinations.reshape(-1, strip.shape[0]))
    loadings = loadings.reshape(*combinations.shape[:2], -1)
    specific = 1 - np.einsum("faj,faj->fj", loadings, loadings) * moments.precisions
    precisions = moments.precisions / np.maximum(specific, LEAST_SPECIFIC_VARIANCE)
    contrasts, reference = _contrasts(moments.deviations, moments.centres)
    coef, weighted = contrasts * precisions[:, None], loadings * precisions[:, None]
    vectors = np.concatenate([coef, weighted], axis=1)
    scores = [pieces[part].project(vectors[fit]) for part, fit in parts.tests]
    products = (weighted @ each.mT for each in (loadings, contrasts, reference))
    return [*_intercepts(coef, contrasts, reference), *products, *scores], []


def _fold_results(
    parts: RowParts, folds: Folds, scores: list[Array], intercepts: Array, gaps: Array
) -> list[tuple[Array, Array]]:
    """Return `Discriminant.folds`, from the scores of each of `parts.tests`."""
    found = [np.empty((gaps.shape[1], rows.sum())) for rows in folds.tested]
    for part, fit in parts.tests:
        places = np.cumsum(folds.tested[fit])[parts.order[parts.cuts[part]]] - 1
        found[fit][:, places] = scores.pop(0) + intercepts[fit, :, None]
    if parts.counts.shape[1] > 2:  # From the overall mean to the mean of the rest.
        gaps = gaps / np.maximum(1 - parts.counts / parts.counts.sum(1)[:, None], TINY)
    return list(zip(found[1:], gaps[1:], strict=True))
