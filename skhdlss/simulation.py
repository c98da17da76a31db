"""Repeated experiments over any estimators and populations."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from . import _utils
from ._utils import DataFrame, Seed, check_count, make_rng, single_thread_blas
from .datasets import Factor, HDLSSGeometricGenerator, check_population
from .metrics import ClassErrors, NotLinearError, angle_to_truth, expected_error
from .theory import limit_angle

__all__ = ["run_study"]

Measure = Callable[[Any, HDLSSGeometricGenerator], Any]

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
) -> DataFrame:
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
    estimators, measures = _name_estimators(estimators), dict(measures or {})
    sizes = check_count(n_positive, "n_positive"), check_count(n_negative, "n_negative")
    n_test = None if n_test is None else check_count(n_test, "n_test")
    repeats = range(check_count(n_repeats, "n_repeats"))
    study_rng = None if random_state is None else make_rng(random_state)
    tasks = []
    for name, population in _name_populations(populations):
        setting = {"population": name} | _describe(population, *sizes)
        if taken := {*setting, "estimator", "repeat", *_RESULTS} & {*measures}:
            raise ValueError(
                f"The study has a column {min(taken)!r}. Rename the measure."
            )
        entropy = int((study_rng or make_rng(population.random_state)).integers(2**63))
        tasks += [(population, setting | {"repeat": k}, entropy) for k in repeats]
    run = partial(_run_repeat, estimators, measures, n_test)
    # Worker threads share this limit, which must outlast them all.
    with single_thread_blas():
        results = _utils.map_tasks(
            run, tasks, n_jobs=n_jobs, progress=progress, description="Study"
        )
    return pandas.DataFrame([record for records in results for record in records])


def _run_repeat(
    estimators: dict[Hashable, Any],
    measures: dict[str, Measure],
    n_test: int | None,
    population: HDLSSGeometricGenerator,
    setting: dict[str, Any],
    entropy: int,
) -> list[dict[str, Any]]:
    """Draw one training sample, and return a row of the table for each estimator."""
    # A repeat's seed depends on its number alone, not on the worker that runs it.
    rng = np.random.default_rng([entropy, setting["repeat"]])
    models, times, records = {}, {}, []
    # The number of BLAS threads changes the rounding, and n_jobs changes that number.
    with single_thread_blas():
        sizes = setting["n_positive"], setting["n_negative"]
        X, y = population.sample(*sizes, random_state=rng)
        model_seed = int(rng.integers(2**31))
        for name, estimator in estimators.items():
            models[name] = _utils.seeded_clone(estimator, model_seed)
            data = X.copy(), y.copy()  # An estimator may be set to overwrite its input.
            start = perf_counter()
            models[name].fit(*data)
            times[name] = perf_counter() - start
        errors = _errors(models, population, n_test, rng)
        for name, model in models.items():
            angle, error = np.nan, errors[name]
            if population.mean_difference.any():
                with suppress(NotLinearError):
                    angle = angle_to_truth(model, population.mean_difference)
            results = name, angle, *error, error.balanced, times[name]
            extras = {key: get(model, population) for key, get in measures.items()}
            found = dict(zip(("estimator", *_RESULTS), results, strict=True))
            records.append(setting | found | extras)
    return records


def _errors(
    models: dict, population: HDLSSGeometricGenerator, n_test: int | None, rng: Seed
) -> dict[Hashable, ClassErrors]:
    """Return each model's errors, exactly where possible, else on new rows."""
    exact = {}
    if n_test is None and population.is_gaussian:
        for name, model in models.items():
            with suppress(NotLinearError):
                exact[name] = expected_error(model, population)
    n_test = n_test or _DEFAULT_TEST_ROWS
    if mistakes := {name: np.zeros(2) for name in models if name not in exact}:
        for block in _utils.row_blocks(n_test, population.n_features, size=2**22):
            size = block.stop - block.start
            X, y = population.sample(size, size, random_state=rng)
            X.flags.writeable = False
            for name, counts in mistakes.items():
                counts += np.bincount(y[models[name].predict(X) != y], minlength=2)
    return exact | {name: ClassErrors(*n / n_test) for name, n in mistakes.items()}


def _describe(
    population: HDLSSGeometricGenerator, n_positive: int, n_negative: int
) -> dict[str, Any]:
    """Return the columns that are the same in all of a population's rows."""
    is_named, delta = isinstance(population.signal, str), float(population.delta)
    default_c = 1.0 if is_named else population.signal_strength
    c = default_c if population.c is None else float(population.c)
    in_the_limit = c if delta == 0.5 or c == 0 else np.inf if delta > 0.5 else 0

    def angle(strength: float) -> float:
        if isinstance(population.covariance, Factor):
            return np.nan
        return limit_angle(strength, population.noise_variance, n_positive, n_negative)

    return {
        "signal": str(population.signal) if is_named else "given",
        "c": c,
        "delta": delta,
        "noise": population.noise if isinstance(population.noise, str) else "given",
        "n_features": int(population.n_features),
        "n_positive": n_positive,
        "n_negative": n_negative,
        "predicted_angle": angle(population.signal_strength),
        "limit_angle": angle(in_the_limit),
    }


def _label(population: HDLSSGeometricGenerator) -> str:
    label = "{signal}, c={c:g}, δ={delta:g}, {noise} noise"
    label = label.format_map(_describe(population, 1, 1))
    details = {"n_informative": population.n_informative}
    for key, value in (details | dict(population.noise_params or {})).items():
        if value is not None and np.size(value) <= 5:
            label += f", {key}={value}"
    return label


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
