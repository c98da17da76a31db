"""Maximal data piling: the least-squares fit of the labels that has least norm."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from .._sample import Labels
from .._typing import Array
from .leave_out import least_squares_influence, ridge_influence
from .solution import Solution, side_means
from .spaces import CoordinateSpace, GramSpace, Space
from .systems import CoordinateSystem


def solve_data_piling(space: Space, labels: Labels) -> list[Solution]:
    """Fit ±1 for each score column; for two classes, put the class means at ±1."""
    signs, weights = labels.signs, labels.weights
    if isinstance(space, CoordinateSpace):
        solutions = _least_squares(space, signs, weights)
    else:
        assert isinstance(space, GramSpace)
        solutions = _fit_gram(space, labels)
    if labels.n_classes > 2:
        return solutions
    low, high = side_means(solutions[0].scores, signs[0], weights)
    # The fit puts the means 2R² apart, so a gap this small means that they coincide.
    factor = 2 / (high - low) if high - low > 1e-14 else 0.0
    return [solutions[0].moved(-(low + high) / 2, factor)]


def _fit_gram(space: GramSpace, labels: Labels) -> list[Solution]:
    signs, pairs = labels.signs, space.near_copies
    pairs = pairs[labels.codes[pairs[:, 0]] != labels.codes[pairs[:, 1]]]
    if len(pairs):
        return _fit_merged(space, labels, pairs)
    with suppress(np.linalg.LinAlgError):
        return _interpolate(space, signs)
    return _fit_singular(space, signs, labels.weights)


def _interpolate(space: GramSpace, signs: Array) -> list[Solution]:
    """Fit every row exactly, or raise if the rows are not in general position."""
    system = space.factor(np.zeros(space.n_rows))
    if lapack.dpocon(system.factor, 1.0, uplo="L")[0] < space.resolution:
        raise np.linalg.LinAlgError("The Gram matrix is singular.")
    duals, intercepts = system.fit(signs)
    return [
        Solution(
            dual,
            b,
            side,
            dual,
            partial(least_squares_influence, space, system, side, dual),
        )
        for dual, b, side in zip(duals, intercepts, signs, strict=True)
    ]


def _least_squares(
    space: CoordinateSpace, signs: Array, weights: Array
) -> list[Solution]:
    system = CoordinateSystem(space.matrix, weights, penalised=False)
    normals, intercepts = system.fit(signs)
    scores = space.project(normals) + intercepts[:, None]
    duals = system.representer(normals)
    return [
        Solution(
            normals[i],
            intercepts[i],
            scores[i],
            duals[i],
            partial(
                least_squares_influence,
                space,
                system,
                side,
                weights * (side - scores[i]),
            ),
        )
        for i, side in enumerate(signs)
    ]


def _fit_singular(space: GramSpace, signs: Array, weights: Array) -> list[Solution]:
    """Fit within the span of the rows.

    The hat matrix is 0/0 for a row that is still fitted exactly, so held-out scores
    come from a ridge far below the least eigenvalue.
    """
    roots = np.sqrt(weights)
    values, vectors = np.linalg.eigh(space.centred(weights) * roots * roots[:, None])
    kept = values > 4 * space.resolution * weights.max()
    values, vectors = values[kept], vectors[:, kept] * roots[:, None]
    duals = (signs - (signs @ weights / weights.sum())[:, None]) @ vectors / values
    duals = duals @ vectors.T
    duals -= np.outer(duals.sum(axis=1), weights / weights.sum())
    projections = space.project(duals)
    intercepts = (signs - projections) @ weights / weights.sum()

    least = 1e-7 * values.min(initial=space.scale)
    ridge = max(least, 16 * space.resolution * weights.max()) / weights
    # So slight a ridge would magnify the rounding error outside the span.
    basis = vectors / weights[:, None]
    space = GramSpace(
        basis * values @ basis.T + space.scale, space.scale, space.resolution
    )
    forces = space.factor(ridge).fit(signs)[0]
    return [
        Solution(
            dual, b, fit + b, dual, partial(ridge_influence, space, side, ridge, force)
        )
        for dual, b, fit, side, force in zip(
            duals, intercepts, projections, signs, forces, strict=True
        )
    ]


def _fit_merged(space: GramSpace, labels: Labels, pairs: Array) -> list[Solution]:
    """Move near copies that differ in class to their mean.

    Telling them apart would turn the rule to the noise between two measurements.
    """
    links = coo_array((np.ones(len(pairs)), pairs.T), space.matrix.shape)
    clusters = connected_components(links, directed=False)[1]
    average = (clusters == clusters[:, None]) * labels.weights
    average /= average.sum(axis=1, keepdims=True)
    merged = GramSpace(
        average @ space.matrix @ average.T, space.scale, space.resolution
    )
    solutions = []
    for solution in _fit_singular(merged, labels.signs, labels.weights):
        dual = solution.dual @ average
        solutions.append(replace(solution, normal=dual, dual=dual))
    return solutions
