"""What is to be fitted, to which rows, and what a rule must provide."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from .. import _solvers
from .._data import COLUMNS, Labels, Matrix, Sample, check_square_side, make_folds
from .._linalg import Kernel, RowParts, Space, coordinate_space, row_space, summarise
from .._solvers import Settings
from .._utils import Array, check_parameter, map_tasks

# Larger groups are refitted on folds: one Newton step is no longer close for them.
_MAX_GROUP_SIZE = 32


class Refit(NamedTuple):
    """A fold's scores on the rows that it tests.

    `separations` are the gaps between the mean training scores of each score's sides.
    """

    scores: Array
    separations: Array
    gap: float = 0.0


class Fit(ABC):
    """A rule that has been solved, with its standard intercept."""

    gap = 0.0
    held_out: Array | None = None  # On the user's rows, if it needs no refits.
    refits: list[Refit] | None = None  # Those of the folds, if they came with it.

    def information(self) -> Array | float:
        """Return how many rows a held-out row of each class is worth as evidence."""
        return 1.0

    @abstractmethod
    def scores(self) -> Array:
        """Score the problem's distinct rows, shape (n_scores, n_rows)."""

    @abstractmethod
    def at_means(self) -> Array:
        """Return the mean training score of each class, (n_scores, n_classes)."""

    @abstractmethod
    def hyperplanes(self) -> tuple[Array, Array]:
        """Return the coefficients, for the selected columns, and the intercepts."""


class Rule(ABC):
    """A method of classification, as a small frozen object."""

    settings = Settings()  # A duality gap above its `tol` gets a warning.
    has_closed_form = False  # Whether a fit can leave out one row without refitting.
    is_tuned = False  # Whether the fit itself depends on held-out scores.
    needs_square = True  # Whether it forms a Gram or a covariance matrix.
    needs_variances = False

    @abstractmethod
    def solve(self, problem: "Problem", fold: int = 0) -> Fit:
        """Fit the whole problem, or the training rows of one of its folds."""

    def refits(self, problem: "Problem") -> Iterable[Refit]:
        """Fit each fold."""

        def refit(fold: int) -> Refit:
            found = self.solve(problem, fold)
            sides = problem.labels_of(fold).side_means(found.at_means())
            scores = found.scores()[:, problem.folds.tested[fold]]
            return Refit(scores, np.subtract(*sides), found.gap)

        # These solvers hold the GIL too often to gain from threads that are unasked.
        tasks = [(fold,) for fold in range(1, len(problem.folds.weights))]
        return map_tasks(refit, tasks, n_jobs=problem.plan.n_jobs or 1, threads=True)

    def bound_factors(self, labels: Labels) -> int | None:
        """Return how many factors `selection="bound"` assumes; None is automatic."""
        return 0


@dataclass(frozen=True)
class Plan:
    """A rule, and the options that all classifiers share."""

    rule: Rule
    intercept_rule: str = "standard"
    priors: Any = "uniform"
    selection: Any = None
    cv: Any = None
    kernel: Kernel = field(default_factory=Kernel)
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        selections = [None, "bound", "higher_criticism"]
        check_parameter("selection", self.selection, selections, integer_from=1)
        if self.cv is None or isinstance(self.cv, Number | str):
            check_parameter("cv", self.cv, [None], integer_from=2)
        if self.kernel.name == "precomputed" and self.selection is not None:
            raise ValueError(
                "`selection` needs the features, which a precomputed kernel does not "
                "have. Use selection=None, or pass the features with another kernel."
            )

    def check_size(self, shape: tuple[int, int]) -> None:
        """Refuse, before any work, a job whose square matrix is too large."""
        n_rows, n_columns = shape
        if self.kernel.name != "linear":
            n_columns = n_rows
        elif not isinstance(self.selection, str | None):
            n_columns = min(n_columns, self.selection) * self.rule.needs_square
        elif self.selection != "bound":
            # Higher criticism's count is checked when it is known.
            n_columns *= self.rule.needs_square and self.selection is None
        check_square_side(min(n_rows, n_columns), shape)


