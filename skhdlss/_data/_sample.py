"""Labels, weights and groups: checked, encoded, and reduced to distinct rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from .._utils import Array
from ._columns import is_missing
from ._copies import first_copies
from ._labels import Labels
from ._matrix import ROWS, Matrix


@dataclass(frozen=True)
class Sample:
    """The user's rows, and the distinct rows of positive weight that stand for them.

    Attributes
    ----------
    given : labels of the user's rows. A row of weight 0 has an arbitrary class.
    distinct : labels of the distinct rows, with the weights of copies added up.
    rows : the user's index of each distinct row.
    positions : the distinct row for each of the user's rows; -1 at weight 0.
    copies : for each of the user's rows, the first with the same values.
    y, groups : as given, for the user's own splitter.
    """

    given: Labels
    distinct: Labels
    rows: Array
    positions: Array
    copies: Array
    y: Array
    groups: Array | None

    @property
    def is_whole(self) -> bool:
        """Whether every one of the user's rows is a distinct row."""
        return len(self.rows) == len(self.positions)

    def distinct_rows(self, matrix: Matrix) -> Matrix:
        """Cut a matrix of the user's rows down to the distinct ones."""
        return matrix if self.is_whole else matrix.take(self.rows, ROWS)

    def spread(self, values: Array, missing: float) -> Array:
        """Give the user's rows the values of the distinct rows, along the last axis."""
        if self.is_whole:
            return values
        return np.where(self.positions >= 0, values[..., self.positions], missing)

    def relabelled(self, codes: Array) -> "Sample":
        """Return the sample that the same rows make with other classes."""
        old, y = self.given, self.given.classes[codes]
        given = Labels(codes.astype(np.intp), old.weights, old.classes, old.groups)
        return _merge_copies(given, self.copies, y, self.groups)

    def untied(self) -> "Sample":
        """Return the sample for a model that cannot hold out part of a row.

        Copies that tie by chance become separate rows.
        """
        if self.distinct.tied is None:
            return self
        places = np.arange(len(self.copies))
        is_tied = self.distinct.tied[self.positions]
        copies = np.where(is_tied, len(places) + places, self.copies)
        return _merge_copies(self.given, copies, self.y, self.groups)

    def subset(self, is_kept: Array) -> "Sample":
        """Return the sample in which the other rows have weight 0."""
        given = replace(self.given, weights=self.given.weights * is_kept)
        return _merge_copies(given, self.copies, self.y, self.groups)


def read_sample(
    matrix: Matrix,
    y: Any,
    sample_weight: Any,
    groups: Any,
    least_classes: int = 2,
    others: Sequence[Array] | None = None,
) -> Sample:
    """Check what comes with X, drop rows of weight 0, and merge copies of a row.

    A model that takes gaps gives `others`: any further columns that copies must share.
    """
    n_rows = matrix.shape[0]
    y = _read_targets(y, matrix.shape)
    weights = _read_weights(sample_weight, n_rows)
    kept, codes = np.flatnonzero(weights), np.zeros(n_rows, dtype=np.intp)
    classes, codes[kept] = _encode(y[kept], "y")
    if len(classes) < least_classes:
        raise ValueError(
            "Classification needs at least two classes with positive weight; got one "
            f"class, {classes.tolist()[0]!r}."
        )
    if len(kept) < n_rows:
        matrix.take(np.flatnonzero(weights == 0), ROWS).check_finite(others is not None)
        matrix = matrix.take(kept, ROWS)
    copies, units = np.arange(n_rows), None
    copies[kept] = kept[first_copies(matrix)]
    if others and (copies != np.arange(n_rows)).any():
        seen: dict[str, int] = {}
        rows = enumerate(zip(copies, *others, strict=True))
        copies = np.array([seen.setdefault(repr(row), place) for place, row in rows])
    if groups is not None:
        units, groups = encode_labels(groups, "groups", n_rows)[1], np.asarray(groups)
        units = units if units.max() + 1 < n_rows else None
    return _merge_copies(Labels(codes, weights, classes, units), copies, y, groups)


