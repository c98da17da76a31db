import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose
from scipy import stats
from sklearn import decomposition, feature_selection, preprocessing, random_projection
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.cluster import FeatureAgglomeration
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import (
    LogisticRegression,
    Ridge,
    RidgeClassifier,
    SGDClassifier,
)
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import FeatureUnion, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC, LinearSVC

from skhdlss import DWD, DWDCV, FactorModelLDA, MeanDifference
from skhdlss.datasets import HDLSSGeometricGenerator
from skhdlss.feature_selection import SelectFAIR
from skhdlss.metrics import (
    NotLinearError,
    angle,
    angle_to_truth,
    expected_error,
    linear_direction,
    make_angle_scorer,
)

D = 30
NAMES = [f"gene{j}" for j in range(D)]
POPULATION = HDLSSGeometricGenerator(
    D, signal=np.linspace(-0.4, 0.8, D), noise=np.geomspace(0.1, 10, D), random_state=0
)
TRUTH = POPULATION.mean_difference
X, y = POPULATION.sample(16, 24)


@pytest.mark.parametrize("radians", [0, 1e-15, 1e-9, 0.3, np.pi / 2, 3])
def test_angle_is_accurate_from_zero_to_pi(radians):
    vector = np.array([np.cos(radians), np.sin(radians)])
    assert angle([5, 0], vector) == pytest.approx(radians, rel=1e-14, abs=0)
    assert angle([5, 0], -vector) == pytest.approx(np.pi - radians, abs=1e-15)


def test_angle_between_close_vectors_matches_exact_arithmetic():
    u, noise = np.random.default_rng(0).normal(size=(2, 50))
    v = u + 1e-9 * noise
    a, b = (np.array([Fraction(entry) for entry in w]) for w in (u, v))
    sine = float(1 - (a @ b) ** 2 / ((a @ a) * (b @ b))) ** 0.5
    assert angle(u, v) == pytest.approx(sine, rel=1e-6, abs=0)


@pytest.mark.parametrize(
    "u",
    [
        [1e300, 1e300],
        [1e-320, 1e-320],
        np.uint8([200, 200]),
        np.float32([[0.1, 0.1]]),
        pd.Series([True, True]),
        pd.Series([2, 2], dtype="Int64"),
    ],
)
def test_angle_ignores_scale_and_type(u):
    assert angle(u, [1, 0]) == pytest.approx(np.pi / 4, rel=1e-15)


class Differences(TransformerMixin, BaseEstimator):
    """An affine step that the library knows nothing about."""

    def fit(self, X, y=None):
        self.n_features_in_ = X.shape[1]
        return self

    def transform(self, X):
        return np.diff(X, axis=1) + 7


class Doubler(StandardScaler):
    def transform(self, X):
        return 2 * super().transform(X)


def ridge_after(*steps):
    return make_pipeline(*steps, RidgeClassifier())


LINEAR_MODELS = [
    DWD(intercept_rule="held_out", priors="empirical"),
    DWDCV(Cs=3),
    FactorModelLDA(n_factors=1, selection=10),
    make_pipeline(SelectFAIR(), MeanDifference(intercept_rule="corrected")),
    LogisticRegression(),
    LinearSVC(fit_intercept=False),
    SVC(kernel="linear"),
    SGDClassifier(random_state=0),
    LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.5),
    OneVsRestClassifier(RidgeClassifier()),
    OneVsOneClassifier(RidgeClassifier()),
    feature_selection.RFE(RidgeClassifier(), step=10),
    ridge_after("passthrough", FunctionTransformer()),
    ridge_after(StandardScaler()),
    ridge_after(StandardScaler(with_mean=False)),
    ridge_after(StandardScaler(with_std=False)),
    ridge_after(preprocessing.RobustScaler()),
    ridge_after(preprocessing.MaxAbsScaler()),
    ridge_after(preprocessing.MinMaxScaler((-2, 5))),
    ridge_after(SimpleImputer(add_indicator=True)),
    ridge_after(feature_selection.SelectKBest(k=7)),
    ridge_after(decomposition.PCA(5)),
    ridge_after(StandardScaler(), decomposition.PCA(5, whiten=True)),
    ridge_after(decomposition.IncrementalPCA(5, whiten=True)),
    ridge_after(decomposition.TruncatedSVD(5, random_state=0)),
    ridge_after(decomposition.KernelPCA(5)),
    ridge_after(decomposition.FactorAnalysis(2, tol=1)),
    ridge_after(random_projection.SparseRandomProjection(8, random_state=0)),
    ridge_after(FeatureAgglomeration(6)),
    ridge_after(Differences()),
    ridge_after(Doubler()),
    ridge_after(FrozenEstimator(StandardScaler().fit(X))),
    ridge_after(
        make_column_transformer(
            (StandardScaler(), slice(0, 9)),
            (decomposition.PCA(2), [3, 12, -1]),
            ("drop", [20]),
            remainder="passthrough",
        ).set_params(transformer_weights={"pca": 3})
    ),
    ridge_after(
        FeatureUnion(
            [("b", "drop"), ("c", "passthrough"), ("a", decomposition.PCA(3))],
            transformer_weights={"a": 4},
        )
    ),
    make_pipeline(
        make_pipeline(StandardScaler(), feature_selection.SelectKBest(k=12)),
        GridSearchCV(
            ridge_after(decomposition.PCA(whiten=True)),
            {"pca__n_components": [2, 6]},
            cv=2,
        ),
    ),
    FrozenEstimator(ridge_after(StandardScaler()).fit(X, y)),
]