class Problem:
    """A plan and a sample, with the folds, the chosen columns and the rows' space.

    Fold 0 is the full fit. `X` is the user's own object, for their splitter. Without
    `held_out`, no folds are made that the rule does not need.
    """

    known_space: Space | None = None
    masks: Array | None = None  # With a selection, the columns that each fold keeps.

    def __init__(
        self, plan: Plan, matrix: Matrix, sample: Sample, X: Any, held_out: bool = True
    ) -> None:
        self.plan, self.matrix, self.sample = plan, matrix, sample
        labels, rule, chooses = sample.distinct, plan.rule, plan.selection is not None
        self.labels = labels
        if needs_variances := rule.needs_variances or chooses:
            labels.require_variances()
            self.centred = self.rows().centred(by_column=True)
        held_out = held_out or rule.is_tuned
        # A closed form leaves out whole rows, in small groups, and keeps their columns.
        is_plain = plan.cv is None and labels.tied is None and not chooses
        is_plain &= int(np.bincount(labels.units).max()) <= _MAX_GROUP_SIZE
        self.leaves_one_out = held_out and rule.has_closed_form and is_plain
        cv = plan.cv if held_out and not self.leaves_one_out else False
        self.folds = make_folds(cv, X, sample, needs_variances)
        if chooses:
            self.masks = self._select_columns()
            used = np.flatnonzero(self.masks.any(axis=0))
            if rule.needs_variances:
                self.centred = self.centred.prefetched(used)
            else:
                self.matrix = matrix.prefetched(used)

    def _select_columns(self) -> Array:
        """Rank the columns in each fold, and keep as many as the full fit does."""
        labels, folds, count = self.labels, self.folds, self.plan.selection
        n_factors = self.plan.rule.bound_factors(labels)
        parts = RowParts(labels, folds.weights, folds.tested)
        self.summary = summary = summarise(self.centred, parts)
        masks = np.zeros((len(folds.weights), self.matrix.shape[1]), dtype=bool)
        if count == "bound":
            counts = _solvers.counts_by_bound(self.centred, labels, summary, n_factors)
        elif count == "higher_criticism":
            count = _solvers.count_by_higher_criticism(summary.f_ratios, summary.counts)
        for mask, ratios in zip(masks, summary.ratios, strict=True):
            if count == "bound":  # Each class has a count of its own.
                for own_ratios, own_count in zip(ratios, counts, strict=True):
                    mask[_solvers.top_columns(own_ratios, own_count)] = True
            else:
                mask[_solvers.take_turns(ratios, count)] = True
        return masks

    def labels_of(self, fold: int) -> Labels:
        """Return a fold's labels, in which the rows that it leaves out weigh 0."""
        return self.labels.reweighted(self.folds.weights[fold]) if fold else self.labels

    def columns(self, fold: int = 0) -> Array | None:
        """Return the columns that a fold keeps, or None for all."""
        return None if self.masks is None else np.flatnonzero(self.masks[fold])

    def kept(self, rows: Matrix, fold: int) -> Matrix:
        """Cut rows down to the columns that a fold keeps."""
        columns = self.columns(fold)
        return rows if columns is None else rows.take(columns, COLUMNS).cached()

    def space(self, fold: int = 0) -> Space:
        """Return the space of the rows, which is built on first use."""
        kernel = self.plan.kernel
        has_fitted_gamma = kernel.name in ("rbf", "poly") and kernel.gamma == "scale"
        if fold and (self.plan.selection or has_fitted_gamma):
            return self._make_space(fold)
        self.known_space = self.known_space or self._make_space(0)
        return self.known_space

    def _make_space(self, fold: int) -> Space:
        rows, weights = self.kept(self.rows(), fold), self.folds.weights[fold]
        if self.plan.kernel.name != "linear":
            return self.plan.kernel.space(rows, weights)
        needs_square = self.plan.rule.needs_square
        return row_space(rows, weights) if needs_square else coordinate_space(rows)

    def rows(self) -> Matrix:
        """Return the distinct rows."""
        matrix, rows = self.matrix, self.sample.distinct_rows(self.matrix)
        if self.plan.kernel.name != "precomputed":
            return rows
        matrix.check_finite()
        if matrix.shape[0] != matrix.shape[1]:
            raise ValueError(
                f"A precomputed kernel must be square; got shape {matrix.shape}."
            )
        return rows if rows is matrix else rows.take(self.sample.rows, COLUMNS)
