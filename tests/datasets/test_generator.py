import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, stats
from scipy.sparse.linalg import LinearOperator

from skhdlss.datasets import HDLSSGeometricGenerator, make_hdlss_classification
from tests.helpers import traced

D = 12
LOADINGS = np.random.default_rng(0).normal(size=(D, 2))
SPECIFIC = np.linspace(0.2, 3, D)
FACTOR_MATRIX = LOADINGS @ LOADINGS.T + np.diag(SPECIFIC)
PAIRED = np.kron([[1, 1], [1, 3]], np.eye(D // 2))
NAMED = [
    "gaussian",
    "quadratic",
    "diagonal",
    "block",
    "banded",
    "ar1",
    "student_t",
    "factor",
]


def equicorrelated(size, rho):
    return (1 - rho) * np.eye(size) + rho


# Each noise, its parameters, and its covariance written out in full.
CASES = {
    "gaussian": ("gaussian", {"variance": 4}, 4 * np.eye(D)),
    "quadratic": ("quadratic", None, PAIRED),
    "diagonal": ("diagonal", {"variances": SPECIFIC}, np.diag(SPECIFIC)),
    "block": (
        "block",
        {"block_size": 5, "rho": -0.2},
        linalg.block_diag(*(equicorrelated(size, -0.2) for size in (5, 5, 2))),
    ),
    "one block": ("block", {"block_size": 99}, equicorrelated(D, 0.5)),
    "banded": ("banded", None, linalg.toeplitz([1, 0.5, 0.25] + [0] * (D - 3))),
    "all bands": (
        "banded",
        {"correlations": [0.3] * 20},
        equicorrelated(D, 0.3),
    ),
    "ar1": ("ar1", {"rho": -0.8}, linalg.toeplitz((-0.8) ** np.arange(D))),
    "student_t": ("student_t", {"df": 12}, np.eye(D)),
    "loadings": (
        {"loadings": LOADINGS, "specific_variances": SPECIFIC},
        None,
        FACTOR_MATRIX,
    ),
    "matrix": (pd.DataFrame(FACTOR_MATRIX), None, FACTOR_MATRIX),
    "variances": (list(SPECIFIC), None, np.diag(SPECIFIC)),
    "operator": (
        HDLSSGeometricGenerator(D, noise="quadratic").covariance,
        None,
        PAIRED,
    ),
}


@pytest.fixture(params=CASES)
def case(request):
    noise, params, matrix = CASES[request.param]
    population = HDLSSGeometricGenerator(
        D, signal=np.arange(D) - 3, noise=noise, noise_params=params, random_state=0
    )
    return population, matrix


def test_population_knows_its_covariance_and_bayes_direction(case):
    population, matrix = case
    covariance, v = population.covariance, np.arange(D) - 3
    assert isinstance(covariance, LinearOperator)
    assert_allclose(covariance @ np.eye(D), matrix, atol=1e-14)
    assert_allclose(covariance.T @ v, matrix @ v, atol=1e-12)
    assert_allclose(v @ covariance, matrix @ v, atol=1e-12)
    assert_allclose(population.bayes_direction, np.linalg.solve(matrix, v), atol=1e-11)
    assert population.noise_variance == pytest.approx(np.trace(matrix) / D)


def test_rows_have_the_stated_means_and_covariance(case):
    population, matrix = case
    n = 20_000
    X, y = population.sample(n, n)
    noise = X - np.outer(y, np.arange(D) - 3)
    for rows in (noise[y == 1], noise[y == 0]):
        assert np.all(np.abs(rows.mean(0)) < 4.5 * np.sqrt(np.diag(matrix) / n))
        moments = rows.T @ rows / n
        standard_errors = np.sqrt(((rows**2).T @ rows**2 / n - moments**2) / n)
        assert np.all(np.abs(moments - matrix) < 4.5 * standard_errors)


def test_quadratic_noise_follows_the_paper():
    population = HDLSSGeometricGenerator(1000, noise="quadratic", random_state=0)
    z, partner = np.hsplit(population.sample(0, 200)[0], 2)
    assert_allclose(partner, z**2 + z - 1, atol=1e-14)
    assert stats.kstest(z.ravel(), "norm").pvalue > 0.01


def test_student_t_noise_has_heavy_tails():
    X, _ = make_hdlss_classification(0, 50, noise="student_t", random_state=0)
    assert stats.kstest(X.ravel(), stats.t(5, scale=np.sqrt(3 / 5)).cdf).pvalue > 0.01


def test_factor_noise_has_the_stated_factors_whatever_the_seed():
    params = {"n_factors": 2, "communality": 0.3}
    first, second = (
        HDLSSGeometricGenerator(
            50, noise="factor", noise_params=params, random_state=seed
        ).covariance
        @ np.eye(50)
        for seed in (0, 1)
    )
    assert_array_equal(first, second)
    assert_allclose(np.diag(first), 1)
    eigenvalues = np.linalg.eigvalsh(first)
    assert_allclose(eigenvalues[:-2], 0.7)
    assert np.all(eigenvalues[-2:] > 5)


@pytest.mark.parametrize("noise", NAMED)
def test_rows_form_a_simplex_unless_they_share_factors(noise):
    population = HDLSSGeometricGenerator(50_000, noise=noise, random_state=0)
    X, _ = population.sample(0, 6)
    gram = X @ X.T / (50_000 * population.noise_variance)
    assert (np.abs(gram - np.eye(6)).max() < 0.06) == (noise != "factor")


@pytest.mark.parametrize("noise", NAMED)
def test_memory_is_linear_in_the_dimension(noise):
    HDLSSGeometricGenerator(10, noise=noise).sample()  # Imports are not measured.

    def use():
        population = HDLSSGeometricGenerator(200_000, noise=noise, random_state=0)
        population.sample(2, 2)
        return population.covariance @ population.bayes_direction

    peak, restored = traced(use)
    assert peak < 30 * 8 * 200_000
    assert_allclose(restored, 1, rtol=1e-7)


@pytest.mark.parametrize("noise", sorted(set(NAMED) - {"quadratic"}))
def test_one_feature_is_enough(noise):
    population = HDLSSGeometricGenerator(1, noise=noise, random_state=0)
    assert_allclose(population.bayes_direction, [1])
    assert population.sample(0, 5000)[0].var() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({}, [1] * 9),
        ({"c": 0}, [0] * 9),
        ({"signal": "spike", "c": 2, "delta": 1}, [18] + [0] * 8),
        ({"signal": "sparse"}, [3**0.5] * 3 + [0] * 6),
        ({"signal": "sparse", "n_informative": 4}, [1.5] * 4 + [0] * 5),
        ({"signal": np.uint8([30, 40] + [0] * 7)}, [30, 40] + [0] * 7),
        ({"signal": [3, -4] + [0] * 7, "c": 10, "delta": 0}, [6, -8] + [0] * 7),
    ],
)
def test_mean_difference_has_the_stated_shape_and_length(params, expected):
    population = HDLSSGeometricGenerator(9, **params)
    assert_allclose(population.mean_difference, expected)
    assert population.signal_strength == pytest.approx(np.linalg.norm(expected) / 3)


