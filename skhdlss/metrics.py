"""How far a fitted linear rule is from the truth, in angle and in error."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from ._models import NotLinearError, input_weights, intercept_terms, split_model
from ._utils import Array, check_vector, unit_vector
from .datasets import HDLSSGeometricGenerator, check_population

__all__ = [
    "ClassErrors",
    "NotLinearError",
    "angle",
    "angle_to_truth",
    "expected_error",
    "linear_direction",
    "make_angle_scorer",
]


class ClassErrors(NamedTuple):
    """An error rate for each of two classes, in the order of their labels.

    Examples
    --------
    >>> from skhdlss.metrics import ClassErrors
    >>> ClassErrors(negative=0.0, positive=0.5).balanced
    0.25
    """

    #: The error rate on the class with label 0.
    negative: float
    #: The error rate on the class with label 1.
    positive: float

    @property
    def balanced(self) -> float:
        """The mean of the two rates."""
        return (self.negative + self.positive) / 2


def angle(u: ArrayLike, v: ArrayLike) -> float:
    """Return the angle between two vectors.

    It is 2 arctan(‖a − b‖ / ‖a + b‖) for the unit vectors a and b, which stays
    accurate near 0 and π, where the arccosine loses half its digits.

    Parameters
    ----------
    u, v : array-like of shape (n_features,)
        Nonzero vectors. A single row, such as a ``coef_``, will do.

    Returns
    -------
    float
        Radians, from 0 to π.

    Examples
    --------
    >>> from skhdlss.metrics import angle
    >>> round(angle([1, 0], [1, 1]), 4)
    0.7854
    >>> angle([1, 0], [1, 1e-12])
    1e-12
    """
    a = unit_vector(check_vector(u, "u"), "u")
    b = unit_vector(check_vector(v, "v", len(a)), "v")
    return float(2 * np.arctan2(np.linalg.norm(a - b), np.linalg.norm(a + b)))


def linear_direction(estimator: Any) -> Array:
    """Return the normal vector of a linear model, in the coordinates of its input.

    Parameters
    ----------
    estimator : fitted estimator
        A two-class model with ``coef_``, a ``NearestCentroid``, or a pipeline,
        search, ``RFE`` or frozen estimator around one, nested to any depth.

    Returns
    -------
    ndarray of shape (n_features,)
        The gradient of the model's score. It points towards ``classes_[1]``.

    Raises
    ------
    NotLinearError
        A ``ValueError`` that names the model or the step that is not affine.

    Notes
    -----
    Scalers, selectors, PCA, random projections, and unions and column transformers
    of them are passed by formula, and ``SimpleImputer`` as complete rows pass it. Any
    other step is tested for linearity and measured on the unit vectors, which takes
    time in proportion to the square of its number of features.

    Examples
    --------
    >>> from sklearn.feature_selection import SelectKBest
    >>> from sklearn.linear_model import RidgeClassifier
    >>> from sklearn.pipeline import make_pipeline
    >>> from skhdlss.datasets import make_hdlss_classification
    >>> from skhdlss.metrics import linear_direction
    >>> X, y = make_hdlss_classification(n_features=100, signal="spike", random_state=0)
    >>> model = make_pipeline(SelectKBest(k=1), RidgeClassifier()).fit(X, y)
    >>> direction = linear_direction(model)
    >>> direction.shape, direction.nonzero()
    ((100,), (array([0]),))
    """
    rule = split_model(estimator)[1]
    if len(getattr(rule, "classes_", ())) > 2:
        raise ValueError(
            f"One direction separates two classes, but {type(rule).__name__} was "
            f"fitted on {len(rule.classes_)}. Fit it on two of them."
        )
    return input_weights(estimator, on_average=False)[0]


def angle_to_truth(estimator: Any, truth: ArrayLike) -> float:
    """Return the angle between a linear model's normal vector and a true direction.

    Parameters
    ----------
    estimator : fitted estimator
        Anything that :func:`linear_direction` takes.
    truth : array-like of shape (n_features,)
        A nonzero vector that points towards ``classes_[1]``, such as a population's
        `mean_difference` or `bayes_direction`. A Series of feature names is matched
        by name to a model that was fitted on a data frame.

    Returns
    -------
    float
        Radians, from 0 to π. A model whose weights are all zero has learnt nothing
        of the truth, and gets π/2.

    Examples
    --------
    >>> from sklearn.linear_model import RidgeClassifier
    >>> from skhdlss.datasets import HDLSSGeometricGenerator
    >>> from skhdlss.metrics import angle_to_truth
    >>> population = HDLSSGeometricGenerator(5000, c=0.5, random_state=0)
    >>> model = RidgeClassifier().fit(*population.sample(20, 20))
    >>> round(angle_to_truth(model, population.mean_difference), 1)
    0.6
    """
    direction = linear_direction(estimator)
    vector = check_vector(_match_names(truth, estimator), "truth", len(direction))
    vector = unit_vector(vector, "truth")
    return angle(direction, vector) if direction.any() else np.pi / 2


def _match_names(truth: Any, estimator: Any) -> Any:
    """Put a Series of feature names in the order of the estimator's columns."""
    if not hasattr(truth, "reindex") or not hasattr(estimator, "feature_names_in_"):
        return truth
    if not all(isinstance(label, str) for label in truth.index):
        return truth
    if unmatched := set(truth.index) ^ set(estimator.feature_names_in_):
        raise ValueError(
            f"`truth` and the model differ in {len(unmatched)} feature names, such as "
            f"{min(unmatched)!r}. Give one entry for each of the model's columns."
        )
    return truth.reindex(estimator.feature_names_in_)


