"""The estimates of a diagnosis, and what they mean in plain words."""

import math
import textwrap
from dataclasses import dataclass, field

from .._utils import Array
from ..theory import consistency_threshold, limit_angle

# The theorems are limits, so these cut-offs are rules of thumb. At five effective
# dimensions a row, data piling's tan² of the angle is a quarter above the limit.
_DIMENSIONS_PER_ROW = 5
_FEWEST_DIMENSIONS = 50
_MAX_DISTANCE_SPREAD = 0.1  # That of Gaussian noise in 50 dimensions.
_MAX_NOISE_ALONG_SIGNAL = 0.05
_MAX_VARIANCE_RATIO = 1.5
# At twice the threshold, the boundary is still a quarter of the way to a class mean.
_SAFE_MULTIPLE = 2


@dataclass(frozen=True, eq=False)
class GeometryReport:
    """What :func:`diagnose_geometry` found. Printing it shows its `summary`.

    Σ is the covariance within a class, λ its eigenvalues, v the true difference of the
    class means, and d the number of features.

    Examples
    --------
    >>> from skhdlss import HDLSSGeometricGenerator
    >>> from skhdlss.inspection import diagnose_geometry
    >>> population = HDLSSGeometricGenerator(5000, c=0.3, random_state=0)
    >>> report = diagnose_geometry(*population.sample(n_positive=5, n_negative=40))
    >>> report.signal_strength < report.threshold, report.change_intercept
    (True, True)
    """

    #: The two labels, sorted.
    classes: tuple[object, ...]
    #: The number of rows in each class.
    class_sizes: tuple[int, ...]
    #: d.
    n_features: int
    #: σ² = tr(Σ)/d, unbiased.
    noise_variance: float
    #: The same from each class alone.
    class_variances: tuple[float, ...]
    #: c² = ‖v‖²/d, unbiased, and so negative for about half of all noise.
    squared_signal_strength: float
    #: Whether that is more than two standard errors above 0. For a p-value, use
    #: :func:`diproperm`.
    signal_detected: bool
    #: Σλ²/(Σλ)², as a ratio of unbiased estimates. It runs from 1/d, for independent
    #: features of equal variance, to 1. The theory needs it near 0.
    diffusion_ratio: float
    #: The standard deviation of the distances between rows of one class, over their
    #: mean. The theory needs it near 0.
    distance_spread: float
    #: vᵀΣv/(‖v‖² tr Σ), the share of the noise that lies along v, as a ratio of
    #: unbiased estimates. Times σ², it is what Theorem 3.1's second condition needs
    #: near 0. None unless a signal is detected.
    noise_along_signal: float | None
    #: Distances over √d within the first class, within the second, and between them.
    #: A class of more than 500 rows is represented by 500.
    distances: tuple[Array, ...] = field(repr=False)
    #: The eigenvalues of the pooled sample covariance, falling, as shares of their sum.
    eigenvalue_shares: Array = field(repr=False)

    @property
    def signal_strength(self) -> float:
        """The signal strength c: the root of `squared_signal_strength`, or 0."""
        return math.sqrt(max(self.squared_signal_strength, 0.0))

    @property
    def effective_dimension(self) -> float:
        """The number of independent, equal features with this `diffusion_ratio`."""
        return 1 / max(self.diffusion_ratio, 1 / self.n_features)

    @property
    def predicted_angle(self) -> float:
        """The limit of the angle between a geometric classifier and v, in radians."""
        return limit_angle(self.signal_strength, self.noise_variance, *self.class_sizes)

    @property
    def threshold(self) -> float:
        """The c below which MD, the SVM and data piling lose the smaller class."""
        return consistency_threshold("md", self.noise_variance, *self.class_sizes)

    @property
    def dwd_threshold(self) -> float:
        """The c below which DWD loses the smaller class."""
        return consistency_threshold("dwd", self.noise_variance, *self.class_sizes)

    @property
    def problems(self) -> dict[str, str]:
        """A sentence for each assumption that fails, by name.

        The names are "dimension", "factors", "distances", "signal_noise" and
        "variances".
        """
        problems, n_rows = {}, sum(self.class_sizes)
        needed = max(_FEWEST_DIMENSIONS, _DIMENSIONS_PER_ROW * n_rows)
        effective = self.effective_dimension
        if self.n_features < needed:
            problems["dimension"] = (
                f"There are too few features: {n_rows:,} rows need about {needed:,}."
            )
        if effective < min(needed, self.n_features / 2):
            problems["factors"] = (
                "Strong factors, or a few features of large variance, dominate the "
                f"noise: its effective dimension is {effective:,.0f}, and {n_rows:,} "
                f"rows need about {needed:,}. Try FactorModelLDA, or standardise "
                "features whose scales differ."
            )
        if self.distance_spread > _MAX_DISTANCE_SPREAD:
            cause = "" if problems else " Look for outliers, replicates or row scales."
            problems["distances"] = (
                f"Distances within a class vary by {self.distance_spread:.0%}, where "
                f"the theory has them equal.{cause}"
            )
        if (self.noise_along_signal or 0.0) > _MAX_NOISE_ALONG_SIGNAL:
            problems["signal_noise"] = (
                f"{self.noise_along_signal:.0%} of the noise lies along the mean "
                "difference, where the theory has next to none."
            )
        if self._has_unequal_variances:
            first, second = self.class_variances
            problems["variances"] = (
                f"The classes differ in variance ({first:.3g} and {second:.3g} a "
                "feature), where the theory has one covariance."
            )
        return problems

    @property
    def theory_applies(self) -> bool:
        """Whether there are no `problems`."""
        return not self.problems

    @property
    def change_intercept(self) -> bool:
        """Whether the standard intercept is likely to favour one class."""
        threshold = self.dwd_threshold
        if self._has_unequal_variances:
            threshold = max(threshold, math.sqrt(abs(self._mean_noise_gap)))
        return self.signal_strength < _SAFE_MULTIPLE * threshold

    @property
    def summary(self) -> str:
        """The findings in a few sentences."""
        (first, second), sizes = self.classes, self.class_sizes
        paragraphs = [
            f"{sizes[0]:,} rows of class {first!r}, {sizes[1]:,} of class {second!r}, "
            f"{self.n_features:,} features.",
            f"Noise variance σ² = {self.noise_variance:.3g}, signal strength "
            f"c = {self.signal_strength:.3g}.",
        ]
        if not self.signal_detected:
            paragraphs.append(
                "The class means are no further apart than noise could put them. They "
                "may still differ along a quiet direction, which diproperm can test."
            )
        angle = f"{math.degrees(self.predicted_angle):.0f}°"
        if self.theory_applies:
            paragraphs.append(
                "The theory applies. The mean difference, the SVM, DWD and data piling "
                f"should all point about {angle} from the true mean difference."
            )
        else:
            paragraphs.append(
                f"The theory does not apply, so its angle ({angle}) and thresholds are "
                "only a rough guide:"
            )
            paragraphs += [f"- {problem}" for problem in self.problems.values()]
        paragraphs.append(self._intercept_advice())
        return "\n".join(
            textwrap.fill(text, 79, subsequent_indent="  " * text.startswith("- "))
            for text in paragraphs
        )

    def __str__(self) -> str:
        return self.summary

    @property
    def _has_unequal_variances(self) -> bool:
        low, high = sorted(self.class_variances)
        return high > _MAX_VARIANCE_RATIO * low

    @property
    def _mean_noise_gap(self) -> float:
        """How much noisier the second class's mean is than the first's, a feature."""
        variances, sizes = self.class_variances, self.class_sizes
        return variances[1] / sizes[1] - variances[0] / sizes[0]

    def _intercept_advice(self) -> str:
        if not self.change_intercept:
            return "The standard intercept should serve."
        remedy = 'Use intercept_rule="held_out".'
        if self._has_unequal_variances:
            lost = f"class {self.classes[self._mean_noise_gap > 0]!r}"
            return (
                f"The mean of {lost} is the noisier, so the standard intercept will "
                f"be biased against that class. {remedy}"
            )
        lost = f"class {self.classes[self.class_sizes[1] < self.class_sizes[0]]!r}"
        if self.signal_strength < self.threshold:
            place, effect = "below both", f"all four methods will miss most of {lost}"
        elif self.signal_strength < self.dwd_threshold:
            place, effect = "between the", f"DWD will miss most of {lost}"
        else:
            place, effect = "not far above the", f"errors will fall on {lost}"
        return (
            f"The signal is {place} thresholds ({self.threshold:.3g}, and "
            f"{self.dwd_threshold:.3g} for DWD), so in theory {effect} with the "
            f"standard intercept. {remedy}"
        )
