"""The base of the two forms of linear discriminant analysis."""

from abc import abstractmethod

import numpy as np

from .._data import Matrix
from .._folds import Folds, make_folds, require_variances
from .._sample import Labels, Sample
from .._selection import select_columns
from .._solvers.discriminant import Discriminant
from .._solvers.moments import ColumnSummary
from .._typing import Array
from ._base import BaseClassifier
from ._calibration import Scores


class BaseLDA(BaseClassifier):
    """A subclass supplies the working covariance; folds and selection happen here."""

    @abstractmethod
    def _solve(
        self, matrix: Matrix, labels: Labels, folds: Folds, masks: Array | None
    ) -> Discriminant:
        """Fit the rule and its folds, each on the columns of its mask."""

    def _factors_wanted(self, labels: Labels) -> int | None:
        """Return the number of factors in the working covariance; None is automatic."""
        return 0

    def _fit_rule(self, matrix: Matrix, sample: Sample) -> tuple[Array, Scores]:
        labels = sample.distinct
        require_variances(labels.counts)
        n_factors = self._factors_wanted(labels)
        rows = sample.distinct_rows(matrix).centred(by_column=True)
        folds = make_folds(self.cv, sample, needs_variances=True)
        moments: ColumnSummary | Discriminant
        if self.selection is None:
            moments = rule = self._solve(rows, labels, folds, None)
        else:
            masks, moments = select_columns(
                rows, labels, folds, self.selection, n_factors
            )
            self.selected_features_ = np.flatnonzero(masks[0])
            rule = self._solve(rows, labels, folds, masks)
        at_means = rule.coef @ moments.means.T + rule.intercept[:, None]
        origin = rows.origin
        self.coef_, self.pooled_variances_ = rule.coef, moments.variances
        self.means_ = moments.means
        self.means_ += origin
        scores = Scores(
            folds.held_out(rule.scores, sample), at_means, folds.training_share
        )
        return rule.intercept - rule.coef @ origin, scores
