import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, optimize
from scipy.stats import norm

from skhdlss.datasets import HDLSSGeometricGenerator
from skhdlss.theory import (
    bayes_error,
    consistency_threshold,
    first_kind_bound,
    limit_angle,
    second_kind_bound,
)
from tests.helpers import traced

D = 60
RNG = np.random.default_rng(0)
SIGNAL = 0.8 * RNG.normal(size=D)
LOADINGS = RNG.normal(size=(D, 2)) / 2
SPECIFIC = RNG.uniform(0.5, 2, size=D)
FACTORS = {"loadings": LOADINGS, "specific_variances": SPECIFIC}
FACTOR_MATRIX = LOADINGS @ LOADINGS.T + np.diag(SPECIFIC)


@pytest.mark.parametrize(
    ("c", "printed"),
    [(0, np.pi / 2), (0.5, 0.7297), (1, 0.4205), (10, 0.0447), (np.inf, 0)],
)
def test_limit_angle_matches_the_papers_values(c, printed):
    assert limit_angle(c, 2, 20, 20) == pytest.approx(printed, abs=5e-5)


def test_limit_angle_for_unequal_classes_and_for_a_huge_signal():
    assert limit_angle(1, 3, 4, 12) == pytest.approx(np.pi / 4)
    assert limit_angle(1e200, 1, 2, 2) == pytest.approx(1e-200, abs=0)


@pytest.mark.parametrize("method", ["md", "svm", "mdp", "dwd"])
def test_thresholds_match_the_theorems_in_either_order(method):
    expected = np.sqrt(7) / 2 if method == "dwd" else np.sqrt(3) / 2
    assert consistency_threshold(method, 4, 4, 16) == pytest.approx(expected)
    assert consistency_threshold(method, 4, 16, 4) == pytest.approx(expected)
    assert consistency_threshold(method, 4, 7, 7) == 0


def dense_bounds(v, truth, working, n_positive, n_negative):
    """Both bounds from full matrices, the second in the paper's arrangement."""
    spectrum = linalg.eigvalsh(truth, working)
    c, K = np.sqrt(v @ np.linalg.solve(truth, v)), spectrum[-1] / spectrum[0]
    gamma, s = spectrum.sum(), v @ np.linalg.solve(working, v)
    bounds = [norm.sf(c * np.sqrt(K) / (1 + K))]
    for n0, n1 in [(n_negative, n_positive), (n_positive, n_negative)]:
        n = n0 + n1
        k = n0 * n1 / (gamma * n)
        numerator = np.sqrt(k) * s + np.sqrt(gamma / (n * n0 * n1)) * (n0 - n1)
        bounds.append(norm.sf(numerator / (2 * np.sqrt(spectrum[-1] * (1 + k * s)))))
    return bounds


def both_bounds(population, n_positive, n_negative, **working):
    second = second_kind_bound(population, n_positive, n_negative, **working)
    return [first_kind_bound(population, **working), *second]


@pytest.mark.parametrize(
    ("working", "matrix"),
    [
        ("diagonal", None),
        (SPECIFIC, np.diag(SPECIFIC)),
        (FACTORS, FACTOR_MATRIX),
        (FACTOR_MATRIX, FACTOR_MATRIX),
        (
            HDLSSGeometricGenerator(D, noise="ar1").covariance,
            linalg.toeplitz(0.5 ** np.arange(D)),
        ),
    ],
    ids=["diagonal", "variances", "factors", "matrix", "operator"],
)
@pytest.mark.parametrize("noise", ["diagonal", "block", "banded", "ar1", "factor"])
def test_bounds_match_a_dense_computation(noise, working, matrix):
    population = HDLSSGeometricGenerator(D, signal=SIGNAL, noise=noise)
    truth = population.covariance @ np.eye(D)
    matrix = np.diag(np.diag(truth)) if matrix is None else matrix
    assert_allclose(
        both_bounds(population, 12, 20, working=working),
        dense_bounds(SIGNAL, truth, matrix, 12, 20),
        rtol=1e-6,
    )


@pytest.mark.parametrize("n_features", [1, 2, 3, 200])
@pytest.mark.parametrize("scale", [1e-8, 1, 1e8])
def test_the_right_model_reaches_the_bayes_error_in_any_units(n_features, scale):
    variances = scale**2 * np.geomspace(1e-6, 1e6, n_features)
    signal = 3 * np.sqrt(variances / n_features)
    population = HDLSSGeometricGenerator(n_features, signal=signal, noise=variances)
    assert bayes_error(population) == pytest.approx(norm.sf(1.5))
    for working in ("diagonal", "factor", 7 * variances):
        bounds = both_bounds(population, 10**12, 10**12, working=working)
        assert_allclose(bounds, norm.sf(1.5), rtol=1e-8)


