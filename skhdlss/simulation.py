"""Repeated experiments over any estimators and populations."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from time import perf_counter
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import is_classifier

from . import _utils
from ._utils import Seed, check_count, make_rng, map_tasks, single_thread_blas
from .datasets import Factor, HDLSSGeometricGenerator, check_population
from .metrics import ClassErrors, NotLinearError, angle_to_truth, expected_error
from .theory import limit_angle

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["run_study"]

Measure = Callable[[Any, HDLSSGeometricGenerator], Any]

# Enough repeats in a task to hide the cost of sending it to a worker.
_REPEATS_PER_TASK = 20
_DEFAULT_TEST_ROWS = 100
_RESULTS = ("angle", "error_negative", "error_positive", "balanced_error", "fit_time")


def run_study(
    estimators: Any,
    populations: Any,
    *,
    n_positive: int = 20,
    n_negative: int = 20,
    n_repeats: int = 100,
    n_test: int | None = None,
    measures: Mapping[str, Measure] | None = None,
    random_state: Seed = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> "pd.DataFrame":
    """Fit every estimator to repeated samples of every population.

    Within a repeat all estimators see the same rows, so their results are paired.

    Parameters
    ----------
    estimators : classifier, list of classifiers, or dict
        Cloned for each fit. The keys of a dict are their names. A `random_state`
        parameter that is None gets a seed from the study.
    populations : HDLSSGeometricGenerator, list of them, or dict
        The values of a dict are populations or lists of them, such as one for each
        dimension, and the keys are their names. Otherwise populations that differ
        only in `n_features` share a name.
    n_positive, n_negative : int, default=20
        The numbers of training rows.
    n_repeats : int, default=100
        The number of training samples from each population.
    n_test : int, default=None
        Estimate errors on this many new rows of each class. None gives the exact
        errors of a linear rule on a Gaussian population, and otherwise uses 100 rows.
    measures : dict, default=None
        More columns: each name maps to a ``function(fitted, population)``.
    random_state : int, Generator or RandomState, default=None
        Seeds the study. None takes each population's own `random_state`. With a seed,
        all but `fit_time` is the same for any `n_jobs`.
    n_jobs : int, default=None
        The number of workers; see :term:`n_jobs`. It does not affect the result.
    progress : bool, default=True
        Whether to show a progress bar, which needs tqdm.

    Returns
    -------
    pandas.DataFrame
        One row for each population, repeat and estimator, with these columns:

        - `population`, `estimator` and `repeat`: which fit it is.
        - `signal`, `c`, `delta`, `noise`, `n_features`, `n_positive` and
          `n_negative`: its setting.
        - `predicted_angle`: :func:`~skhdlss.theory.limit_angle` for the signal
          strength at this dimension, and `limit_angle`: its limit as the dimension
          grows. Both are NaN for factor noise, which the theorem excludes.
        - `angle`: radians from the true mean difference. NaN for a model that is not
          linear, or a population without signal.
        - `error_negative`, `error_positive` and their mean, `balanced_error`.
        - `fit_time`: seconds.

    See Also
    --------
    skhdlss.plot.StudyDisplay : Draws the result.

    Examples
    --------
    >>> from sklearn.linear_model import RidgeClassifier
    >>> from skhdlss.datasets import HDLSSGeometricGenerator
    >>> from skhdlss.simulation import run_study
    >>> population = HDLSSGeometricGenerator(2000, c=0.25, random_state=0)
    >>> results = run_study(RidgeClassifier(), population, n_repeats=10, progress=False)
    >>> results[["angle", "limit_angle"]].mean().round(1).tolist()
    [0.9, 0.9]
    """
    pandas = _utils.import_extra("pandas")
    protocol = _Protocol(
        _name_estimators(estimators),
        check_count(n_positive, "n_positive"),
        check_count(n_negative, "n_negative"),
        None if n_test is None else check_count(n_test, "n_test"),
        dict(measures or {}),
    )
    n_repeats = check_count(n_repeats, "n_repeats")
    study_rng = None if random_state is None else make_rng(random_state)
    tasks = []
    for name, population in _name_populations(populations):
        setting = {"population": name, **protocol.describe(population)}
        if taken := {*setting, "estimator", "repeat", *_RESULTS} & {*protocol.measures}:
            raise ValueError(
                f"The study has a column {min(taken)!r}. Rename the measure."
            )
        # A repeat's seed depends on its number alone, not on the worker that runs it.
        entropy = int((study_rng or make_rng(population.random_state)).integers(2**63))
        for start in range(0, n_repeats, _REPEATS_PER_TASK):
            repeats = range(start, min(start + _REPEATS_PER_TASK, n_repeats))
            tasks.append((protocol, population, setting, entropy, repeats))
    # Worker threads share this limit, which must outlast them all; see `run`.
    with single_thread_blas():
        batches = map_tasks(
            _Protocol.run, tasks, n_jobs=n_jobs, progress=progress, description="Study"
        )
    return pandas.DataFrame([record for batch in batches for record in batch])


@dataclass(frozen=True)
class _Protocol:
    """What is done to each population."""

    estimators: dict[Hashable, Any]
    n_positive: int
    n_negative: int
    n_test: int | None
    measures: dict[str, Measure]

    def describe(self, population: HDLSSGeometricGenerator) -> dict[str, Any]:
        """Return the columns that are the same in all of a population's rows."""
        signal, c, delta, noise = _parameters(population)
        in_the_limit = c if delta == 0.5 or c == 0 else np.inf if delta > 0.5 else 0
        predicted, limit = (
            np.nan
            if isinstance(population.covariance, Factor)
            else limit_angle(
                strength, population.noise_variance, self.n_positive, self.n_negative
            )
            for strength in (population.signal_strength, in_the_limit)
        )
        return {
            "signal": signal,
            "c": c,
            "delta": delta,
            "noise": noise,
            "n_features": int(population.n_features),
            "n_positive": self.n_positive,
            "n_negative": self.n_negative,
            "predicted_angle": predicted,
            "limit_angle": limit,
        }

    def run(
        self,
        population: HDLSSGeometricGenerator,
        setting: dict[str, Any],
        entropy: int,
        repeats: range,
    ) -> list[dict[str, Any]]:
        """Return a record for each of these repeats and each estimator."""
        # The number of BLAS threads changes the rounding, and n_jobs changes it.
        with single_thread_blas():
            return [
                {**setting, "repeat": repeat, **record}
                for repeat in repeats
                for record in self._run_once(population, [entropy, repeat])
            ]

    def _run_once(
        self, population: HDLSSGeometricGenerator, seed: list[int]
    ) -> list[dict[str, Any]]:
        rng = np.random.default_rng(seed)
        X, y = population.sample(self.n_positive, self.n_negative, random_state=rng)
        model_seed = int(rng.integers(2**31))
        models, times = {}, {}
        for name, estimator in self.estimators.items():
            models[name] = _utils.seeded_clone(estimator, model_seed)
            data = X.copy(), y.copy()  # An estimator may be set to overwrite its input.
            start = perf_counter()
            models[name].fit(*data)
            times[name] = perf_counter() - start
        errors, records = self._errors(models, population, rng), []
        for name, model in models.items():
            angle, error = np.nan, errors[name]
            if population.mean_difference.any():
                with suppress(NotLinearError):
                    angle = angle_to_truth(model, population.mean_difference)
            results = angle, *error, error.balanced, times[name]
            records.append(
                {"estimator": name}
                | dict(zip(_RESULTS, results, strict=True))
                | {key: get(model, population) for key, get in self.measures.items()}
            )
        return records

    def _errors(
        self, models: dict, population: HDLSSGeometricGenerator, rng: Seed
    ) -> dict[Hashable, ClassErrors]:
        """Return each model's errors, exactly where possible, else on new rows."""
        exact, n_test = {}, self.n_test or _DEFAULT_TEST_ROWS
        if self.n_test is None and population.is_gaussian:
            for name, model in models.items():
                with suppress(NotLinearError):
                    exact[name] = expected_error(model, population)
        if mistakes := {name: np.zeros(2) for name in models if name not in exact}:
            for block in _utils.row_blocks(n_test, population.n_features, size=2**22):
                size = block.stop - block.start
                X, y = population.sample(size, size, random_state=rng)
                X.flags.writeable = False
                for name, counts in mistakes.items():
                    counts += np.bincount(y[models[name].predict(X) != y], minlength=2)
        return exact | {name: ClassErrors(*n / n_test) for name, n in mistakes.items()}


