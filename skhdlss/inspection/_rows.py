"""What is known of the rows apart from their values: class, group and copies."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._data import read_matrix, wrap
from .._sample import Sample, encode, read_column, read_sample
from .._typing import Array


@dataclass(frozen=True)
class Rows:
    """The rows of a data set, without X.

    Attributes
    ----------
    classes : the labels as given, sorted.
    codes : the class of each row, from 0.
    groups : the group of each row, from 0; None if each stands alone.
    copies : for each row, the first row with the same values.
    """

    classes: Array
    codes: Array
    groups: Array | None
    copies: Array

    @property
    def units(self) -> Array:
        """The independent unit of each row: its group, or itself."""
        return np.arange(len(self.codes)) if self.groups is None else self.groups

    @property
    def has_copies(self) -> bool:
        """Whether any two rows have the same values."""
        return bool((self.copies != np.arange(len(self.copies))).any())

    def sample(self, codes: Array) -> Sample:
        """Merge copies and join groups as a fit to these classes would."""
        return read_sample(wrap(self.copies[:, None]), codes, None, self.groups)


def read_rows(X: Any, y: Any, groups: Any = None) -> Rows:
    """Check the labels and groups against X, and find copies of a row."""
    try:
        matrix = read_matrix(X)
    except (TypeError, ValueError):
        if not hasattr(X, "columns"):
            raise
        # A pipeline may encode or drop columns of text. If not, its fit says so.
        matrix = wrap(np.broadcast_to(np.arange(X.shape[0])[:, None], X.shape))
    sample = read_sample(matrix, y, None, None)
    n_rows = matrix.shape[0]
    return Rows(
        sample.classes,
        sample.given.codes,
        None if groups is None else encode_column(groups, "groups", n_rows),
        sample.copies,
    )


def encode_column(values: Any, name: str, n_rows: int) -> Array:
    """Check an argument that has one value a row, and return its codes from 0."""
    return encode(read_column(values, name, n_rows), name)[1]


def require_two_classes(classes: Array, job: str) -> None:
    """Refuse more than two classes."""
    if len(classes) > 2:
        pair = classes[:2].tolist()
        raise ValueError(
            f"{job} compares two classes; `y` has {len(classes)}. Keep the rows of "
            f"two, such as `np.isin(y, {pair})`, or set one against the rest with "
            f"`y == {pair[0]!r}`."
        )
