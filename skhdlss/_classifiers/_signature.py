"""The classifier that names a few features."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from .._blending import BlendFit, Design, fit_signature
from .._data import COLUMNS, Matrix
from .._utils import check_parameter, import_extra
from ._blended import BlendedClassifier
from ._docs import shared_docs

if TYPE_CHECKING:
    import pandas as pd


@shared_docs
class SignatureClassifier(BlendedClassifier):
    """Choose a few features jointly, and classify by those alone.

    It eliminates features recursively, and blends linear rules on the values and the
    ranks of those that are left. Give it raw data: it needs no scaler. Each fold
    repeats the whole choice. See :ref:`signature`.

    Parameters
    ----------
    n_features : int or "auto", default=20
        The size of the signature, or all features if there are fewer. "auto" is the
        least of 1, 2, 3, 5, 10, 20, 50 and 100 whose held-out loss is within a standard
        error of the best.
    $blend_parameters

    Attributes
    ----------
    selected_features_ : ndarray of int
        The columns of the signature, in their own order.
    selected_names_ : ndarray
        Their names, if X had any.
    fold_shares_ : ndarray of shape (n_selected,)
        The share of the folds that chose each one too.
    profiles_ : ndarray of shape (n_classes, n_selected)
        Each class's mean of each one, in standard deviations from the classes' average.
    sizes_, size_errors_, size_losses_, size_standard_errors_ : ndarray
        The sizes that were judged, their held-out balanced errors and log losses, and
        the standard errors of the losses.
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

    def __init__(
        self,
        *,
        n_features: int | str = 20,
        ranks: bool = True,
        priors: str | ArrayLike = "uniform",
        cv: Any = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.n_features = n_features
        self.ranks = ranks
        self.priors = priors
        self.cv = cv
        self.n_jobs = n_jobs
        self.progress = progress

    def _check_parameters(self, shape: tuple[int, int]) -> None:
        super()._check_parameters(shape)
        check_parameter("n_features", self.n_features, ["auto"], integer_from=1)

    def _selects(self) -> bool:
        return True

    def _blend(self, rows: Matrix, design: Design) -> BlendFit:
        size = None if isinstance(self.n_features, str) else int(self.n_features)
        fit = fit_signature(rows, self._views(), design, size)
        columns, *others = fit.choices
        self.selected_features_ = columns
        is_chosen = [1.0 * np.isin(columns, each) for each in others]
        self.fold_shares_ = np.mean(is_chosen or [columns * np.nan], axis=0)
        chosen = rows.take(columns, COLUMNS).centred(by_column=True)
        means = chosen.combine(design.labels.shares)
        scales = fit.deviations["values"][columns]
        self.profiles_ = (means - means.mean(axis=0)) / np.where(scales, scales, np.inf)
        self.sizes_, self.size_errors_ = fit.sizes, fit.errors
        self.size_losses_, self.size_standard_errors_ = fit.losses, fit.standard_errors
        return fit

    def signature_table(self) -> "pd.DataFrame":
        """Describe the signature, most important feature first. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            One row for each feature, indexed by name. `importance` is its share of the
            weights, and `fold_share` the share of the folds that chose it. For each
            class, ``direction_<class>`` says whether the feature is "up" or "down" in
            it, and ``weight_<class>`` is what one standard deviation adds to its log
            odds. The two can disagree for a feature that cancels the noise of others.
        """
        check_is_fitted(self)
        pandas, columns = import_extra("pandas"), self.selected_features_
        weights = self.temperature_ * self.weights_per_sd_[:, columns]
        if len(weights) == 1:
            weights = np.vstack([-weights, weights])
        table = {
            "importance": self.feature_importances_[columns],
            "fold_share": self.fold_shares_,
        }
        for label, profile, weight in zip(
            self.classes_.tolist(), self.profiles_, weights, strict=True
        ):
            table[f"direction_{label}"] = np.array(["down", "level", "up"])[
                1 + np.sign(profile).astype(int)
            ]
            table[f"weight_{label}"] = weight
        names = getattr(self, "selected_names_", [f"x{column}" for column in columns])
        index = pandas.Index(names, name="feature", tupleize_cols=False)
        return pandas.DataFrame(table, index).sort_values(
            "importance", ascending=False, kind="stable"
        )
