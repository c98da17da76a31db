from itertools import permutations

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist, pdist

from skhdlss import DWD, HDLSSGeometricGenerator, MeanDifference
from skhdlss._data import Labels, read_matrix
from skhdlss._linalg import row_space
from skhdlss.inspection import diagnose_geometry
from skhdlss.inspection._moments import estimate_moments
from skhdlss.metrics import angle_to_truth, expected_error
from tests.helpers import traced


def numbers(report):
    return [
        report.noise_variance,
        report.signal_strength,
        report.diffusion_ratio,
        report.distance_spread,
        report.noise_along_signal,
    ]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("n_features", [3, 40])
def test_estimates_equal_averages_over_distinct_rows(n_features, sign):
    rng = np.random.default_rng(0)
    A, B = rng.exponential(size=(6, n_features)), rng.normal(size=(3, n_features))
    codes = np.repeat([sign > 0, sign < 0], [6, 3]).astype(int)
    space = row_space(read_matrix(np.vstack([A, B])))
    found = estimate_moments(space, Labels(codes, np.ones(9), np.arange(2)))

    pairs = list(permutations(B, 2))
    within = [(a - b, c - d) for a, b, c, d in permutations(A, 4)]
    across = [(a - b, c - d) for a, b in permutations(A, 2) for c, d in pairs]

    def pooled(kernel):
        means = [np.mean([kernel(*u) for u in each]) / 4 for each in (within, across)]
        return np.average(means, weights=[6 * 3 / 2, 5 * 2])

    assert_allclose(found.trace_of_square, pooled(lambda u, v: (u @ v) ** 2))
    assert_allclose(found.square_of_trace, pooled(lambda u, v: (u @ u) * (v @ v)))
    signal = [(a - c) @ (b - d) for a, b in permutations(A, 2) for c, d in pairs]
    assert_allclose(found.squared_signal, np.mean(signal))
    along = [
        ((a - b) @ (c - e)) * ((a - b) @ (d - f)) / 2
        for a, b, c, d in permutations(A, 4)
        for e, f in pairs
    ]
    assert_allclose(found.signal_noise, np.mean(along))


@pytest.mark.parametrize("noise", ["gaussian", "quadratic", "student_t", "block"])
def test_the_true_parameters_and_angle_are_recovered(noise):
    population = HDLSSGeometricGenerator(2000, c=0.6, noise=noise, random_state=0)
    covariance = population.covariance @ np.eye(2000)
    v, trace = population.mean_difference, covariance.trace()
    samples = [population.sample(10, 20) for _ in range(40)]
    reports = [diagnose_geometry(X, y) for X, y in samples]
    truths = {
        "noise_variance": trace / 2000,
        "squared_signal_strength": 0.36,
        "diffusion_ratio": np.sum(covariance**2) / trace**2,
        "noise_along_signal": v @ covariance @ v / (v @ v * trace),
    }
    for name, truth in truths.items():
        estimates = np.array([getattr(report, name) for report in reports])
        assert abs(estimates.mean() - truth) < 3.5 * estimates.std() / 40**0.5, name
        assert estimates.std() < 0.6 * truth, name
    angles = [angle_to_truth(DWD().fit(X, y), v) for X, y in samples[:10]]
    predicted = [report.predicted_angle for report in reports]
    assert np.mean(predicted) == pytest.approx(np.mean(angles), abs=0.02)
    assert all(report.theory_applies for report in reports)


def test_noise_is_seldom_taken_for_signal():
    population = HDLSSGeometricGenerator(300, c=0, random_state=0)
    reports = [diagnose_geometry(*population.sample(8, 8)) for _ in range(200)]
    quiet = [report for report in reports if not report.signal_detected]
    assert 185 < len(quiet) < 200
    assert all(report.noise_along_signal is None for report in quiet)
    assert "no further apart than noise" in quiet[0].summary
    assert max(report.predicted_angle for report in reports) == np.pi / 2


@pytest.mark.parametrize("n_features", [4, 200])
def test_distances_and_spectrum_are_the_dense_ones(wide, n_features):
    X, y = wide[0][:, :n_features], wide[1]
    A, B = X[y == 0], X[y == 1]
    report = diagnose_geometry(X, y)
    expected = pdist(A), pdist(B), cdist(A, B).ravel()
    for found, distances in zip(report.distances, expected, strict=True):
        assert_allclose(np.sort(found), np.sort(distances) / n_features**0.5)
    relative = [each / each.mean() for each in expected[:2]]
    assert_allclose(report.distance_spread, np.std(relative))
    values = np.linalg.svdvals(np.vstack([A - A.mean(0), B - B.mean(0)]))[:18] ** 2
    assert_allclose(report.eigenvalue_shares, values / values.sum())