class _AngleScorer:
    """Minus the angle to a true direction, called as scikit-learn calls a scorer."""

    def __init__(self, truth: Any) -> None:
        vector = check_vector(truth, "truth")
        unit_vector(vector, "truth")
        self.truth = truth.copy() if hasattr(truth, "reindex") else vector

    def __call__(
        self, estimator: Any, X: Any = None, y: Any = None, sample_weight: Any = None
    ) -> float:
        return -angle_to_truth(estimator, self.truth)

    def _accept_sample_weight(self) -> bool:
        # A search that is given weights asks this of every scorer in a dict.
        return True

    def __repr__(self) -> str:
        return f"make_angle_scorer(<{self.truth.size} features>)"


def make_angle_scorer(truth: ArrayLike) -> _AngleScorer:
    """Make a scorer that gives minus the angle to the truth, so greater is better.

    Parameters
    ----------
    truth : array-like of shape (n_features,)
        As in :func:`angle_to_truth`.

    Returns
    -------
    callable
        A picklable ``scorer(estimator, X, y)`` for any `scoring` parameter, alone or
        in a dict. It looks only at the estimator.

    Examples
    --------
    >>> from sklearn.feature_selection import SelectKBest
    >>> from sklearn.linear_model import RidgeClassifier
    >>> from sklearn.model_selection import GridSearchCV
    >>> from sklearn.pipeline import make_pipeline
    >>> from skhdlss.datasets import HDLSSGeometricGenerator
    >>> from skhdlss.metrics import make_angle_scorer
    >>> population = HDLSSGeometricGenerator(400, signal="sparse", random_state=0)
    >>> search = GridSearchCV(
    ...     make_pipeline(SelectKBest(), RidgeClassifier(alpha=1e4)),
    ...     {"selectkbest__k": [5, 20, 400]},
    ...     scoring=make_angle_scorer(population.mean_difference),
    ... )
    >>> search.fit(*population.sample(20, 20)).best_params_
    {'selectkbest__k': 20}
    """
    return _AngleScorer(truth)


def expected_error(estimator: Any, population: HDLSSGeometricGenerator) -> ClassErrors:
    """Return the exact error of a linear rule on each class of a Gaussian population.

    The score w·x + b of a new row is normal, with variance wᵀΣw and mean b in the
    negative class and w·v + b in the positive one.

    Parameters
    ----------
    estimator : fitted classifier
        Anything that :func:`linear_direction` takes. Its ``classes_[1]`` stands for
        the population's positive class.
    population : HDLSSGeometricGenerator
        A population with Gaussian noise.

    Returns
    -------
    ClassErrors
        The probabilities of misclassifying a new `negative` and a new `positive` row.

    Examples
    --------
    >>> from sklearn.linear_model import RidgeClassifier
    >>> from skhdlss.datasets import HDLSSGeometricGenerator
    >>> from skhdlss.metrics import expected_error
    >>> population = HDLSSGeometricGenerator(5000, c=0.2, random_state=0)
    >>> model = RidgeClassifier().fit(*population.sample(n_positive=5, n_negative=45))
    >>> errors = expected_error(model, population)
    >>> round(errors.negative, 3), round(errors.positive, 3)
    (0.0, 1.0)
    """
    check_population(population, gaussian=True)
    weights = linear_direction(estimator)
    if not hasattr(estimator, "classes_"):
        raise ValueError(
            f"{type(estimator).__name__} has no `classes_`, so it has no error rate. "
            "Pass a classifier."
        )
    if len(weights) != population.n_features:
        raise ValueError(
            f"The model was fitted on {len(weights)} features, but the population has "
            f"{population.n_features}. Fit it on a sample of this population."
        )
    intercept = intercept_terms(estimator, len(weights)).sum()
    if not weights.any():
        return ClassErrors(float(intercept > 0), float(intercept <= 0))
    spread = np.sqrt(weights @ population.covariance.multiply(weights))
    positive_mean = weights @ population.mean_difference + intercept
    return ClassErrors(
        float(ndtr(intercept / spread)), float(ndtr(-positive_mean / spread))
    )
