"""The least-squares fit that has least norm, in each kind of space."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from .._data import Labels
from .._utils import Array
from .deletion import Changes, dual_changes, primal_changes
from .factorisations import eigenpairs
from .gram import GramSpace
from .space import Space
from .systems import CoordinateSystem, GramSystem, SpectralSystem

# A ridge of this share of the least eigenvalue changes a fit by about as little.
_SLIGHT_RIDGE = 1e-7


@dataclass(frozen=True)
class LeastSquares:
    """One fit for each target, along the first axis of every array."""

    normals: Array
    intercepts: Array
    fitted: Array
    duals: Array
    forces: Array
    system: GramSystem | CoordinateSystem

    def leave_out(self, forces: Array, sides: Array, groups: Array | None) -> Changes:
        """Return what leaving out each group does to the fit with these forces."""
        if isinstance(self.system, GramSystem):
            return dual_changes(self.system, forces, sides, groups)
        return primal_changes(self.system, forces, sides, groups)


def fit_least_squares(space: Space, targets: Array, labels: Labels) -> LeastSquares:
    """Fit each row of `targets` by the least-squares solution of least norm."""
    if isinstance(space, GramSpace):
        return _fit_by_gram(space, targets, labels)
    system = CoordinateSystem(space.rows, weights := labels.weights, penalised=False)
    normals, intercepts = system.fit(targets)
    fitted = space.project(normals) + intercepts[:, None]
    duals, forces = system.dual(normals), weights * (targets - fitted)
    return LeastSquares(normals, intercepts, fitted, duals, forces, system)


def _fit_by_gram(space: GramSpace, targets: Array, labels: Labels) -> LeastSquares:
    """Fit every row exactly if the rows are in general position."""
    pairs = space.near_copies
    pairs = pairs[labels.codes[pairs[:, 0]] != labels.codes[pairs[:, 1]]]
    if len(pairs):
        return _fit_merged(space, targets, labels.weights, pairs)
    with suppress(np.linalg.LinAlgError):
        system = space.exact_system
        if system.least_eigenvalue >= space.resolution:
            duals, intercepts = system.fit(targets)
            return LeastSquares(duals, intercepts, targets, duals, duals, system)
    return _fit_singular(space, targets, labels.weights)


def _fit_singular(space: GramSpace, targets: Array, weights: Array) -> LeastSquares:
    """Fit within the span of the rows.

    The hat matrix is 0/0 for a row that is still fitted exactly, so held-out scores
    come from a ridge far below the least eigenvalue.
    """
    roots, shares = np.sqrt(weights), weights / weights.sum()
    # Lowering every product makes the constant the last eigenvector, below the zeros.
    lowered = (space.centred(weights) - space.scale) * roots * roots[:, None]
    values, vectors = (each[:-1] for each in eigenpairs(lowered))
    vectors, kept = vectors * roots, values > 4 * space.resolution * weights.max()
    span, centred = vectors[kept], targets - (targets @ shares)[:, None]
    duals = centred @ span.T / values[kept] @ span
    duals -= np.outer(duals.sum(axis=1), shares)
    projections = space.project(duals)
    intercepts = (targets - projections) @ shares

    ridge = _SLIGHT_RIDGE * values[kept].min(initial=space.scale)
    system = SpectralSystem(vectors.T / np.sqrt(values * kept + ridge), ridge / weights)
    fitted, forces = projections + intercepts[:, None], system.fit(centred)[0]
    return LeastSquares(duals, intercepts, fitted, duals, forces, system)


def _fit_merged(
    space: GramSpace, targets: Array, weights: Array, pairs: Array
) -> LeastSquares:
    """Move near copies that differ in class to their mean.

    Telling them apart would turn the rule to the noise between two measurements.
    """
    links = coo_array((np.ones(len(pairs)), pairs.T), space.matrix.shape)
    clusters = connected_components(links, directed=False)[1]
    average = (clusters == clusters[:, None]) * weights
    average /= average.sum(axis=1, keepdims=True)
    merged = GramSpace(
        average @ space.matrix @ average.T, space.scale, space.resolution
    )
    fit = _fit_singular(merged, targets, weights)
    return replace(fit, normals=fit.duals @ average, duals=fit.duals @ average)