def test_a_fitted_factor_model_recovers_a_true_one():
    population = HDLSSGeometricGenerator(D, signal=SIGNAL, noise=FACTORS)
    assert_allclose(
        both_bounds(population, 12, 20, working="factor"),
        dense_bounds(SIGNAL, FACTOR_MATRIX, FACTOR_MATRIX, 12, 20),
        rtol=1e-6,
    )
    no_factors = both_bounds(population, 12, 20, working="factor", n_factors=0)
    assert no_factors == both_bounds(population, 12, 20)


def test_too_few_factors_are_fitted_as_a_general_optimiser_fits_them():
    deviations = np.sqrt(np.diag(FACTOR_MATRIX))
    correlation = FACTOR_MATRIX / np.outer(deviations, deviations)

    def misfit(loading):
        residual = np.outer(loading, loading) - correlation
        np.fill_diagonal(residual, 0)
        return np.sum(residual**2), 4 * residual @ loading

    start = np.linalg.eigh(correlation)[1][:, -1]
    loading = optimize.minimize(misfit, start, jac=True, tol=1e-9).x * deviations
    working = np.outer(loading, loading)
    np.fill_diagonal(working, deviations**2)
    population = HDLSSGeometricGenerator(D, signal=SIGNAL, noise=FACTORS)
    assert_allclose(
        both_bounds(population, 12, 20, working="factor", n_factors=1),
        dense_bounds(SIGNAL, FACTOR_MATRIX, working, 12, 20),
        rtol=1e-5,
    )


def test_bounds_at_ten_thousand_features_match_the_ar1_spectrum_in_little_memory():
    # For rho = 1/2 the eigenvalues fill (1/3, 3), and a spike has c² = |v|²/(1 − rho²).
    d = 10_000
    population = HDLSSGeometricGenerator(d, signal="spike", c=0.1, noise="ar1")
    population.sample(1, 1)  # Imports are not measured.
    peak, bounds = traced(lambda: both_bounds(population, 100, 100))
    second = 100 / (2 * np.sqrt(3 * (100 + d / 50)))
    expected = [0.3 * np.sqrt(100 / 0.75), second, second]
    assert_allclose(norm.isf(bounds), expected, rtol=2e-6)
    assert peak < 30 * 8 * d


def test_second_kind_bound_is_the_simulated_error_where_the_printed_one_is_not():
    # The rule with the true covariance I, from the exact law of the sample means.
    d, n0, n1, s = 2000, 20, 30, 80
    population = HDLSSGeometricGenerator(d, c=0.2)
    noise = np.random.default_rng(0).normal(size=(2, 500, d))
    mean0, mean1 = noise[0] / n0**0.5, population.mean_difference + noise[1] / n1**0.5
    w, middle = mean1 - mean0, (mean0 + mean1) / 2
    simulated = norm.sf(np.sum(w * middle, axis=1) / np.linalg.norm(w, axis=1)).mean()
    bound = second_kind_bound(population, n_positive=n1, n_negative=n0)
    assert bound.negative == pytest.approx(simulated, rel=0.1)

    k = n0 * n1 / (d * (n0 + n1))
    numerator = k**0.5 * s + (d / ((n0 + n1) * n0 * n1)) ** 0.5 * (n1 - n0)
    assert norm.sf(numerator / (2 * np.sqrt((1 + k) * s))) > 4 * simulated


def test_second_kind_bound_claims_nothing_for_a_class_below_the_threshold():
    threshold = consistency_threshold("md", 1, 10, 40)
    below, above = (
        second_kind_bound(HDLSSGeometricGenerator(c=threshold * factor), 10, 40)
        for factor in (0.999, 1.001)
    )
    assert below.positive == 1
    assert 0.49 < above.positive < 0.5


POPULATION = HDLSSGeometricGenerator(4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: limit_angle(-1, 1, 5, 5), "`signal_strength` must be a number"),
        (lambda: limit_angle(np.nan, 1, 5, 5), "`signal_strength` must be a number"),
        (lambda: limit_angle(1, 0, 5, 5), "`noise_variance` must be a number"),
        (lambda: limit_angle(1, 1, 0, 5), "`n_positive` must be an integer"),
        (lambda: consistency_threshold("lda", 1, 5, 5), "'md' or .* got 'lda'"),
        (
            lambda: bayes_error(HDLSSGeometricGenerator(noise="student_t")),
            "holds for Gaussian noise; got `noise='student_t'`",
        ),
        (lambda: first_kind_bound(POPULATION, working="full"), "got 'full'"),
        (lambda: first_kind_bound(POPULATION, n_factors=2), "needs `working='factor'`"),
        (
            lambda: first_kind_bound(POPULATION, working="factor", n_factors=5),
            "at most 4",
        ),
        (
            lambda: second_kind_bound(POPULATION, 5, 5, working=2 - np.eye(4)),
            "`working` is not positive definite: its smallest eigenvalue is -1",
        ),
    ],
)
def test_impossible_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
