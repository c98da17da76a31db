"""Arguments as users hold them give the right result, or an error that says why."""

import array_api_strict
import dask.array as da
import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import RidgeClassifierCV
from sklearn.metrics import make_scorer
from sklearn.model_selection import GroupKFold, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from skhdlss import DWD, DWDCV, FactorModelLDA, MeanDifference, NaiveBayesLDA
from skhdlss.feature_selection import SelectFAIR
from skhdlss.inspection import diproperm, rank_features
from skhdlss.metrics import angle_to_truth, make_angle_scorer
from skhdlss.plot import ProjectionDisplay
from tests.helpers import SIX, assert_close, classes, traced

every_kind = pytest.mark.parametrize("kind", SIX)


@pytest.mark.parametrize("kind", [*SIX, SelectFAIR])
def test_numbers_as_column_labels_are_checked(kind, wide):
    frame = pd.DataFrame(wide[0], columns=np.linspace(4000, 400, 200))
    model = kind().fit(frame, wide[1])
    use = getattr(model, "predict", None) or model.transform
    with pytest.raises(ValueError, match="must be in the same order"):
        use(frame.iloc[:, ::-1])
    with pytest.raises(ValueError, match=r"now missing.*\d\.\d"):
        use(frame.rename(columns=lambda label: label + 1))
    for unlabelled in wide[0], pd.DataFrame(wide[0]):
        np.testing.assert_array_equal(use(unlabelled), use(frame))


@every_kind
def test_a_spent_generator_of_splits_is_an_error(kind, wide):
    model = kind(cv=KFold(4).split(*wide)).fit(*wide)
    with pytest.raises(ValueError, match="no usable fold"):
        model.fit(*wide)


@every_kind
def test_splits_of_other_rows_are_an_error(kind, wide):
    with pytest.raises(ValueError, match="list of splits"):
        kind(cv=list(KFold(4).split(*wide))).fit(wide[0][:12], wide[1][:12])


class ByFirstColumn:
    def split(self, X, y, groups):
        high = X["x0"] > X["x0"].median()
        yield from (
            (np.flatnonzero(side), np.flatnonzero(~side)) for side in (high, ~high)
        )

    def get_n_splits(self, *_):
        return 2


@every_kind
def test_a_splitter_is_given_the_features(kind, wide):
    frame, y = pd.DataFrame(wide[0][:, ::-1]).add_prefix("x"), wide[1]
    expected = kind(cv=list(ByFirstColumn().split(frame, y, None))).fit(frame, y)
    model = kind(cv=ByFirstColumn())
    assert_close(model.fit(frame, y).held_out_scores_, expected.held_out_scores_)
    diproperm(model, frame, y, statistic="auc", n_permutations=3, random_state=0)


def double_in_place(X):
    X *= 2
    return X


@pytest.mark.parametrize(
    ("careless", "careful"),
    [
        (StandardScaler(copy=False), StandardScaler()),
        (FunctionTransformer(double_in_place), FunctionTransformer(lambda X: 2 * X)),
    ],
)
def test_steps_that_work_in_place_change_nothing(careless, careful, wide):
    X, y = wide[0] * np.geomspace(0.1, 10, 200), wide[1]
    before, results = X.copy(), []
    for step in careless, careful:
        model, options = make_pipeline(step, DWD()), {"random_state": 0}
        ranking = rank_features(model, X, y, n_subsamples=5, **options)
        test = diproperm(model, X, y, n_permutations=5, **options)
        display = ProjectionDisplay.from_estimator(
            model.fit(X.copy(), y), X, y, kind="plane"
        )
        results.append(
            [ranking, test.null_distribution, display.components["Training"]]
        )
        np.testing.assert_array_equal(X, before)
    for left, right in zip(*results, strict=True):
        assert_close(np.asarray(left), np.asarray(right))


@every_kind
def test_missing_values_are_found_in_lists_and_masks(kind, wide):
    X, y = wide
    text = [np.nan, *np.array(["a", "b"])[y[1:]].tolist()]
    masked = np.ma.masked_greater(X, 3)
    for arguments in (
        (X, text),
        (X, y, None, text),
        (X, np.ma.masked_array(y, X[:, 0] > 2)),
    ):
        with pytest.raises(ValueError, match="missing values"):
            kind().fit(*arguments)
    for table in masked, da.from_array(masked):
        with pytest.raises(ValueError, match="NaN or missing"):
            kind().fit(table, y)
        with pytest.raises(ValueError, match="NaN or missing"):
            kind().fit(np.ma.masked_array(X), y).predict(table)


@every_kind
def test_nan_is_named_even_if_it_was_promised_away(kind, wide):
    wide[0][3, 3] = np.nan
    with (
        config_context(assume_finite=True),
        pytest.raises(ValueError, match="SimpleImp"),
    ):
        kind().fit(*wide)