@pytest.mark.parametrize("signal", ["dense", "spike"])
def test_a_factor_breaks_the_second_condition_only_along_the_signal(signal):
    loadings = np.full((2000, 1), 0.5)
    noise = {"loadings": loadings, "specific_variances": np.full(2000, 0.75)}
    population = HDLSSGeometricGenerator(signal=signal, noise=noise, random_state=0)
    report = diagnose_geometry(*population.sample(50, 50))
    is_along = signal == "dense"
    assert report.noise_along_signal == pytest.approx(0.25 * is_along, abs=0.06)
    assert ("signal_noise" in report.problems) == is_along


def test_strong_factors_are_flagged():
    population = HDLSSGeometricGenerator(2000, noise="factor", random_state=0)
    for _ in range(10):
        report = diagnose_geometry(*population.sample(20, 20))
        assert "factors" in report.problems
        assert "does not apply" in str(report)


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        (lambda X, y: X, set()),
        (lambda X, y: X[:, :100], {"dimension"}),
        (lambda X, y: X * np.r_[3, np.ones(39)][:, None], {"distances"}),
        (lambda X, y: X * (1 + y[:, None]), {"variances"}),
    ],
)
def test_each_broken_assumption_is_named(damage, expected):
    X, y = HDLSSGeometricGenerator(2000, c=0.5, random_state=0).sample(20, 20)
    assert set(diagnose_geometry(damage(X, y), y).problems) == expected


@pytest.mark.parametrize(
    ("c", "advice", "losers"),
    [
        (0.25, "below both thresholds", [True, True]),
        (0.5, "between the thresholds", [False, True]),
        (1.0, "not far above", [False, False]),
        (2.0, "should serve", [False, False]),
    ],
)
def test_the_advice_matches_what_the_classifiers_do(c, advice, losers):
    population = HDLSSGeometricGenerator(10_000, c=c, random_state=0)
    X, y = population.sample(n_positive=5, n_negative=30)
    report = diagnose_geometry(X, np.array(["common", "rare"])[y])
    expected = np.sqrt([1 / 5 - 1 / 30, 6**0.5 / 5 - 1 / 30])
    assert_allclose([report.threshold, report.dwd_threshold], expected, rtol=0.01)
    assert advice in " ".join(report.summary.split())
    assert report.change_intercept == ("held_out" in report.summary) == (c < 2)
    assert report.summary.count("'rare'") == 1 + report.change_intercept
    fits = MeanDifference().fit(X, y), DWD(C="marron").fit(X, y)
    assert [expected_error(fit, population).positive > 0.5 for fit in fits] == losers


def test_unequal_variances_call_for_another_intercept_with_equal_classes():
    population = HDLSSGeometricGenerator(5000, c=0.15, random_state=0)
    (X, y), (X_new, y_new) = population.sample(10, 10), population.sample(20, 20)
    assert not diagnose_geometry(X, y).change_intercept
    X[y == 0] *= 2
    X_new[y_new == 0] *= 2
    assert "mean of class 0 is the noisier" in diagnose_geometry(X, y).summary
    assert MeanDifference().fit(X, y).predict(X_new).all()


@pytest.mark.parametrize("n_features", [5, 200])
@pytest.mark.parametrize(
    ("store", "unit"),
    [
        (lambda X: X.astype(np.uint8), 1),
        (lambda X: X + 1e8, 1),
        (lambda X: X * 1e-8, 1e-8),
        (pd.DataFrame, 1),
        (sparse.csr_array, 1),
        (lambda X: da.from_array(X, chunks=(10, 100)), 1),
    ],
)
def test_storage_and_units_do_not_matter(wide, store, unit, n_features):
    X, y = np.round(20 * wide[0].clip(0))[:, :n_features], wide[1]
    expected = np.multiply(numbers(diagnose_geometry(X, y)), [unit**2, unit, 1, 1, 1])
    assert_allclose(numbers(diagnose_geometry(store(X), y)), expected, rtol=1e-9)


@pytest.mark.parametrize("shape", [(50_000, 5), (10, 50_000)])
def test_no_square_of_the_long_side_is_formed(shape):
    X, y = np.random.default_rng(0).normal(size=shape), np.arange(shape[0]) % 2
    peak, report = traced(lambda: diagnose_geometry(X, y))
    assert peak < 60e6
    assert report.noise_variance == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda X, y: (X, np.arange(20) % 5), "two classes; `y` has 5"),
        (lambda X, y: (X[:6], y[:6]), "got 3 and 3"),
        (lambda X, y: (X, np.arange(20) == 0), "got 19 and 1"),
        (lambda X, y: (X.T, y), r"X\.T"),
        (lambda X, y: (X * np.nan, y), "NaN"),
        (lambda X, y: (0 * X, y), "do not vary"),
        (lambda X, y: (np.outer(y, X[0]), y), "do not vary"),
        (lambda X, y: (np.outer(y, X[0, :3]), y), "do not vary"),
    ],
)
def test_errors_name_their_cause(wide, damage, message):
    with pytest.raises(ValueError, match=message):
        diagnose_geometry(*damage(*wide))
