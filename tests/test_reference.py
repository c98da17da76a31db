"""Agreement with independent implementations on six public microarray sets."""

import numpy as np
import pytest

from skhdlss import DWD, FactorModelLDA, HardMarginSVM, MeanDifference, NaiveBayesLDA
from skhdlss.feature_selection import SelectFAIR, SelectHigherCriticism


@pytest.fixture(
    scope="module", params=["alon", "golub", "gravier", "pomeroy", "shipp", "west"]
)
def case(request, shared):
    data = np.load(shared / "data" / f"{request.param}.npz")
    X = data["X"]
    reference = dict(np.load(shared / "reference" / f"{request.param}.npz"))
    return (X - X.mean(0)) / X.std(0), data["y"], reference


def one_minus_cosine(u, v):
    return 1 - u @ v / np.linalg.norm(u) / np.linalg.norm(v)


@pytest.mark.parametrize("solver", ["auto", "osqp", "clarabel"])
def test_svm_is_libsvms(case, solver):
    X, y, reference = case
    svm = HardMarginSVM(solver=solver).fit(X, y)
    assert svm.solver_ == solver.replace("auto", "newton")
    assert one_minus_cosine(svm.coef_[0], reference["svm_coef"]) < 1e-7
    assert svm.intercept_[0] == pytest.approx(reference["svm_intercept"], abs=1e-5)


@pytest.mark.parametrize("solver", ["auto", "clarabel"])
@pytest.mark.parametrize(
    ("key", "options"),
    [
        ("dwd_c100_q1", {"C": "marron"}),
        ("dwd_c10000_q1", {"C": "auto"}),
        ("dwd_c10000_q2", {"q": 2}),
    ],
)
def test_dwd_is_the_cone_programs(case, solver, key, options):
    X, y, reference = case
    penalty = float(reference[f"{key}_C"])
    dwd = DWD(solver=solver, **{"C": penalty, **options}).fit(X, y)
    assert dwd.solver_ == solver.replace("auto", "newton")
    # No row lies below the knee of D/100, so the default's smaller one changes nothing.
    factor = 1e4 if dwd.C == "auto" else 1
    assert pytest.approx(factor * penalty, rel=1e-9) == dwd.C_
    assert one_minus_cosine(dwd.coef_[0], reference[f"{key}_coef"]) < 1e-7
    scale = reference["median_distance"]
    assert dwd.intercept_[0] == pytest.approx(
        reference[f"{key}_intercept"], abs=1e-5 * scale
    )


def test_naive_bayes_is_hidimdas(case):
    X, y, reference = case
    coef = NaiveBayesLDA().fit(X, y).coef_[0]
    assert one_minus_cosine(coef, reference["diagonal_coef"]) < 1e-12


@pytest.mark.parametrize("n_factors", [1, 2])
def test_factor_model_is_hidimdas(case, n_factors):
    X, y, reference = case
    lda = FactorModelLDA(n_factors=n_factors, selection=200).fit(X, y)
    top = reference["top200"]
    np.testing.assert_array_equal(lda.selected_features_, top)
    assert (
        one_minus_cosine(lda.coef_[0, top], reference[f"factor_q{n_factors}_coef"])
        < 1e-6
    )
    residuals = X[:, top] - lda.means_[np.searchsorted(lda.classes_, y)][:, top]
    loadings = lda.loadings_[top]
    fitted = loadings @ loadings.T + np.diag(lda.specific_variances_[top])
    misfit = ((np.corrcoef(residuals.T) - fitted) ** 2).sum()
    assert misfit == pytest.approx(reference[f"factor_q{n_factors}_loss"], rel=1e-6)


def test_higher_criticism_is_hidimdas(case):
    X, y, reference = case
    for estimator in SelectHigherCriticism(), DWD(selection="higher_criticism"):
        kept = estimator.fit(X, y).selected_features_
        np.testing.assert_array_equal(kept, np.sort(reference["hc_support"]))


def test_corrected_mean_difference_is_aoshima_and_yatas(case):
    X, y, reference = case
    rule = MeanDifference(intercept_rule="corrected").fit(X[::2], y[::2])
    predicted = rule.predict(X[1::2]) == rule.classes_[1]
    np.testing.assert_array_equal(predicted, reference["corrected_md_odd_rows"])


@pytest.mark.parametrize(
    "selector",
    [SelectFAIR(), SelectFAIR(k=50), SelectFAIR(n_factors=2), SelectHigherCriticism()],
    ids=repr,
)
def test_swapping_the_labels_changes_no_selection(case, selector):
    X, y, _ = case
    kept = selector.fit(X, y == y[0]).selected_features_
    np.testing.assert_array_equal(selector.fit(X, y != y[0]).selected_features_, kept)