def _merge_copies(given: Labels, copies: Array, y: Array, groups: Any) -> Sample:
    """Make one row of the copies that share a class."""
    rows = kept = np.flatnonzero(given.weights)
    has_copies = (copies[kept] != kept).any()
    if len(kept) == len(copies) and not has_copies:
        return Sample(given, given, rows, rows, rows, y, groups)
    merged, tied = np.arange(len(kept)), np.zeros(len(kept), dtype=bool)
    weights = given.weights[kept]
    if has_copies:
        keys = (copies * given.n_classes + given.codes)[kept]
        _, leaders, inverse = np.unique(keys, return_index=True, return_inverse=True)
        rows = kept[np.sort(leaders)]
        merged = np.searchsorted(rows, kept[leaders[inverse]])
        weights, points = np.bincount(merged, weights), copies[rows]
        tied = (np.bincount(points)[points] > 1) & (weights > 2 - 1e-9)
    positions, units = np.full(len(copies), -1), None
    positions[kept] = merged
    if given.groups is not None:
        joins = ~tied[merged]
        units = _join_groups(given.groups, rows, kept[joins], rows[merged[joins]])
    distinct = Labels(
        given.codes[rows], weights, given.classes, units, tied if tied.any() else None
    )
    return Sample(given, distinct, rows, positions, copies, y, groups)


def _join_groups(groups: Array, rows: Array, *pairs: Array) -> Array | None:
    """Return the groups of `rows`, after joining those of each pair of copies."""
    size, ends = groups.max() + 1, tuple(groups[each] for each in pairs)
    links = sparse.coo_array((np.ones(len(ends[0])), ends), (size, size))
    joined = connected_components(links, directed=False)[1][groups[rows]]
    return None if np.bincount(joined).max() == 1 else joined


def _read_targets(y: Any, shape: tuple[int, ...]) -> Array:
    y = _without_gaps(y, "y")
    if y.ndim != 1:
        y = column_or_1d(y, warn=True)
    if len(y) != shape[0]:
        hint = " Rows must be samples: pass X.T." if len(y) in shape else ""
        raise ValueError(
            f"X and y have inconsistent numbers of samples: X has shape {shape} and "
            f"y has {len(y)} labels.{hint}"
        )
    values = np.array(_encode(y, "y")[0].tolist()) if y.dtype.kind == "O" else y
    if values.dtype.kind not in "biuUS":
        assert_all_finite(values, input_name="y")
        check_classification_targets(values)
    return y


def read_classes(y: Any, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Check labels against the shape of X; return the classes and each row's code."""
    return _encode(_read_targets(y, shape), "y")


def encode_labels(values: Any, name: str, n_rows: int) -> tuple[Array, Array]:
    """Check an argument that has one label a row; return its labels and codes."""
    return _encode(_read_column(values, name, n_rows), name)


def _read_column(values: Any, name: str, n_rows: int) -> Array:
    values = _without_gaps(values, name)
    if values.shape != (n_rows,):
        raise ValueError(
            f"`{name}` needs one value a row, shape ({n_rows},); got {values.shape}."
        )
    return values


def _without_gaps(values: Any, name: str) -> Array:
    """Convert to an array, which could hide a mask, or NaN in a list of strings."""
    array = np.asarray(values)
    is_made_text = array.dtype.kind in "US" and not isinstance(values, np.ndarray)
    if is_made_text or array.dtype.kind == "O":
        has_gaps = any(map(is_missing, set(np.array(values, dtype=object).flat)))
    else:
        has_gaps = bool((array != array).any())
    if has_gaps or np.ma.is_masked(values):
        raise ValueError(f"`{name}` contains NaN or missing values. Drop those rows.")
    return array


def _encode(values: Array, name: str) -> tuple[Array, Array]:
    """Return the sorted distinct values, and each value's place among them."""
    try:
        levels = np.unique(values)
    except TypeError as error:
        raise ValueError(
            f"`{name}` mixes types that cannot be sorted, such as strings and numbers."
        ) from error
    return levels, np.searchsorted(levels, values)


def _read_weights(sample_weight: Any, n_rows: int) -> Array:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = _without_gaps(sample_weight, "sample_weight").astype(np.float64)
    weights = weights if weights.ndim else np.full(n_rows, weights)
    weights = _read_column(weights, "sample_weight", n_rows)
    if weights.min() < 0:
        raise ValueError(f"`sample_weight` must not be negative; got {weights.min()}.")
    if not weights.any():
        raise ValueError("Every sample weight is zero; at least one must be positive.")
    if weights.max() > 1e15:
        raise ValueError(
            f"`sample_weight` counts rows, so it must be at most 1e15; got "
            f"{weights.max():g}. Rescale it."
        )
    # Squares of weights must not underflow.
    weights = np.maximum(weights, 1e-50 * weights.max() * (weights > 0))
    # Weights are counts, so those that sum to 1, as AdaBoost's do, are scaled up.
    return weights / min(1.0, weights.sum() / np.count_nonzero(weights))
