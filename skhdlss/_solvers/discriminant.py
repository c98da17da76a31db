"""Linear discriminant analysis with a diagonal or a factor-model covariance.

A score column is Σ̂⁻¹(mean − reference) with its intercept midway between the two. The
reference is the first class's mean for two classes, else the overall mean.
"""

from dataclasses import dataclass

import numpy as np

from .._data import Matrix
from .._sample import Labels
from .._typing import Array
from .factor_model import FactorModel, fit_factor_model
from .moments import RowParts, summarise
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


def _contrasts(means: Array, centres: Array) -> tuple[Array, Array]:
    """Return each column's mean less the reference, and the reference."""
    if means.shape[-2] == 2:
        return means[..., 1:, :] - means[..., :1, :], means[..., :1, :]
    return means - centres[..., None, :], centres[..., None, :]


def _intercepts(coef: Array, contrasts: Array, reference: Array) -> Array:
    return -np.vecdot(coef, contrasts) / 2 - np.vecdot(coef, reference)


def solve_diagonal(
    matrix: Matrix, parts: RowParts, masks: Array | None
) -> Discriminant:
    """Fit naive Bayes LDA and all its folds in one pass over the matrix.

    `masks` holds each fit's selected columns.
    """
    n_rows = matrix.shape[0]

    def solve_strip(strip: Matrix, *mask: Array) -> tuple[list[Array], list[Array]]:
        pieces = parts.split(strip)
        moments = parts.moments(pieces)
        contrasts, reference = _contrasts(moments.means, moments.centres)
        precisions = moments.precisions * mask[0] if mask else moments.precisions
        coef = contrasts * precisions[:, None]
        scores = np.zeros((*coef.shape[:2], n_rows))
        for piece, rows, fits in zip(pieces, parts.rows, parts.tested_in, strict=True):
            for fit in fits:
                scores[fit][:, rows] = piece.project(coef[fit])
        totals = [scores, _intercepts(coef, contrasts, reference)]
        return totals, [coef[0], moments.means[0], moments.variances[0]]

    aligned = [] if masks is None else [masks]
    (scores, intercepts), (coef, means, variances) = matrix.map_strips(
        solve_strip, *aligned, depth=parts.depth
    )
    matrix.require_finite(variances)
    scores += intercepts[..., None]
    return Discriminant(coef, intercepts[0], means, variances, scores)


def solve_with_factors(
    matrix: Matrix, labels: Labels, n_factors: int | None, max_steps: int
) -> tuple[Discriminant, FactorModel]:
    """Fit a factor model to the pooled correlations, and its rule, with no folds."""
    summary = summarise(matrix, RowParts.whole(labels))
    residuals = Residuals.standardised(matrix, labels, summary)
    model = fit_factor_model(residuals, n_factors, max_steps)
    centre = labels.counts @ summary.means / labels.counts.sum()
    contrasts, reference = _contrasts(summary.means, centre)
    scales = np.sqrt(summary.precisions)
    coef = model.solve(contrasts * scales)
    coef *= scales
    intercept = _intercepts(coef, contrasts, reference)
    return Discriminant(
        coef, intercept, summary.means, summary.variances, np.empty(0)
    ), model
