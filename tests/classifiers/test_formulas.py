"""Each rule against its definition, computed densely."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_breast_cancer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression
from sklearn.svm import SVC

from skhdlss import (
    DWD,
    FactorModelLDA,
    HardMarginSVM,
    InseparableWarning,
    MaximalDataPiling,
    MeanDifference,
    NaiveBayesLDA,
)
from tests.helpers import GEOMETRIC, INSEPARABLE, assert_close, classes

shapes = pytest.mark.parametrize("n_columns", [4, 28, 29, 300])
svm_solvers = pytest.mark.parametrize("solver", ["auto", "osqp", "clarabel"])


def means_of(X, y):
    return np.array([X[y == label].mean(axis=0) for label in np.unique(y)])


def noise_of_means(X, y):
    return np.array(
        [X[y == k].var(axis=0, ddof=1).sum() / (y == k).sum() for k in np.unique(y)]
    )


def median_distance(X, y):
    return np.median(cdist(X, X)[y[:, None] < y])


@shapes
def test_mean_difference_bisects_the_means(n_columns):
    X, y = classes([12, 18], n_columns)
    means, model = means_of(X, y), MeanDifference().fit(X, y)
    assert_close(model.coef_[0], means[1] - means[0])
    assert_close(model.intercept_, -model.coef_ @ means.mean(axis=0))


@pytest.mark.parametrize("rule", ["standard", "corrected"])
@pytest.mark.parametrize("sizes", [[5, 20], [4, 9, 17]])
def test_mean_difference_scores_by_distance_to_the_means(rule, sizes):
    X, y = classes(sizes, 300)
    new = classes([10], 300, seed=1)[0]
    distances = cdist(new, means_of(X, y), "sqeuclidean")
    distances -= noise_of_means(X, y) * (rule == "corrected")
    scores = MeanDifference(intercept_rule=rule).fit(X, y).decision_function(new)
    differences = scores[:, None] if len(sizes) == 2 else np.diff(scores)
    assert_close(differences, -np.diff(distances) / 2)


@shapes
@pytest.mark.parametrize("rank", [None, 3])
def test_data_piling_is_the_pseudo_inverse_of_the_scatter(n_columns, rank):
    X, y = classes([12, 18], n_columns)
    if rank:
        X = X[:, :rank] @ np.random.default_rng(0).normal(size=(rank, n_columns))
    means, centred = means_of(X, y), X - X.mean(axis=0)
    normal = np.linalg.pinv(centred.T @ centred, rtol=1e-11) @ (means[1] - means[0])
    model = MaximalDataPiling().fit(X, y)
    assert_close(model.coef_[0], 2 * normal / (normal @ (means[1] - means[0])))
    assert_close(model.decision_function(means), [-1, 1])


def test_training_rows_pile_on_two_values():
    X, y = classes([12, 18], 29)
    assert_close(MaximalDataPiling().fit(X, y).decision_function(X), 2 * y - 1)


def test_data_piling_is_fishers_direction_whatever_the_columns_units():
    X, y = load_breast_cancer(return_X_y=True)
    fisher = LinearDiscriminantAnalysis().fit(X, y).coef_[0]
    units = np.geomspace(1e-6, 1e6, 30)
    coef = MaximalDataPiling().fit(X * units, y).coef_[0] * units
    assert_close(coef / np.linalg.norm(coef), fisher / np.linalg.norm(fisher))


@shapes
def test_data_piling_of_several_classes_fits_their_indicators(n_columns):
    X, y = classes([7, 9, 14], n_columns)
    expected = LinearRegression().fit(X, 2 * np.eye(3)[y] - 1)
    model = MaximalDataPiling().fit(X, y)
    assert_close(model.coef_, expected.coef_)
    assert_close(model.intercept_, expected.intercept_)


@svm_solvers
@pytest.mark.parametrize(
    ("n_rows", "n_columns"), [(30, 2), (600, 5), (30, 25), (30, 300)]
)
def test_svm_is_svc_with_a_huge_penalty(solver, n_rows, n_columns):
    X, y = classes([n_rows // 3, 2 * n_rows // 3], n_columns, n_factors=1)
    X[:, 0] += np.where(y, 1, -1) * (np.abs(X[:, 0]).max() if n_columns < 9 else 1)
    expected = SVC(kernel="linear", C=1e8, tol=1e-10).fit(X, y)
    model = HardMarginSVM(solver=solver).fit(X, y)
    assert model.separable_
    assert model.solver_ == solver.replace("auto", "newton")
    assert_close(model.coef_, expected.coef_, 1e-4)  # libsvm's kernel is float32.
    np.testing.assert_array_equal(model.support_, np.sort(expected.support_))
    assert model.margin_ == pytest.approx(1 / np.linalg.norm(expected.coef_), rel=1e-4)
    signs, dual = 2 * y - 1, model.dual_coef_[0]
    margins = signs * model.decision_function(X)
    assert margins.min() > 1 - 1e-9
    assert_close(margins[model.support_], np.ones(len(model.support_)))
    assert (signs * dual).min() >= 0
    assert abs(dual.sum()) < 1e-9 * np.abs(dual).sum()


@svm_solvers
@pytest.mark.parametrize("margin", [1e-2, 1e-4, 1e-6])
def test_svm_finds_a_narrow_margin(solver, margin):
    X = np.random.default_rng(0).normal(size=(200, 3))
    y = np.arange(200) % 2
    X[:, 0] = np.where(y, 1, -1) * (margin + np.abs(X[:, 0]) * (np.arange(200) >= 40))
    model = HardMarginSVM(solver=solver).fit(X, y)
    assert model.separable_
    assert model.margin_ == pytest.approx(margin, rel=1e-6)


@svm_solvers
@pytest.mark.parametrize("n_columns", [3, 300])
def test_soft_margin_meets_its_optimality_conditions(solver, n_columns):
    X, y = classes([20, 30], n_columns)
    X[np.argmax(y == 0)] = X[np.argmax(y)]
    weights = 1 + np.arange(50) % 3
    with pytest.warns(InseparableWarning):
        model = HardMarginSVM(solver=solver).fit(X, y, sample_weight=weights)
    penalty = 100 / median_distance(X.repeat(weights, 0), y.repeat(weights)) ** 2
    signs = 2 * y - 1
    forces = (
        signs
        * penalty
        * weights
        * np.maximum(1 - signs * model.decision_function(X), 0)
    )
    assert model.solver_ == solver.replace("auto", "newton")
    assert_close(model.coef_[0], forces @ X)
    assert abs(forces.sum()) < 1e-9 * np.abs(forces).sum()


def test_corrected_svm_adds_the_published_term():
    X, y = classes([5, 20], 300)
    standard, corrected = (
        HardMarginSVM(intercept_rule=r).fit(X, y) for r in ("standard", "corrected")
    )
    term = np.diff(noise_of_means(X, y)) / (np.diff(means_of(X, y), axis=0) ** 2).sum()
    assert_close(corrected.intercept_, standard.intercept_ + term)


@pytest.mark.parametrize("solver", ["auto", "clarabel"])
@pytest.mark.parametrize("n_columns", [2, 28, 300])
@pytest.mark.parametrize("q", [0.5, 1, 4])
@pytest.mark.parametrize(("C", "share"), [("auto", 1e-4), ("marron", 0.1)])
def test_dwd_meets_its_optimality_conditions(solver, n_columns, q, C, share):
    X, y = classes([12, 18], n_columns)
    model = DWD(C=C, q=q, class_weight={0: 3.0}, solver=solver).fit(X, y)
    knee, signs, normal = share * median_distance(X, y), 2 * y - 1, model.coef_[0]
    assert pytest.approx(q / knee ** (q + 1)) == model.C_
    distances = np.maximum(signs * model.decision_function(X), knee)
    forces = signs * np.where(y, 1, 3) * distances ** -(q + 1)
    forces /= np.abs(forces).sum()
    pull = forces @ X
    assert abs(forces.sum()) < 1e-8
    assert np.linalg.norm(normal) < 1 + 1e-12
    # Either w is the pull at unit length, or nothing pulls.
    np.testing.assert_allclose(pull, np.linalg.norm(pull) * normal, atol=1e-8)


def test_dwd_of_overlapping_classes_has_a_short_normal():
    X, y = classes([100, 100], 2)
    model = DWD().fit(X, y)
    assert np.linalg.norm(model.coef_) < 0.5
    wide = DWD().fit(X @ np.linalg.qr(classes([300], 2)[0])[0].T, y)
    assert wide.solver_ == "newton"
    assert np.linalg.norm(wide.coef_) == pytest.approx(np.linalg.norm(model.coef_))


def test_dwd_with_a_tiny_penalty_is_the_mean_difference():
    X, y = classes([15, 15], 300)
    dwd, means = DWD(C=1e-6).fit(X, y), MeanDifference().fit(X, y)
    length = np.linalg.norm(means.coef_)
    assert_close(dwd.decision_function(X), means.decision_function(X) / length)


def test_dwd_tends_to_the_svm_as_q_grows():
    X, y = classes([12, 18], 100)
    svm = HardMarginSVM().fit(X, y)
    cosines = [
        DWD(q=q).fit(X, y).coef_[0] @ svm.coef_[0] * svm.margin_ for q in (1, 10, 300)
    ]
    assert cosines[0] < cosines[1] < cosines[2]
    assert cosines[2] > 1 - 1e-4


def test_balanced_dwd_weights_each_class_by_its_size():
    X, y = classes([6, 24], 100)
    explicit = DWD(class_weight={0: 30 / 12, 1: 30 / 48}).fit(X, y)
    assert_close(DWD(class_weight="balanced").fit(X, y).coef_, explicit.coef_)


@pytest.mark.parametrize("kind", [HardMarginSVM, DWD])
def test_several_classes_are_each_against_the_rest(kind):
    X, y = classes([7, 9, 14], 100)
    model = kind().fit(X, y)
    for label in range(3):
        own = y == label
        single = HardMarginSVM()
        if kind is DWD:
            single = DWD(
                C=model.C_, class_weight={False: own.sum() / (~own).sum(), True: 1}
            )
        scores = single.fit(X, own).decision_function(X)
        gap = scores[own].mean() - scores[~own].mean()
        assert_close(model.decision_function(X)[:, label], scores / gap)


@pytest.mark.filterwarnings(INSEPARABLE)
@pytest.mark.parametrize("kind", GEOMETRIC)
@pytest.mark.parametrize("sizes", [[12, 18], [7, 9, 14]])
@shapes
def test_dual_weights_combine_the_rows_to_the_normal(kind, sizes, n_columns):
    X, y = classes(sizes, n_columns)
    X, y = np.r_[X, X[:3]] + 5, np.r_[y, y[:3]]
    model = kind().fit(X, y, sample_weight=np.arange(33) % 4)
    assert_close(model.dual_coef_ @ X, model.coef_)
    assert not model.dual_coef_[:, ::4].any()


@pytest.mark.parametrize("sizes", [[12, 18], [7, 9, 14]])
@pytest.mark.parametrize("n_columns", [10, 300])
@pytest.mark.parametrize(
    "model",
    [NaiveBayesLDA(), FactorModelLDA(n_factors=0), FactorModelLDA(n_factors=2)],
    ids=repr,
)
def test_lda_inverts_its_working_covariance(sizes, n_columns, model):
    X, y = classes(sizes, n_columns, n_factors=2)
    X = X * np.geomspace(1e-3, 1e3, n_columns) + 3
    means = means_of(X, y)
    variances = ((X - means[y]) ** 2).sum(axis=0) / (30 - len(sizes))
    model.fit(X, y)
    np.testing.assert_allclose(model.means_, means, rtol=1e-11)
    np.testing.assert_allclose(model.pooled_variances_, variances, rtol=1e-10)
    correlations = np.eye(n_columns)
    if getattr(model, "n_factors", 0):
        correlations = model.loadings_ @ model.loadings_.T + np.diag(
            model.specific_variances_
        )
    deviations = np.sqrt(variances)
    precision = np.linalg.inv(correlations)
    distances = (
        cdist(X / deviations, means / deviations, "mahalanobis", VI=precision) ** 2
    )
    scores = model.decision_function(X)
    assert_close(
        scores[:, None] if len(sizes) == 2 else np.diff(scores), -np.diff(distances) / 2
    )


@pytest.mark.parametrize(
    ("n_rows", "n_columns", "planted", "fitted"),
    [
        (80, 12, 2, 2),
        (30, 300, 3, 3),
        (30, 300, 3, 1),
        (30, 300, 0, 2),
        (66, 70, 2, 6),
        (20, 90, 2, 15),
    ],
)
def test_factor_model_is_the_fixed_point_of_the_dense_alternation(
    n_rows, n_columns, planted, fitted
):
    X, y = classes([n_rows // 2] * 2, n_columns, n_factors=planted)
    correlations = np.corrcoef((X - means_of(X, y)[y]).T)
    specific = np.full(n_columns, 0.5)
    for _ in range(500):
        values, vectors = np.linalg.eigh(correlations - np.diag(specific))
        loadings = vectors[:, -fitted:] * np.sqrt(values[-fitted:])
        previous, specific = specific, np.maximum(1 - (loadings**2).sum(axis=1), 1e-8)
        if np.abs(specific - previous).max() < 1e-8:
            break
    model = FactorModelLDA(n_factors=fitted).fit(X, y)
    assert_close(model.loadings_ @ model.loadings_.T, loadings @ loadings.T, 1e-3)
    assert_close(model.specific_variances_, specific, 1e-3)


@pytest.mark.parametrize("planted", [0, 1, 4])
@pytest.mark.parametrize(("n_rows", "n_columns"), [(40, 1000), (100, 3000)])
def test_the_automatic_number_of_factors_is_the_planted_one(planted, n_rows, n_columns):
    X, y = classes([n_rows // 2] * 2, n_columns, n_factors=planted)
    assert FactorModelLDA().fit(X, y).n_factors_ == planted


@pytest.mark.parametrize(("n_rows", "n_columns"), [(150, 1000), (300, 200)])
def test_svm_separates_spectra_under_a_large_varying_baseline(n_rows, n_columns):
    X, y = classes([n_rows // 2] * 2, n_columns, signal=0.5)
    heights = 1 + 0.1 * np.random.default_rng(0).normal(size=(n_rows, 1))
    X += 1e6 * heights * np.linspace(1, 2, n_columns)
    model = HardMarginSVM().fit(X, y)
    assert model.separable_
    assert model.score(X, y) == 1


@pytest.mark.parametrize("n_columns", [60, 100])
def test_many_factors_for_the_columns_still_reach_a_fixed_point(n_columns):
    X, y = np.random.default_rng(0).normal(size=(70, n_columns)), np.arange(70) % 2
    X[0] *= 100
    model = FactorModelLDA().fit(X, y)
    residual = np.corrcoef((X - means_of(X, y)[y]).T) - np.diag(
        model.specific_variances_
    )
    strengths = (model.loadings_**2).sum(axis=0)
    assert model.n_factors_ > 5
    assert_close(residual @ model.loadings_, model.loadings_ * strengths, 1e-5)
