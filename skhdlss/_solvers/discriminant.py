"""Linear discriminant analysis with a diagonal or a factor-model covariance.

A score column is Σ̂⁻¹(mean − reference) with its intercept midway between the two. The
reference is the first class's mean for two classes, else the overall mean.
"""

from contextlib import nullcontext
from dataclasses import dataclass, replace

import numpy as np

from .._data import Matrix, widen
from .._folds import Folds
from .._sample import Labels
from .._threads import small_algebra
from .._typing import Array
from .factor_model import (
    FEW_COLUMNS,
    Components,
    FactorModel,
    find_components,
    fit_factor_model,
)
from .moments import ColumnSummary, RowParts, summarise
from .residuals import Residuals


@dataclass(frozen=True)
class Discriminant:
    """The rule `coef @ x + intercept`, with x measured from the matrix's origin.

    Attributes
    ----------
    means, variances : the class means and pooled variances behind it.
    scores : (n_fits, n_columns, n_rows), each fold's scores on the rows that it tests.
    """

    coef: Array
    intercept: Array
    means: Array
    variances: Array
    scores: Array


def _contrasts(deviations: Array, centres: Array) -> tuple[Array, Array]:
    """Return each column's mean less the reference, and the reference."""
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

    `masks` holds each fit's selected columns.
    """
    parts = RowParts(labels, folds.weights, folds.tested)
    if masks is None:
        return _solve_diagonal(matrix, parts)
    used = np.flatnonzero(masks.any(axis=0))
    if len(used) > matrix.shape[1] / 3:  # Gathering them would cost more than it saves.
        return _solve_diagonal(matrix, parts, masks)
    rule = _solve_diagonal(matrix.take(used, 1).cached(), parts, masks[:, used])
    return replace(rule, coef=widen(rule.coef, used, matrix.shape[1]))


def _solve_diagonal(matrix: Matrix, parts: RowParts, *masks: Array) -> Discriminant:
    n_rows = matrix.shape[0]

    def solve_strip(strip: Matrix, *mask: Array) -> tuple[list[Array], list[Array]]:
        moments, pieces = parts.read(strip)
        contrasts, reference = _contrasts(moments.deviations, moments.centres)
        precisions = moments.precisions * mask[0] if mask else moments.precisions
        coef = contrasts * precisions[:, None]
        scores = np.zeros((*coef.shape[:2], n_rows))
        # BLAS would spread a matrix product to cores that lack the strip in cache.
        with small_algebra() if coef.shape[1] > 1 else nullcontext():
            for piece, cut, fits in zip(
                pieces, parts.cuts, parts.tested_in, strict=True
            ):
                for fit in fits:
                    scores[fit, :, cut] = piece.project(coef[fit])
        totals = [scores, _intercepts(coef, contrasts, reference)]
        return totals, [coef[0], moments.means, moments.variances[0]]

    (scores, intercepts), (coef, means, variances) = matrix.map_strips(
        solve_strip, *masks, depth=parts.depth
    )
    matrix.require_finite(variances.sum() + intercepts[0])
    scores[..., parts.order] = scores + intercepts[..., None]
    return Discriminant(coef, intercepts[0], means, variances, scores)


def solve_with_factors(
    matrix: Matrix,
    labels: Labels,
    folds: Folds,
    masks: Array | None,
    n_factors: int | None,
) -> tuple[Discriminant, FactorModel]:
    """Fit factor-model LDA and its folds; return the full fit's model too.

    A fold keeps the number of factors and takes its own rows' principal components,
    with no further steps unless the columns are few: starting from the full fit's
    loadings would leak. Without selection it finds them in the full fit's Gram matrix,
    whose column scales are all that it learns of the held-out rows.
    """

    def prepare(
        fit: int, n_factors: int | None, products: Array | None = None
    ) -> tuple[ColumnSummary, Components]:
        kept = matrix
        if masks is not None:
            kept = matrix.take(np.flatnonzero(masks[fit]), 1).cached()
        fold = labels.reweighted(folds.weights[fit])
        summary = summarise(kept, RowParts.whole(fold))
        residuals = Residuals.standardised(kept, fold, summary)
        residuals.products = products
        return summary, find_components(residuals, n_factors)

    def fold_scores(fit: int) -> Array:
        products = start.residuals.products if masks is None else None
        summary, components = prepare(fit, start.n_factors, products)
        kept = components.residuals.matrix
        model = fit_factor_model(components, 10 if kept.shape[1] <= FEW_COLUMNS else 0)
        coef, intercept = _factor_rule(summary, model)
        return kept.project(coef) + intercept[:, None]

    summary, start = prepare(0, n_factors)
    # The folds go first, so that only one fit's loadings are ever in memory.
    if start.n_factors:
        scores = np.zeros((len(folds.weights), len(labels.signs), matrix.shape[0]))
        for fit in range(1, len(scores)):
            scores[fit] = fold_scores(fit)
    else:
        scores = solve_diagonal(matrix, labels, folds, masks).scores
    model = fit_factor_model(start)
    coef, intercept = _factor_rule(summary, model)
    columns = None if masks is None else np.flatnonzero(masks[0])
    coef, model = (
        widen(coef, columns, matrix.shape[1]),
        model.widened(columns, matrix.shape[1]),
    )
    return Discriminant(
        coef, intercept, summary.means, summary.variances, scores
    ), model


def _factor_rule(summary: ColumnSummary, model: FactorModel) -> tuple[Array, Array]:
    centre = summary.counts[0] @ summary.means / summary.counts[0].sum()
    contrasts, reference = _contrasts(summary.means - centre, centre)
    scales = np.sqrt(summary.precisions)
    coef = contrasts * scales
    model.solve(coef)
    coef *= scales
    return coef, _intercepts(coef, contrasts, reference)
