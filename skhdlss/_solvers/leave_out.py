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
from .solution import Influence, Solution, shares_by_side
from .spaces import CoordinateSpace, GramSpace, Space
from .systems import CoordinateSystem, GramSystem

# Larger groups are refitted on folds: one Newton step is no longer close for them.
_MAX_GROUP_SIZE = 32
_ROWS_AT_ONCE = 2048
_LARGE_RIDGE = 1e7


def has_closed_form(labels: Labels) -> bool:
    """Say whether only whole rows, in small groups, are to be left out."""
    if labels.tied is not None:
        return False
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
    space: Space,
    signs: Array,
    ridge: Array,
    forces: Array,
    labels: Labels,
    saturated: Array | bool = False,
) -> Influence:
    """Return the influence of each row on a rule with this ridge and these forces."""
    shares, groups = _typical_shares(space, signs, labels), labels.groups
    if isinstance(space, GramSpace):
        own, shifts = _gram_changes(space, ridge, forces, shares, groups)
    elif isinstance(space, CoordinateSpace) and ridge.all():
        own, shifts = _primal_changes(space.factor(ridge), forces, shares, groups)
    else:
        own, shifts = _support_changes(space, ridge == 0, forces, shares, groups)
    return _pooled(own, shifts, saturated, labels)


def least_squares_influence(
    space: Space,
    system: GramSystem | CoordinateSystem,
    signs: Array,
    forces: Array,
    labels: Labels,
) -> Influence:
    """Return the influence of each row on a least-squares fit with no ridge.

    All score columns have the one system, which is inverted once.
    """
    shares = _typical_shares(space, signs, labels)
    if isinstance(system, GramSystem):
        own, shifts = _dual_changes(system, forces, shares, labels.groups)
    else:
        own, shifts = _primal_changes(system, forces, shares, labels.groups)
    return _pooled(own, shifts, False, labels)


def _typical_shares(space: Space, signs: Array, labels: Labels) -> Array:
    """Weight each side's rows to stand for its new ones, which outliers do not."""
    return shares_by_side(signs, labels.weights * np.where(space.outliers, 1e-30, 1.0))


def _gram_changes(
    space: GramSpace, ridge: Array, forces: Array, shares: Array, groups: Array | None
) -> tuple[Array, Array]:
    # A very large ridge stands for an infinite one, so one formula serves every row.
    ridge = np.clip(ridge, space.resolution, _LARGE_RIDGE * space.scale)
    return _dual_changes(space.factor(ridge), forces, shares, groups)


def _dual_changes(
    system: GramSystem, forces: Array, shares: Array, groups: Array | None
) -> tuple[Array, Array]:
    """Return the change in each row's score, and in a typical new row's."""
    root, border = system.inverse_root, system.border
    released = np.vstack([forces, shares])
    for index in group_batches(groups, len(forces)):
        if groups is None:
            blocks = np.einsum("ij,ij->i", root, root)[:, None, None]
        else:
            blocks = root[index] @ root[index].mT
        edge = border[index] * ((1 - 1e-14) / system.border_sum) ** 0.5
        blocks -= edge[:, :, None] * edge[:, None, :]
        released[:, index] = _solve(blocks, released[:, index])
    says = shares - system.fit(released[1:])[0]
    shifts = _typical_changes(says, 1.0, released[0], shares, groups)
    return system.ridge * forces - released[0], shifts


def _primal_changes(
    system: CoordinateSystem, forces: Array, shares: Array, groups: Array | None
) -> tuple[Array, Array]:
    """Return the same two changes from the hat matrix, for positive ridges."""
    matrix, whitener = system.matrix, system.whitener
    offset = system.centre @ whitener
    released = np.vstack([forces, shares])
    own = np.empty_like(released)
    for index in group_batches(groups, len(forces)):
        if groups is None:
            hat = matrix.mapped_norms(whitener, offset)[:, None, None]
        else:
            points = matrix.take(index.ravel(), 0).array() @ whitener - offset
            points = points.reshape(*index.shape, -1)
            hat = points @ points.mT
        hat += 1 / system.total
        remainder = np.eye(index.shape[1]) - system.weights[index][:, :, None] * hat
        # A group that alone determines part of the rule cannot be left out.
        is_needed = _least_eigenvalue(remainder) < 1e-10
        remainder[is_needed] = np.eye(index.shape[1])
        solved = _solve(remainder, released[:, index])
        solved[:, is_needed] = 0.0
        released[:, index] = solved
        own[:, index] = np.einsum("gij,rgj->rgi", hat, solved)
        own[0, index[is_needed]] = np.nan
    normals, intercepts = system.solve(
        matrix.combine(released[1:]), released[1:].sum(axis=1)
    )
    says = matrix.project(normals) + intercepts[:, None] - own[1:]
    return -own[0], _typical_changes(says, system.weights, released[0], shares, groups)


