"""What theory predicts for a population: limit angles, thresholds and error bounds."""

import math
from typing import Any

from scipy.special import ndtr

from .._solvers import second_kind_argument
from .._utils import check_count, check_number, check_parameter
from ..datasets import HDLSSGeometricGenerator, check_population
from ..metrics import ClassErrors
from ._working_covariance import largest_eigenvalue, make_working_covariance

__all__ = [
    "bayes_error",
    "consistency_threshold",
    "first_kind_bound",
    "limit_angle",
    "second_kind_bound",
]


def _check_sizes(n_positive: int, n_negative: int) -> tuple[int, int]:
    return check_count(n_positive, "n_positive"), check_count(n_negative, "n_negative")


def limit_angle(
    signal_strength: float, noise_variance: float, n_positive: int, n_negative: int
) -> float:
    """Return the limit of the angle between a classifier's normal and the truth.

    As the dimension grows with the class sizes fixed, the normals of the mean
    difference, the SVM, DWD and maximal data piling all tend to the angle
    arccos(c / √(c² + σ²(1/n₊ + 1/n₋))) from the true mean difference v. This is
    Theorem 3.1 of Bolivar-Cime and Cordova-Rodriguez.

    Parameters
    ----------
    signal_strength : float
        c, the limit of ‖v‖/√d. It may be 0 or infinite.
    noise_variance : float
        σ², the limit of tr(Σ)/d.
    n_positive, n_negative : int
        The class sizes.

    Returns
    -------
    float
        Radians, from 0 for an infinite signal to π/2 for none.

    Examples
    --------
    >>> from skhdlss.theory import limit_angle
    >>> [round(limit_angle(c, 2.0, 20, 20), 4) for c in (0, 0.5, 1, 10, float("inf"))]
    [1.5708, 0.7297, 0.4205, 0.0447, 0.0]
    """
    c = check_number(signal_strength, "signal_strength", 0, ends="[]")
    variance = check_number(noise_variance, "noise_variance", 0)
    n_positive, n_negative = _check_sizes(n_positive, n_negative)
    return math.atan2(math.sqrt(variance * (1 / n_positive + 1 / n_negative)), c)


def consistency_threshold(
    method: str, noise_variance: float, n_positive: int, n_negative: int
) -> float:
    """Return the signal strength that a method needs to find the smaller class.

    As the dimension grows, every new row is classified correctly if c = ‖v‖/√d is
    above the threshold, and assigned to the larger class if c is below it. With m the
    smaller class size and n the larger, it is σ√(1/m − 1/n), or σ√(√(n/m)/m − 1/n) for
    DWD. These are Theorems 4.1 and 4.2 of Bolivar-Cime and Cordova-Rodriguez.

    Parameters
    ----------
    method : {"md", "svm", "mdp", "dwd"}
        The mean difference, the hard-margin SVM, maximal data piling, or DWD with
        q = 1, no weights and no slack; each with its standard intercept.
    noise_variance : float
        σ², the limit of tr(Σ)/d.
    n_positive, n_negative : int
        The class sizes.

    Returns
    -------
    float
        The threshold on c. It is 0 for equal classes.

    Examples
    --------
    >>> from skhdlss.theory import consistency_threshold
    >>> [round(consistency_threshold(m, 1.0, 10, 40), 3) for m in ("svm", "dwd")]
    [0.274, 0.418]
    """
    check_parameter("method", method, ["md", "svm", "mdp", "dwd"])
    variance = check_number(noise_variance, "noise_variance", 0)
    smaller, larger = sorted(_check_sizes(n_positive, n_negative))
    imbalance = math.sqrt(larger / smaller) if method == "dwd" else 1
    return math.sqrt(variance * (imbalance / smaller - 1 / larger))


def _mahalanobis_distance(population: HDLSSGeometricGenerator) -> float:
    check_population(population, gaussian=True)
    return math.sqrt(population.mean_difference @ population.bayes_direction)


def bayes_error(population: HDLSSGeometricGenerator) -> float:
    """Return the lowest error of any rule when the classes are equally likely.

    It is 1 − Φ(c/2), where c² = vᵀΣ⁻¹v.

    Parameters
    ----------
    population : HDLSSGeometricGenerator
        A population with Gaussian noise.

    Returns
    -------
    float
        The error rate, which is the same in both classes.

    Examples
    --------
    >>> from skhdlss.datasets import HDLSSGeometricGenerator
    >>> from skhdlss.theory import bayes_error
    >>> round(bayes_error(HDLSSGeometricGenerator(10_000, c=2, delta=0)), 4)
    0.1587
    """
    return float(ndtr(-_mahalanobis_distance(population) / 2))


