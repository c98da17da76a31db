"""The classifier that needs no tuning."""

from itertools import product

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._blending import RIDGES, WEIGHTINGS, BlendFit, Design, fit_auto
from .._data import Matrix, check_square_side
from .._utils import DataFrame, import_extra
from ._blended import BlendedClassifier
from ._docs import shared_docs


@shared_docs
class AutoDiscriminant(BlendedClassifier):
    """Average many linear rules by how well each predicts held-out rows.

    The rules run from data piling to the mean difference, on the values as given and on
    their ranks, and from all features to a few. Give it raw data: it needs no scaler
    and no tuning. Classes count equally, whatever their sizes. See :ref:`auto`.

    Parameters
    ----------
    $blend_parameters

    Attributes
    ----------
    rule_shares_, rule_losses_ : ndarray of shape (n_views, n_weightings, n_ridges)
        Each rule's share of the blend, and its held-out log loss, by view, weighting
        and ridge. :meth:`rule_table` names them.
    weightings_ : ndarray of str
        The names of the weightings.
    $blend_attributes

    See Also
    --------
    SignatureClassifier : Uses only a few features.
    skhdlss.plot.BlendDisplay : Shows which rules the blend relies on.

    Examples
    --------
    >>> import numpy as np
    >>> from skhdlss import AutoDiscriminant
    >>> rng = np.random.default_rng(0)
    >>> X, y = rng.lognormal(size=(260, 3000)), np.arange(260) % 2
    >>> X[:, :5] *= 1 + 5 * y[:, None]
    >>> model = AutoDiscriminant().fit(X[:60], y[:60])
    >>> model.score(X[60:], y[60:]) > 0.9
    True
    >>> sorted(model.feature_importances_.argsort()[-5:].tolist())
    [0, 1, 2, 3, 4]
    """

    def _check_parameters(self, shape: tuple[int, int]) -> None:
        super()._check_parameters(shape)
        check_square_side(min(shape), shape)

    def _blend(self, rows: Matrix, design: Design, normalize: bool | str) -> BlendFit:
        fit = fit_auto(rows, self._views(), design, normalize)
        self.rule_shares_, self.rule_losses_ = fit.mixture.shares, fit.mixture.losses
        self.weightings_ = np.array(WEIGHTINGS)
        return fit

    def rule_table(self) -> DataFrame:
        """List the rules with their shares and held-out losses. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            One row for each rule, with the columns `view` ("values" or "ranks"),
            `weighting` (of the features: "equal", "F⁴" or "joint"), `ridge`, `share`
            and `log_loss`. The loss counts the classes equally, and is against Platt's
            targets, so it is never 0.
        """
        check_is_fitted(self)
        pandas, views = import_extra("pandas"), list(self.blend_.views)
        levels = views, self.weightings_.tolist(), RIDGES
        table = pandas.DataFrame(product(*levels), None, ["view", "weighting", "ridge"])
        shares, losses = self.rule_shares_.ravel(), self.rule_losses_.ravel()
        return table.assign(share=shares, log_loss=losses)
