"""The shifts and scales of the training batches, whose classes may be known."""

import warnings

import numpy as np

from .._classifiers import DWD
from .._fitting import WorseThanChanceWarning
from .._linalg import column_moments, is_spread, pooled_moments
from .._utils import Array, evenly
from ._effects import class_effects, shrunken
from ._evidence import MOST_ROWS, contrast_sizes, strengths
from ._floors import Floors, floors


def seen_effects(
    values: Array, batches: Array, classes: Array, reference: int | None, method: str
) -> tuple[Array, Array, Floors]:
    """Return the batches' shifts and scales, and the floors of the reference."""
    members = batches == np.arange(batches.max() + 1)[:, None]
    counted = slice(None) if reference is None else slice(reference, reference + 1)
    lows = Floors(*np.stack([floors(values[each]) for each in members], axis=1))
    shares = np.average(lows.shares[counted], 0, members[counted].sum(axis=1))
    floor = Floors(np.fmin.reduce(lows.least[counted]), shares)
    if len(members) == 1:
        return np.zeros(lows.least.shape), np.ones(lows.least.shape), floor
    # A cell is the rows of one class in one batch.
    pairs, cells = np.unique(np.c_[batches, classes], axis=0, return_inverse=True)
    moments = column_moments(values, cells == np.arange(len(pairs))[:, None])
    targets = _centred_within(batches, np.eye(classes.max() + 1)[classes])
    targets = targets[np.unique(cells, return_index=True)[1]]
    moments[1] -= (effects := _cell_effects(moments, pairs, targets))
    counts, means, _ = moments = pooled_moments(moments, pairs[:, 0])
    total, units = counts[counted].sum(axis=0), _units(moments[:, counted])
    centre = (counts * means)[counted].sum(axis=0) / total.clip(1)
    offsets = (means - centre) * (counts * total > 0)

    shifts, scales = shrunken(offsets, moments, units)
    errors = units * scales.clip(1) * np.sqrt(1 / counts.clip(1) + 1 / total.clip(1))
    if method == "dwd":
        rows = values - effects[cells]
        for each in set(range(len(members))) - {reference}:
            shifts[each] = slide(rows[members[each]], rows[members[reference]])
        shifts[floor.is_same(lows)], scales[:] = 0.0, 1.0
    else:
        shifts = np.where(
            floor.both_have(lows) | floor.is_same(lows),
            lows.least - scales * floor.least,
            shifts + centre * (1 - scales),
        )
    if reference is not None:
        shifts[reference], scales[reference] = 0.0, 1.0
    by_column = np.abs(offsets / errors).max(axis=0)
    strength = strengths(_evidence(values, batches, classes), by_column)
    return strength * shifts, 1 + strength * (scales - 1), floor


def slide(rows: Array, reference: Array) -> Array:
    """Return the part of the gap between two sets' means along their DWD direction."""
    table = np.vstack([rows, reference])
    sides = np.arange(len(table)) < len(rows)
    counts, means, _ = column_moments(table, np.array([~sides, sides]))
    table = np.where(np.isnan(table), means[sides.astype(int)], table) * counts.all(0)
    with warnings.catch_warnings(action="ignore", category=WorseThanChanceWarning):
        normal = DWD().fit(table, sides).coef_[0]
    return normal * ((means[1] - means[0]) @ normal) / (normal @ normal or 1.0)


def _cell_effects(cells: Array, pairs: Array, targets: Array) -> Array:
    """Return what its class adds to each cell, which grows with its batch's scale."""
    batches, classes = pairs.T
    if np.linalg.matrix_rank(targets) < classes.max():
        raise ValueError(
            "The batches are confounded with the classes: some batches share no class "
            "with the others, so their effect cannot be told from a class's. No "
            "adjustment can mend that; collect batches that mix the classes."
        )
    (counts, means, squares), effects = cells, np.zeros(cells.shape[1:])
    gaps = means - pooled_moments(cells, batches)[1, batches]
    # The first scales still hold the classes' effects, so a second round follows.
    for _ in range(2 * classes.any()):
        moments = pooled_moments(np.array([counts, means - effects, squares]), batches)
        units = _units(moments)
        scales = (units * shrunken(0 * moments[1], moments, units)[1])[batches]
        scores = np.array([counts, gaps / scales, squares / scales**2])
        effects = class_effects(scores, targets, batches.max() + 1)[classes]
        effects -= np.average(effects, 0, counts.max(axis=1))
        effects *= np.nan_to_num(scales, posinf=0.0)
    return effects


def _units(moments: Array) -> Array:
    """Return the deviations within batches; infinite for a constant column."""
    counts, means, squares = moments
    units = np.sqrt(squares.sum(axis=0) / counts.sum(axis=0).clip(1))
    return np.where(is_spread(units, np.abs(means).max(axis=0)), units, np.inf)


def _evidence(values: Array, batches: Array, classes: Array) -> float:
    """Return by how many standard errors the batches differ within classes."""
    rows = evenly(np.argsort(batches, kind="stable"), MOST_ROWS)
    contrasts = _centred_within(classes[rows], np.eye(batches.max() + 1)[batches[rows]])
    sizes, errors = contrast_sizes(values[rows], contrasts.T)
    return (sizes.sum(axis=1) / errors.sum(axis=1)).max() * batches.max() ** 0.5


def _centred_within(codes: Array, values: Array) -> Array:
    members = codes == np.arange(codes.max() + 1)[:, None]
    return values - (members @ values / members.sum(axis=1).clip(1)[:, None])[codes]
