"""Labels, weights and groups: checked, encoded, and reduced to distinct rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from ._data import Matrix, first_copies
from ._typing import Array


@dataclass(frozen=True)
class Labels:
    """The class (from 0), the weight and the group of each row of a problem.

    `groups` is None when every row stands alone. `tied` marks rows that recur within
    their class and occur in another too, as counts and genotypes do by chance. Their
    copies are separate observations, not one observation repeated.
    """

    codes: Array
    weights: Array
    n_classes: int
    groups: Array | None = None
    tied: Array | None = None

    @property
    def counts(self) -> Array:
        """The weight of each class."""
        return np.bincount(self.codes, self.weights, self.n_classes)

    @property
    def members(self) -> Array:
        """Whether each row is in each class, shape (n_classes, n_rows)."""
        return self.codes == np.arange(self.n_classes)[:, None]

    @property
    def shares(self) -> Array:
        """The weights that give the class means, shape (n_classes, n_rows)."""
        return self.members * (self.weights / self.counts[self.codes])

    @property
    def signs(self) -> Array:
        """±1 for each score column: the second class, or each against the rest."""
        return np.where(self.members[int(self.n_classes == 2) :], 1.0, -1.0)

    def take(self, rows: Array) -> "Labels":
        """Return the classes and weights of some rows."""
        return Labels(self.codes[rows], self.weights[rows], self.n_classes)

    def reweighted(self, weights: Array) -> "Labels":
        """Return the same classes with other weights."""
        return Labels(self.codes, weights, self.n_classes)


@dataclass(frozen=True)
class Sample:
    """The user's rows, and the distinct rows of positive weight that stand for them.

    Attributes
    ----------
    classes : the labels as given, sorted.
    given : labels of the user's rows. A row of weight 0 has an arbitrary class.
    distinct : labels of the distinct rows, with the weights of copies added up.
    rows : the user's index of each distinct row.
    positions : the distinct row for each of the user's rows; -1 at weight 0.
    copies : among the rows of positive weight, each one's first with the same values.
    y, groups : as given, for the user's own splitter.
    """

    classes: Array
    given: Labels
    distinct: Labels
    rows: Array
    positions: Array
    copies: Array
    y: Array
    groups: Array | None

    def distinct_rows(self, matrix: Matrix) -> Matrix:
        """Cut a matrix of the user's rows down to the distinct ones."""
        if len(self.rows) == matrix.shape[0]:
            return matrix
        return matrix.take(self.rows, 0)

    def spread(self, values: Array, missing: float) -> Array:
        """Copy values of distinct rows, along the last axis, to the user's rows."""
        return np.where(self.positions >= 0, values[..., self.positions], missing)


def read_sample(matrix: Matrix, y: Any, sample_weight: Any, groups: Any) -> Sample:
    """Check what comes with X, drop rows of weight 0, and merge copies of a row."""
    n_rows = matrix.shape[0]
    y = _read_targets(y, matrix.shape)
    weights = _read_weights(sample_weight, n_rows)
    kept = np.flatnonzero(weights)
    classes, kept_codes = encode(y[kept], "y")
    if len(classes) < 2:
        raise ValueError(
            "Classification needs at least two classes with positive weight; got one "
            f"class, {classes.tolist()[0]!r}."
        )
    if len(kept) < n_rows:
        matrix.take(np.flatnonzero(weights == 0), 0).check_finite()
        matrix = matrix.take(kept, 0)

    first = copies = first_copies(matrix)
    is_first = first == np.arange(len(kept))
    if not is_first.all():
        keys = copies * len(classes) + kept_codes
        _, leaders, inverse = np.unique(keys, return_index=True, return_inverse=True)
        first = leaders[inverse]
        is_first = first == np.arange(len(kept))
    merged = (np.cumsum(is_first) - 1)[first]
    positions, codes = np.full(n_rows, -1), np.zeros(n_rows, dtype=np.intp)
    positions[kept], codes[kept] = merged, kept_codes
    totals, points = np.bincount(merged, weights[kept]), copies[is_first]
    tied = (np.bincount(points)[points] > 1) & (totals > 2 - 1e-9)
    units = None
    if groups is not None:
        groups = read_column(groups, "groups", n_rows)
        units = _join_groups(encode(groups[kept], "groups")[1], merged, is_first, tied)
    distinct = Labels(
        kept_codes[is_first], totals, len(classes), units, tied if tied.any() else None
    )
    given = Labels(codes, weights, len(classes))
    return Sample(
        classes, given, distinct, kept[is_first], positions, copies, y, groups
    )


def _read_targets(y: Any, shape: tuple[int, int]) -> Array:
    y = np.asarray(y)
    if y.ndim != 1:
        y = column_or_1d(y, warn=True)
    if len(y) != shape[0]:
        hint = " Rows must be samples: pass X.T." if len(y) == shape[1] else ""
        raise ValueError(
            f"X and y have inconsistent numbers of samples: X has shape {shape} and "
            f"y has {len(y)} labels.{hint}"
        )
    values = y
    if y.dtype.kind == "O":
        _refuse_missing(y, "y")
        values = np.array(encode(y, "y")[0].tolist())
    if values.dtype.kind not in "biuUS":
        assert_all_finite(values, input_name="y")
        check_classification_targets(values)
    return y


def read_column(values: Any, name: str, n_rows: int) -> Array:
    """Check an argument that has one value a row, none of them missing."""
    values = np.asarray(values)
    if values.shape != (n_rows,):
        raise ValueError(
            f"`{name}` needs one value a row, shape ({n_rows},); got {values.shape}."
        )
    _refuse_missing(values, name)
    return values


def _refuse_missing(values: Array, name: str) -> None:
    if values.dtype.kind == "O":
        # pandas.NA is the one value whose comparison with itself returns itself.
        missing = any(
            value is None or (value != value) is not False
            for value in set(values.tolist())
            if not isinstance(value, np.generic)
        )
    else:
        missing = bool((values != values).any())
    if missing:
        raise ValueError(f"`{name}` contains NaN or missing values. Drop those rows.")


def encode(values: Array, name: str) -> tuple[Array, Array]:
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
    weights = np.asarray(sample_weight, dtype=np.float64)
    if not weights.ndim:
        weights = np.full(n_rows, weights)
    weights = read_column(weights, "sample_weight", n_rows)
    assert_all_finite(weights, input_name="sample_weight")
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


def _join_groups(
    groups: Array, merged: Array, is_first: Array, tied: Array
) -> Array | None:
    """Give each distinct row a group, joining groups that hold copies of one row."""
    own, size, joins = groups[is_first], groups.max() + 1, ~tied[merged]
    ends = groups[joins], own[merged[joins]]
    links = sparse.coo_array((np.ones(len(ends[0])), ends), (size, size))
    joined = connected_components(links, directed=False)[1][own]
    return None if np.bincount(joined).max() == 1 else joined
