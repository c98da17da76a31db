"""How many features a signature needs, and what each one marks."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._classifiers import SignatureClassifier
from .._models import final_rule
from .._utils import Array
from ._names import fit_names, wrapped
from ._style import GUIDE_COLOR, get_panels, plain, series_style

# Past this many features, names would overlap at any size that a page can hold.
_MOST_NAMES = 100


class SignatureDisplay:
    """Held-out error against size, beside a heat map of the signature by class.

    Build one with :meth:`from_estimator`.

    Parameters
    ----------
    sizes, errors : ndarray
        The sizes that were judged, and their held-out balanced errors.
    profiles : ndarray of shape (n_classes, n_selected)
        Each class's mean of each feature, in standard deviations from their average.
    classes, names : array-like
        The labels of the classes and of the features.
    fold_shares : ndarray of shape (n_selected,)
        The share of the folds that chose each feature.

    Attributes
    ----------
    line_ : matplotlib.lines.Line2D
        The errors.
    image_ : matplotlib.image.AxesImage
        The heat map. Its features are grouped by the class in which they are highest.
    axes_ : list of matplotlib.axes.Axes
        The two panels.
    ax_ : matplotlib.axes.Axes
        The first panel.
    figure_ : matplotlib.figure.Figure
        The figure they are in.

    Examples
    --------
    >>> from skhdlss import HDLSSGeometricGenerator, SignatureClassifier
    >>> from skhdlss.plot import SignatureDisplay
    >>> X, y = HDLSSGeometricGenerator(500, signal="spike", random_state=0).sample()
    >>> model = SignatureClassifier(n_features=5).fit(X, y)
    >>> SignatureDisplay.from_estimator(model).image_.get_array().shape
    (5, 2)
    """

    def __init__(
        self,
        *,
        sizes: Array,
        errors: Array,
        profiles: Array,
        classes: ArrayLike,
        names: Any,
        fold_shares: Array,
    ) -> None:
        self.sizes = sizes
        self.errors = errors
        self.profiles = profiles
        self.classes = classes
        self.names = names
        self.fold_shares = fold_shares

    @classmethod
    def from_estimator(cls, estimator: Any, *, ax: Any = None) -> Self:
        """Draw a fitted signature.

        Parameters
        ----------
        estimator : fitted estimator
            A :class:`~skhdlss.SignatureClassifier`, or a pipeline or search that ends
            in one. A pipeline hands names on after ``set_output(transform="pandas")``.
        ax : array-like of Axes, default=None
            As in :meth:`plot`.

        Returns
        -------
        SignatureDisplay
            The display, drawn.
        """
        rule = final_rule(estimator, SignatureClassifier)
        places = [f"x{column}" for column in rule.selected_features_]
        return cls(
            sizes=rule.sizes_,
            errors=rule.size_errors_,
            profiles=rule.profiles_,
            classes=rule.classes_,
            names=getattr(rule, "selected_names_", places),
            fold_shares=rule.fold_shares_,
        ).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : array-like of Axes, default=None
            Two axes. None makes a new figure, large enough for the names.

        Returns
        -------
        SignatureDisplay
            This display.
        """
        self.axes_ = curve, heat = get_panels(ax, 2)
        self.ax_, self.figure_ = curve, curve.figure
        (self.line_,) = curve.plot(self.sizes, 100 * self.errors, **series_style(0))
        curve.axvline(len(self.names), color=GUIDE_COLOR, linestyle="--", linewidth=1)
        curve.set(xscale="log", xlabel="Features", ylabel="Held-out balanced error, %")
        # The signature's own size is marked above, where it cannot crowd a neighbour.
        others = self.sizes[self.sizes != len(self.names)]
        curve.set_xticks(others, map(str, others))
        top = curve.secondary_xaxis("top")
        top.set_xticks([len(self.names)], [str(len(self.names))])
        top.minorticks_off()
        curve.set_ylim(bottom=0)
        curve.minorticks_off()

        profiles, limit = self.profiles.T, np.abs(self.profiles).max() or 1.0
        order = np.lexsort((-profiles.max(axis=1), profiles.argmax(axis=1)))
        self.image_ = heat.imshow(
            profiles[order], "RdBu_r", vmin=-limit, vmax=limit, aspect="auto"
        )
        classes = [plain(wrapped(label)) for label in np.asarray(self.classes).tolist()]
        heat.set_xticks(
            range(len(classes)),
            classes,
            rotation=30,
            ha="right",
            rotation_mode="anchor",
        )
        named = order if len(order) <= _MOST_NAMES else order[:0]
        names = [plain(wrapped(self.names[place])) for place in named]
        heat.set_yticks(range(len(named)), names, fontsize="small")
        side = heat.secondary_yaxis("right")
        shares = [
            "" if np.isnan(each) else f"{each:.0%}" for each in self.fold_shares[named]
        ]
        side.set_yticks(range(len(named)), shares, fontsize="small")
        side.tick_params(length=0)
        side.set_ylabel("Folds that chose it")
        self.figure_.colorbar(
            self.image_, ax=heat, label="Class mean, in standard deviations"
        )
        if ax is None:
            fit_names(
                self.figure_, [*names, *[""] * (12 - len(names))], 8.5, pitch=0.18
            )
        return self
