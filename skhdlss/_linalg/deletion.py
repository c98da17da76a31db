"""What leaving out each row, with its group, does to a ridge regression.

Row i has the weight 1/ρᵢ and pulls on the fit with the force aᵢ = residualᵢ/ρᵢ. With M
the rows' block of the inverse of the bordered matrix, the deleted residuals of a group
G are M_GG⁻¹ a_G, so its scores change by (diag ρ − M_GG⁻¹) a_G.

`sides` has two rows of weights, which average the negative and the positive rows.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._data import ROWS
from .._utils import Array
from .systems import CoordinateSystem, GramSystem

_ROWS_AT_ONCE = 2048
# A group with this little of its leverage to spare alone determines part of the fit.
_LEAST_SLACK = 1e-10


class Changes(NamedTuple):
    """For each row left out, the change in its own score and in a typical new row's."""

    own: Array
    typical: Array


def group_batches(groups: Array | None, n_rows: int) -> Iterator[Array]:
    """Yield arrays of row numbers, one group a row, until every group is listed."""
    if groups is None:
        yield np.arange(n_rows)[:, None]
        return
    order = np.argsort(groups, kind="stable")
    sizes = np.bincount(groups)[groups[order]]
    for size in np.unique(sizes):
        index = order[sizes == size].reshape(-1, size)
        yield from np.array_split(index, -(-index.size // _ROWS_AT_ONCE))


def inverse_blocks(system: GramSystem, index: Array) -> Array:
    """Return M_GG for each group, a row of `index`."""
    root = system.inverse_root
    if index.shape == (len(root), 1):
        blocks = np.einsum("ij,ij->i", root, root)[index][..., None]
    else:
        blocks = root[index] @ root[index].mT
    # Just short of 1, so that a group of all the rows leaves a regular block.
    edge = system.border[index] * ((1 - 1e-14) / system.border_sum) ** 0.5
    return blocks - edge[:, :, None] * edge[:, None, :]


def hat_blocks(system: CoordinateSystem, index: Array) -> Array:
    """Return each group's block of the hat matrix, before the rows' weights."""
    matrix, whitener = system.matrix, system.whitener
    offset = system.centre @ whitener
    if index.shape == (matrix.shape[0], 1):
        return matrix.mapped_norms(whitener, offset)[index, None] + 1 / system.total
    points = matrix.take(index.ravel(), ROWS).array() @ whitener - offset
    points = points.reshape(*index.shape, -1)
    return points @ points.mT + 1 / system.total


def dual_changes(
    system: GramSystem, forces: Array, sides: Array, groups: Array | None
) -> Changes:
    """Return the changes from the inverse of the bordered matrix."""
    deleted = np.vstack([forces, sides])
    for index in group_batches(groups, len(forces)):
        deleted[:, index] = _solve(inverse_blocks(system, index), deleted[:, index])
    smoother_weights = sides - system.fit(deleted[1:])[0]
    typical = _typical_changes(smoother_weights, 1.0, deleted[0], sides, groups)
    return Changes(system.ridge * forces - deleted[0], typical)


def primal_changes(
    system: CoordinateSystem, forces: Array, sides: Array, groups: Array | None
) -> Changes:
    """Return the changes from the hat matrix, for positive ridges."""
    matrix, deleted = system.matrix, np.vstack([forces, sides])
    own = np.empty_like(deleted)
    for index in group_batches(groups, len(forces)):
        hat = hat_blocks(system, index)
        slack = np.eye(index.shape[1]) - system.weights[index][:, :, None] * hat
        least = slack[:, 0] if index.shape[1] == 1 else np.linalg.eigvals(slack).real
        is_needed = least.min(axis=1) < _LEAST_SLACK
        slack[is_needed] = np.eye(index.shape[1])
        solved = _solve(slack, deleted[:, index])
        solved[:, is_needed] = 0.0
        deleted[:, index] = solved
        own[:, index] = np.einsum("gij,rgj->rgi", hat, solved)
        own[0, index[is_needed]] = np.nan
    normals, intercepts = system.solve(matrix.combine(deleted[1:]), deleted[1:].sum(1))
    smoother_weights = matrix.project(normals) + intercepts[:, None] - own[1:]
    typical = _typical_changes(
        smoother_weights, system.weights, deleted[0], sides, groups
    )
    return Changes(-own[0], typical)


def _typical_changes(
    smoother_weights: Array,
    row_weights: Array | float,
    deleted_residuals: Array,
    sides: Array,
    groups: Array | None,
) -> Array:
    """Return what leaving out each row's group does to the score of a typical new row.

    A ridge fit scores a row by a weighted sum of the targets, and `smoother_weights *
    row_weights` is the weight of each target in each side's mean leave-one-out score.
    Those held-out rows stand for new ones, once the weights are made up for the row's
    own absence and scaled to sum to 1. In the geometric limit that is exact, and it
    stays bounded when a few directions dominate or the rank is low.
    """

    def over_groups(values: Array) -> Array:
        return values if groups is None else np.bincount(groups, values)[groups]

    rest = 1 - np.array([over_groups(side) for side in sides])
    weights = np.divide(
        smoother_weights, rest, out=np.zeros_like(rest), where=rest > 1e-9
    )
    weights /= np.maximum((weights * row_weights).sum(axis=1, keepdims=True), 0.5)
    return -over_groups(weights.mean(axis=0) * deleted_residuals)


def _solve(blocks: Array, right: Array) -> Array:
    """Solve blocks (n_groups, size, size) for sides (n_sides, n_groups, size)."""
    if blocks.shape[1] == 1:
        return right / blocks[:, 0]
    return np.linalg.solve(blocks, right.transpose(1, 2, 0)).transpose(2, 0, 1)
