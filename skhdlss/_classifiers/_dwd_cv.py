"""DWD with its penalty chosen by held-out scores."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Number
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer

from .. import _fitting as engine
from .._data import widen
from .._fitting import DistanceWeighted, Plan, Problem, Rule, SpaceFit
from .._solvers import Settings
from .._utils import Array, check_count, check_parameter
from ._base import with_constructor
from ._docs import shared_docs
from ._dwd import FLEXIBLE_KERNELS, BaseDWD

# Merits that agree to this share are equal but for the solver's tolerance.
_TIE = 1e-7


@shared_docs
@with_constructor
class DWDCV(BaseDWD):
    """Distance-weighted discrimination, with C chosen by held-out scores.

    All values of C share one Gram matrix, and each starts from the solution for the one
    before. By default they are compared by leave-one-out scores in closed form.

    Parameters
    ----------
    Cs : int or array-like, default=20
        The penalties to try, or a number of them whose knees run geometrically from D
        to D/1000, D being the median distance between rows of different classes. They
        run to D/100,000 if the last would still limit the rule.
    scoring : str, callable or None, default="neg_log_loss"
        As in :class:`~sklearn.model_selection.GridSearchCV`; None is accuracy. It is
        applied once for each C, to the held-out results of all rows together.
    n_jobs : int, default=None
        The number of workers; see :term:`n_jobs`. It does not affect the result.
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

    Cs: Any = 20
    scoring: str | Callable[..., float] | None = "neg_log_loss"
    n_jobs: int | None = None

    def _rule(self) -> Rule:
        longer = None
        if isinstance(self.Cs, Number | str | None):
            knees = np.geomspace(1, 1e-3, check_count(self.Cs, "Cs"))
            path = self._path(knees, is_relative=True)
            if self.kernel not in FLEXIBLE_KERNELS:
                longer = self._path(knees ** (5 / 3), is_relative=True)
        elif np.ndim(self.Cs) != 1 or not np.size(self.Cs):
            raise ValueError(
                f"`Cs` must be a count or a list of penalties; got {self.Cs!r}."
            )
        else:
            for penalty in np.asarray(self.Cs).tolist():
                check_parameter("Cs", penalty, real_above=0)
            path = self._path(np.sort(self.Cs), is_relative=False)
        scorer = get_scorer("accuracy" if self.scoring is None else self.scoring)
        return _Tuning(path, longer, scorer, path.settings)

    def _plan(self) -> Plan:
        return replace(super()._plan(), n_jobs=self.n_jobs)

    def _store(self, problem: Problem, fit: Any, coef: Array) -> None:
        super()._store(problem, fit, coef)
        given = np.ndim(self.Cs)
        self.Cs_ = np.sort(np.float64(self.Cs)) if given else self._penalty(fit.knees)
        self.scores_, self.C_ = fit.merits, float(self.Cs_[fit.best])


@dataclass(frozen=True, kw_only=True)
class _TunedFit(SpaceFit):
    """The best candidate and its place, with every candidate's knee and merit."""

    best: int
    knees: list[float]
    merits: Array


@dataclass(frozen=True)
class _Tuning(Rule):
    """The first of the best candidates of a path, by their held-out scores."""

    path: DistanceWeighted
    longer_path: DistanceWeighted | None  # If the last penalty still limits the rule.
    scorer: Any
    settings: Settings
    has_closed_form = is_tuned = True

    def solve(self, problem: Problem, fold: int = 0) -> _TunedFit:
        path = self.path.solve(problem)
        candidates = path.solution.parts
        if self.longer_path and candidates[-1].is_penalised:
            return replace(self, path=self.longer_path, longer_path=None).solve(problem)
        scores = engine.held_out_scores(problem, path, self.path)
        pairs = zip(candidates, np.split(scores, len(candidates)), strict=True)
        fits = [replace(path, solution=each, held_out=own) for each, own in pairs]
        merits = np.array([_merit(self.scorer, fit) for fit in fits])
        best = round(2 / 3 * (len(fits) - 1))  # If no candidate can be judged.
        if not np.isnan(merits).all():
            top = np.nanmax(merits)
            best = int(np.argmax(merits >= top - _TIE * abs(top)))
        knees = [each.knee for each in candidates]
        return _TunedFit(**vars(fits[best]), best=best, knees=knees, merits=merits)


def _merit(scorer: Any, fit: Any) -> float:
    """Apply a scorer to the held-out results of all rows; NaN if a class has none."""
    held_out = fit.held_out.copy()
    calibration = engine.calibrate_rule(fit.problem, held_out, fit.at_means())
    known = np.isfinite(calibration.held_out[0])
    labels = fit.problem.sample.given.take(known)
    if not labels.counts.all():
        return np.nan
    scores = engine.by_row(calibration.held_out[:, known])
    y = labels.classes[labels.codes]
    stand_in = _Candidate(fit, calibration)
    if not np.ptp(labels.weights):
        return scorer(stand_in, scores, y)
    try:
        return scorer(stand_in, scores, y, sample_weight=labels.weights)
    except TypeError as error:  # A scorer does not publish its metric's signature.
        if "sample_weight" not in str(error):
            raise
    text = f"The scoring {scorer} does not support sample_weight, so it ignores them."
    warnings.warn(text, UserWarning, stacklevel=1)
    return scorer(stand_in, scores, y)


class _Candidate(ClassifierMixin, BaseEstimator):
    """A classifier whose input is its scores, for a scorer to judge held-out ones."""

    def __init__(self, solved: Any, calibration: Any) -> None:
        self.solved, self.calibration = solved, calibration
        self.classes_ = solved.labels.classes

    def fit(self) -> None:
        """Do nothing: scikit-learn knows an estimator by this method."""

    @property
    def coef_(self) -> Array | None:
        problem = self.solved.problem
        coef, width = self.solved.hyperplanes()[0], problem.matrix.shape[1]
        is_linear = problem.plan.kernel.name == "linear"
        return widen(coef, problem.columns(), width) if is_linear else None

    @property
    def intercept_(self) -> Array:
        return self.solved.hyperplanes()[1] + self.calibration.shift

    def decision_function(self, X: Array) -> Array:
        return X

    def predict(self, X: Array) -> Array:
        return self.classes_[engine.predicted_codes(X)]

    def predict_proba(self, X: Array) -> Array:
        return self.calibration.link.probabilities(X)