@pytest.mark.parametrize("model", LINEAR_MODELS)
def test_direction_and_error_agree_with_the_models_own_scores(model):
    model = clone(model).fit(X, y)
    scorer = model.estimators_[0] if isinstance(model, OneVsOneClassifier) else model
    intercept = scorer.decision_function(np.zeros((1, D)))[0]
    gradient = scorer.decision_function(np.eye(D)) - intercept
    assert_allclose(linear_direction(model), gradient, rtol=1e-9, atol=1e-12)

    spread = np.sqrt(gradient**2 @ np.geomspace(0.1, 10, D))
    negative = stats.norm(intercept, spread).sf(0)
    positive = stats.norm(intercept + gradient @ TRUTH, spread).cdf(0)
    assert_allclose(expected_error(model, POPULATION), [negative, positive], rtol=1e-8)


@pytest.mark.parametrize(
    "model",
    [
        NearestCentroid(),
        NearestCentroid(priors="empirical", shrink_threshold=0.3),
        ridge_after(StandardScaler(), decomposition.PCA(5, whiten=True)),
    ],
)
@pytest.mark.parametrize("noise", ["diagonal", "ar1"])
def test_expected_error_is_the_error_on_new_rows(model, noise):
    population = HDLSSGeometricGenerator(D, c=0.3, noise=noise, random_state=1)
    model = clone(model).fit(*population.sample(8, 20))
    X_new, y_new = population.sample(20_000, 20_000)
    wrong = model.predict(X_new) != y_new
    for label, rate in enumerate(expected_error(model, population)):
        assert stats.binomtest(wrong[y_new == label].sum(), 20_000, rate).pvalue > 1e-3


def test_direction_passes_data_frames_and_named_columns():
    frame = pd.DataFrame(X, columns=NAMES)
    columns = make_column_transformer(
        (StandardScaler(), ["gene9", "gene2"]),
        (Doubler(), slice("gene20", "gene25")),
        remainder="passthrough",
    )
    model = ridge_after(columns, decomposition.PCA(4)).set_output(transform="pandas")
    model.fit(frame, np.where(y, "tumour", "normal"))
    scores = model.decision_function(pd.DataFrame(np.eye(D + 1, D), columns=NAMES))
    assert_allclose(linear_direction(model), scores[:-1] - scores[-1], atol=1e-12)


def test_direction_passes_an_imputer_that_drops_and_flags_columns():
    holes = X.copy()
    holes[:, 4] = holes[0, 9] = np.nan
    model = ridge_after(SimpleImputer(add_indicator=True))
    with pytest.warns(UserWarning, match="without any observed values"):
        scores = model.fit(holes, y).decision_function(np.eye(D + 1, D))
    assert_allclose(linear_direction(model), scores[:-1] - scores[-1], atol=1e-12)


def test_direction_reads_sparse_coefficients_and_leaves_the_model_alone():
    model = LogisticRegression().fit(X, y)
    expected = model.coef_[0].copy()
    linear_direction(model)[:] = 0
    assert_allclose(linear_direction(model.sparsify()), expected)


@pytest.mark.parametrize(
    "step",
    [
        preprocessing.Normalizer(),
        preprocessing.MinMaxScaler(clip=True),
        preprocessing.PolynomialFeatures(2),
        preprocessing.QuantileTransformer(n_quantiles=10),
        preprocessing.PowerTransformer(),
        preprocessing.Binarizer(),
        Nystroem(n_components=10, random_state=0),
        FunctionTransformer(np.log),
        FunctionTransformer(np.abs),
        FunctionTransformer(np.arcsinh),
        FunctionTransformer(lambda X: X - np.median(X, axis=1, keepdims=True)),
    ],
)
def test_a_step_that_is_not_affine_is_named(step):
    model = make_pipeline(make_pipeline(step), RidgeClassifier()).fit(X + 50, y)
    name = type(step).__name__
    with pytest.raises(NotLinearError, match=rf"'{name.lower()}' \({name}\) is not"):
        linear_direction(model)


