import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler
from sklearn.svm import SVC

from skhdlss import (
    DWD,
    AutoDiscriminant,
    HardMarginSVM,
    HDLSSGeometricGenerator,
    MeanDifference,
    NaiveBayesLDA,
    SignatureClassifier,
)
from skhdlss.inspection import rank_features

NAMES = [f"x{column}" for column in range(200)]


def rank(estimator, X, y, n_subsamples=6, **options):
    return rank_features(
        estimator, X, y, n_subsamples=n_subsamples, random_state=0, **options
    )


def subsamples(y, n_subsamples, **options):
    """Return the rows of each subsample, as an estimator is given them."""
    seen = []

    class Recorder(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            seen.append(X[:, 0])
            self.coef_ = np.ones(1)
            return self

    rank(Recorder(), np.arange(len(y))[:, None], y, n_subsamples, **options)
    return seen[1:]


@pytest.mark.parametrize(
    "estimator",
    [DWD(), NaiveBayesLDA(), make_pipeline(StandardScaler(), DWD())],
    ids=str,
)
def test_a_planted_sparse_signal_is_recovered(estimator):
    signal = np.zeros(2000)
    planted = np.arange(10) * 199
    signal[planted] = [2, -2] * 5
    X, y = HDLSSGeometricGenerator(signal=signal, random_state=0).sample(30, 30)
    ranking = rank(estimator, X, y, 30, top_k=10, feature_names=range(2000))
    top, rest = ranking[:10].sort_index(), ranking[10:]
    assert_array_equal(top.index, planted)
    assert_array_equal(np.sign(top["weight"]), np.sign(signal[planted]))
    assert (top["sign_agreement"] == 1).all()
    assert top["top_k_frequency"].min() > 0.6 > rest["top_k_frequency"].max()


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("steps", [[], [StandardScaler()]], ids=len)
@pytest.mark.parametrize(
    "blend", [AutoDiscriminant(), SignatureClassifier(n_features=3)]
)
def test_a_blend_on_ranks_is_ranked_by_its_mean_slopes(blend, steps, n_classes):
    X, y = np.random.default_rng(0).normal(size=(60, 300)), np.arange(60) % n_classes
    X[:, :3] += 3 * (y[:, None] == [0, 1, 1])
    ranking = rank(make_pipeline(*steps, blend), X, y, top_k=3)
    top = (ranking.loc[1] if n_classes > 2 else ranking)[:3].sort_index()
    assert top.index.tolist() == ["x0", "x1", "x2"]
    assert (top["weight"][1:] > 0).all()
    assert_allclose(top["weight_per_sd"], top["weight"] * X[:, :3].std(axis=0, ddof=1))


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("n_features", [8, 200])
@pytest.mark.parametrize(
    "estimator", [MeanDifference(), DWD(), NaiveBayesLDA()], ids=str
)
def test_every_column_is_that_of_real_refits(wide, estimator, n_features, n_classes):
    X = (wide[0] * np.linspace(1, 3, 200))[:, 5 : 5 + n_features]
    X[6], y = X[0], np.arange(20) % n_classes
    weights = clone(estimator).fit(X, y).coef_
    effects = weights * X.std(axis=0, ddof=1)
    refits = np.array(
        [
            clone(estimator).fit(X[rows], y[rows]).coef_ * X[rows].std(axis=0, ddof=1)
            for rows in subsamples(y, 22)
        ]
    )
    expected = {
        "weight": weights,
        "weight_per_sd": effects,
        "rank": 1 + np.argsort(np.argsort(-np.abs(effects))),
        "sign_agreement": (np.sign(refits) == np.sign(effects)).mean(axis=0),
        "top_k_frequency": (np.argsort(np.argsort(-np.abs(refits))) < 4).mean(axis=0),
        "pattern": np.cov(weights @ X.T, X.T)[: len(weights), len(weights) :],
    }
    ranking = rank(estimator, X, y, 22, top_k=4, feature_names=range(X.shape[1]))
    assert ranking["rank"].tolist() == [*range(1, X.shape[1] + 1)] * len(weights)
    assert list(ranking) == list(expected)
    for name, column in ranking.sort_index().items():
        assert_allclose(column, expected[name].ravel(), err_msg=name)


def test_subsamples_hold_whole_groups_and_a_share_of_each_class():
    groups = np.repeat(np.arange(12), [1, 2, 3] * 4)
    y = groups < 4
    drawn = subsamples(y, 30, groups=groups, subsample=0.75)
    for rows in drawn:
        kept = np.unique(groups[rows])
        assert_array_equal(rows, np.flatnonzero(np.isin(groups, kept)))
        assert (np.sum(kept < 4), np.sum(kept >= 4)) == (3, 6)
    assert len({tuple(rows) for rows in drawn}) > 20


def test_pairs_are_drawn_together():
    for rows in subsamples(np.arange(20) % 2, 5, groups=np.arange(20) // 2):
        assert len(rows) == 10
        assert_array_equal(rows[::2] + 1, rows[1::2])


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "last", [DWD(), LogisticRegression(), OneVsRestClassifier(SVC(kernel="linear"))]
)
def test_a_pipelines_weights_are_the_slopes_of_its_scores(wide, last, n_classes):
    X = pd.DataFrame(wide[0][:, :30] * np.arange(1, 31)).add_prefix("$gene ")
    y = np.array(["a", "b", "c"])[np.arange(20) % n_classes]
    model = make_pipeline(StandardScaler(), SelectKBest(k=12), PCA(5), last).fit(X, y)
    steps = pd.DataFrame(np.eye(31, 30, -1), columns=X.columns)
    scores = model.decision_function(steps).reshape(31, -1)
    ranking = rank(model, X, y, 2)
    tables = [ranking] if n_classes == 2 else [ranking.loc[label] for label in "abc"]
    for table, slopes in zip(tables, (scores[1:] - scores[0]).T, strict=True):
        assert_allclose(table.loc[X.columns, "weight"], slopes, atol=1e-12)
        unused = table[table["weight"] == 0]
        assert unused["rank"].tolist() == [13] * 18
        assert not unused["sign_agreement"].any()


@pytest.mark.parametrize("step", [FunctionTransformer(np.arcsinh), Normalizer()])
def test_the_outputs_of_a_nonlinear_step_are_ranked_by_name(wide, step):
    X, y = pd.DataFrame(wide[0]).add_prefix("gene"), wide[1]
    rest = StandardScaler(), DWD()
    ranking = rank(make_pipeline(step, *rest), X, y)
    outputs = pd.DataFrame(np.array(step.fit_transform(X)), columns=X.columns)
    assert_frame_equal(ranking, rank(make_pipeline(*rest), outputs, y))
    assert ranking.attrs["after_step"] == type(step).__name__.lower()


def test_a_feature_that_only_cancels_noise_has_a_weight_but_no_pattern():
    rng, y = np.random.default_rng(0), np.arange(4000) % 2
    X = rng.normal(size=(4000, 1)) + 0.1 * rng.normal(size=(4000, 2))
    X[:, 0] += y
    ranking = rank(AutoDiscriminant(ranks=False), X, y, 0).sort_index()
    assert ranking["weight"].iloc[1] / ranking["weight"].iloc[0] < -0.9
    assert abs(ranking["pattern"].iloc[1] / ranking["pattern"].iloc[0]) < 0.1


def test_a_step_may_choose_columns_by_name(wide):
    X = pd.DataFrame(wide[0], columns=NAMES)
    choice = make_column_transformer(("passthrough", ["x7", "x3"]))
    ranking = rank(make_pipeline(choice, DWD()), X, wide[1])
    assert sorted(ranking.index[ranking["top_k_frequency"] > 0]) == ["x3", "x7"]


def test_the_units_of_a_column_do_not_change_a_standardised_ranking(wide):
    X, y = wide
    model, scales = make_pipeline(StandardScaler(), DWD()), np.logspace(-4, 4, 200)
    assert_frame_equal(
        rank(model, X * scales, y).drop(columns=["weight", "pattern"]),
        rank(model, X, y).drop(columns=["weight", "pattern"]),
    )


def test_missing_values_are_left_out_of_the_standard_deviation(wide):
    X, y = pd.DataFrame(wide[0]), wide[1]
    X.iloc[[0, 5], [1, 7]] = np.nan
    ranking = rank(make_pipeline(SimpleImputer(), DWD()), X, y).sort_index()
    assert_allclose(ranking["weight_per_sd"], ranking["weight"] * X.std())
    assert (ranking["sign_agreement"][[1, 7]] == 1).all()


def test_constant_columns_come_last_and_copies_are_listed_together(wide):
    X, y = wide
    X[:, 0] += 5 * y
    X[:, 1], X[:, 2] = X[:, 0], 0.1
    ranking = rank(DWD(), X, y, top_k=1)
    assert ranking.loc["x2"].tolist()[1:] == [0, 200, 0, 0, 0]
    assert ranking.loc[["x0", "x1"], "top_k_frequency"].tolist() == [1, 1]


@pytest.mark.parametrize("estimator", [DWD(), NaiveBayesLDA()], ids=str)
@pytest.mark.parametrize(
    "store",
    [
        lambda X: X.astype(np.uint8),
        lambda X: X + 1e8,
        np.ndarray.tolist,
        lambda X: pd.DataFrame(X, columns=NAMES).astype("Int64"),
        sparse.coo_matrix,
        lambda X: da.from_array(X, chunks=(20, 100)),
    ],
)
def test_storage_does_not_matter(wide, estimator, store):
    X, y = np.round(40 * wide[0].clip(0)), wide[1]
    assert_frame_equal(rank(estimator, store(X), y, 2), rank(estimator, X, y, 2))


@pytest.mark.parametrize("estimator", [HardMarginSVM(), SGDClassifier()], ids=str)
def test_workers_do_not_change_the_result(wide, estimator):
    assert_frame_equal(rank(estimator, *wide, 30, n_jobs=2), rank(estimator, *wide, 30))


def test_a_frozen_model_is_ranked_only_without_subsamples(wide):
    X, y = wide
    fitted = DWD().fit(X[:10], y[:10])
    ranking = rank(FrozenEstimator(fitted), X, y, 0)
    assert list(ranking) == ["weight", "weight_per_sd", "rank", "pattern"]
    assert_array_equal(ranking.loc[NAMES, "weight"], fitted.coef_[0])
    with pytest.raises(ValueError, match="Frozen"):
        rank(FrozenEstimator(fitted), X, y)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"estimator": DWD(kernel="rbf")}, "linear kernel"),
        ({"estimator": DWD(kernel="rbf"), "y": np.arange(20) % 3}, "no linear"),
        ({"estimator": SVC(kernel="linear"), "y": np.arange(20) % 3}, "OneVsRest"),
        ({"feature_names": ["a"]}, r"shape \(200,\); got \(1,\)"),
        ({"subsample": 1}, "`subsample` must be"),
        ({"top_k": 0}, "`top_k` must be"),
        ({"groups": np.arange(20) % 2}, "n_subsamples=0"),
        ({"X": np.full((20, 200), np.nan)}, "NaN"),
    ],
)
def test_errors_name_their_cause(wide, changes, message):
    arguments = {"estimator": DWD(), "X": wide[0], "y": wide[1]} | changes
    with pytest.raises(ValueError, match=message):
        rank_features(**arguments)
