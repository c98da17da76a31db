import itertools

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Lasso, RidgeClassifier, SGDClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from skhdlss import (
    DWD,
    DWDCV,
    FactorModelLDA,
    HardMarginSVM,
    MaximalDataPiling,
    MeanDifference,
    NaiveBayesLDA,
)
from skhdlss._data import Matrix
from skhdlss.inspection import diproperm
from tests.helpers import BLENDS, classes


def run(estimator, X, y, n_permutations=19, **options):
    return diproperm(
        estimator, X, y, n_permutations=n_permutations, random_state=0, **options
    )


def values(result):
    return np.r_[result.statistic, result.null_distribution]


def labellings(y, n_permutations, **design):
    """Return the true labels and the permuted ones, as an estimator is given them."""
    seen = []

    class Recorder(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            seen.append(y)
            self.coef_ = np.ones(1)
            return self

    run(Recorder(), np.arange(len(y))[:, None], y, n_permutations, **design)
    return np.array(seen[1:])


def by_hand(fitted, X, y, statistic):
    positive = y == fitted.classes_[1]
    if statistic == "auc":
        return roc_auc_score(positive, fitted.held_out_scores_)
    scores = X @ fitted.coef_[0] / np.linalg.norm(fitted.coef_)
    if statistic == "t":
        return stats.ttest_ind(scores[positive], scores[~positive], equal_var=False)[0]
    return scores[positive].mean() - scores[~positive].mean()


@pytest.mark.filterwarnings("ignore::skhdlss.InseparableWarning")
@pytest.mark.parametrize("layout", ["wide", "tall", "copies", "groups", "both"])
@pytest.mark.parametrize(
    ("estimator", "statistics"),
    [
        (MeanDifference(), ["mean_difference", "t", "auc"]),
        (DWD(class_weight={"a": 3, "b": 1}), ["mean_difference", "t", "auc"]),
        (HardMarginSVM(intercept_rule="corrected"), ["mean_difference", "auc"]),
        (MaximalDataPiling(), ["mean_difference", "auc"]),
        (DWD(cv=3, C="marron"), ["mean_difference", "auc"]),
        (DWDCV(Cs=3, tol=1e-13), ["mean_difference"]),
        (MeanDifference(selection=2), ["mean_difference", "auc"]),
    ],
    ids=str,
)
def test_statistics_are_those_of_real_refits(wide, estimator, statistics, layout):
    X, y = wide[0].copy(), np.array(["a", "b"])[wide[1]]
    groups = np.arange(20) % 10 if layout in ("groups", "both") else None
    if layout == "tall":
        X = X[:, 9:12]
    if layout in ("copies", "both"):
        X[[2, 4, 7]] = X[[0, 0, 1]]
    labels = labellings(y, 6, groups=groups)
    fits = [clone(estimator).fit(X, each, groups=groups) for each in labels]
    for statistic in statistics:
        expected = [
            by_hand(fitted, X, each, statistic)
            for fitted, each in zip(fits, labels, strict=True)
        ]
        result = run(estimator, X, y, 6, statistic=statistic, groups=groups)
        assert_allclose(values(result), expected, rtol=1e-6)


class Renamed(DWD):
    pass


class OnSquares(DWD):
    def fit(self, X, y):
        return super().fit(X**2, y)


def test_a_subclass_with_its_own_fit_is_really_refitted(wide):
    X, y = wide
    fits = [(DWD().fit(X**2, each), X, each) for each in labellings(y, 5)]
    expected = [by_hand(*fit, "mean_difference") for fit in fits]
    assert_allclose(values(run(OnSquares(), X, y, 5)), expected)


@pytest.mark.parametrize(
    "estimator",
    [
        MeanDifference(),
        DWD(),
        DWDCV(Cs=2),
        make_pipeline(StandardScaler(), DWD()),
        Renamed(),
    ],
    ids=str,
)
def test_gram_matrices_do_not_grow_with_permutations(wide, estimator, monkeypatch):
    shapes, gram = [], Matrix.gram
    monkeypatch.setattr(
        Matrix, "gram", lambda self: shapes.append(self.shape) or gram(self)
    )
    run(estimator, *wide)
    assert 1 <= shapes.count(wide[0].shape) <= 2


def test_p_and_z_follow_their_formulas(wide):
    result = run(MeanDifference(), wide[0][:, 10:], wide[1], 200)
    null = result.null_distribution
    assert null.shape == (200,)
    assert result.pvalue == (1 + np.sum(null >= result.statistic)) / 201
    assert result.z_score == pytest.approx(
        (result.statistic - null.mean()) / null.std(ddof=1)
    )


@pytest.mark.parametrize("estimator", [MeanDifference(), DWD()], ids=str)
def test_a_permutation_that_repeats_the_split_ties(wide, estimator):
    X, y = wide[0][:8] + 3 * wide[1][:8, None], wide[1][:8]
    labels = labellings(y, 300)[1:]
    repeats = np.sum((labels == y).all(axis=1) | (labels != y).all(axis=1))
    assert repeats > 0
    assert run(estimator, X, y, 300).pvalue == (1 + repeats) / 301


def test_p_approaches_that_of_all_splits():
    X, y = np.random.default_rng(1).normal(size=(9, 30)), np.arange(9) < 4
    sides = [np.isin(range(9), each) for each in itertools.combinations(range(9), 4)]
    gaps = np.array([np.linalg.norm(X[s].mean(0) - X[~s].mean(0)) for s in sides])
    exact = np.mean(gaps >= gaps[0])
    error = np.sqrt(exact * (1 - exact) / 20_000)
    assert abs(run(MeanDifference(), X, y, 20_000).pvalue - exact) < 4 * error


@pytest.mark.parametrize(
    ("estimator", "statistic", "n_positive", "df"),
    [
        (MeanDifference(), "mean_difference", 10, 1000),
        (MeanDifference(), "mean_difference", 4, 2),
        (MeanDifference(), "t", 4, 1000),
        (MaximalDataPiling(), "auc", 6, 2),
        # DWD's rate takes too long to measure here: see benchmarks/permutation.py.
    ],
    ids=str,
)
@pytest.mark.simulation
def test_one_noise_set_in_twenty_is_significant(estimator, statistic, n_positive, df):
    rng, y = np.random.default_rng(0), np.arange(20) < n_positive
    n_sets, n_permutations = 500, 99 if isinstance(estimator, MeanDifference) else 19
    options = {"statistic": statistic, "n_permutations": n_permutations}
    noise = (rng.standard_t(df, size=(20, 100)) for _ in range(n_sets))
    p = np.array(
        [diproperm(estimator, X, y, random_state=rng, **options).pvalue for X in noise]
    )
    low, high = stats.binom.interval(0.99, n_sets, 0.05)
    assert low <= np.sum(p <= 0.05) <= high
    assert p.min() >= 1 / (1 + n_permutations)


@pytest.mark.parametrize("design", ["groups", "blocks"])
def test_replicates_and_batches_pass_for_signal_unless_declared(design):
    rng = np.random.default_rng(0)
    units = np.arange(30) // (3 if design == "groups" else 15)
    y = np.arange(30) >= 15
    y[[0, 1, 2, 27, 28, 29]] ^= True
    naive, aware = 0, 0
    for _ in range(100):
        X = rng.normal(size=(30, 100)) + 2 * rng.normal(size=(10, 100))[units]
        options = {"n_permutations": 99, "random_state": rng}
        naive += diproperm(MeanDifference(), X, y, **options).pvalue <= 0.05
        options[design] = units
        aware += diproperm(MeanDifference(), X, y, **options).pvalue <= 0.05
    assert naive > 90
    assert aware <= stats.binom.ppf(0.995, 100, 0.05)


def test_whole_groups_move_within_their_blocks():
    groups = np.repeat(np.arange(12), np.repeat([1, 2, 3], 4))
    y, blocks = groups % 2, np.array(["p", "q", "r"])[groups // 4]
    labels = labellings(y, 200, groups=groups, blocks=blocks)
    by_group = labels[:, np.unique(groups, return_index=True)[1]]
    assert_array_equal(labels, by_group[:, groups])
    assert (by_group.reshape(-1, 3, 4).sum(axis=2) == 2).all()
    assert len(np.unique(labels, axis=0)) > 100


@pytest.mark.parametrize(
    "estimator",
    [MeanDifference(), DWD(), HardMarginSVM(), MaximalDataPiling(), NaiveBayesLDA()],
    ids=str,
)
def test_p_is_at_its_minimum_on_golub(shared, estimator):
    data = np.load(shared / "data" / "golub.npz")
    n = 49 if isinstance(estimator, NaiveBayesLDA) else 1000
    assert run(estimator, data["X"], data["y"], n).pvalue == 1 / (1 + n)


def test_a_pipeline_is_measured_where_its_last_step_works(wide):
    X, y = wide
    steps = Normalizer(), StandardScaler(), SelectKBest(k=5), RidgeClassifier()
    model, expected = make_pipeline(*steps), []
    for each in labellings(y, 19):
        inputs = model.fit(X, each)[:-1].transform(X)
        scores = inputs @ model[-1].coef_.ravel() / np.linalg.norm(model[-1].coef_)
        expected.append(scores[each == 1].mean() - scores[each == 0].mean())
    assert_allclose(values(run(model, X, y)), expected)


def test_held_out_scores_repeat_a_pipelines_selection():
    X, y = np.random.default_rng(0).normal(size=(30, 1000)), np.arange(30) % 2
    model = make_pipeline(SelectKBest(k=10), MeanDifference())
    assert roc_auc_score(y, model.fit(X, y)[-1].held_out_scores_) > 0.95
    assert 0.4 < values(run(model, X, y, statistic="auc")).mean() < 0.6


@pytest.mark.parametrize("routing", [False, True])
def test_groups_reach_a_search_and_stay_out_of_their_own_fits(routing):
    rng, groups = np.random.default_rng(0), np.arange(48) // 3
    X = rng.normal(size=(16, 100))[groups] + 0.1 * rng.normal(size=(48, 100))
    search = GridSearchCV(
        MeanDifference(), {"selection": [None]}, cv=StratifiedGroupKFold(2)
    )
    model = make_pipeline(SelectKBest(k=90), search)
    with config_context(enable_metadata_routing=routing):
        result = run(model, X, groups % 2, 5, statistic="auc", groups=groups)
    assert values(result).mean() < 0.7


@pytest.mark.parametrize(
    "estimator",
    [FactorModelLDA(n_factors=1), Lasso(0.05), SVC(kernel="linear")],
    ids=str,
)
@pytest.mark.parametrize("statistic", ["mean_difference", "auc"])
def test_other_linear_models_find_a_strong_signal(wide, estimator, statistic):
    X, y = wide[0][:, :50], wide[1]
    assert run(estimator, X, y, 9, statistic=statistic).pvalue == 0.1


def test_a_pipeline_may_encode_columns_of_text(wide):
    frame = pd.DataFrame(wide[0][:, :20]).add_prefix("g").assign(sex=list("ffmm") * 5)
    encoder = make_column_transformer(
        (OneHotEncoder(), ["sex"]), remainder="passthrough"
    )
    assert (
        run(make_pipeline(encoder, MeanDifference()), frame, wide[1], 9).pvalue == 0.1
    )


@pytest.mark.parametrize("estimator", [DWD(), SGDClassifier()], ids=str)
def test_workers_do_not_change_the_result(wide, estimator):
    expected = values(run(estimator, *wide, 30))
    assert_allclose(values(run(estimator, *wide, 30, n_jobs=2)), expected, rtol=1e-12)


@pytest.mark.parametrize(
    "estimator", [MeanDifference(), DWD(), NaiveBayesLDA()], ids=str
)
@pytest.mark.parametrize(
    ("store", "factor"),
    [
        (lambda X: X.astype(np.uint8), 1),
        (lambda X: np.asfortranarray(X, np.float32), 1),
        (lambda X: X + 1e8, 1),
        (lambda X: X * 1e-8, 1e-8),
        (np.ndarray.tolist, 1),
        (pd.DataFrame, 1),
        (sparse.coo_array, 1),
        (lambda X: da.from_array(X, chunks=(20, 100)), 1),
    ],
)
def test_storage_and_units_do_not_matter(wide, estimator, store, factor):
    X, y = np.round(20 * wide[0].clip(0)), wide[1]
    labels = pd.Series(pd.Categorical.from_codes(y, ["z", "a", "unused"]))
    expected = factor * values(run(estimator, X, y, 3))
    assert_allclose(values(run(estimator, store(X), labels, 3)), expected, rtol=1e-6)


@pytest.mark.parametrize("statistic", ["mean_difference", "t"])
@pytest.mark.parametrize("estimator", [MeanDifference(), DWD(), DWDCV(Cs=2)], ids=str)
@pytest.mark.parametrize("n_features", [3, 200])
def test_constant_data_shows_nothing(wide, estimator, statistic, n_features):
    X = np.full((20, n_features), 0.1)
    result = run(estimator, X, wide[1], 5, statistic=statistic)
    assert (result.pvalue, result.z_score) == (1, 0)


@pytest.mark.parametrize(
    "estimator", [MaximalDataPiling(), HardMarginSVM(), SVC(kernel="linear")], ids=str
)
def test_t_refuses_piled_scores(wide, estimator):
    with pytest.raises(ValueError, match=r"scores pile.*'mean_difference'"):
        run(estimator, *wide, statistic="t")


def test_only_the_true_labels_must_be_separable(wide):
    X, y = 9.0 * wide[1][:, None] + wide[0][:, :2], wide[1]
    for estimator in HardMarginSVM(), HardMarginSVM(selection=1):
        assert run(estimator.set_params(on_inseparable="raise"), X, y).pvalue == 0.05
        with pytest.raises(ValueError, match="not linearly separable"):
            run(estimator, wide[0][:, 20:22], y)


def test_refits_that_miss_their_tolerance_warn(wide):
    with pytest.warns(ConvergenceWarning, match="duality gap") as caught:
        run(DWD(tol=1e-300), wide[0][:, 10:13], wide[1])
    assert len(caught) > 1


def test_the_progress_bar_is_optional(wide, capsys):
    run(DWD(), *wide)
    assert not capsys.readouterr().err
    run(DWD(), *wide, progress=True)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("estimator", [MeanDifference(), DWD()], ids=repr)
def test_several_classes_average_the_gaps_of_each_against_the_rest(estimator):
    X, y = classes([6, 8, 10], 100, signal=0.6)
    coef = estimator.fit(X, y).coef_
    gaps = [X[y == k].mean(axis=0) - X[y != k].mean(axis=0) for k in range(3)]
    result = diproperm(estimator, X, y, n_permutations=99, random_state=0)
    assert result.statistic == pytest.approx(
        np.mean(np.vecdot(gaps, coef) / np.linalg.norm(coef, axis=1))
    )
    assert result.pvalue == 0.01


@pytest.mark.parametrize("statistic", ["mean_difference", "t", "auc"])
@pytest.mark.simulation
def test_several_classes_of_noise_are_rejected_once_in_twenty(statistic):
    options = {"statistic": statistic, "n_permutations": 39}
    pvalues = [
        diproperm(
            MeanDifference(),
            *classes([5, 8, 11], 50, 0, seed=seed),
            random_state=seed,
            **options,
        ).pvalue
        for seed in range(300)
    ]
    assert 0.02 < np.mean(np.array(pvalues) <= 0.05) < 0.085


@pytest.mark.parametrize(
    ("kind", "statistic"), [(BLENDS[0], "mean_difference"), (BLENDS[1], "auc")]
)
@pytest.mark.simulation
def test_a_blend_finds_a_signal_and_not_noise(kind, statistic):
    noise, y = np.random.default_rng(0).normal(size=(5, 30, 100)), np.arange(30) % 2
    options = {"statistic": statistic, "n_permutations": 19, "random_state": 0}
    pvalues = [diproperm(kind(), X, y, **options).pvalue for X in noise]
    assert np.mean(pvalues) > 0.2  # Five uniform values fail this once in 120 times.
    X = noise[0]
    X[:, :5] += 2 * y[:, None]
    assert diproperm(kind(), X, y, **options).pvalue == 0.05


ROWS = np.arange(20)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"y": ROWS * 0}, "one class"),
        ({"y": np.arange(200) % 2}, r"X\.T"),
        ({"X": np.full((20, 200), np.nan)}, "NaN"),
        ({"X": np.eye(6), "y": ROWS[:6] % 2}, r"3 \+ 3 rows.*only 10 way"),
        ({"X": np.eye(10), "y": ROWS[:10] % 2, "blocks": ROWS[:10] // 2}, "only 16"),
        ({"blocks": ROWS % 2}, "only 1 way.*2 blocks"),
        ({"groups": ROWS % 4}, r"2 \+ 2 rows or groups"),
        ({"groups": ROWS // 2}, "rows 0 and 1 share a group.*`blocks`"),
        ({"groups": ROWS % 10, "blocks": ROWS // 10}, "rows 0 and 10.*block"),
        ({"blocks": ROWS[:5]}, "`blocks` needs one value a row"),
        ({"blocks": np.where(ROWS, 1, np.nan)}, "`blocks` contains NaN"),
        ({"y": ROWS == 0, "statistic": "auc"}, "class True has one"),
        ({"X": np.eye(2)[ROWS % 2], "statistic": "auc"}, "two distinct rows"),
        ({"statistic": "median"}, "`statistic` must be"),
        ({"n_permutations": 0}, "`n_permutations` must be"),
        ({"estimator": DWD(q=-1)}, "`q` must be"),
        ({"estimator": DWD(kernel="rbf")}, "linear kernel"),
        ({"estimator": KNeighborsClassifier(), "statistic": "auc"}, "linear model"),
        ({"estimator": FrozenEstimator(DWD().fit(np.eye(2), [0, 1]))}, "Frozen"),
    ],
)
def test_errors_name_their_cause(wide, changes, message):
    arguments = {"estimator": DWD(), "X": wide[0], "y": wide[1]} | changes
    with pytest.raises(ValueError, match=message):
        diproperm(**arguments)


def test_another_model_holds_out_chance_ties_one_by_one():
    y = np.repeat([0, 1], 50)
    marker = np.where(np.arange(100) % 50 < 10, 1.0 - y, y)[:, None]
    result = run(RidgeClassifier(), marker, y, statistic="auc")
    assert result.statistic == pytest.approx(roc_auc_score(y, marker))
