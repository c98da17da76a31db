"""Remove the differences between batches."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin

from .._classifiers import DWD
from .._data import encode_labels, read_classes, read_new_matrix, read_training_matrix
from .._fitting import WorseThanChanceWarning
from .._solvers import (
    MOSTLY_FLOOR,
    additive_effects,
    floors,
    infer_columns,
    is_nearly_noiseless,
    is_spread,
    likeliest_gains,
    matched,
    shrunken,
)
from .._utils import Array, check_parameter, row_blocks
from ._dense import finite_values

# The mean of fewer rows than this is mostly their classes, and not their batch.
_LEAST_NEW_ROWS = 5
# So many columns show whether the reference is like spectra.
_SAMPLED_COLUMNS = 200


class BatchAdjuster(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Move each batch of rows onto a reference, so that one model suits them all.

    It learns at :meth:`fit` and applies at :meth:`transform`, so it leaks nothing in
    cross-validation. A batch that it has seen keeps its stored estimates. A new one is
    estimated from the rows given, on the assumption that it has about the reference's
    mix of classes. Its constant columns, such as those that :class:`AlignFeatures`
    filled, are inferred from its others. With metadata routing the step asks for
    `batch` by default. See :ref:`cohorts`.

    Parameters
    ----------
    method : {"location_scale", "dwd"}, default="location_scale"
        "location_scale" gives each column of a batch the reference's mean and variance.
        The batches of :meth:`fit` have their estimates shrunk across the columns, as in
        ComBat. A new batch does not, its zeros stay zeros, and for spectra its scales
        are refined by the columns' correlations. "dwd" slides a batch along the DWD
        direction between it and the reference, until their mean projections meet.
    reference : label, default=None
        The batch that stays as it is. None is the average of all batches for
        "location_scale", and the largest batch for "dwd".

    Attributes
    ----------
    batches_ : ndarray of shape (n_batches,)
        The batches seen in :meth:`fit`, sorted; empty if none was given.
    shifts_, scales_ : ndarray of shape (n_batches, n_features)
        A row of a batch becomes ``(x - shifts_) / scales_``.
    means_, deviations_ : ndarray of shape (n_features,)
        The means and standard deviations that a new batch is given.
    floors_, floor_shares_ : ndarray of shape (n_features,)
        The reference's least values, and the share of its rows that have them.
    reference_rows_ : ndarray
        A centred copy of the reference's rows.
    n_features_in_ : int
        The number of features seen in :meth:`fit`.
    feature_names_in_ : ndarray of str
        Their names, if X had any.

    References
    ----------
    Johnson, Li and Rabinovic (2007), "Adjusting batch effects in microarray expression
    data using empirical Bayes methods". Benito et al. (2004), "Adjustment of systematic
    microarray data biases".

    Examples
    --------
    >>> import numpy as np
    >>> from skhdlss.preprocessing import BatchAdjuster
    >>> rng = np.random.default_rng(0)
    >>> X, X_new = rng.normal(size=(40, 500)), 3 * rng.normal(size=(30, 500)) + 7
    >>> adjuster = BatchAdjuster().fit(X, batch=["first"] * 40)
    >>> adjusted = adjuster.transform(X_new, batch=["second"] * 30)
    >>> round(abs(float(adjusted.mean()))), round(float(adjusted.std()))
    (0, 1)
    """

    __metadata_request__fit: ClassVar = {"batch": True}
    __metadata_request__transform: ClassVar = {"batch": True}

    def __init__(
        self, *, method: str = "location_scale", reference: Any = None
    ) -> None:
        self.method = method
        self.reference = reference

    def fit(
        self, X: ArrayLike, y: ArrayLike | None = None, batch: ArrayLike | None = None
    ) -> Self:
        """Estimate the reference, and the effect of each batch.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training rows.
        y : array-like of shape (n_samples,), default=None
            Classes. With them, batches are compared within classes, so a batch that is
            rich in one class keeps that class's signal.
        batch : array-like of shape (n_samples,), default=None
            Each row's batch; give one label throughout for a single cohort. With None,
            the step changes nothing.

        Returns
        -------
        self
            The fitted step.
        """
        check_parameter("method", self.method, ["location_scale", "dwd"])
        values = finite_values(read_training_matrix(self, X, y), self)
        if batch is None:
            self.batches_ = np.empty(0)
            return self
        batches, codes = encode_labels(batch, "batch", len(values))
        classes = (
            np.zeros_like(codes) if y is None else read_classes(y, values.shape)[1]
        )
        sizes, reference = np.bincount(codes), self._reference(batches, codes)
        if sizes.min() < 2:
            raise ValueError(
                f"The batch {batches.tolist()[sizes.argmin()]!r} has one row, so its "
                "effect cannot be estimated. Drop it, or merge it with another."
            )
        means, class_effects = _effects(values, codes, classes)
        centred, squares = np.empty(values.shape), np.zeros(means.shape)
        for cut in row_blocks(*values.shape):
            np.subtract(values[cut], means[codes[cut]], out=centred[cut])
            residuals = centred[cut] - class_effects[classes[cut]]
            squares += (codes[cut] == np.arange(len(sizes))[:, None]) @ residuals**2
        counted = sizes * (
            1 if reference is None else np.arange(len(sizes)) == reference
        )
        self.means_ = counted @ means / counted.sum()
        within = squares[counted > 0].sum(axis=0) / counted.sum()
        between = np.bincount(classes) @ class_effects**2 / len(classes)
        self.deviations_ = np.sqrt(within + between)

        self.shifts_, self.scales_ = np.zeros(means.shape), np.ones(means.shape)
        for code in set(range(len(sizes))) - {reference}:
            if self.method == "dwd":
                own, others = (
                    values[codes == k] - class_effects[classes[codes == k]]
                    for k in (code, reference)
                )
                self.shifts_[code] = _slide(own, others)
            else:
                summary = means[code], squares[code], int(sizes[code]), np.sqrt(within)
                self.shifts_[code], self.scales_[code] = self._location_scale(*summary)
        is_counted = counted[codes] > 0
        self.floors_, self.floor_shares_ = floors(values, is_counted)
        if reference is None:  # A named reference keeps its own scale.
            for cut in row_blocks(*values.shape):
                centred[cut] /= self.scales_[codes[cut]]
        self.reference_rows_ = centred if is_counted.all() else centred[is_counted]
        self.reference_rows_ -= self.reference_rows_.mean(axis=0)
        self.batches_ = batches
        return self

    def transform(self, X: ArrayLike, batch: ArrayLike | None = None) -> Array:
        """Adjust each row for its batch. No labels are used.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows.
        batch : array-like of shape (n_samples,), default=None
            Each row's batch, if :meth:`fit` had any. A batch that it did not see needs
            five rows or more here, and is estimated anew in each call.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            A new array, or a frame after ``set_output``.
        """
        values = finite_values(read_new_matrix(self, X), self)
        if not len(self.batches_):
            return values.copy()
        if batch is None:
            raise ValueError(
                "BatchAdjuster was fitted with `batch`, so `transform` needs it too. "
                "In a Pipeline, enable metadata routing and pass `batch` to `predict`."
            )
        labels, codes = encode_labels(batch, "batch", len(values))
        known = {label: place for place, label in enumerate(self.batches_.tolist())}
        adjusted = np.empty(values.shape)
        for code, label in enumerate(labels.tolist()):
            rows = np.flatnonzero(codes == code)
            if label not in known:
                adjusted[rows] = self._adjust_new(values[rows], label)
                continue
            shift, scale = self.shifts_[known[label]], self.scales_[known[label]]
            for cut in row_blocks(len(rows), values.shape[1]):
                adjusted[rows[cut]] = (values[rows[cut]] - shift) / scale
        return adjusted

    def fit_transform(
        self, X: ArrayLike, y: ArrayLike | None = None, batch: ArrayLike | None = None
    ) -> Array:
        """Fit, and adjust the training rows.

        Parameters
        ----------
        X, y, batch : array-like
            As in :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            As from :meth:`transform`.
        """
        return self.fit(X, y, batch).transform(X, batch)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "batches_")

    def _reference(self, batches: Array, codes: Array) -> int | None:
        if self.reference is None:
            needs_one = self.method == "dwd" or len(batches) == 1
            return int(np.bincount(codes).argmax()) if needs_one else None
        if self.reference not in batches.tolist():
            raise ValueError(
                f"`reference={self.reference!r}` is not among the batches, "
                f"{batches.tolist()}."
            )
        return batches.tolist().index(self.reference)

    def _adjust_new(self, rows: Array, label: Any) -> Array:
        """Adjust a copy of a new batch's rows in place."""
        if len(rows) < _LEAST_NEW_ROWS:
            raise ValueError(
                f"The batch {label!r} is new, and has too few rows to estimate its "
                f"effect: {len(rows)}, where it needs at least {_LEAST_NEW_ROWS}. Pass "
                "all of its rows in one call."
            )
        varies = is_spread(np.ptp(rows, axis=0), rows[0])
        if self.method == "dwd":
            rows -= _slide(rows, self.reference_rows_ + self.means_)
        else:
            aims = self.means_, self.deviations_, self.floors_, self.floor_shares_
            for cut in row_blocks(*rows.shape[::-1]):
                rows[:, cut] = matched(rows[:, cut], *(each[cut] for each in aims))
            self._refine_scales(rows, varies)
        self._infer_absent(rows, varies)
        return rows

    def _refine_scales(self, rows: Array, varies: Array) -> None:
        """Mend the matched variances in place, if the reference is like spectra."""
        squares = np.einsum("ij,ij->j", self.reference_rows_, self.reference_rows_)
        deviations = np.sqrt(squares / len(self.reference_rows_))
        is_smooth = is_spread(deviations, self.means_) & (
            self.floor_shares_ < MOSTLY_FLOOR
        )
        columns = np.flatnonzero(varies & is_smooth)
        sample = columns[:: 1 + len(columns) // _SAMPLED_COLUMNS]
        if is_nearly_noiseless(self.reference_rows_[:, sample] / deviations[sample]):
            centres = rows[:, columns].mean(axis=0)
            centred = rows[:, columns] - centres
            reference = self.reference_rows_[:, columns] / deviations[columns]
            gains = likeliest_gains(reference, centred / deviations[columns])
            rows[:, columns] = centres + centred * gains

    def _infer_absent(self, rows: Array, varies: Array) -> None:
        """Infer, in place, the columns that vary in the reference and not in `rows`.

        Their means would not do: a rule for spectra cancels large common variations
        between its columns, and a constant in place of one upsets the balance.
        """
        is_usable = is_spread(self.deviations_, self.means_)
        measured = is_usable & varies
        absent = is_usable & ~varies & (self.floor_shares_ < MOSTLY_FLOOR)
        if measured.any() and absent.any():
            known, targets = (
                self.reference_rows_[:, each] / self.deviations_[each]
                for each in (measured, absent)
            )
            new = (rows[:, measured] - self.means_[measured]) / self.deviations_[
                measured
            ]
            inferred = infer_columns(known, targets, new)
            rows[:, absent] = self.means_[absent] + inferred * self.deviations_[absent]

    def _location_scale(
        self, means: Array, squares: Array, n_rows: int, units: Array
    ) -> tuple[Array, Array]:
        """Return a batch's shift and scale, from its means and its sums of squares.

        A column that is constant in the batch or the reference, as one that was filled
        in is, says nothing of the others. It is only moved to the reference's mean.
        """
        offsets, scales = means - self.means_, np.ones(len(means))
        deviations = np.sqrt(squares / (n_rows - 1))
        varies = is_spread(deviations, means) & is_spread(units, self.means_)
        units = units[varies]
        shifts, variances = shrunken(
            offsets[varies] / units, (deviations[varies] / units) ** 2, n_rows
        )
        offsets[varies], scales[varies] = shifts * units, np.sqrt(variances)
        return offsets + self.means_ * (1 - scales), scales


def _effects(values: Array, batches: Array, classes: Array) -> tuple[Array, Array]:
    try:
        return additive_effects(values, batches, classes)
    except np.linalg.LinAlgError as error:
        raise ValueError(
            "The batches are confounded with the classes: some batches share no class "
            "with the others, so their effect cannot be told from a class's. No "
            "adjustment can mend that; collect batches that mix the classes."
        ) from error


def _slide(rows: Array, reference: Array) -> Array:
    """Return the part of the gap between two sets' means along their DWD direction."""
    sides = np.arange(len(rows) + len(reference)) < len(rows)
    with warnings.catch_warnings(action="ignore", category=WorseThanChanceWarning):
        normal = DWD().fit(np.vstack([rows, reference]), sides).coef_[0]
    gap = rows.mean(axis=0) - reference.mean(axis=0)
    return normal * (gap @ normal) / (normal @ normal or 1.0)