@pytest.mark.parametrize(
    ("model", "error", "message"),
    [
        (ridge_after(StandardScaler()), NotFittedError, "not fitted"),
        (SVC().fit(X, y), NotLinearError, "SVC has no `coef_`"),
        (DWD(kernel="rbf").fit(X, y), NotLinearError, "DWD has no `coef_`"),
        (RidgeClassifier().fit(X, np.arange(40) % 3), ValueError, "fitted on 3"),
        (Ridge().fit(X, X[:, :2]), ValueError, "has 2 directions"),
        (
            GridSearchCV(RidgeClassifier(), {}, refit=False).fit(X, y),
            ValueError,
            "refit=False",
        ),
    ],
)
def test_a_model_without_one_direction_says_why(model, error, message):
    with pytest.raises(error, match=message):
        linear_direction(model)


def test_the_angle_has_a_sign_and_matches_a_series_by_name():
    model = RidgeClassifier().fit(pd.DataFrame(X, columns=NAMES), y)
    w = model.coef_.ravel()
    expected = np.arccos(w @ TRUTH / np.linalg.norm(w) / np.linalg.norm(TRUTH))
    assert angle_to_truth(model, TRUTH) == pytest.approx(expected)
    assert angle_to_truth(model, -TRUTH) == pytest.approx(np.pi - expected)
    named = pd.Series(TRUTH, NAMES).sort_index()
    assert make_angle_scorer(named)(model) == pytest.approx(-expected)
    with pytest.raises(ValueError, match="differ in 1 feature names, such as 'gene3'"):
        angle_to_truth(model, named.drop("gene3"))


def test_a_model_without_weights_is_at_a_right_angle_and_picks_one_class():
    model = RidgeClassifier().fit(0 * X, y)
    assert angle_to_truth(model, TRUTH) == np.pi / 2
    assert expected_error(model, POPULATION) == (0, 1)


@pytest.mark.parametrize(
    ("truth", "message"),
    [
        (np.ones(D + 1), f"`truth` has {D + 1} entries, but there are {D} features"),
        (np.zeros(D), "`truth` has zero length"),
        ([], "`truth` is empty"),
        (POPULATION, "`truth` must be a dense array of real numbers"),
    ],
)
def test_an_impossible_truth_is_named(truth, message):
    model = RidgeClassifier().fit(X, y)
    with pytest.raises(ValueError, match=message):
        angle_to_truth(model, truth)
    with pytest.raises(ValueError, match=message):
        make_angle_scorer(truth)(model, X, y)


def test_a_pickled_scorer_gives_minus_the_angle_in_other_processes():
    scorer = pickle.loads(pickle.dumps(make_angle_scorer(TRUTH)))
    scoring = {"angle": scorer, "accuracy": "accuracy"}
    results = cross_validate(
        RidgeClassifier(), X, y, scoring=scoring, n_jobs=2, return_estimator=True
    )
    angles = [angle(model.coef_, TRUTH) for model in results["estimator"]]
    assert_allclose(results["test_angle"], -np.array(angles))


@pytest.mark.parametrize("routing", [False, True])
def test_a_weighted_search_on_several_metrics_finds_the_smallest_angle(routing):
    population = HDLSSGeometricGenerator(D, noise="ar1", random_state=0)
    scoring = {
        "mean": make_angle_scorer(population.mean_difference),
        "opposite": make_angle_scorer(-population.mean_difference),
    }
    with sklearn.config_context(enable_metadata_routing=routing):
        model = RidgeClassifier()
        if routing:
            model.set_fit_request(sample_weight=True)
        search = GridSearchCV(model, {"alpha": [1e-3, 1e6]}, scoring=scoring)
        search.set_params(refit="mean", error_score="raise")
        search.fit(*population.sample(20, 20), sample_weight=np.ones(40))
    # A heavy penalty turns the ridge direction into the mean difference.
    assert search.best_params_ == {"alpha": 1e6}
    assert search.cv_results_["rank_test_opposite"].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("model", "population", "error", "message"),
    [
        (SVC(kernel="linear"), TRUTH, TypeError, "must be an HDLSSGeometricGenerator"),
        (Ridge(), POPULATION, ValueError, "Pass a classifier"),
        (RidgeClassifier(), HDLSSGeometricGenerator(9), ValueError, "population has 9"),
        (
            RidgeClassifier(),
            HDLSSGeometricGenerator(D, noise="quadratic"),
            ValueError,
            "holds for Gaussian noise",
        ),
    ],
)
def test_expected_error_refuses_what_it_cannot_know(model, population, error, message):
    with pytest.raises(error, match=message):
        expected_error(model.fit(X, y), population)
