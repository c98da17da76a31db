"""Two classes that share their noise and differ in their means."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from .._utils import (
    Array,
    Seed,
    check_count,
    check_number,
    check_vector,
    make_rng,
    unit_vector,
)
from ._covariance import Covariance
from ._noise import Noise, make_noise


@dataclass(frozen=True, eq=False)
class HDLSSGeometricGenerator:
    """A two-class population whose truth is known.

    A row of the negative class (label 0) is noise with mean zero and covariance Σ.
    A row of the positive class (label 1) is the same noise plus a vector v. No
    named kind of noise forms a matrix of `n_features` × `n_features`.

    A population can't be changed; :func:`dataclasses.replace` makes a variant.

    Parameters
    ----------
    n_features : int, default=2000
        The dimension d.
    signal : {"dense", "spike", "sparse"} or array-like, default="dense"
        The direction of v: equal entries in every feature, in the first only, or
        in the first `n_informative`. Or a vector with one entry a feature.
    c : float, default=None
        The length of v is ``c * n_features ** delta``. None means 1 for a named
        signal, and leaves a given vector as it is.
    delta : float, default=0.5
        How fast v grows with d. The angle of a classifier to v tends to 0 above
        0.5, and to a right angle below it.
    n_informative : int, default=None
        The number of nonzero entries of a sparse signal. None means ⌈√d⌉.
    noise : str, array-like or dict, default="gaussian"
        One of these names, shown with the defaults of its `noise_params`:

        - "gaussian" (``variance=1``): independent normal features.
        - "quadratic": d/2 standard normal features z, then z² + z − 1 of each, as
          in Section 5 of [1]_. It needs an even d, and has σ² = 2.
        - "diagonal" (``variances``, rising evenly from 0.5 to 1.5): independent
          normal features of unequal variance.
        - "block" (``block_size=10, rho=0.5``): correlation `rho` within each run
          of `block_size` features.
        - "banded" (``correlations=(0.5, 0.25)``): these correlations at lags 1, 2
          and so on, and none beyond.
        - "ar1" (``rho=0.5``): correlation ``rho ** lag``.
        - "student_t" (``df=5``): independent t variables of variance 1.
        - "factor" (``n_factors=3, communality=0.5``): common factors explain this
          share of every feature's unit variance. Their eigenvalues grow like d,
          which breaks the geometric representation. The loadings are the same
          for every seed.

        Or the covariance of Gaussian noise: a matrix, a vector of variances,
        another population's `covariance`, or a dict with the keys "loadings", of
        shape (n_features, n_factors), and "specific_variances".
    noise_params : dict, default=None
        Parameters of a named noise.
    random_state : int, Generator or RandomState, default=None
        Seeds the sequence of samples.

    References
    ----------
    .. [1] A. Bolivar-Cime and L. M. Cordova-Rodriguez, "Binary discrimination
       methods for high dimensional data with a geometric representation".

    Examples
    --------
    >>> from skhdlss.datasets import HDLSSGeometricGenerator
    >>> population = HDLSSGeometricGenerator(
    ...     n_features=400, c=0.5, noise="quadratic", random_state=0
    ... )
    >>> X, y = population.sample(n_positive=2, n_negative=3)
    >>> X.shape, y
    ((5, 400), array([1, 1, 0, 0, 0]))
    >>> population.noise_variance, round(population.signal_strength, 6)
    (2.0, 0.5)
    """

    n_features: int = 2000
    _: KW_ONLY
    signal: str | ArrayLike = "dense"
    c: float | None = None
    delta: float = 0.5
    n_informative: int | None = None
    noise: Any = "gaussian"
    noise_params: Mapping[str, Any] | None = None
    random_state: Seed = None

    def __post_init__(self) -> None:
        check_count(self.n_features, "n_features")
        # Built at once, so that a wrong argument fails where it was written.
        for name in ("mean_difference", "_noise", "_rng"):
            getattr(self, name)

    @cached_property
    def _noise(self) -> Noise:
        return make_noise(self.noise, self.noise_params, int(self.n_features))

    @cached_property
    def _rng(self) -> np.random.Generator:
        return make_rng(self.random_state)

    @cached_property
    def mean_difference(self) -> Array:
        """The positive class's mean minus the negative's, v."""
        vector = _make_signal(self.signal, self.n_informative, int(self.n_features))
        delta = check_number(self.delta, "delta")
        if isinstance(self.signal, str) or self.c is not None:
            c = check_number(1 if self.c is None else self.c, "c", 0, ends="[)")
            vector = c * float(self.n_features) ** delta * unit_vector(vector, "signal")
        elif delta != 0.5:
            raise ValueError(
                f"`delta={delta:g}` has no effect on a given signal without `c`. "
                "Give `c` too, or leave `delta` out to use the vector as it is."
            )
        vector.flags.writeable = False
        return vector

    @property
    def covariance(self) -> Covariance:
        """The covariance Σ of each class, as a SciPy ``LinearOperator``."""
        return self._noise.covariance

    @property
    def bayes_direction(self) -> Array:
        """Σ⁻¹v, the normal of the best rule for Gaussian noise."""
        return self.covariance.solve(self.mean_difference)

    @property
    def noise_variance(self) -> float:
        """The mean variance of a feature, σ² = tr(Σ)/d."""
        return float(self.covariance.variances.mean())

    @property
    def signal_strength(self) -> float:
        """‖v‖/√d, the c of the limit theorems."""
        return float(linalg.norm(self.mean_difference) / math.sqrt(self.n_features))

    @property
    def is_gaussian(self) -> bool:
        """Whether the noise is Gaussian, as exact errors and the bounds require."""
        return self._noise.is_gaussian

    def sample(
        self, n_positive: int = 20, n_negative: int = 20, *, random_state: Seed = None
    ) -> tuple[Array, Array]:
        """Draw new rows: first the positive class, then the negative.

        Parameters
        ----------
        n_positive, n_negative : int, default=20
            The number of rows with label 1 and with label 0.
        random_state : int, Generator or RandomState, default=None
            A seed for this call alone. None continues the population's sequence.

        Returns
        -------
        X : ndarray of shape (n_positive + n_negative, n_features)
            The rows.
        y : ndarray of shape (n_positive + n_negative,)
            Their labels.
        """
        n_positive = check_count(n_positive, "n_positive", 0)
        n_negative = check_count(n_negative, "n_negative", 0)
        rng = self._rng if random_state is None else make_rng(random_state)
        X = self._noise.draw(rng, n_positive + n_negative)
        X[:n_positive] += self.mean_difference
        return X, np.repeat([1, 0], [n_positive, n_negative])


def _make_signal(signal: Any, n_informative: int | None, n_features: int) -> Array:
    """Return the mean difference before it is scaled."""
    name = signal if isinstance(signal, str) else None
    if n_informative is not None and name != "sparse":
        raise ValueError(f"`n_informative={n_informative!r}` needs `signal='sparse'`.")
    if name is None:
        return check_vector(signal, "signal", n_features)
    if n_informative is None:
        n_informative = math.ceil(math.sqrt(n_features))
    if check_count(n_informative, "n_informative") > n_features:
        raise ValueError(
            f"`n_informative` can be at most `n_features={n_features}`; got "
            f"{n_informative}."
        )
    counts = {"dense": n_features, "spike": 1, "sparse": n_informative}
    if name not in counts:
        raise ValueError(
            f"`signal` must be one of {list(counts)} or a vector; got {name!r}."
        )
    return (np.arange(n_features) < counts[name]).astype(np.float64)


def check_population(population: Any, *, gaussian: bool = False) -> None:
    """Check that an argument is a population, and if asked a Gaussian one."""
    if not isinstance(population, HDLSSGeometricGenerator):
        raise TypeError(
            "A population must be an HDLSSGeometricGenerator; got "
            f"{type(population).__name__}."
        )
    if gaussian and not population.is_gaussian:
        raise ValueError(
            f"This formula holds for Gaussian noise; got `noise={population.noise!r}`. "
            "Estimate errors on new rows from `population.sample`, or state the "
            "Gaussian counterpart with `noise=population.covariance`."
        )


def make_hdlss_classification(
    n_positive: int = 20,
    n_negative: int = 20,
    n_features: int = 2000,
    *,
    return_population: bool = False,
    **params: Any,
) -> tuple[Any, ...]:
    """Draw one sample from a two-class population.

    Parameters
    ----------
    n_positive, n_negative : int, default=20
        The number of rows with label 1, which come first, and with label 0.
    n_features : int, default=2000
        The number of columns.
    return_population : bool, default=False
        Whether to return the population too.
    **params
        `signal`, `c`, `delta`, `n_informative`, `noise`, `noise_params` and
        `random_state`, as in :class:`HDLSSGeometricGenerator`.

    Returns
    -------
    X : ndarray of shape (n_positive + n_negative, n_features)
        The rows.
    y : ndarray of shape (n_positive + n_negative,)
        Their labels.
    population : HDLSSGeometricGenerator
        Only if `return_population` is true. It knows the truth and draws more rows.

    Examples
    --------
    >>> from skhdlss.datasets import make_hdlss_classification
    >>> X, y = make_hdlss_classification(10, 30, 500, noise="ar1", random_state=0)
    >>> X.shape, int(y.sum())
    ((40, 500), 10)
    """
    population = HDLSSGeometricGenerator(n_features, **params)
    X, y = population.sample(n_positive, n_negative)
    return (X, y, population) if return_population else (X, y)
