"""Rows that belong to none of the training classes."""

from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from ._classifiers import shared_docs
from ._data import (
    ROWS,
    Labels,
    Matrix,
    check_square_side,
    read_new_matrix,
    read_sample,
    read_training_matrix,
)
from ._linalg import fit_hull, squared_distances
from ._utils import Array, check_number

# The strangest of the training rows, which decide the small p-values, are compared with
# the other classes too, as new rows are. For the rest that would cost more than it
# gives.
_COMPARED_SHARE = 0.25


class NoveltyDetector(BaseEstimator):
    """Flag new rows that resemble no training class, with p-values.

    A classifier must choose among the classes that it knows, and can be surest of a row
    that is like none of them. This measures how far a row lies from the span of each
    class's rows, against how far that class's own rows lie when they are left out.
    Columns count by their units, so standardise them first. See :ref:`cohorts`.

    Parameters
    ----------
    alpha : float, default=0.05
        :meth:`predict` flags a row whose p-value is at most this, which is about the
        share of ordinary rows that it flags. It takes 1/alpha − 1 training rows, or
        groups of replicates, for any p-value to be that small.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, or one 0 if there were none.
    held_out_pvalues_ : ndarray of shape (n_samples,)
        The p-value of each training row as a new row; NaN if it is, with its group, all
        of its class. The methods cannot tell that: to them a training row is familiar.
    hulls_ : list of dict
        What measures the distance to each class. For wide data it holds a copy of the
        rows.
    typical_ : ndarray of shape (n_classes,)
        Each class's median squared distance when a row is left out.
    ratios_, tails_ : ndarray
        The left-out rows' strangeness, rising; and the p-value up to each, and beyond.
    offset_ : float
        The score below which a row is flagged.
    n_features_in_ : int
        The number of features seen in :meth:`fit`.
    feature_names_in_ : ndarray of str
        Their names, if X had any.

    Examples
    --------
    >>> import numpy as np
    >>> from skhdlss import NoveltyDetector
    >>> rng = np.random.default_rng(0)
    >>> means, y = rng.normal(size=(3, 1000)), np.arange(60) % 2
    >>> detector = NoveltyDetector().fit(means[y] + rng.normal(size=(60, 1000)), y)
    >>> detector.predict(means + 0.9 * rng.normal(size=(3, 1000)))
    array([ 1,  1, -1])
    """

    def __init__(self, *, alpha: float = 0.05) -> None:
        self.alpha = alpha

    def fit(
        self, X: ArrayLike, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """Learn each class's span, and how far its own rows stray from it.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask array of shape (n_samples, n_features)
            The training rows. They are never changed.
        y : array-like of shape (n_samples,), default=None
            Their classes. None is one class.
        groups : array-like of shape (n_samples,), default=None
            Rows of one group, such as replicates of a patient, are left out together.

        Returns
        -------
        self
            The fitted detector.
        """
        alpha = check_number(self.alpha, "alpha", 0, 1)
        matrix = read_training_matrix(self, X, y)
        y = np.zeros(matrix.shape[0], dtype=int) if y is None else y
        sample = read_sample(matrix, y, None, groups, least_classes=1).untied()
        labels, rows = sample.distinct, sample.distinct_rows(matrix)
        largest = int(np.bincount(labels.codes).max())
        check_square_side(min(largest, matrix.shape[1]), matrix.shape)
        ratios = self._fit_classes(rows.prefetched(np.arange(rows.shape[1])), labels)

        known = np.flatnonzero(np.isfinite(ratios))
        order = known[np.argsort(ratios[known])]
        weights = replace(labels, weights=np.ones(len(ratios))).independent_weights[
            order
        ]
        self.ratios_ = ratios[order]
        self.tails_ = (1 + np.r_[weights[::-1].cumsum()[::-1], 0]) / (1 + weights.sum())
        # Rounding must not keep 1/20 from being at most 0.05.
        self.tails_ = self.tails_.round(12)
        limits = self.ratios_[self.tails_[1:] <= alpha]
        self.held_out_pvalues_ = sample.spread(self._pvalues(ratios), np.nan)
        self.classes_ = labels.classes
        self.offset_ = -float(limits[0] if limits.size else np.finfo(np.float64).max)
        return self

    def _fit_classes(self, rows: Matrix, labels: Labels) -> Array:
        """Fit the hulls, and return each row's strangeness when it is left out."""
        self.hulls_, distances = [], np.empty(len(labels.codes))
        for members in map(np.flatnonzero, labels.members):
            groups = None if labels.groups is None else labels.groups[members]
            own = rows if labels.n_classes == 1 else rows.take(members, ROWS)
            hull, distances[members] = fit_hull(own, groups)
            self.hulls_.append(hull)
        if not (known := np.isfinite(distances)).any():
            raise ValueError(
                "No row can be left out: every class is 1 sample, or copies of it, or "
                "one group. Add rows, or use finer `groups`."
            )
        # A class with no row to leave out borrows the distances of the others.
        sets = (known & each if known[each].any() else known for each in labels.members)
        self.typical_ = np.array([np.median(distances[each]) for each in sets])
        ratios = distances / self.typical_[labels.codes]
        is_strange = ratios >= np.nanquantile(ratios, 1 - _COMPARED_SHARE)
        for hull, typical, members in zip(
            self.hulls_, self.typical_, labels.members, strict=True
        ):
            others = np.flatnonzero(
                is_strange & ~np.isin(labels.units, labels.units[members])
            )
            if others.size:
                found = squared_distances(hull, rows.take(others, ROWS)) / typical
                ratios[others] = np.minimum(ratios[others], found)
        return ratios

    @shared_docs
    def score_samples(self, X: ArrayLike) -> Array:
        """Score how familiar rows are.

        $new_rows

        Returns
        -------
        ndarray of shape (n_samples,)
            Minus the least, over the classes, of the squared distance over
            ``typical_``. An ordinary row scores about −1, and a stranger less.
        """
        matrix = read_new_matrix(self, X)
        distances = np.array([squared_distances(hull, matrix) for hull in self.hulls_])
        matrix.require_finite(distances)
        return -(distances / self.typical_[:, None]).min(axis=0)

    @shared_docs
    def pvalues(self, X: ArrayLike) -> Array:
        """Test whether each row belongs to a training class.

        $new_rows

        Returns
        -------
        ndarray of shape (n_samples,)
            The share of the left-out training rows, and the row itself, that are at
            least as strange.
        """
        return self._pvalues(-self.score_samples(X))

    @shared_docs
    def decision_function(self, X: ArrayLike) -> Array:
        """Score rows against the threshold.

        $new_rows

        Returns
        -------
        ndarray of shape (n_samples,)
            Negative for a stranger.
        """
        return self.score_samples(X) - self.offset_

    @shared_docs
    def predict(self, X: ArrayLike) -> Array:
        """Flag the strangers.

        $new_rows

        Returns
        -------
        ndarray of shape (n_samples,)
            −1 where the p-value is at most `alpha`, else 1.
        """
        return np.where(self.decision_function(X) < 0, -1, 1)

    def _pvalues(self, ratios: Array) -> Array:
        tails = self.tails_[np.searchsorted(self.ratios_, ratios)]
        return np.where(np.isnan(ratios), np.nan, tails)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "offset_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.input_tags.sparse = "outlier_detector", True
        return tags
