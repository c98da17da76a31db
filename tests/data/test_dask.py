"""Dask arrays and joblib's Dask back end, on a cluster of two worker processes."""

import dask
import dask.array as da
import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

from skhdlss import (
    DWD,
    FactorModelLDA,
    HDLSSGeometricGenerator,
    MeanDifference,
    NaiveBayesLDA,
)
from skhdlss.inspection import diproperm
from skhdlss.simulation import run_study
from tests.helpers import SIX, assert_close, classes


def count_passes(model, X, y):
    reads = []

    def read(chunk, block_id):
        reads.append(block_id)
        return chunk

    lazy = da.from_array(X, (-1, 1000)).map_blocks(read, meta=np.empty((0, 0)))
    with dask.config.set(scheduler="synchronous"):
        model.fit(lazy, y)
    return reads.count((0, 3))


@pytest.mark.parametrize(
    ("kind", "passes"), [(DWD, 2), (MeanDifference, 1), (NaiveBayesLDA, 1)]
)
def test_a_fit_reads_each_chunk_a_fixed_number_of_times(kind, passes):
    assert count_passes(kind(), *classes([15, 25], 5000)) == passes


def test_the_factor_model_takes_at_most_ten_passes():
    assert count_passes(FactorModelLDA(), *classes([40, 60], 5000, n_factors=3)) <= 10


@pytest.mark.parametrize("room", [2**24, 200_000], ids=["all", "a third"])
def test_the_bound_reads_the_columns_once_for_all_classes(room, monkeypatch):
    monkeypatch.setattr("skhdlss._data._dask.PREFETCH_SIZE", room)
    X, y = np.random.default_rng(0).normal(size=(120, 5000)), np.arange(120) % 10
    X[:, ::100] += 6 * (y[:, None] == np.arange(50) % 10)
    model = NaiveBayesLDA(selection="bound")
    # The t statistics, the best columns, the bound, and the chosen columns.
    assert count_passes(model, X, y) <= 4
    expected = NaiveBayesLDA(selection="bound").fit(X, y)
    assert_close(model.coef_, expected.coef_)


def test_faults_in_a_dask_array_are_named():
    X, y = classes([15, 25], 100)
    lazy = da.from_array(X, 30)
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        DWD().fit(lazy[lazy[:, 0] > -9], y)
    with pytest.raises(ValueError, match="2D array"):
        DWD().fit(lazy[:, 0], y)
    with pytest.raises(ValueError, match="NaN"):
        DWD().fit(da.where(lazy > 2, np.nan, lazy), y)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, processes=True, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.mark.parametrize("kind", SIX)
@pytest.mark.parametrize("chunks", [(-1, 500), (16, 1100)])
def test_a_cluster_gives_the_dense_result(kind, chunks, client):
    X, y = classes([15, 25], 5000, n_factors=2)
    lazy = client.persist(da.from_array(X + 1e4, chunks))
    model = kind().fit(lazy, da.from_array(y))
    assert_close(model.predict_proba(lazy), kind().fit(X, y).predict_proba(X))


def test_studies_and_permutation_tests_run_on_the_cluster(client, capsys):
    X, y = classes([10, 10], 200)

    def run(n_jobs):
        population = HDLSSGeometricGenerator(n_features=100, random_state=0)
        options = {"n_jobs": n_jobs, "random_state": 0, "progress": True}
        study = run_study(
            [DWD(), MeanDifference()], [population], n_repeats=6, **options
        )
        test = diproperm(DWD(), X, y, n_permutations=40, **options)
        return study.drop(columns="fit_time"), test.null_distribution

    def tasks_done():
        return sum(
            client.run(lambda dask_worker: dask_worker.state.executed_count).values()
        )

    before = tasks_done()
    with joblib.parallel_config(backend="dask"):
        study, null = run(-1)
    assert tasks_done() > before
    bars = capsys.readouterr().err
    assert "Study: 100%" in bars
    assert "Permuting: 100%" in bars
    expected_study, expected_null = run(None)
    pd.testing.assert_frame_equal(study, expected_study)
    assert_close(null, expected_null)
