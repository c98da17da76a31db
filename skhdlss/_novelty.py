"""Rows that belong to none of the training classes."""

import warnings
from collections import defaultdict
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from ._data import (
    ROWS,
    Labels,
    Matrix,
    Pieces,
    check_square_side,
    encode_labels,
    read_new_parts,
    read_sample,
    read_training_parts,
    wrap,
)
from ._linalg import (
    fit_hull,
    fit_standards,
    squared_distances,
    standardised,
    without_columns,
)
from ._utils import Array, check_number

# Each fold is standardised by the others. More folds cost time and gain nothing.
_N_FOLDS = 3
_ROWS_AT_ONCE = 256


class NoveltyDetector(BaseEstimator):
    """Flag new rows that resemble no training class, with p-values.

    A classifier must choose among the classes that it knows, and can be surest of a row
    that is like none of them. This measures how far a row lies from the span of each
    class's rows, against how far that class's own rows lie when they are left out. It
    standardises the columns itself, within batches if it is given them, and it takes
    gaps. See :ref:`strangers`.

    Parameters
    ----------
    alpha : float, default=0.05
        :meth:`predict` flags a row whose p-value is at most this, which is about the
        share of ordinary rows that it flags. It takes 1/alpha − 1 training rows, or
        groups of replicates, for any p-value to be that small. With fewer, :meth:`fit`
        warns, and the least possible p-value is flagged.
    batch_column : label or int, default=None
        The column of X that holds each row's batch, in place of the argument `batch`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, or one 0 if there were none.
    batches_ : ndarray of shape (n_batches,)
        The batches seen in :meth:`fit`, sorted; empty if none was given.
    batch_feature_ : ndarray of shape (1,) or (0,)
        The position of `batch_column`.
    held_out_pvalues_ : ndarray of shape (n_samples,)
        The p-value of each training row as a new row; NaN if it is, with its group, all
        of its class. The methods cannot tell that: to them a training row is familiar.
    standards_ : dict
        The centres and scales that standardise each batch's columns.
    is_complete_ : ndarray of shape (n_features,)
        Whether a column had no gap in :meth:`fit`.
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

    __metadata_request__fit: ClassVar = {"batch": True}
    __metadata_request__predict: ClassVar = {"batch": True}
    __metadata_request__decision_function: ClassVar = {"batch": True}

    def __init__(self, *, alpha: float = 0.05, batch_column: Any = None) -> None:
        self.alpha = alpha
        self.batch_column = batch_column

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        batch: ArrayLike | None = None,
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
        batch : array-like of shape (n_samples,), default=None
            Each row's batch. Give it even if the rows have been adjusted for batches.

        Returns
        -------
        self
            The fitted detector.
        """
        alpha = check_number(self.alpha, "alpha", 0, 1)
        matrix, _, _, self.batches_, batches = read_training_parts(self, X, y, batch)
        matrix.check_finite(allow_nan=True)
        values = matrix.array()
        y = np.zeros_like(batches) if y is None else y
        sample = read_sample(wrap(values), y, None, groups, least_classes=1).untied()
        labels = sample.distinct
        largest = int(np.bincount(labels.codes).max())
        check_square_side(min(largest, matrix.shape[1]), matrix.shape)
        values = sample.distinct_rows(wrap(values)).array()
        ratios = self._fit_ratios(values, batches[sample.rows], labels)

        known = np.flatnonzero(np.isfinite(ratios))
        order = known[np.argsort(ratios[known])]
        weights = replace(labels, weights=np.ones(len(ratios))).independent_weights
        beyond = np.r_[weights[order][::-1].cumsum()[::-1], 0]
        self.ratios_ = ratios[order]
        # Rounding must not keep 1/20 from being at most 0.05.
        self.tails_ = ((1 + beyond) / (1 + beyond[0])).round(12)
        self.held_out_pvalues_ = sample.spread(self._pvalues(ratios), np.nan)
        self.classes_ = labels.classes
        if (least := self.tails_[-1]) > alpha:
            warnings.warn(
                f"`alpha={alpha:g}` needs {np.ceil(1 / alpha - 1 - 1e-9):.0f} training "
                f"rows, or groups of replicates; got {beyond[0]:.0f}. So `predict` "
                f"flags the rows with the least possible p-value, {least:.3g}, and "
                "about that share of ordinary rows. Add rows, or raise `alpha`.",
                stacklevel=2,
            )
        self.offset_ = -float(self.ratios_[self.tails_[1:] <= max(alpha, least)][0])
        return self

    def _fit_ratios(self, values: Array, batches: Array, labels: Labels) -> Array:
        """Fit the hulls, and return each row's strangeness as a new row."""
        gaps, codes = _gaps(values), labels.codes
        self.is_complete_ = gaps.sum(axis=0) == 0
        distances = self._fit_hulls(values, batches, labels) / _known_shares(gaps)
        own = distances[codes, np.arange(len(codes))]
        known = np.isfinite(own)
        # A class with no row to leave out borrows the distances of the others.
        sets = (known & each if known[each].any() else known for each in labels.members)
        self.typical_ = np.array([np.median(own[each]) for each in sets])
        return (distances / self.typical_[:, None]).min(axis=0)

    def _fit_hulls(self, values: Array, batches: Array, labels: Labels) -> Array:
        """Return each row's squared distance to each class, as if the row were new.

        A row shrinks its own standard scores, so each fold is measured by standards
        that the other folds set. New rows are measured by those of the last fold.
        """
        folds, units = _deal(labels, batches), labels.units
        in_batch = batches == np.arange(batches.max() + 1)[:, None]
        # Sparse rows stay sparse, and a gap in a mostly-zero column becomes a zero.
        is_centred = (2 * (values != 0).sum(axis=0) > len(folds)) | (len(in_batch) > 1)
        distances = np.full((labels.n_classes, len(folds)), np.inf)
        own, levels = np.empty(len(folds)), np.empty(len(folds))
        for fold in np.unique(folds):
            is_held, self.hulls_ = folds == fold, []
            self.standards_ = fit_standards(values, in_batch & ~is_held, is_centred)
            held = standardised(values[is_held], batches[is_held], self.standards_)
            for found, members in zip(distances, labels.members, strict=True):
                rows = standardised(values[members], batches[members], self.standards_)
                groups = None if labels.groups is None else units[members]
                hull, own[members] = fit_hull(wrap(rows), groups)
                self.hulls_.append(hull)
                found[is_held & members] = own[is_held & members]
                # A class that holds part of a row's group would seem too near to it.
                if (others := is_held & ~np.isin(units, units[members])).any():
                    found[others] = squared_distances(hull, wrap(held[others[is_held]]))
            if np.isnan(own).all():
                raise ValueError(
                    "No row can be left out: every class is 1 sample, or copies of it, "
                    "or one group. Add rows, or use finer `groups`."
                )
            # Where columns move together, chance makes all of a fold's scales too wide.
            levels[is_held] = level = np.nanmedian(own)
        return distances * (level / levels)

    def score_samples(self, X: ArrayLike, batch: ArrayLike | None = None) -> Array:
        """Score how familiar rows are.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask array of shape (n_samples, n_features)
            New rows. Each is judged by the columns that it has.
        batch : array-like of shape (n_samples,), default=None
            Each row's batch. A new batch is compared with the average of the others.

        Returns
        -------
        ndarray of shape (n_samples,)
            Minus the least, over the classes, of the squared distance over
            ``typical_``. An ordinary row scores about −1, and a stranger less.
        """
        matrix, _, batch, seen, batches = read_new_parts(self, X, batch)
        matrix.check_finite(allow_nan=True)
        if batch is not None:
            encode_labels(batch, "batch", len(batches))  # This refuses a gap.
        elif len(seen) > 1:
            raise ValueError(
                "NoveltyDetector was fitted with `batch`, and without it every row "
                "would seem strange. Pass `batch`, or set `batch_column`."
            )
        pieces = matrix.map_blocks(self._distances, ROWS, [batches], _ROWS_AT_ONCE)
        distances = np.nan_to_num(pieces[1][0], nan=np.inf)  # Squares can overflow.
        return -(distances / self.typical_[:, None]).min(axis=0)

    def _distances(self, block: Matrix, batches: Array) -> Pieces:
        """Measure rows, each in the columns that it has or that had gaps in `fit`."""
        if self.standards_ is None:  # Version 0.2.0 gave each hull its own origin.
            origins = (hull["origin"] for hull in self.hulls_)
            moved = (wrap(block.array() - x) if x.any() else block for x in origins)
            by_class = map(squared_distances, self.hulls_, moved, strict=True)
            return [], [np.array(list(by_class))]
        values = block.array().copy()
        gaps = _gaps(values)
        rows = standardised(values, batches, self.standards_)
        patterns = defaultdict(list)
        for row, columns in enumerate(np.split(gaps.indices, gaps.indptr[1:-1])):
            patterns[*columns[self.is_complete_[columns]]].append(row)
        distances = np.empty((len(self.hulls_), len(batches)))
        for absent, index in patterns.items():
            part = wrap(rows[index] if len(patterns) > 1 else rows)
            for found, hull in zip(distances, self.hulls_, strict=True):
                hull = without_columns(hull, np.array(absent)) if absent else hull
                found[index] = squared_distances(hull, part)
        return [], [distances / _known_shares(gaps)]

    def pvalues(self, X: ArrayLike, batch: ArrayLike | None = None) -> Array:
        """Test whether each row belongs to a training class.

        A p-value is the share of the left-out training rows, and the row itself, that
        are at least as strange by :meth:`score_samples`.
        """
        return self._pvalues(-self.score_samples(X, batch))

    def decision_function(self, X: ArrayLike, batch: ArrayLike | None = None) -> Array:
        """Return :meth:`score_samples` less `offset_`: negative for a stranger."""
        return self.score_samples(X, batch) - self.offset_

    def predict(self, X: ArrayLike, batch: ArrayLike | None = None) -> Array:
        """Return −1 where :meth:`pvalues` is at most `alpha`, and otherwise 1."""
        return np.where(self.decision_function(X, batch) < 0, -1, 1)

    def _pvalues(self, ratios: Array) -> Array:
        tails = self.tails_[np.searchsorted(self.ratios_, ratios)]
        return np.where(np.isnan(ratios), np.nan, tails)

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "batch_column" not in state:  # Version 0.2.0 measured the raw columns.
            state = state | {"batch_column": None, "standards_": None}
            state |= {"batches_": [], "batch_feature_": []}
        super().__setstate__(state)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "offset_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.input_tags.sparse = "outlier_detector", True
        tags.input_tags.allow_nan = True
        return tags


def _deal(labels: Labels, batches: Array) -> Array:
    """Deal whole groups into folds, evenly within each batch and class."""
    _, first, units = np.unique(labels.units, return_index=True, return_inverse=True)
    # Each is known by its first row, so that the folds do not depend on the names.
    keys = [
        np.unique(c, return_index=True)[1][c[first]] for c in (labels.codes, batches)
    ]
    return np.lexsort((first, *keys)).argsort()[units] % _N_FOLDS


def _gaps(values: Array) -> Any:
    """Return a CSR array that marks the gaps of dense or sparse values."""
    has_gaps = np.isnan(values.sum())
    return sparse.csr_array(values != values if has_gaps else values.shape, dtype=bool)


def _known_shares(gaps: Any) -> Array:
    """Return the share of each row that is no gap. Distances grow in step with it."""
    return (1 - gaps.sum(axis=1) / gaps.shape[1]).clip(1 / gaps.shape[1])
