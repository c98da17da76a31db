"""Leave-one-out scores from a solver's final linear system.

Near its optimum each rule is a ridge regression in which row i has the weight 1/ρᵢ
and pulls on the rule with the force aᵢ. With M the rows' block of the inverse of the
bordered matrix, leaving out a group G changes its own scores by (diag ρ − M_GG⁻¹) a_G.
That is exact for least squares, and one Newton step for the SVM and DWD.
"""

from collections.abc import Iterator

import numpy as np

from .._sample import Labels
from .._typing import Array
from .solution import Influence, Solution, side_shares
from .spaces import CoordinateSpace, GramSpace, Space
from .systems import CoordinateSystem, inverse_factor

# Larger groups are refitted on folds: one Newton step is no longer close for them.
_MAX_GROUP_SIZE = 32
_ROWS_AT_ONCE = 2048


def has_closed_form(labels: Labels) -> bool:
    """Say whether the groups are small enough to leave out without refitting."""
    return labels.groups is None or np.bincount(labels.groups).max() <= _MAX_GROUP_SIZE


def leave_one_out(solutions: list[Solution], labels: Labels) -> Array:
    """Return each row's scores when it is left out, less the shift that causes.

    Leaving a row out shrinks its class, which moves the boundary against it. A row or
    group that is all of a class cannot be left out, and gets NaN.
    """
    columns = []
    for solution in solutions:
        influence = solution.influence(labels)
        scores = solution.scores + influence.own - influence.shift
        if solution.knee is not None:
            # One Newton step overshoots for a row that pulls from far below the knee.
            scores = np.clip(scores, solution.scores.min(), solution.scores.max())
        columns.append(scores)
    units = np.arange(len(labels.codes)) if labels.groups is None else labels.groups
    held_out = np.array(columns)
    for members in labels.members:
        own = units[members]
        if own.min() == own.max():
            held_out[:, units == own[0]] = np.nan
    return held_out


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


def ridge_influence(
    space: Space, signs: Array, ridge: Array, forces: Array, labels: Labels
) -> Influence:
    """Return the influence of each row on a rule with this ridge and these forces."""
    if isinstance(space, GramSpace):
        typical = _typical_column(space, signs, labels)
        own, shifts = _gram_changes(space, ridge, forces, typical, labels.groups)
        return _pooled(own, shifts, np.isinf(ridge) & (forces != 0), labels)
    assert isinstance(space, CoordinateSpace)
    if ridge.all():
        return coordinate_influence(space.factor(ridge), signs, forces, labels)

    # Rows that are fitted exactly need the Gram form, but there are few of them.
    rows, groups = np.flatnonzero(ridge == 0), labels.groups
    if groups is not None:
        rows = np.flatnonzero(np.isin(groups, groups[rows]))
        groups = groups[rows]
    points = space.matrix.take(rows, 0).dense()
    points = points - space.combine(side_shares(signs, labels.weights) / 2)
    support = GramSpace(points @ points.T + space.scale, space.scale, 0.0)
    support.resolution = 1e-14 * len(rows) * support.squared_norms().max()
    own, shifts = np.zeros((2, space.n_rows))
    own[rows], shifts[rows] = _gram_changes(
        support, ridge[rows], forces[rows], np.zeros(len(rows)), groups
    )
    return _pooled(own, shifts, np.zeros(space.n_rows, dtype=bool), labels)


