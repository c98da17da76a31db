"""The classifier that names a few features."""

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._blending import BlendFit, Design, fit_signature
from .._data import Labels, Matrix, wide_features
from .._fitting import Calibration, predicted_codes
from .._utils import Array, DataFrame, check_parameter, import_extra
from ._base import with_constructor
from ._blended import BlendedClassifier
from ._docs import shared_docs


@shared_docs
@with_constructor
class SignatureClassifier(BlendedClassifier):
    """Choose a few features jointly, and classify by those alone.

    It eliminates features recursively, and blends linear rules on the values and the
    ranks of those that are left. Give it raw data: it needs no scaler. Each fold
    repeats the whole choice. See :ref:`signature`.

    Parameters
    ----------
    n_features : int or "auto", default=20
        The size of the signature, or all features if there are fewer. It counts any
        references, but no covariates. "auto" is the
        least of 1, 2, 3, 5, 10, 20, 50 and 100 whose held-out loss is within a standard
        error of the best.
    $blend_parameters

    Attributes
    ----------
    selected_features_ : ndarray of int
        The columns of the signature, in their own order. :meth:`get_support` adds the
        covariates and the batch's column.
    is_reference_ : ndarray of shape (n_selected,)
        Marks those that serve to normalise the others.
    selected_names_ : ndarray
        Their names, if X had any.
    fold_shares_ : ndarray of shape (n_selected,)
        The share of the folds that chose each one too.
    profiles_ : ndarray of shape (n_classes, n_selected)
        Each class's mean of each one, in standard deviations from the classes' average.
        It is that of the ranks where they weigh more than the values.
    sizes_, size_errors_, size_error_bars_ : ndarray
        The sizes that were judged, their held-out balanced errors without covariates,
        and the standard errors of those.
    size_losses_, size_standard_errors_ : ndarray
        The sizes' held-out log losses, and the standard errors of those.
    held_out_error_ : float
        The balanced error of ``held_out_scores_``. Each fold chose its own size.
    $blend_attributes

    See Also
    --------
    AutoDiscriminant : Uses all the features.
    skhdlss.export.to_panel : A copy that takes the signature's columns alone.
    skhdlss.plot.SignatureDisplay : Draws the signature.

    Examples
    --------
    >>> import numpy as np
    >>> from skhdlss import SignatureClassifier
    >>> X, y = np.random.default_rng(0).normal(size=(60, 3000)), np.arange(60) % 3
    >>> X[:, :3] += 4 * (y[:, None] == [0, 1, 2])
    >>> SignatureClassifier(n_features=3).fit(X, y).selected_features_
    array([0, 1, 2])
    """

    n_features: int | str = 20

    def _check_parameters(self, shape: tuple[int, int]) -> None:
        super()._check_parameters(shape)
        check_parameter("n_features", self.n_features, ["auto"], integer_from=1)

    def _selects(self) -> bool:
        return True

    def _blend(self, rows: Matrix, design: Design, normalize: bool | str) -> BlendFit:
        size = None if isinstance(self.n_features, str) else int(self.n_features)
        if not (places := wide_features(self)).size:
            raise ValueError(
                "Every column is a covariate, so there is no signature to choose. Use "
                "AutoDiscriminant."
            )
        fit, choice = fit_signature(rows, self._views(), design, normalize, size)
        self.selected_features_ = places[fit.tables["values"].columns]
        self.is_reference_, self.fold_shares_ = choice.is_reference, choice.fold_shares
        self.profiles_, self.sizes_ = choice.profiles, choice.sizes
        self.size_errors_, self.size_error_bars_ = choice.errors, choice.error_bars
        self.size_losses_ = choice.losses
        self.size_standard_errors_ = choice.standard_errors
        return fit

    def _store_calibration(
        self, calibration: Calibration, intercept: Array, labels: Labels
    ) -> None:
        super()._store_calibration(calibration, intercept, labels)
        known = np.isfinite(calibration.held_out[0])
        wrong = predicted_codes(self.held_out_scores_[known]) != labels.codes[known]
        error = float(wrong @ labels.take(known).balanced)
        self.held_out_error_ = error if known.any() else np.nan

    def signature_table(self) -> DataFrame:
        """Describe the signature, most important feature first. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            One row for each feature, indexed by name. `role` is "marker", "reference"
            or "covariate". `importance` is its share of the weights, and `fold_share`
            the share of the folds that chose it. For each class, ``direction_<class>``
            says whether the feature is "up" or "down" in it, and ``weight_<class>`` is
            what one standard deviation adds to its log odds. The two can disagree for a
            feature that cancels the noise of others. A covariate has the direction of
            its weight; one of categories has none, and its weight has no sign.
        """
        check_is_fitted(self)
        pandas, covariates = import_extra("pandas"), self.covariate_features_
        columns = np.r_[self.selected_features_, covariates]
        weights = self.temperature_ * self.weights_per_sd_[:, columns]
        is_signed = np.ones(len(columns), dtype=bool)
        if covariates.size:
            is_signed[-len(covariates) :] = self.covariate_coding_.is_number
        if len(weights) == 1:
            weights = np.vstack([np.where(is_signed, -weights, weights), weights])
        signs = np.sign(np.c_[self.profiles_, weights[:, len(self.is_reference_) :]])
        directions = np.array(["level", "up", "down"])[signs.astype(int)]
        roles = np.where(self.is_reference_, "reference", "marker").tolist()
        table = {
            "importance": self.feature_importances_[columns],
            "fold_share": np.r_[self.fold_shares_, np.ones(len(covariates))],
        }
        for code, label in enumerate(self.classes_.tolist()):
            table[f"direction_{label}"] = np.where(is_signed, directions[code], "")
            table[f"weight_{label}"] = weights[code]
        table["role"] = np.array(roles + ["covariate"] * len(covariates))
        index = pandas.Index(self._names(columns), name="feature", tupleize_cols=False)
        frame = pandas.DataFrame(table, index)
        return frame.sort_values("importance", ascending=False, kind="stable")
