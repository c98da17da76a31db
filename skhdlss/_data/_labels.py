"""The class, weight and group of each row."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._utils import Array


@dataclass(frozen=True)
class Labels:
    """What is known of the rows of a problem, apart from their values.

    Attributes
    ----------
    codes : each row's place in `classes`.
    weights : how many rows each one counts for.
    classes : the labels as given, sorted.
    groups : each row's group, from 0; None if every row stands alone.
    tied : marks rows that recur within their class and occur in another too, as counts
        and genotypes do by chance. Their copies are separate observations.
    """

    codes: Array
    weights: Array
    classes: Array
    groups: Array | None = None
    tied: Array | None = None

    @property
    def n_classes(self) -> int:
        """The number of classes."""
        return len(self.classes)

    @property
    def counts(self) -> Array:
        """The weight of each class."""
        return np.bincount(self.codes, self.weights, self.n_classes)

    @property
    def units(self) -> Array:
        """The independent unit of each row: its group, or itself."""
        return np.arange(len(self.codes)) if self.groups is None else self.groups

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
        positive = self.members[1:] if self.n_classes == 2 else self.members
        return np.where(positive, 1.0, -1.0)

    @property
    def is_whole_class(self) -> Array:
        """Whether each row is, with its group, all of some class."""
        units, one = self.units, np.zeros(self.n_classes, dtype=np.intp)
        one[self.codes] = units
        is_whole = np.zeros(units.max() + 1, dtype=bool)
        is_whole[one[np.bincount(self.codes, units != one[self.codes]) == 0]] = True
        return is_whole[units]

    def log_priors(self, priors: Any) -> Array:
        """Read `priors`, and return the log odds that they add to each score."""
        values = np.asarray(priors)
        if isinstance(priors, str) and priors in ("uniform", "empirical"):
            values = self.counts if priors == "empirical" else np.ones(self.n_classes)
        is_valid = values.shape == (self.n_classes,) and values.dtype.kind in "iuf"
        if not (is_valid and ((values > 0) & np.isfinite(values)).all()):
            raise ValueError(
                "`priors` must be 'uniform' or 'empirical' or one positive number for "
                f"each of the {self.n_classes} classes; got {priors!r}."
            )
        logs = np.log(values, dtype=np.float64)
        return np.diff(logs) if len(logs) == 2 else logs - logs.mean()

    def require_two_classes(self, job: str) -> None:
        """Refuse more than two classes."""
        if self.n_classes > 2:
            pair = self.classes[:2].tolist()
            raise ValueError(
                f"{job} compares two classes; `y` has {self.n_classes}. Keep the rows "
                f"of two, such as `np.isin(y, {pair})`, or set one against the rest "
                f"with `y == {pair[0]!r}`."
            )

    def require_variances(self) -> None:
        """Refuse classes that are too small for a pooled variance."""
        if not has_freedom(total := self.weights.sum(), self.n_classes):
            raise ValueError(
                f"Estimating variances needs more rows than classes; got {total:g} "
                f"rows in {self.n_classes} classes. Add rows, or use a geometric "
                "classifier such as MeanDifference without feature selection."
            )

    def class_means(self, values: Array) -> Array:
        """Average (m, n_rows) to (m, n_classes). A class with no rows gets 0."""
        counts, weights = self.counts, self.weights
        sums = [np.bincount(self.codes, weights * row, len(counts)) for row in values]
        return np.array(sums) / np.where(counts, counts, 1.0)

    def take(self, rows: Array) -> "Labels":
        """Return the classes and weights of some rows."""
        return Labels(self.codes[rows], self.weights[rows], self.classes)

    def reweighted(self, weights: Array) -> "Labels":
        """Return the same classes with other weights."""
        return Labels(self.codes, weights, self.classes)


def has_freedom(total_weight: float, n_classes: int) -> bool:
    """Say whether the rows outnumber the classes by more than rounding."""
    return total_weight > n_classes * (1 + 1e-9)
