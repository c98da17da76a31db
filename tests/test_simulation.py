import threading
import time

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import Ridge, RidgeClassifier, SGDClassifier
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skhdlss.datasets import HDLSSGeometricGenerator
from skhdlss.simulation import run_study
from tests.helpers import blas_threads

POPULATION = HDLSSGeometricGenerator(20, c=0.4, random_state=0)


def study(estimators=None, populations=POPULATION, **options):
    estimators = RidgeClassifier() if estimators is None else estimators
    options = {"n_repeats": 2, "progress": False, **options}
    return run_study(estimators, populations, **options).drop(columns="fit_time")


def test_the_table_has_one_row_a_fit_and_a_bar_shows_progress(capsys):
    populations = {"weak": [HDLSSGeometricGenerator(d, c=0.5) for d in (10, 40)]}
    estimators = {"ridge": RidgeClassifier(), "centroid": NearestCentroid()}
    results = run_study(
        estimators, populations, n_positive=3, n_negative=5, n_repeats=4, random_state=0
    )
    keys = ["n_features", "repeat", "estimator"]
    assert len(results) == len(results.drop_duplicates(keys)) == 16
    settings = ["population", "signal", "c", "delta", "n_positive", "n_negative"]
    assert results[settings].drop_duplicates().to_numpy().tolist() == [
        ["weak", "dense", 0.5, 0.5, 3, 5]
    ]
    assert results["angle"].nunique() == 16
    assert results["fit_time"].notna().all()
    assert "100%" in capsys.readouterr().err


def test_angles_and_errors_are_those_of_the_fitted_models():
    results = study(
        NearestCentroid(),
        n_positive=4,
        measures={"means": lambda fitted, population: fitted.centroids_},
    )
    X, y = POPULATION.sample(50_000, 50_000, random_state=1)
    for row in results.itertuples():
        w = row.means[1] - row.means[0]
        assert row.angle == pytest.approx(np.arccos(w.sum() / np.sqrt(20 * w @ w)))
        wrong = ((X - row.means.mean(0)) @ w > 0) != y
        observed = wrong[y == 0].mean(), wrong[y == 1].mean(), wrong.mean()
        stated = row.error_negative, row.error_positive, row.balanced_error
        assert_allclose(stated, observed, atol=0.008)


def test_errors_on_test_rows_estimate_the_exact_errors():
    exact, counted = study(n_positive=5), study(n_positive=5, n_test=120_000)
    assert_frame_equal(exact[["angle"]], counted[["angle"]])
    for column in ("error_negative", "error_positive"):
        assert 0 < np.abs(exact[column] - counted[column]).max() < 0.006


def test_test_rows_in_several_blocks_are_all_counted():
    population = HDLSSGeometricGenerator(2**20, random_state=0)
    results = study(
        DummyClassifier(), population, n_positive=1, n_negative=2, n_test=5, n_repeats=1
    )
    assert results.loc[0, ["error_negative", "error_positive"]].tolist() == [0, 1]


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_results_do_not_depend_on_the_workers(backend):
    estimators = [make_pipeline(StandardScaler(), SGDClassifier()), NearestCentroid()]
    populations = [POPULATION, HDLSSGeometricGenerator(300, noise="quadratic")]
    options = {"n_repeats": 21, "random_state": 0}
    with joblib.parallel_config(backend):
        parallel = study(estimators, populations, n_jobs=2, **options)
    serial = study(estimators, populations, **options)
    assert_frame_equal(serial, parallel, check_exact=True)


@pytest.mark.parametrize("late", [10, 20])
def test_a_worker_keeps_one_blas_thread_after_another_has_finished(late):
    both_at_work = threading.Barrier(2)

    def most_threads(fitted, population):
        both_at_work.wait(30)
        if population.n_features == late:
            time.sleep(0.2)
        return max(blas_threads(), default=1)

    populations = [HDLSSGeometricGenerator(d) for d in (10, 20)]
    options = {"n_repeats": 1, "n_jobs": 2, "measures": {"threads": most_threads}}
    with joblib.parallel_config("threading"):
        results = study(None, populations, **options)
    assert results["threads"].tolist() == [1, 1]


def test_the_seed_comes_from_the_study_or_else_the_population():
    unseeded = HDLSSGeometricGenerator(20, c=0.4)
    assert_frame_equal(study(), study())
    assert_frame_equal(study(), study(n_repeats=3)[:2])
    assert_frame_equal(study(random_state=5), study(None, unseeded, random_state=5))
    assert not study().equals(study(random_state=5))
    assert not study(None, unseeded).equals(study(None, unseeded))


def test_an_estimator_that_overwrites_its_input_does_not_reach_the_next():
    overwriting = make_pipeline(StandardScaler(copy=False), RidgeClassifier())
    together = study([overwriting, RidgeClassifier()], n_test=50)
    assert_frame_equal(together[1::2].reset_index(drop=True), study(n_test=50))


def test_without_a_direction_there_are_errors_but_no_angle():
    strong = HDLSSGeometricGenerator(20, c=5, random_state=0)
    results = study(KNeighborsClassifier(), strong)
    assert results["angle"].isna().all()
    assert (results["balanced_error"] == 0).all()
    results = study(None, HDLSSGeometricGenerator(20, c=0, random_state=0))
    assert results["angle"].isna().all()
    assert_allclose(results["balanced_error"], 0.5)


@pytest.mark.parametrize(
    ("params", "predicted", "limit"),
    [
        ({"noise": "quadratic"}, 0.4205, 0.4205),
        ({"delta": 0}, np.arctan(10**0.5), np.pi / 2),
        ({"delta": 1}, np.arctan(0.1**1.5), 0),
        ({"signal": np.full(100, 0.1**0.5)}, np.pi / 4, np.pi / 4),
        ({"noise": "factor"}, np.nan, np.nan),
    ],
)
def test_the_table_holds_what_theory_predicts(params, predicted, limit):
    results = study(None, HDLSSGeometricGenerator(100, **params), random_state=0)
    assert_allclose(results["predicted_angle"], predicted, atol=5e-5)
    assert_allclose(results["limit_angle"], limit, atol=5e-5)


def test_different_things_get_different_names():
    populations = [
        HDLSSGeometricGenerator(d, noise="ar1", noise_params={"rho": rho})
        for d, rho in [(4, 0.1), (8, 0.1), (4, 0.2), (4, 0.2)]
    ]
    results = study([RidgeClassifier()] * 2, populations, random_state=0)
    assert results["population"].unique().tolist() == [
        "dense, c=1, δ=0.5, ar1 noise, rho=0.1",
        "dense, c=1, δ=0.5, ar1 noise, rho=0.2",
        "dense, c=1, δ=0.5, ar1 noise, rho=0.2 (2)",
    ]
    assert set(results["estimator"]) == {"RidgeClassifier()", "RidgeClassifier() (2)"}


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"estimators": []}, ValueError, "`estimators` is empty"),
        ({"estimators": RidgeClassifier}, TypeError, "not an estimator instance"),
        ({"estimators": Ridge()}, TypeError, r"Ridge\(\) is not a classifier"),
        ({"populations": {}}, ValueError, "`populations` is empty"),
        ({"populations": [2000]}, TypeError, "HDLSSGeometricGenerator; got int"),
        ({"n_repeats": 0}, ValueError, "`n_repeats` must be an integer"),
        ({"n_test": 0.2}, ValueError, "`n_test` must be an integer"),
        ({"measures": {"angle": min}}, ValueError, "has a column 'angle'"),
    ],
)
def test_impossible_arguments_are_named(arguments, error, message):
    with pytest.raises(error, match=message):
        study(**arguments)