def _support_changes(
    space: Space, support: Array, forces: Array, shares: Array, groups: Array | None
) -> tuple[Array, Array]:
    """Return the same two changes for a hard margin on coordinates.

    Rows that are fitted exactly need the Gram form, but there are few of them. The
    other rows of each side enter only through their mean.
    """
    assert isinstance(space, CoordinateSpace)
    chosen = support if groups is None else np.isin(groups, groups[support])
    rows, others = np.flatnonzero(chosen), shares * ~chosen
    if groups is not None:
        groups = np.r_[groups[rows] + 2, 0, 1]
    points = space.matrix.take(rows, 0).dense()
    centre, totals = points.mean(axis=0), others.sum(axis=1, keepdims=True)
    means = (space.combine(others) - totals * centre) / np.maximum(totals, 1e-300)
    points = np.vstack([points - centre, means])
    few = GramSpace.from_products(points @ points.T, np.ones(len(points)))
    ridge = np.r_[np.where(support[rows], 0.0, np.inf), np.inf, np.inf]
    shares = np.c_[shares[:, rows], np.eye(2) * totals]
    with few.threads():
        changes = _gram_changes(few, ridge, np.r_[forces[rows], 0, 0], shares, groups)
    own, shifts = np.zeros((2, space.n_rows))
    own[rows], shifts[rows] = changes[0][:-2], changes[1][:-2]
    return own, shifts


def _typical_changes(
    says: Array,
    masses: Array | float,
    released: Array,
    shares: Array,
    groups: Array | None,
) -> Array:
    """Return what leaving out each row's group does to the score of a typical new row.

    A ridge fit scores a row by a weighted sum of the targets. `says * masses` holds the
    weight of each target in the mean leave-one-out score of each side. Those held-out
    rows stand for new ones, once the weights are made up for the row's own absence and
    scaled to sum to 1. In the geometric limit that is exact, and unlike a synthetic
    kernel column it stays bounded when a few directions dominate or the rank is low.
    """

    def over_groups(values: Array) -> Array:
        return values if groups is None else np.bincount(groups, values)[groups]

    rest = 1 - np.array([over_groups(side) for side in shares])
    says = np.divide(says, rest, out=np.zeros_like(says), where=rest > 1e-9)
    says /= np.maximum((says * masses).sum(axis=1, keepdims=True), 0.5)
    return -over_groups(says.mean(axis=0) * released)


def _pooled(
    own: Array, shifts: Array, saturated: Array | bool, labels: Labels
) -> Influence:
    """Give each row the mean shift of its class, unless its own is erratic.

    In DWD a saturated row, below the knee, pulls with a fixed force that nothing may
    oppose. Its shift can be of any size, as can an outlier's.
    """
    sizes = np.sort(np.abs(shifts[shifts != 0]))
    typical = sizes[len(sizes) // 2] if len(sizes) else 0.0
    erratic = saturated | (np.abs(shifts) > 100 * typical)
    weights = labels.weights * ~erratic
    totals = np.bincount(labels.codes, weights * shifts)
    means = totals / np.maximum(np.bincount(labels.codes, weights), 1e-300)
    return Influence(own, np.where(erratic, shifts, means[labels.codes]))


def _least_eigenvalue(blocks: Array) -> Array:
    if blocks.shape[1] == 1:
        return blocks[:, 0, 0]
    return np.linalg.eigvals(blocks).real.min(axis=1)


def _solve(blocks: Array, right: Array) -> Array:
    """Solve blocks (n_groups, size, size) for sides (n_sides, n_groups, size)."""
    if blocks.shape[1] == 1:
        return right / blocks[:, 0]
    return np.linalg.solve(blocks, right.transpose(1, 2, 0)).transpose(2, 0, 1)
