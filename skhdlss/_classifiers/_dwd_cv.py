"""DWD with its penalty chosen by held-out scores."""

from collections.abc import Callable, Iterable
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer
from sklearn.utils.parallel import Parallel, delayed

from .._arguments import check_parameter
from .._sample import Labels, Sample
from .._solvers.distance import median_distance
from .._solvers.spaces import Space
from .._typing import Array
from ._calibration import Scores, by_row, calibrate, predicted_codes, probabilities
from ._docs import shared_docs
from ._dwd import BaseDWD
from ._geometric import Rule


@shared_docs
class DWDCV(BaseDWD):
    """Distance-weighted discrimination, with C chosen by held-out scores.

    All values of C share one Gram matrix, and each starts from the solution for the one
    before. By default they are compared by leave-one-out scores in closed form.

    Parameters
    ----------
    Cs : int or array-like, default=20
        The penalties to try, or a number of them whose knees run geometrically from D
        to D/1000, D being the median distance between rows of different classes.
    scoring : str or callable, default="neg_log_loss"
        A scikit-learn scorer of predictions, scores or probabilities. It is applied
        once for each C, to the held-out results of all rows together.
    n_jobs : int, default=None
        Threads for the folds, when there are folds.
    $intercept_rule
    $common
    $kernel
    $dwd

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        As in :class:`DWD`.
    C_ : float
        The penalty with the best score; of equals, the least. If some class cannot be
        held out at all, the one nearest to DWD's default.
    Cs_ : ndarray of shape (n_Cs,)
        The penalties tried, in increasing order.
    scores_ : ndarray of shape (n_Cs,)
        Their scores; NaN if some class cannot be held out.
    $solver_attributes
    $attributes
    $kernel_attributes

    See Also
    --------
    DWD : The classifier for one value of C.

    Examples
    --------
    >>> from skhdlss import DWDCV, HDLSSGeometricGenerator
    >>> population = HDLSSGeometricGenerator(n_features=2000, c=0.5, random_state=0)
    >>> dwd = DWDCV(Cs=10).fit(*population.sample(n_positive=20, n_negative=20))
    >>> dwd.scores_.shape, dwd.C_ in dwd.Cs_
    ((10,), True)
    """

    def __init__(
        self,
        *,
        Cs: Any = 20,
        scoring: str | Callable[..., float] = "neg_log_loss",
        n_jobs: int | None = None,
        intercept_rule: str = "standard",
        priors: str | ArrayLike = "uniform",
        selection: int | str | None = None,
        cv: Any = None,
        kernel: str | Callable[..., Any] = "linear",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        q: float = 1.0,
        class_weight: dict[Any, float] | str | None = None,
        solver: str = "auto",
        tol: float = 1e-9,
        max_iter: int = 200,
    ) -> None:
        self.Cs = Cs
        self.scoring = scoring
        self.n_jobs = n_jobs
        self.intercept_rule = intercept_rule
        self.priors = priors
        self.selection = selection
        self.cv = cv
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.q = q
        self.class_weight = class_weight
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if isinstance(self.Cs, Number | str) or self.Cs is None:
            check_parameter("Cs", self.Cs, integer_from=1)
        elif np.ndim(self.Cs) != 1 or not np.size(self.Cs):
            raise ValueError(
                f"`Cs` must be a count or a list of penalties; got {self.Cs!r}."
            )
        else:
            for penalty in np.asarray(self.Cs).tolist():
                check_parameter("Cs", penalty, real_above=0)
        get_scorer(self.scoring)

    def _solve_candidates(self, space: Space, labels: Labels) -> list[Rule]:
        if np.ndim(self.Cs):
            knees = self._knee(np.sort(np.asarray(self.Cs, dtype=np.float64)))
        else:
            knees = median_distance(space, labels) * np.geomspace(1, 1e-3, self.Cs)
        # The smallest knee is the quickest to solve from a cold start.
        return self._solve_path(space, labels, knees[::-1])[::-1]

    def _map(self, function: Callable[[int], Any], tasks: Iterable[int]) -> list[Any]:
        parallel = Parallel(self.n_jobs, require="sharedmem")
        return parallel(delayed(function)(task) for task in tasks)

    def _choose(self, rules: list[Rule], scores: list[Scores], sample: Sample) -> int:
        if np.ndim(self.Cs):
            self.Cs_ = np.sort(np.asarray(self.Cs, dtype=np.float64))
        else:
            self.Cs_ = self._penalty(np.array([rule[0].knee for rule in rules]))
        self.scores_ = np.array([self._score(each, sample) for each in scores])
        if np.isnan(self.scores_).all():
            best = round(2 / 3 * (len(rules) - 1))
        else:
            top = np.nanmax(self.scores_)
            best = int(np.argmax(self.scores_ >= top - 1e-7 * abs(top)))
        self.C_ = float(self.Cs_[best])
        return best

    def _score(self, scores: Scores, sample: Sample) -> float:
        calibration = calibrate(scores, sample.given, self.intercept_rule, self.priors)
        known = np.isfinite(calibration.held_out[0])
        codes, weights = sample.given.codes[known], sample.given.weights[known]
        if not np.bincount(codes, minlength=len(sample.classes)).all():
            return np.nan
        stand_in = _KnownScores(sample.classes, calibration.temperature)
        options = {"sample_weight": weights} if np.ptp(weights) else {}
        held_out = by_row(calibration.held_out[:, known])
        return get_scorer(self.scoring)(
            stand_in, held_out, sample.classes[codes], **options
        )


class _KnownScores(ClassifierMixin, BaseEstimator):
    """A classifier whose input is its scores, for a scorer to judge held-out ones."""

    def __init__(self, classes: Array, temperature: float) -> None:
        self.classes = self.classes_ = classes
        self.temperature = temperature

    def decision_function(self, X: Array) -> Array:
        return X

    def predict(self, X: Array) -> Array:
        return self.classes_[predicted_codes(X)]

    def predict_proba(self, X: Array) -> Array:
        return probabilities(X, self.temperature)