@pytest.mark.parametrize("seed", [int, np.random.default_rng, np.random.RandomState])
def test_each_call_draws_new_rows_and_a_seed_repeats_the_sequence(seed):
    first, second = (HDLSSGeometricGenerator(5, random_state=seed(7)) for _ in range(2))
    samples = [first.sample(2, 2)[0] for _ in range(2)]
    assert not np.isin(samples[0], samples[1]).any()
    second.sample(random_state=1)  # A call with its own seed leaves the sequence alone.
    assert_array_equal(samples, [second.sample(2, 2)[0] for _ in range(2)])


@pytest.mark.parametrize("noise", NAMED)
def test_a_pickle_continues_the_sequence(noise):
    population = HDLSSGeometricGenerator(6, noise=noise, random_state=0)
    population.sample()
    copy = pickle.loads(pickle.dumps(population))
    assert_array_equal(copy.sample()[0], population.sample()[0])


def test_the_truth_cannot_go_stale():
    signal = np.ones(4)
    population = HDLSSGeometricGenerator(4, signal=signal)
    signal[0] = 9
    assert_array_equal(population.mean_difference, 1)
    with pytest.raises(ValueError, match="read-only"):
        population.mean_difference[0] = 9
    with pytest.raises(dataclasses.FrozenInstanceError):
        population.c = 2
    variant = dataclasses.replace(population, signal="dense", c=2)
    assert_allclose(variant.mean_difference, 2)


