"""Linear discriminant analysis with a diagonal or a factor-model covariance.

    score(x) = (mean − reference)ᵀ Σ̂⁻¹ (x − (mean + reference)/2)

There is one for each class mean, with the overall mean as the reference. Two classes
need only one, with the first class's mean as the reference.
"""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from .._data import COLUMNS, Folds, Labels, Matrix, Pieces
from .._linalg import ColumnSummary, RowParts
from .._utils import Array
from .factor_model import FactorModel


@dataclass(frozen=True)
class Discriminant:
    """The rule `coef @ x + intercept`, with x measured from the matrix's origin.

    Attributes
    ----------
    means, variances : the class means and pooled variances behind it.
    fold_scores : if the folds were fitted with it, theirs on the rows that they test.
    """

    coef: Array
    intercept: Array
    means: Array
    variances: Array
    fold_scores: list[Array] = field(default_factory=list)


def naive_bayes(
    deviations: Array, centres: Array, precisions: Array
) -> tuple[Array, Array]:
    """Return the coefficients and intercepts for Σ̂ = diag(1/precisions), in each fit.

    `deviations` are the class means less `centres`, the overall means.
    """
    contrasts, reference = _contrasts(deviations, centres)
    coef = contrasts * precisions[:, None]
    return coef, _intercepts(coef, contrasts, reference)


def factor_discriminant(summary: ColumnSummary, model: FactorModel) -> Discriminant:
    """Return the rule for Σ̂ = D (LLᵀ + diag ψ) D, with D the standard deviations."""
    centre = summary.counts[0] @ summary.means / summary.counts[0].sum()
    contrasts, reference = _contrasts(summary.means - centre, centre)
    scales = np.sqrt(summary.precisions)
    coef = contrasts * scales
    model.solve(coef)
    coef *= scales
    intercept = _intercepts(coef, contrasts, reference)
    return Discriminant(coef, intercept, summary.means, summary.variances)


def _contrasts(deviations: Array, centres: Array) -> tuple[Array, Array]:
    """Return each score's mean less the reference, and the reference."""
    if deviations.shape[-2] == 2:
        first = deviations[..., :1, :]
        return deviations[..., 1:, :] - first, centres[..., None, :] + first
    return deviations, centres[..., None, :]


def _intercepts(coef: Array, contrasts: Array, reference: Array) -> Array:
    return -np.vecdot(coef, contrasts) / 2 - np.vecdot(coef, reference)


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
    (intercepts, *scores), (coef, means, variances) = pieces
    matrix.require_finite(variances.sum() + intercepts[0])
    fold_scores = [np.empty((len(coef), rows.sum())) for rows in folds.tested]
    for part, fit in parts.tests:
        places = np.cumsum(folds.tested[fit])[parts.order[parts.cuts[part]]] - 1
        fold_scores[fit][:, places] = scores.pop(0) + intercepts[fit, :, None]
    if masks is not None:
        coef, means, variances = (each[..., masks[0]] for each in pieces[1])
    return Discriminant(coef, intercepts[0], means, variances, fold_scores[1:])


def _solve_strip(parts: RowParts, strip: Matrix, mask: Array | None = None) -> Pieces:
    moments, pieces = parts.read(strip)
    precisions = moments.precisions if mask is None else moments.precisions * mask
    coef, intercepts = naive_bayes(moments.deviations, moments.centres, precisions)
    scores = [pieces[part].project(coef[fit]) for part, fit in parts.tests]
    return [intercepts, *scores], [coef[0], moments.means, moments.variances[0]]
