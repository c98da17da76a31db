"""Permuted labels and stratified subsamples that respect groups and blocks."""

import math

import numpy as np
from scipy.special import gammaln

from .._data import Labels
from .._utils import Array

# With fewer ways to split the rows, no p-value can be as small as 0.05.
_FEWEST_SPLITS = 20


def even_groups(rows: Labels, blocks: Array | None, rng: np.random.Generator) -> Array:
    """Draw as many rows from each group as the smallest group of its block has.

    A group of more rows has a less noisy mean, so it cannot stand in for one of fewer.
    """
    units, blocks = rows.units, _unit_labels(rows, blocks)[1]
    sizes = np.bincount(units)
    least = np.full(blocks.max() + 1, sizes.max())
    np.minimum.at(least, blocks, sizes)
    if (least[blocks] == sizes).all():
        return np.arange(len(units))
    order = np.lexsort((rng.random(len(units)), units))
    ranks = np.arange(len(units)) - (np.cumsum(sizes) - sizes)[units[order]]
    return np.sort(order[ranks < least[blocks[units[order]]]])


def _unit_labels(rows: Labels, blocks: Array | None) -> tuple[Array, Array]:
    """Return the class and the block of each group, or of each row that has none."""
    across_classes = (
        "`groups` are permuted whole, so each must lie in one class, but rows {} and "
        "{} share a group and differ in class. For pairs or batches, use `blocks`."
    )
    across_blocks = (
        "Each group must lie in one block, but rows {} and {} share a group and differ "
        "in block. Merge those blocks, or leave `blocks` out."
    )
    codes = _by_unit(rows.codes, rows.units, across_classes)
    blocks = np.zeros_like(rows.codes) if blocks is None else blocks
    return codes, _by_unit(blocks, rows.units, across_blocks)


def permute_labels(
    rows: Labels, blocks: Array | None, n_permutations: int, rng: np.random.Generator
) -> Array:
    """Return the codes as given and then permuted, one labelling a row."""
    units, (codes, blocks) = rows.units, _unit_labels(rows, blocks)
    _require_enough_splits(codes, blocks)
    labellings = _shuffle(
        codes.astype(np.min_scalar_type(codes.max())), blocks, 1 + n_permutations, rng
    )
    labellings[0] = codes
    return labellings.take(units, axis=1)


def draw_subsamples(
    rows: Labels, share: float, n_subsamples: int, rng: np.random.Generator
) -> Array:
    """Return whether each row is in each subsample, one subsample a row.

    Groups that hold the same classes form a stratum. Every stratum keeps a group, so
    that no subsample lacks a class.
    """
    units = rows.units
    holds = np.zeros((units.max() + 1, len(rows.classes)), dtype=bool)
    holds[units, rows.codes] = True
    strata = np.unique(holds, axis=0, return_inverse=True)[1].ravel()
    kept = np.zeros(len(strata), dtype=bool)
    for members in _members(strata):
        size = min(math.ceil(share * len(members) - 1e-9), len(members) - 1)
        kept[members[: max(size, 1)]] = True
    if kept.all():
        raise ValueError(
            f"Subsamples need a class of two or more rows or groups; got {len(kept)} "
            f"in {len(rows.classes)} classes. Add rows, or use `n_subsamples=0`."
        )
    return _shuffle(kept, strata, n_subsamples, rng).take(units, axis=1)


def _members(strata: Array) -> list[Array]:
    return np.split(
        np.argsort(strata, kind="stable"), np.bincount(strata).cumsum()[:-1]
    )


def _shuffle(
    values: Array, strata: Array, n_draws: int, rng: np.random.Generator
) -> Array:
    draws = np.tile(values, (n_draws, 1))
    for members in _members(strata):
        part = draws.take(members, axis=1)
        draws[:, members] = rng.permuted(part, axis=1, out=part)
    return draws


def _by_unit(values: Array, units: Array, message: str) -> Array:
    """Return the one value of each unit; `message` names two rows that disagree."""
    first = np.unique(units, return_index=True)[1]
    odd = np.flatnonzero(values != values[first][units])
    if odd.size:
        raise ValueError(message.format(first[units[odd[0]]], odd[0]))
    return values[first]


def _require_enough_splits(codes: Array, blocks: Array) -> None:
    table = np.zeros((codes.max() + 1, blocks.max() + 1), dtype=int)
    np.add.at(table, (codes, blocks), 1)
    # Swapping whole classes that have the same sizes in every block gives the same
    # split.
    twins = np.unique(table, axis=0, return_counts=True)[1]
    logarithm = (gammaln(table.sum(axis=0) + 1) - gammaln(table + 1).sum(axis=0)).sum()
    n_splits = round(math.exp(min(logarithm - gammaln(twins + 1).sum(), 20)))
    if n_splits >= _FEWEST_SPLITS:
        return
    sizes, counts = table.sum(axis=0), " + ".join(map(str, table.sum(axis=1)))
    within = f" within their {len(sizes)} blocks" if len(sizes) > 1 else ""
    raise ValueError(
        f"Too few rows to permute: {counts} rows or "
        f"groups can be split in only {n_splits} way(s){within}, so no p-value could "
        f"be below {1 / n_splits:.2g}. The test needs {_FEWEST_SPLITS} ways, which "
        "3 + 4 rows or 6 pairs give. Only blocks that hold two classes count."
    )