def test_the_one_call_form_is_a_first_sample():
    params = {"signal": "spike", "noise": "ar1", "random_state": 3}
    X, y, population = make_hdlss_classification(
        2, 3, 10, return_population=True, **params
    )
    twin = HDLSSGeometricGenerator(10, **params)
    assert_array_equal(X, twin.sample(2, 3)[0])
    assert_array_equal(y, [1, 1, 0, 0, 0])
    assert_array_equal(population.sample()[0], twin.sample()[0])


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"n_features": 0}, "`n_features` must be an integer of at least 1; got 0"),
        ({"n_features": 2.5}, "`n_features` must be an integer"),
        ({"n_features": 7, "noise": "quadratic"}, "must be even; got 7"),
        ({"c": -1}, r"`c` must be a number in \[0, inf\); got -1"),
        ({"delta": np.nan}, "`delta` must be a number"),
        ({"signal": "flat"}, "`signal` must be one of .* got 'flat'"),
        ({"signal": [1, 2]}, "has 2 entries, but there are 10 features"),
        ({"signal": np.ones((2, 5))}, r"must be a vector; got shape \(2, 5\)"),
        ({"signal": [np.nan] * 10}, "NaN or infinity"),
        ({"signal": [1j] * 10}, "real numbers"),
        ({"signal": [0] * 10, "c": 1}, "`signal` has zero length"),
        ({"signal": [1] * 10, "delta": 0.2}, "no effect on a given signal"),
        ({"n_informative": 3}, "needs `signal='sparse'`"),
        ({"signal": "sparse", "n_informative": 11}, "at most `n_features=10`"),
        ({"noise": "pink"}, "`noise` must be one of .* got 'pink'"),
        ({"noise_params": 0.5}, "must be a dict"),
        ({"noise": "ar1", "noise_params": {"r": 0.1}}, r"takes \['rho'\]"),
        ({"noise": "student_t", "noise_params": {"df": 2}}, r"`df` .* \(2, inf\)"),
        ({"noise": np.eye(3)}, r"must have shape \(10, 10\)"),
        ({"noise": np.tri(10)}, "not symmetric"),
        ({"noise": np.eye(10), "noise_params": {"rho": 0}}, "takes no `noise_params`"),
        ({"noise": {"loadings": np.ones(10)}}, "needs the keys"),
        (
            {"noise": {"loadings": np.ones((2, 10)), "specific_variances": 1}},
            r"must have shape \(10, n_factors\)",
        ),
        ({"random_state": "a"}, "`random_state` must be an integer"),
    ],
)
def test_impossible_arguments_are_named(params, message):
    with pytest.raises(ValueError, match=message):
        HDLSSGeometricGenerator(**{"n_features": 10, **params})


@pytest.mark.parametrize(
    ("noise", "params"),
    [
        ("ar1", {"rho": 1}),
        ("block", {"block_size": 5, "rho": -0.25}),
        ("banded", {"correlations": 0.6}),
        ("diagonal", {"variances": np.arange(10)}),
        (equicorrelated(10, -0.5), None),
        ({"loadings": np.ones(10), "specific_variances": 0}, None),
    ],
)
def test_a_covariance_must_be_positive_definite(noise, params):
    with pytest.raises(ValueError, match="not positive definite"):
        HDLSSGeometricGenerator(10, noise=noise, noise_params=params)


def test_class_sizes_must_be_counts():
    with pytest.raises(ValueError, match="`n_negative` must be an integer"):
        HDLSSGeometricGenerator(10).sample(5, -1)
