"""The claims of both papers, and of the gallery examples that redraw them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchmarks import study
from skhdlss import (
    DWD,
    FactorModelLDA,
    HardMarginSVM,
    MaximalDataPiling,
    MeanDifference,
    NaiveBayesLDA,
)
from skhdlss.datasets import HDLSSGeometricGenerator
from skhdlss.simulation import run_study
from skhdlss.theory import consistency_threshold, first_kind_bound, second_kind_bound

METHODS = {
    "md": MeanDifference(),
    "svm": HardMarginSVM(),
    "dwd": DWD(C="marron"),
    "mdp": MaximalDataPiling(),
}
QUIETLY = {"random_state": 0, "progress": False}


@pytest.fixture(scope="module")
def paper_study():
    return study.simulate(20, **QUIETLY)


@pytest.mark.simulation
def test_mean_angles_agree_with_an_independent_simulation(paper_study, shared):
    z = study.compare(paper_study, shared)
    assert len(z) == 6 * 4 * 4
    assert z.abs().max() < 4
    assert np.sqrt(np.mean(z**2)) < 1.5


@pytest.mark.parametrize(("c", "printed"), [(0.5, 0.7297), (1, 0.4205), (10, 0.0447)])
def test_all_four_angles_reach_the_printed_limits(c, printed):
    # At the paper's 2,000 features the SVM and data piling are still on their way.
    population = HDLSSGeometricGenerator(200_000, c=c, noise="quadratic")
    results = run_study(METHODS, population, n_repeats=1, n_test=1, **QUIETLY)
    assert_allclose(results["angle"], printed, atol=0.005)


@pytest.mark.simulation
def test_a_spike_is_lost_below_the_critical_growth_and_found_above_it(paper_study):
    spikes = paper_study.query("signal == 'spike' and n_features >= 100")
    angles = spikes.pivot_table("angle", "n_features", ["delta", "estimator"])
    assert np.all(np.diff(angles[0.2], axis=0) > 0)
    assert np.all(np.diff(angles[0.8], axis=0) < 0)
    assert_allclose(angles.loc[2000, 0.5], 0.4205, atol=0.015)


def test_data_piling_is_worst_where_features_are_as_many_as_rows():
    populations = [
        HDLSSGeometricGenerator(d, noise="quadratic") for d in (10, 30, 40, 50, 100)
    ]
    results = run_study(MaximalDataPiling(), populations, n_repeats=20, **QUIETLY)
    means = results.groupby("n_features")[["angle", "balanced_error"]].mean()
    assert means.idxmax().tolist() == [40, 40]


@pytest.mark.simulation
def test_errors_vanish_although_angles_do_not(paper_study):
    weak = paper_study.query("signal == 'dense' and c == 0.5")
    errors = weak.pivot_table("balanced_error", "n_features", "estimator")
    assert errors.loc[10].min() > 0.2
    assert errors.loc[2000].max() < 0.001


@pytest.mark.simulation
def test_inseparable_samples_are_kept_and_only_occur_in_few_dimensions(paper_study):
    assert paper_study["angle"].notna().all()
    counts = paper_study.groupby("n_features")["inseparable"].sum()
    assert counts[10] > 0
    assert counts.loc[100:].sum() == 0


@pytest.mark.parametrize(("n_positive", "n_negative"), [(3, 12), (12, 3)])
def test_each_method_loses_the_smaller_class_just_below_its_threshold(
    n_positive, n_negative
):
    sizes = {"n_positive": n_positive, "n_negative": n_negative}
    thresholds = {name: consistency_threshold(name, 4, **sizes) for name in METHODS}
    populations = [
        HDLSSGeometricGenerator(50_000, c=c * factor, noise_params={"variance": 4})
        for c in (thresholds["md"], thresholds["dwd"])
        for factor in (0.93, 1.07)
    ]
    results = run_study(METHODS, populations, n_repeats=2, **sizes, **QUIETLY)
    errors = results[["error_positive", "error_negative"]].to_numpy().T
    smaller, larger = errors if n_positive < n_negative else errors[::-1]
    assert_allclose(
        smaller, results["c"] < results["estimator"].map(thresholds), atol=0.05
    )
    assert_allclose(larger, 0, atol=1e-6)


@pytest.mark.parametrize("method", ["svm", "dwd"])
def test_dual_weights_tend_to_the_reciprocal_class_sizes(method):
    deviations = []
    for d in (200, 200_000):
        population = HDLSSGeometricGenerator(d, noise="quadratic", random_state=0)
        X, y = population.sample(4, 10)
        dual = METHODS[method].fit(X, y).dual_coef_[0]
        relative = dual / dual[y == 1].sum() * np.where(y == 1, 4, -10)
        deviations.append(np.abs(relative - 1).max())
    assert deviations[0] > 0.3
    assert deviations[1] < 0.06


def angles_in_high_dimension(noise):
    population = HDLSSGeometricGenerator(50_000, c=0.6, noise=noise)
    return run_study(
        METHODS,
        population,
        n_positive=4,
        n_negative=6,
        n_repeats=4,
        n_test=1,
        **QUIETLY,
    )["angle"]


@pytest.mark.parametrize(
    "noise",
    ["gaussian", "quadratic", "diagonal", "block", "banded", "ar1", "student_t"],
)
def test_every_sample_reaches_the_limit_angle_under_diffuse_noise(noise):
    variance = 2 if noise == "quadratic" else 1
    limit = np.arccos(0.6 / np.sqrt(0.6**2 + variance * (1 / 4 + 1 / 6)))
    assert_allclose(angles_in_high_dimension(noise), limit, atol=0.02)


def test_under_common_factors_the_angle_stays_random():
    assert angles_in_high_dimension("factor")[::4].std() > 0.02


class ExactMeans(HDLSSGeometricGenerator):
    """Samples whose class means are the population's."""

    def sample(self, *sizes, **options):
        X, y = super().sample(*sizes, **options)
        sample_means = np.array([X[y == 0].mean(axis=0), X[y == 1].mean(axis=0)])
        return X - sample_means[y] + np.outer(y, self.mean_difference), y


