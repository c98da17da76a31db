"""How many features a signature needs, and what each one marks."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._classifiers import SignatureClassifier
from .._data import encode_labels, take_columns, wrap
from .._models import final_rule, rule_input
from .._utils import Array
from ._display import Display
from ._names import fit_names, list_shares, wrapped
from ._style import GUIDE_COLOR, PALETTE, series_style

# Past this many features, names would overlap at any size that a page can hold.
_MOST_NAMES = 100
# The colours of single samples end at this many standard deviations.
_COLOR_LIMIT = 2.5


@dataclass(kw_only=True, eq=False, repr=False)
class SignatureDisplay(Display):
    """Held-out error against size, beside a heat map of the signature.

    A star marks the held-out error of the fitted model, including any choice of its
    size. The heat map has a column for each class or, if you pass the data, for each
    sample, normalised as in the model and with gaps in grey. Its features are grouped
    by the class in which they are highest, and the references come last. Build a
    display with :meth:`from_estimator`.

    Parameters
    ----------
    sizes, errors, error_bars : ndarray
        The sizes that were judged, their held-out balanced errors, and one standard
        error of each.
    held_out_error : float
        The error that the star marks.
    profiles : ndarray of shape (n_classes, n_selected)
        Each class's mean of each feature, in standard deviations from their average.
    classes : array-like
        The labels of the classes.
    names, fold_shares, is_reference : array-like of shape (n_selected,)
        Each feature's name, the share of the folds that chose it, and whether it serves
        to measure a row's level.
    values, y : array-like, default=None
        The features and the classes of the samples to draw in place of `profiles`.

    Attributes
    ----------
    line_, star_ : matplotlib.lines.Line2D
        The errors of all sizes, and that of the fitted model.
    image_ : matplotlib.image.AxesImage
        The heat map.
    $axes

    Examples
    --------
    >>> from skhdlss import HDLSSGeometricGenerator, SignatureClassifier
    >>> from skhdlss.plot import SignatureDisplay
    >>> X, y = HDLSSGeometricGenerator(500, signal="spike", random_state=0).sample()
    >>> model = SignatureClassifier(n_features=5).fit(X, y)
    >>> SignatureDisplay.from_estimator(model, X, y).image_.get_array().shape
    (5, 40)
    """

    sizes: Array
    errors: Array
    error_bars: Array | float = np.nan
    held_out_error: float = np.nan
    profiles: Array
    classes: ArrayLike
    names: Any
    fold_shares: Array
    is_reference: Array | bool = False
    values: Array | None = None
    y: ArrayLike | None = None

    @classmethod
    def from_estimator(
        cls, estimator: Any, X: Any = None, y: Any = None, *, ax: Any = None
    ) -> Self:
        """Draw a fitted signature.

        Parameters
        ----------
        estimator : fitted estimator
            A :class:`~skhdlss.SignatureClassifier`, or a pipeline or search that ends
            in one. A pipeline hands names on after ``set_output(transform="pandas")``.
        X, y : array-like, default=None
            Samples for the heat map, and their classes. New ones are more convincing:
            the training samples chose the features, so they show a pattern in noise.
        $ax
        """
        rule, values = final_rule(estimator, SignatureClassifier), None
        if (X is None) != (y is None):
            raise ValueError("Pass both X and y to draw the samples, or neither.")
        if X is not None:
            X = rule_input(estimator, X)
            rule.predict(X)  # This refuses other columns than those of the fit.
            values = np.array(take_columns(X, rule.selected_features_), float).T
            if rule.normalized_:
                values = rule.blend_.levels.remove(wrap(values)).dense()
        places = [f"x{column}" for column in rule.selected_features_]
        return cls(
            sizes=rule.sizes_,
            errors=rule.size_errors_,
            error_bars=rule.size_error_bars_,
            held_out_error=rule.held_out_error_,
            profiles=rule.profiles_,
            classes=rule.classes_,
            names=getattr(rule, "selected_names_", places),
            fold_shares=rule.fold_shares_,
            is_reference=rule.is_reference_,
            values=values,
            y=y,
        ).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw the display.

        Parameters
        ----------
        $ax
        """
        self._make_panels(ax, 2)
        curve, heat = self.axes_
        is_reference = np.broadcast_to(self.is_reference, len(self.names))
        highest, top_class = self.profiles.max(axis=0), self.profiles.argmax(axis=0)
        order = np.lexsort((-highest, top_class, is_reference))
        self._draw_curve(curve)
        self._draw_heat_map(heat, order)
        named = order if len(order) <= _MOST_NAMES else order[:0]
        notes = np.where(is_reference, " (reference)", "")
        names = [wrapped(f"{self.names[row]}{notes[row]}") for row in named]
        heat.set_yticks(range(len(named)), names, fontsize="small")
        list_shares(heat, self.fold_shares[named], "Folds that chose it")
        if ax is None:
            ratio = 1 if self.values is None else 2
            heat.get_gridspec().set_width_ratios([1, ratio])
            fit_names([heat], 6.5 + 2 * ratio, pitch=0.18, least=3.8)
        return self

    def _draw_curve(self, ax: Any) -> None:
        size, error = len(self.names), 100 * self.held_out_error
        curve = ax.errorbar(
            self.sizes, 100 * self.errors, 100 * self.error_bars, **series_style(0)
        )
        self.line_ = curve.lines[0]
        (self.star_,) = ax.plot(size, error, "*", color=PALETTE[1], ms=14, zorder=3)
        ax.set(xscale="log", xlabel="Features", ylabel="Held-out balanced error, %")
        # The signature's own size is in the legend, where it cannot crowd a neighbour.
        others = self.sizes[self.sizes != size]
        ax.set_xticks(others, map(str, others))
        ax.set_ylim(0, 1.2 * ax.get_ylim()[1])  # With room for the legend.
        ax.minorticks_off()
        own = f"This model, of {size}" + ("" if np.isnan(error) else f": {error:.1f}%")
        labels = ["Each size, ± 1 standard error", own]
        ax.legend([curve, self.star_], labels, fontsize="small")

    def _draw_heat_map(self, ax: Any, order: Array) -> None:
        classes, table = np.asarray(self.classes), self.profiles
        counts, limit = np.ones(len(classes), int), np.abs(table).max() or 1.0
        title = "Class mean, in standard deviations"
        if self.values is not None:
            classes, codes = encode_labels(self.y, "y", len(self.values))
            table = _robust_z_scores(self.values)[np.argsort(codes, kind="stable")]
            counts, limit, title = np.bincount(codes), _COLOR_LIMIT, "Robust z-score"
        style = {"aspect": "auto", "interpolation": "none"}
        self.image_ = ax.imshow(
            table.T[order], "RdBu_r", vmin=-limit, vmax=limit, **style
        )
        self.figure_.colorbar(self.image_, ax=ax, label=title)
        ax.set_facecolor(GUIDE_COLOR)  # It shows through the gaps.
        ends = np.cumsum(counts) - 0.5
        ax.vlines(ends[:-1], *ax.get_ylim(), "black", linewidth=0.8)
        labels = [wrapped(label) for label in classes.tolist()]
        ax.set_xticks(
            ends - counts / 2, labels, rotation=30, ha="right", rotation_mode="anchor"
        )


def _robust_z_scores(values: Array) -> Array:
    """Standardise asinh((x − median) / typical distance from it), in each column.

    That is logarithmic in the tails, or a few huge counts would pale all other samples.
    """
    known = np.ma.masked_invalid(values)
    offsets = known - np.ma.median(known, axis=0)
    # Ties with the median don't count, or mostly-zero columns would have no spread.
    spreads = np.ma.median(np.ma.masked_equal(abs(offsets), 0), axis=0).filled(1.0)
    drawn_in = np.ma.arcsinh(offsets / spreads)
    deviations = np.ma.masked_equal(drawn_in.std(axis=0), 0).filled(1.0)
    return ((drawn_in - drawn_in.mean(axis=0)) / deviations).filled(np.nan)