def first_kind_bound(
    population: HDLSSGeometricGenerator,
    *,
    working: Any = "diagonal",
    n_factors: int | None = None,
) -> float:
    """Bound the error of a rule that knows the means but simplifies the covariance.

    The rule has the normal Σ_R⁻¹v, for a working covariance Σ_R. Its error is at most
    1 − Φ(c√K₀/(1 + K₀)), where c² = vᵀΣ⁻¹v and K₀ is the condition number of
    Σ₀ = Σ_R^−½ Σ Σ_R^−½. This is Theorem 1 of Duarte Silva. It needs a consistent
    estimate of v, so it doesn't bound a rule that uses the sample means of many
    features; :func:`second_kind_bound` does.

    Parameters
    ----------
    population : HDLSSGeometricGenerator
        A population with Gaussian noise.
    working : {"diagonal", "factor"}, array-like or dict, default="diagonal"
        Σ_R. "diagonal" is the diagonal of Σ, which ``NaiveBayesLDA`` estimates.
        "factor" is the factor model fitted to Σ, which ``FactorModelLDA`` estimates.
        Or a matrix, a vector of variances, a population's `covariance`, or a dict with
        the keys "loadings" and "specific_variances".
    n_factors : int, default=None
        For ``working="factor"``. None means as many as the population has if its noise
        is a factor model, and otherwise 1.

    Returns
    -------
    float
        The bound, for either class. It is the Bayes error if Σ_R is a multiple of Σ.

    Examples
    --------
    >>> from skhdlss.datasets import HDLSSGeometricGenerator
    >>> from skhdlss.theory import first_kind_bound
    >>> population = HDLSSGeometricGenerator(10_000, c=3, delta=0, noise="factor")
    >>> round(first_kind_bound(population), 3)
    0.471
    >>> round(first_kind_bound(population, working="factor"), 3)
    0.017
    """
    distance = _mahalanobis_distance(population)
    truth = population.covariance
    assumed = make_working_covariance(working, n_factors, truth)
    condition = largest_eigenvalue(truth, assumed) * largest_eigenvalue(assumed, truth)
    return float(ndtr(-distance * math.sqrt(condition) / (1 + condition)))


def second_kind_bound(
    population: HDLSSGeometricGenerator,
    n_positive: int,
    n_negative: int,
    *,
    working: Any = "diagonal",
    n_factors: int | None = None,
) -> ClassErrors:
    """Bound the error of a rule that uses sample means and a simplified covariance.

    With Σ₀ = Σ_R^−½ Σ Σ_R^−½, γ = tr Σ₀ and s = vᵀΣ_R⁻¹v, the error on a class of n₀
    training rows, against n₁ in the other, is asymptotically at most

    1 − Φ((s + γ(1/n₁ − 1/n₀)) / (2√(λmax(Σ₀) (s + γ(1/n₀ + 1/n₁))))).

    This is equation (6) of Duarte Silva with two misprints corrected; see the
    :ref:`user guide <second_kind>`.

    Parameters
    ----------
    population : HDLSSGeometricGenerator
        A population with Gaussian noise.
    n_positive, n_negative : int
        The numbers of training rows.
    working : {"diagonal", "factor"}, array-like or dict, default="diagonal"
        Σ_R, as in :func:`first_kind_bound`.
    n_factors : int, default=None
        As in :func:`first_kind_bound`.

    Returns
    -------
    ClassErrors
        The bounds for a `negative` and a `positive` row. Where the numerator is
        negative, most of that class is misclassified and the formula is no upper
        bound; the result is then 1.

    Examples
    --------
    >>> from skhdlss.datasets import HDLSSGeometricGenerator
    >>> from skhdlss.theory import second_kind_bound
    >>> population = HDLSSGeometricGenerator(2000, c=0.2)
    >>> bound = second_kind_bound(population, n_positive=30, n_negative=20)
    >>> round(bound.negative, 3), round(bound.positive, 3)
    (0.069, 0.0)
    """
    check_population(population, gaussian=True)
    n_positive, n_negative = _check_sizes(n_positive, n_negative)
    truth, difference = population.covariance, population.mean_difference
    assumed = make_working_covariance(working, n_factors, truth)
    spectrum = assumed.relative_trace(truth), largest_eigenvalue(truth, assumed)
    separation = float(difference @ assumed.solve(difference))

    def bound(n_own: int, n_other: int) -> float:
        argument = second_kind_argument(separation, *spectrum, n_own, n_other)
        return float(ndtr(-argument)) if argument >= 0 else 1.0

    return ClassErrors(bound(n_negative, n_positive), bound(n_positive, n_negative))
