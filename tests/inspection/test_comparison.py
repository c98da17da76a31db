import dask.array as da
import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy import sparse
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight

from benchmarks import coverage
from skhdlss import DWD, MeanDifference
from skhdlss.inspection import compare_classifiers
from skhdlss.preprocessing import BatchAdjuster
from tests.helpers import classes


def compare(estimators, X, y, **options):
    return compare_classifiers(estimators, X, y, random_state=0, **options)


@pytest.mark.parametrize("sizes", [[12, 25], [9, 12, 20]])
@pytest.mark.parametrize("model", [DWD(), KNeighborsClassifier()], ids=repr)
def test_figures_are_scikit_learns_on_the_pooled_predictions(model, sizes):
    X, y = classes(sizes, 100)
    result = compare({"it": model}, X, np.array(list("abc"))[y])
    found = result.predictions["it"]
    truth, weights = found["y_true"], compute_sample_weight("balanced", found["y_true"])
    probabilities, scores = found.filter(like="proba_"), found.filter(like="y_score")
    expected = [
        metrics.balanced_accuracy_score(truth, found["y_pred"]),
        metrics.roc_auc_score(truth, scores.squeeze(), multi_class="ovo"),
        metrics.log_loss(truth, probabilities, sample_weight=weights),
    ]
    value, low, high = result.table.to_numpy().reshape(3, 3).T
    assert_allclose(value, expected)
    assert ((low < value) & (value < high)).all()
    assert not result.differences.any(axis=None)
    assert found["row"].value_counts().nunique() == 1
    assert f"{expected[0]:.3f} (" in repr(result)
    metrics.ConfusionMatrixDisplay.from_predictions(truth, found["y_pred"])


def test_a_splitter_is_used_as_given_for_every_model(wide):
    X, y = wide
    models, folds = {"DWD": DWD(), "ridge": RidgeClassifier()}, StratifiedKFold(4)
    result = compare(models, X, y, cv=folds)
    for name, model in models.items():
        expected = cross_val_predict(model, X, y, cv=folds, method="decision_function")
        assert_allclose(
            result.predictions[name].sort_values("row")["y_score"], expected
        )
    assert result.table["log_loss"].isna().tolist() == [False, True]


def test_a_far_worse_model_is_called_worse_and_a_copy_is_not():
    X, y = classes([40, 40], 300, signal=0.5)
    models = {"one column": DWD(selection=1), "all": DWD(), "copy": DWD()}
    result = compare(models, X, y, cv=4)
    gaps, figures = result.differences, result.table["balanced_accuracy"]
    assert_allclose(gaps["balanced_accuracy"], figures - figures.max())
    assert (gaps["balanced_accuracy_high"] < 0).tolist() == [True, False, False]
    assert (gaps["log_loss_low"] > 0).tolist() == [True, False, False]
    narrow = compare(models, X, y, cv=4, confidence=0.5).table
    assert (narrow["roc_auc_low"] > result.table["roc_auc_low"]).all()


@pytest.mark.parametrize("design", coverage.DESIGNS)
def test_intervals_hold_the_truth(design, monkeypatch):
    monkeypatch.setattr(
        coverage, "MODELS", {"it": MeanDifference(intercept_rule="held_out")}
    )
    monkeypatch.setattr(coverage, "HALVES", {"a": MeanDifference()})
    signals = [*coverage.SIGNALS] * 5
    lines = [
        coverage.run(40, signal, design, seed)[0] for seed, signal in enumerate(signals)
    ]
    assert np.mean([line[-3:] for line in lines]) > 0.85