def _parameters(population: HDLSSGeometricGenerator) -> tuple[str, float, float, str]:
    """Return a population's signal, c, delta and noise as table entries."""
    named = isinstance(population.signal, str)
    default = 1.0 if named else population.signal_strength
    return (
        str(population.signal) if named else "given",
        default if population.c is None else float(population.c),
        float(population.delta),
        population.noise if isinstance(population.noise, str) else "given",
    )


def _label(population: HDLSSGeometricGenerator) -> str:
    signal, c, delta, noise = _parameters(population)
    details = {"n_informative": population.n_informative}
    details.update(population.noise_params or {})
    extras = "".join(
        f", {key}={value}"
        for key, value in details.items()
        if value is not None and np.size(value) <= 5
    )
    return f"{signal}, c={c:g}, δ={delta:g}, {noise} noise{extras}"


def _numbered(names: list[str], keys: Iterable[Hashable]) -> list[str]:
    """Add a number to each name whose key has come before."""
    seen: Counter[Hashable] = Counter()
    numbered = []
    for name, key in zip(names, keys, strict=True):
        seen[key] += 1
        numbered.append(name if seen[key] == 1 else f"{name} ({seen[key]})")
    return numbered


def _as_list(items: Any) -> list[Any]:
    # Pipelines and ensembles can be iterated over, but are single estimators.
    several = isinstance(items, Iterable) and not hasattr(items, "fit")
    return list(items) if several and not isinstance(items, str) else [items]


def _name_estimators(estimators: Any) -> dict[Hashable, Any]:
    if not isinstance(estimators, Mapping):
        items = _as_list(estimators)
        names = [" ".join(repr(item).split()) for item in items]
        estimators = dict(zip(_numbered(names, names), items, strict=True))
    if not estimators:
        raise ValueError("`estimators` is empty. Give at least one classifier.")
    for name, estimator in estimators.items():
        if isinstance(estimator, type) or not hasattr(estimator, "fit"):
            raise TypeError(
                f"{name} is not an estimator instance. Give a classifier such as "
                "`DWD()`, a list of them, or a dict from names to them."
            )
        if not is_classifier(estimator):
            raise TypeError(f"{name} is not a classifier, so it has no error rate.")
    return dict(estimators)


def _name_populations(populations: Any) -> list[tuple[Any, HDLSSGeometricGenerator]]:
    groups = populations if isinstance(populations, Mapping) else {None: populations}
    pairs = [(name, item) for name, group in groups.items() for item in _as_list(group)]
    if not pairs:
        raise ValueError("`populations` is empty. Give at least one population.")
    items = [item for _, item in pairs]
    for item in items:
        check_population(item)
    if isinstance(populations, Mapping):
        return pairs
    labels = [_label(item) for item in items]
    keys = zip(labels, (item.n_features for item in items), strict=True)
    return list(zip(_numbered(labels, keys), items, strict=True))
