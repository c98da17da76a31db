"""Remove the differences between batches."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from .._data import (
    Parts,
    StepOutput,
    encode_labels,
    is_filled,
    match_batches,
    read_classes,
    read_new_parts,
    read_training_parts,
)
from .._linalg import column_moments
from .._utils import Array, check_parameter, import_extra, row_blocks
from ._dense import DenseStep
from ._floors import Floors
from ._new_batches import NewBatch
from ._seen_batches import seen_effects

# The mean of fewer rows than this is mostly chance, and not their batch.
_LEAST_NEW_ROWS = 5


class BatchAdjuster(DenseStep):
    """Move each batch of rows onto a reference, so that one model suits them all.

    A batch that :meth:`fit` has seen keeps its stored estimates. A new one is estimated
    from the rows given. If :meth:`fit` had `y`, so is the new batch's mix of classes,
    which :meth:`batch_table` shows; without `y` it must be about the reference's.
    Batches that differ by no more than their classes and chance are left alone. Zeros
    stay zeros, and gaps stay gaps, except that a column which a new batch lacks
    altogether is inferred from its others. With metadata routing the step asks for
    `batch` by default.

    The two blends take `batch` themselves, and need an adjuster only for a whole new
    batch. See :ref:`cohorts`.

    Parameters
    ----------
    method : {"location_scale", "dwd"}, default="location_scale"
        "location_scale" gives each column of a batch the reference's mean and variance.
        For the batches of :meth:`fit`, the estimates are shrunk across the columns, as
        in ComBat. "dwd" slides a batch along the DWD direction between it and the
        reference, until their mean projections meet.
    reference : label, default=None
        The batch that stays as it is. None is the average of all batches for
        "location_scale", and the largest batch for "dwd".
    batch_column : label or int, default=None
        The column of X that holds each row's batch, in place of the argument `batch`.
        It needs no metadata routing, and is dropped from the output. A blend or a
        :class:`~skhdlss.NoveltyDetector` that comes next still gets the batches.

    Attributes
    ----------
    batches_ : ndarray of shape (n_batches,)
        The batches seen in :meth:`fit`, sorted; empty if none was given.
    batch_feature_ : ndarray of shape (1,) or (0,)
        The position of `batch_column`.
    classes_ : ndarray of shape (n_classes,)
        The labels, or one 0 if there were none.
    shifts_, scales_ : ndarray of shape (n_batches, n_features_out)
        A row of a batch becomes ``(x - shifts_) / scales_``.
    means_, deviations_ : ndarray of shape (n_features_out,)
        The means and standard deviations of the adjusted training rows, which are the
        reference for a new batch.
    floors_, floor_shares_ : ndarray of shape (n_features_out,)
        The reference's least values, and the share of the rows that have them.
    reference_rows_, reference_classes_, reference_batches_ : ndarray
        A centred copy of those rows, and their places in `classes_` and `batches_`.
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

    __metadata_request__fit: ClassVar = {"batch": True, "groups": True}
    __metadata_request__transform: ClassVar = {"batch": True}

    def __init__(
        self,
        *,
        method: str = "location_scale",
        reference: Any = None,
        batch_column: Any = None,
    ) -> None:
        self.method = method
        self.reference = reference
        self.batch_column = batch_column

    def fit(
        self, X: ArrayLike, y: Any = None, batch: Any = None, groups: Any = None
    ) -> Self:
        """Estimate the reference, and the effect of each batch.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training rows.
        y : array-like of shape (n_samples,), default=None
            Classes. With them, batches are compared within classes, so a batch that is
            rich in one class keeps that class's signal. That makes this a supervised
            step, to be fitted inside any cross-validation.
        batch : array-like of shape (n_samples,), default=None
            Each row's batch; give one label throughout for a single cohort. With no
            batches at all, the step changes nothing.
        groups : array-like of shape (n_samples,), default=None
            Not used, but refused without batches, for which they may be mistaken.

        Returns
        -------
        self
            The fitted step.
        """
        check_parameter("method", self.method, ["location_scale", "dwd"])
        matrix, _, batch, batches, codes = read_training_parts(self, X, y, batch)
        values = self._load(matrix)
        if batch is None and groups is not None:
            raise ValueError(
                "BatchAdjuster got `groups` but no batches, so it would do nothing. "
                "Pass `batch`, or put the batches in X and set `batch_column`."
            )
        if batch is None:
            self.batches_ = batches
            return self
        y = np.zeros_like(codes) if y is None else y
        self.classes_, classes = read_classes(y, values.shape)
        self.shifts_, self.scales_, floor = seen_effects(
            values, codes, classes, self._reference(batches, codes), self.method
        )
        rows = self._adjust_seen(values, codes)
        self.floors_, self.floor_shares_ = floor
        counts, self.means_, squares = column_moments(rows)
        self.deviations_ = np.sqrt(squares / counts.clip(1))
        rows -= self.means_
        self.reference_rows_, self.reference_classes_ = rows, classes
        self.reference_batches_, self.batches_ = codes, batches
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
        parts = read_new_parts(self, X, batch)
        values = self._load(parts.wide)
        if parts.batch is None and not len(self.batches_):
            return np.array(X if is_filled(X) else values)
        batches, adjusted = self._split(parts), self._adjust_seen(values, parts.batches)
        rules: dict[bytes, Any] = {}
        for _, place, rows in batches:
            if place < 0:
                adjusted[rows] = NewBatch(values[rows], self, rules).adjusted()
        is_gap, batch = None, parts.batch if len(self.batch_feature_) else None
        if is_filled(X):
            fills = Floors(self.floors_, self.floor_shares_).stand_ins(self.means_)
            adjusted = np.where(is_gap := np.isnan(adjusted), fills, adjusted)
        has_notes = is_gap is not None or batch is not None
        return StepOutput(adjusted, is_gap, batch) if has_notes else adjusted

    def fit_transform(
        self, X: ArrayLike, y: Any = None, batch: Any = None, groups: Any = None
    ) -> Array:
        """Call :meth:`fit`, and then :meth:`transform` on the same rows and batches."""
        return self.fit(X, y, batch, groups).transform(X, batch)

    def batch_table(self, X: ArrayLike, batch: ArrayLike | None = None) -> Any:
        """Show what :meth:`transform` makes of each batch. This needs pandas.

        Parameters
        ----------
        X, batch : array-like
            As in :meth:`transform`.

        Returns
        -------
        DataFrame
            For each batch: its ``rows``; whether it is ``new``; the share of its
            columns that are ``adjusted``, which is 0 if it has no effect to remove; and
            the share of each class, estimated for a new batch and else as in `fit`.
        """
        parts = read_new_parts(self, X, batch)
        values, lines = self._load(parts.wide), {}
        rules: dict[bytes, Any] = {}
        for label, place, rows in self._split(parts):
            if place < 0:
                new = NewBatch(values[rows], self, rules)
                changes, mix = new.strength > 0, new.mix
            else:
                changes = (self.shifts_[place] != 0) | (self.scales_[place] != 1)
                classes = self.reference_classes_[self.reference_batches_ == place]
                mix = np.bincount(classes, minlength=len(self.classes_)) / len(classes)
            lines[label] = len(rows), place < 0, changes.mean(), *mix
        names = ["rows", "new", "adjusted", *(f"share of {c}" for c in self.classes_)]
        return import_extra("pandas").DataFrame.from_dict(lines, "index", columns=names)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the output columns: the training ones, without `batch_column`."""
        names = super().get_feature_names_out(input_features)
        return np.delete(names, self.batch_feature_)

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "batch_column" not in state:  # Version 0.2.0.
            classes = np.zeros(len(state.get("reference_rows_", ())), dtype=np.intp)
            state = state | {"batch_column": None, "batch_feature_": []}
            state |= {"reference_classes_": classes} if len(classes) else {}
        super().__setstate__(state)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "batches_")

    def _reference(self, batches: Array, codes: Array) -> int | None:
        if self.reference is None:
            needs_one = self.method == "dwd" or len(batches) == 1
            return int(np.bincount(codes).argmax()) if needs_one else None
        if (place := match_batches([self.reference], batches)[0]) < 0:
            raise ValueError(
                f"`reference={self.reference!r}` is not among the batches, "
                f"{batches.tolist()}."
            )
        return int(place)

    def _split(self, parts: Parts) -> list[tuple[Any, int, Array]]:
        """Return each batch's label, its place in `batches_` or -1, and its rows."""
        if not len(self.batches_):
            raise ValueError(
                "BatchAdjuster was fitted without `batch`, so it has no reference to "
                "move a batch onto. Pass `batch` to `fit` too, with one label for a "
                "single cohort, or set `batch_column`."
            )
        if parts.batch is None:
            raise ValueError(
                "BatchAdjuster was fitted with `batch`, so `transform` needs it too. "
                "A Pipeline passes it on from `predict` if metadata routing is on, but "
                "searches, scorers and calibrators do not. For those, put the batch in "
                "a column of X and set `batch_column`."
            )
        labels, codes = encode_labels(parts.batch, "batch", len(parts.batches))
        found = []
        for code, label in enumerate(labels):
            rows = np.flatnonzero(codes == code)
            place = parts.batches[rows[0]]
            if place < 0 and len(rows) < _LEAST_NEW_ROWS:
                raise ValueError(
                    f"The batch {str(label)!r} is new, and has too few rows to "
                    f"estimate its effect: {len(rows)}, where it needs at least "
                    f"{_LEAST_NEW_ROWS}. Pass all of its rows in one call."
                )
            found.append((label, place, rows))
        return found

    def _adjust_seen(self, values: Array, codes: Array) -> Array:
        adjusted = np.empty(values.shape)
        for cut in row_blocks(*values.shape):
            np.subtract(values[cut], self.shifts_[codes[cut]], out=adjusted[cut])
            adjusted[cut] /= self.scales_[codes[cut]]
        return adjusted