RULES = {"diagonal": NaiveBayesLDA(), "factor": FactorModelLDA(n_factors=3)}


def error_over_bound(kind, noise, working, sizes, n_repeats, make=None):
    """Return the simulated error on the positive class, divided by its bound."""
    make = make or (ExactMeans if kind == "first" else HDLSSGeometricGenerator)
    length = 3 if kind == "first" else 4
    population = make(200, signal="sparse", c=length, delta=0, noise=noise)
    model = {"working": working, "n_factors": 3 if working == "factor" else None}
    if kind == "first":
        bound = first_kind_bound(population, **model)
    else:
        bound = second_kind_bound(population, *sizes, **model).positive
    counts = {"n_positive": sizes[0], "n_negative": sizes[1], "n_repeats": n_repeats}
    results = run_study(RULES[working], population, **counts, **QUIETLY)
    return results["error_positive"].mean() / bound


RIGHT_MODELS = [("gaussian", "diagonal"), ("gaussian", "factor"), ("factor", "factor")]
WRONG_MODELS = [("ar1", "diagonal"), ("ar1", "factor"), ("factor", "diagonal")]


@pytest.mark.parametrize("sizes", [(200, 200), (150, 300)])
@pytest.mark.parametrize("kind", ["first", "second"])
@pytest.mark.parametrize(("noise", "working"), RIGHT_MODELS)
@pytest.mark.simulation
def test_bounds_are_tight_for_the_right_model_and_many_rows(
    noise, working, kind, sizes
):
    assert 0.85 < error_over_bound(kind, noise, working, sizes, 12) < 1.25


@pytest.mark.parametrize("sizes", [(30, 30), (20, 40), (40, 20)])
@pytest.mark.parametrize("kind", ["first", "second"])
@pytest.mark.parametrize(("noise", "working"), WRONG_MODELS)
@pytest.mark.simulation
def test_bounds_hold_loosely_for_the_wrong_model(noise, working, kind, sizes):
    assert error_over_bound(kind, noise, working, sizes, 20) < 0.95


@pytest.mark.parametrize("kind", ["first", "second"])
def test_few_rows_break_the_factor_models_bounds(kind):
    assert error_over_bound(kind, "factor", "factor", (10, 10), 20) > 1.5


def test_sample_means_break_the_first_kind_of_bound():
    plain = HDLSSGeometricGenerator
    assert error_over_bound("first", "gaussian", "diagonal", (30, 30), 20, plain) > 2
