import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_circles
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from skhdlss import DWD, DWDCV, HardMarginSVM
from tests.helpers import GEOMETRIC, INSEPARABLE, assert_close, classes

pytestmark = pytest.mark.filterwarnings(INSEPARABLE)
every_kind = pytest.mark.parametrize("kind", [*GEOMETRIC, DWDCV])


@every_kind
@pytest.mark.parametrize("sizes", [[12, 18], [7, 9, 14]])
@pytest.mark.parametrize("n_columns", [4, 200])
def test_precomputed_and_callable_inner_products_are_the_linear_kernel(
    kind, sizes, n_columns
):
    X, y = classes(sizes, n_columns, signal=0.6)
    X, y, weights = np.r_[X, X[:2]] + 1, np.r_[y, y[:2]], np.arange(32) % 5
    new = classes([20], n_columns, seed=1)[0]
    expected = kind().fit(X, y, weights).decision_function(new)
    model = kind(kernel="precomputed").fit(X @ X.T, y, weights)
    assert not hasattr(model, "coef_")
    assert_close(model.decision_function(new @ X.T), expected, 1e-7)
    model = kind(kernel=lambda a, b: a @ b.T).fit(X, y, weights)
    assert_close(model.decision_function(new), expected, 1e-7)


@every_kind
def test_precomputed_probabilities_rank_as_the_scores_do(kind):
    X, y = classes([50, 50], 2, signal=2)
    model = kind(kernel="precomputed").fit(X[:80] @ X[:80].T, y[:80])
    new = X[80:] @ X[:80].T
    order = np.argsort(model.decision_function(new))
    assert (np.diff(model.predict_proba(new)[order, 1]) > 0).all()


@every_kind
@pytest.mark.parametrize("hold", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("kernel", "function"), [("rbf", rbf_kernel), ("poly", polynomial_kernel)]
)
def test_named_kernels_are_scikit_learns(kind, hold, kernel, function):
    X, y = classes([12, 18], 50)
    X, new = 2 * X + 1, classes([20], 50, seed=1)[0]
    gamma = 1 / (50 * X.var())
    expected = kind(kernel="precomputed").fit(function(X, gamma=gamma), y)
    model = kind(kernel=kernel, coef0=1.0).fit(hold(X), y)
    assert_close(
        model.predict_proba(hold(new)),
        expected.predict_proba(function(new, X, gamma=gamma)),
        1e-7,
    )


def test_the_rbf_svm_is_svc_far_from_the_origin_too():
    X, y = make_circles(100, noise=0.05, factor=0.5, random_state=0)
    expected = SVC(C=1e8, tol=1e-10).fit(X, y).decision_function(X)
    for offset in 0, 1e6:
        model = HardMarginSVM(kernel="rbf").fit(X + offset, y)
        assert_close(model.decision_function(X + offset), expected, 1e-4)


@every_kind
def test_a_kernel_rounded_to_float32_gives_nearly_the_same_rule(kind):
    X, y = classes([30, 30], 4, signal=0.8)
    products = X @ X.T
    expected = kind().fit(X, y).decision_function(X)
    model = kind(kernel="precomputed").fit(products.astype(np.float32), y)
    assert_close(model.decision_function(products), expected, 1e-3)


def test_a_kernel_with_selection_uses_the_chosen_columns():
    X, y = classes([12, 18], 200)
    model = DWD(kernel="rbf", selection=10).fit(X, y)
    kept = X[:, model.selected_features_]
    assert_close(
        model.decision_function(X),
        DWD(kernel="rbf").fit(kept, y).decision_function(kept),
    )


def test_a_search_on_one_gram_matrix_is_the_search_on_the_features():
    X, y = classes([15, 15], 200)
    grid, options = (
        {"q": [1, 3], "C": ["auto", "marron"]},
        {"scoring": "neg_log_loss", "cv": 3},
    )
    plain = GridSearchCV(DWD(), grid, **options).fit(X, y)
    once = GridSearchCV(DWD(kernel="precomputed"), grid, **options).fit(X @ X.T, y)
    assert_close(
        once.cv_results_["mean_test_score"], plain.cv_results_["mean_test_score"]
    )


def test_a_fit_keeps_its_own_copy_and_no_earlier_attribute(wide):
    X, y = wide
    model = (
        DWD(selection=5).fit(X, y).set_params(kernel="rbf", selection=None).fit(X, y)
    )
    assert not hasattr(model, "coef_")
    assert not hasattr(model, "selected_features_")
    assert not np.shares_memory(model.X_fit_, X)


def test_what_is_no_kernel_is_refused(wide):
    X, y = wide
    for table, cause in (
        (X, "square"),
        (X[:, :20], "symmetric"),
        (cdist(X, X), "not distances"),
    ):
        with pytest.raises(ValueError, match=cause):
            DWD(kernel="precomputed").fit(table, y)
    with pytest.raises(ValueError, match="needs the features"):
        DWD(kernel="precomputed", selection=3).fit(X @ X.T, y)
    with pytest.raises(ValueError, match=r"shape \(20, 20\)"):
        DWD(kernel=lambda a, b: a).fit(X, y)