def coordinate_influence(
    system: CoordinateSystem, signs: Array, forces: Array, labels: Labels
) -> Influence:
    """Return the influence of each row from the hat matrix of a primal system."""
    matrix, whitener = system.matrix, system.whitener
    offset = system.centre @ whitener
    own, shifts = np.empty((2, len(signs)))
    # How the score of a typical new row, midway between the sides, answers each force.
    midpoint = matrix.combine(side_shares(signs, labels.weights) / 2)
    normal, intercept = system.solve(midpoint, np.array(1.0))
    response = matrix.project(normal) + intercept
    for index in group_batches(labels.groups, len(signs)):
        if labels.groups is None:
            hat = matrix.mapped_norms(whitener, offset)[:, None, None]
        else:
            points = matrix.take(index.ravel(), 0).array() @ whitener - offset
            points = points.reshape(*index.shape, -1)
            hat = points @ points.mT
        hat += 1 / system.total
        remainder = np.eye(index.shape[1]) - system.weights[index][:, :, None] * hat
        # A group that alone determines part of the rule cannot be left out.
        remainder[_least_eigenvalue(remainder) < 1e-9] = np.nan
        released = _solve(remainder, forces[index])
        own[index] = -(hat * released[:, None, :]).sum(axis=2)
        shifts[index] = -(response[index] * released).sum(axis=1, keepdims=True)
    return _pooled(own, shifts, (system.weights == 0) & (forces != 0), labels)


def _gram_changes(
    space: GramSpace, ridge: Array, forces: Array, typical: Array, groups: Array | None
) -> tuple[Array, Array]:
    """Return the change in each row's score, and in a typical new row's."""
    own, shifts = np.zeros((2, space.n_rows))
    involved = np.isfinite(ridge) | (forces != 0) | (groups is not None)
    rows = np.flatnonzero(involved)
    if len(rows) < space.n_rows:
        space = space.take(rows)
    # A very large ridge stands for an infinite one, so one formula serves every row.
    ridge = np.clip(ridge[rows], space.resolution, 1e7 * space.scale)
    forces = forces[rows]
    system = space.factor(ridge)
    root, border = inverse_factor(system.factor), system.border
    response = system.fit(typical[rows])[0] + border / system.border_sum
    for index in group_batches(groups, len(rows)):
        if groups is None:
            blocks = np.einsum("ij,ij->i", root, root)[:, None, None]
        else:
            blocks = root[index] @ root[index].mT
        edge = border[index]
        blocks -= (
            edge[:, :, None] * (edge / system.border_sum)[:, None, :] * (1 - 1e-14)
        )
        released = _solve(blocks, forces[index])
        own[rows[index]] = ridge[index] * forces[index] - released
        shifts[rows[index]] = -(response[index] * released).sum(axis=1, keepdims=True)
    return own, shifts


def _typical_column(space: GramSpace, signs: Array, labels: Labels) -> Array:
    """Return the inner products of a typical new row with the training rows.

    Entry j averages, over the two sides, the mean product of row j with the side's
    rows outside j's own group.
    """
    shares = side_shares(signs, labels.weights) * np.array([signs < 0, signs > 0])
    sums = space.project(shares)
    if labels.groups is None:
        own_sums, own_shares = shares * space.squared_norms(), shares
    else:
        together = labels.groups == labels.groups[:, None]
        own_sums, own_shares = shares @ (space.matrix * together), shares @ together
    rest = np.maximum(1 - own_shares, 1e-9)
    return np.where(rest > 1e-9, (sums - own_sums) / rest, space.scale).mean(axis=0)


def _pooled(own: Array, shifts: Array, saturated: Array, labels: Labels) -> Influence:
    """Give each row the mean shift of its class.

    A saturated row (DWD's, below the knee) pulls with a fixed force that nothing may
    oppose, so its shift can be of any size, and it keeps its own.
    """
    shares = ~saturated & np.isfinite(shifts)
    weights = labels.weights * shares
    totals = np.bincount(labels.codes, weights * np.where(shares, shifts, 0.0))
    means = totals / np.maximum(np.bincount(labels.codes, weights), 1e-300)
    return Influence(own, np.where(saturated, shifts, means[labels.codes]))


def _least_eigenvalue(blocks: Array) -> Array:
    if blocks.shape[1] == 1:
        return blocks[:, 0, 0]
    return np.linalg.eigvals(blocks).real.min(axis=1)


def _solve(blocks: Array, right: Array) -> Array:
    if blocks.shape[1] == 1:
        return right / blocks[:, 0]
    return np.linalg.solve(blocks, right[:, :, None])[:, :, 0]