@every_kind
def test_other_containers_work_or_are_named(kind, wide):
    X, y = wide
    strict = array_api_strict.asarray(X)
    assert_close(
        kind().fit(strict, y).predict_proba(strict), kind().fit(X, y).predict_proba(X)
    )
    with pytest.raises(ValueError, match="to_dask_array"):
        kind().fit(dd.from_pandas(pd.DataFrame(X), 2), y)
    for meta in None, X[:0, :0]:
        with pytest.raises(ValueError, match="sparse chunks"):
            kind().fit(
                da.from_array(X).map_blocks(sparse.csr_matrix, meta=meta, dtype=float),
                y,
            )


def test_a_shuffling_splitter_is_seeded(wide):
    model = NaiveBayesLDA(cv=KFold(4, shuffle=True))
    options = {"statistic": "auc", "n_permutations": 9, "random_state": 0}
    first, second = (diproperm(model, *wide, **options) for _ in range(2))
    np.testing.assert_array_equal(first.null_distribution, second.null_distribution)
    assert model.cv.random_state is None


def test_a_fold_that_misses_its_tolerance_warns():
    with pytest.warns(ConvergenceWarning) as caught:
        DWD(tol=1e-300, cv=5).fit(*classes([8] * 6, 5))
    assert any("fold's relative duality gap" in str(each.message) for each in caught)


@pytest.mark.parametrize("kind", [MeanDifference, NaiveBayesLDA])
@pytest.mark.parametrize("rule", ["standard", "held_out"])
def test_many_classes_need_at_most_four_times_their_scores(kind, rule):
    X, y = classes([100] * 200, 20, signal=1)
    peak, model = traced(lambda: kind(intercept_rule=rule).fit(X, y))
    assert peak < 4 * model.held_out_scores_.nbytes


def test_class_weights_are_read_by_labels_that_look_like_numbers(wide):
    X, y = wide
    model = DWD(class_weight={"1": 1, "2": 4}).fit(X, np.array(["1", "2"])[y])
    assert_close(model.coef_, DWD(class_weight={0: 1, 1: 4}).fit(X, y).coef_)
    with pytest.raises(ValueError, match="no entry for the class '1'"):
        DWD(class_weight={1: 1, 2: 4}).fit(X, np.array(["1", "2"])[y])


def test_tuned_dwd_takes_any_scoring_that_a_search_takes():
    X, y = classes([12, 18], 100, n_factors=2)
    weights, truth = 1 + np.arange(30) % 3, np.ones(100)

    def scores(scoring, weights=None):
        return DWDCV(Cs=[0.01, 10], scoring=scoring).fit(X, y, weights).scores_

    def weighted(model, X, y, sample_weight):
        return np.average(model.predict(X) == y, weights=sample_weight)

    for scoring in None, weighted:
        assert_close(scores(scoring, weights), scores("accuracy", weights))
    unweighted = make_scorer(lambda y, found: np.mean(y == found))
    with pytest.warns(UserWarning, match="does not support sample_weight"):
        plain = (
            scores(lambda model, X, y: model.score(X, y), weights),
            scores(unweighted, weights),
        )
    assert_close(*plain)
    angles = [-angle_to_truth(DWD(C=C).fit(X, y, weights), truth) for C in (0.01, 10)]
    assert_close(scores(make_angle_scorer(truth), weights), angles, 1e-6)


class NeedsGroups(TransformerMixin, BaseEstimator):
    def fit(self, X, y, groups):
        assert len(groups) == len(X)
        self.n_features_in_ = X.shape[1]
        return self

    def transform(self, X):
        return X


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "model",
    [RidgeClassifierCV(cv=GroupKFold(3)), make_pipeline(NeedsGroups(), DWD())],
    ids=["splitter", "step"],
)
def test_groups_reach_whatever_needs_them(model, routing):
    groups = np.arange(48) // 2
    X, y = classes([48], 30)[0] + 3 * (groups % 2)[:, None], groups % 2
    options = {"groups": groups, "random_state": 0}
    with config_context(enable_metadata_routing=routing):
        assert diproperm(model, X, y, n_permutations=4, **options).pvalue == 0.2
        assert len(rank_features(model, X, y, n_subsamples=2, **options)) == 30


@pytest.mark.parametrize("n_rows", [12, 30, 57])
def test_equal_eigenvalues_are_no_obstacle(n_rows):
    X, y = np.eye(n_rows), np.arange(n_rows) % 2
    display = ProjectionDisplay.from_estimator(DWD().fit(X, y), X, y, kind="plane")
    assert np.linalg.norm(display.components["Training"]) == pytest.approx(1)
    assert np.isfinite(FactorModelLDA(n_factors=2).fit(X, y).coef_).all()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_the_multiprocessing_back_end_runs(wide):
    options = {"n_permutations": 60, "random_state": 0, "progress": True}
    expected = diproperm(DWD(), *wide, **options).null_distribution
    with joblib.parallel_config("multiprocessing"):
        assert_close(
            diproperm(DWD(), *wide, n_jobs=2, **options).null_distribution, expected
        )


def test_a_table_that_cannot_be_read_leaves_the_earlier_fit():
    X, y = np.random.default_rng(0).normal(size=(20, 50)), np.arange(20) % 2
    model = DWD().fit(X, y)
    scores = model.decision_function(X)
    with pytest.raises(ValueError, match="2D array"):
        model.fit(X[:, 0], y)
    assert np.array_equal(model.decision_function(X), scores)
