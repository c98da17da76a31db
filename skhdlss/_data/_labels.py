"""The class, weight and group of each row."""

from collections.abc import Iterable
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
    def n_scores(self) -> int:
        """The number of scores: one for two classes, else one a class."""
        return 1 if self.n_classes == 2 else self.n_classes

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
    def balanced(self) -> Array:
        """Weights that sum to 1, under which the classes that have rows are equal."""
        counts = self.counts
        sizes = np.where(counts, counts, 1) * max(np.count_nonzero(counts), 1)
        return self.weights / sizes[self.codes]

    @property
    def signs(self) -> Array:
        """±1 for each score column: the second class, or each against the rest."""
        positive = self.members[1:] if self.n_classes == 2 else self.members
        return np.where(positive, 1.0, -1.0)

    @property
    def independent_shares(self) -> Array:
        """The share of each class's weight that is left if replicates count once."""
        if self.groups is None:
            return np.ones(self.n_classes)
        return np.bincount(self.codes, self.independent_weights) / self.counts

    @property
    def independent_weights(self) -> Array:
        """The weights if replicates, a group within one class, count as one row."""
        if self.groups is None:
            return self.weights
        totals = np.bincount(self.groups, self.weights)[self.groups]
        _, cells = np.unique(
            self.groups * self.n_classes + self.codes, return_inverse=True
        )
        is_replicate = np.bincount(cells, self.weights)[cells] == totals
        if self.tied is not None:
            is_replicate &= ~self.tied
        return self.weights / np.where(is_replicate, np.maximum(totals, 1), 1)

    @property
    def is_whole_class(self) -> Array:
        """Whether each row is, with its group, all of some class."""
        units, one = self.units, np.zeros(self.n_classes, dtype=np.intp)
        one[self.codes] = units
        is_whole = np.zeros(units.max() + 1, dtype=bool)
        is_whole[one[np.bincount(self.codes, units != one[self.codes]) == 0]] = True
        return is_whole[units]

    def by_class(
        self, mapping: Any, name: str, default: float | None = None
    ) -> list[Any]:
        """Read a dict or a Series by label."""
        values, classes = dict(mapping.items()), self.classes.tolist()
        absent = [label for label in classes if label not in values]
        strange = values.keys() - set(classes)
        if (
            absent
            and hasattr(mapping, "index")
            and list(values) == [*range(len(classes))]
        ):
            return list(values.values())  # A Series without labels is in order.
        if absent and (strange or default is None):
            raise ValueError(
                f"`{name}` has no entry for the class {absent[0]!r}; its labels are "
                f"{list(values)}."
            )
        return [values.get(label, default) for label in classes]

    def log_priors(self, priors: Any) -> Array:
        """Read `priors`, and return the log odds that they add to each score."""
        is_labelled = hasattr(priors, "items")
        values = np.asarray(self.by_class(priors, "priors") if is_labelled else priors)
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

    def require_variances(self) -> None:
        """Refuse classes that are too small for a pooled variance."""
        if not has_freedom(total := self.weights.sum(), self.n_classes):
            raise ValueError(
                f"Estimating variances needs more rows than classes; got {total:g} "
                f"rows in {self.n_classes} classes. Add rows, or use a geometric "
                "classifier such as MeanDifference without feature selection."
            )

    def class_means(self, values: Iterable[Array]) -> Array:
        """Average (m, n_rows) to (m, n_classes). A class with no rows gets 0."""
        counts, weights = self.counts, self.weights
        sums = [np.bincount(self.codes, weights * row, len(counts)) for row in values]
        return np.array(sums) / np.where(counts, counts, 1.0)

    def side_means(self, class_means: Array) -> tuple[Array, Array]:
        """Return each score's mean on its class and on the rest, from `class_means`.

        Several rules' scores may follow one another. An empty side gives NaN.
        """
        counts = self.counts
        codes = np.arange(len(class_means)) % len(counts) if len(counts) > 2 else 1
        own = class_means[np.arange(len(class_means)), codes]
        others = np.where(
            np.arange(len(counts)) == np.reshape(codes, (-1, 1)), 0.0, counts
        )
        with np.errstate(invalid="ignore"):
            rest = np.vecdot(class_means, others) / others.sum(axis=1)
        return np.where(counts[codes], own, np.nan), rest

    def take(self, rows: Array) -> "Labels":
        """Return the classes and weights of some rows."""
        return Labels(self.codes[rows], self.weights[rows], self.classes)

    def reweighted(self, weights: Array) -> "Labels":
        """Return the same classes with other weights."""
        return Labels(self.codes, weights, self.classes)


def has_freedom(total_weight: float, n_classes: int) -> bool:
    """Say whether the rows outnumber the classes by more than rounding."""
    return total_weight > n_classes * (1 + 1e-9)