def test_groups_are_held_out_whole_and_reach_the_model():
    groups, seen = np.random.default_rng(0).permutation(np.arange(60) // 3), []

    class Recorder(ClassifierMixin, BaseEstimator):
        def fit(self, X, y, groups=None):
            assert_array_equal(groups, X[:, 0])
            self.known_ = set(groups)
            return self

        def predict(self, X):
            seen.append(self.known_.isdisjoint(X[:, 0]))
            return np.zeros(len(X), dtype=int)

    X = np.c_[groups, np.arange(60)]
    table = compare(make_pipeline(Recorder()), X, groups % 2, groups=groups).table
    assert seen == [True] * 30
    assert table.loc["Recorder", "balanced_accuracy"] == 0.5
    assert table["roc_auc"].isna().all()


@pytest.mark.parametrize("is_exact", [False, True])
def test_replicates_and_copies_do_not_narrow_an_interval(is_exact):
    X, y = classes([15, 15], 200, signal=0.25)
    groups = np.arange(30).repeat(4)
    rows = X[groups] + (not is_exact) * 1e-3 * np.sin(np.arange(120))[:, None]
    once = compare(MeanDifference(), X, y).table
    often = compare(
        MeanDifference(), rows, y[groups], groups=None if is_exact else groups
    ).table
    assert_allclose(often.iloc[:, :6], once.iloc[:, :6], atol=0.01)


def test_groups_can_serve_as_batches():
    X, y = classes([30, 30], 100, signal=0.7)
    batch = np.arange(60) % 4
    X += 5 * np.random.default_rng(0).normal(size=(4, 100))[batch]
    with sklearn.config_context(enable_metadata_routing=True):
        adjuster = (
            BatchAdjuster()
            .set_fit_request(batch="groups")
            .set_transform_request(batch="groups")
        )
    models = {"adjusted": make_pipeline(adjuster, DWD()), "plain": DWD()}
    figures = compare(models, X, y, groups=batch).table["balanced_accuracy"]
    assert figures["adjusted"] > 0.9 > figures["plain"]


def test_workers_and_a_progress_bar_do_not_change_the_result(wide, capsys):
    models = {"DWD": DWD(), "forest": RandomForestClassifier(3)}
    for cv in 10, KFold(4, shuffle=True):
        expected = compare(models, *wide, cv=cv).table
        assert_frame_equal(
            compare(models, *wide, cv=cv, n_jobs=2, progress=True).table, expected
        )
        assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    "store", [pd.DataFrame, np.ndarray.tolist, sparse.coo_matrix, da.from_array]
)
def test_storage_does_not_matter(wide, store):
    (X, y), folds = wide, StratifiedKFold(3)
    expected = compare(DWD(), X, y, cv=folds).table
    assert_frame_equal(compare(DWD(), store(X), y, cv=folds).table, expected)


def test_kernels_and_texts_are_split_as_their_models_need(wide):
    X, y = wide
    expected = compare(SVC(kernel="linear"), X, y).table
    assert_frame_equal(compare(SVC(kernel="precomputed"), X @ X.T, y).table, expected)
    texts = [f"{['cat', 'dog'][label]} row{row}" for row, label in enumerate(y)]
    table = compare(make_pipeline(CountVectorizer(), DWD()), texts, y).table
    assert table.loc["DWD", "balanced_accuracy"] == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"y": np.arange(20) == 0}, "True is too small to split: it has 1"),
        ({"cv": 11}, "it has 10 .* 11 folds.*lower `cv`"),
        ({"groups": np.arange(20) % 2}, "too small to split"),
        (
            {"groups": np.arange(20) % 10, "cv": [(range(10), range(10, 20))]},
            "both sides",
        ),
        ({"y": np.arange(20) < 10, "cv": KFold(2)}, "every split's training rows"),
        ({"cv": iter([])}, "must be tested"),
        ({"cv": 1}, "`cv` must be"),
        ({"confidence": 95}, "`confidence` must be"),
        ({"estimators": {}}, "empty"),
        ({"estimators": [DWD()]}, "or a dict"),
        ({"estimators": {"ridge": Ridge()}}, "must be a classifier"),
        ({"estimators": FrozenEstimator(DWD().fit(np.eye(2), [0, 1]))}, "Frozen"),
        ({"y": np.arange(200) % 2}, r"X\.T"),
    ],
)
def test_errors_name_their_cause(wide, changes, message):
    arguments = {"estimators": DWD(), "X": wide[0], "y": wide[1]} | changes
    with pytest.raises(ValueError, match=message):
        compare_classifiers(**arguments)
