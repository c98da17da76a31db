import dask.array as da
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy import sparse
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    ShuffleSplit,
    StratifiedKFold,
    cross_val_predict,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight

from benchmarks import coverage
from skhdlss import DWD, AutoDiscriminant, MeanDifference
from skhdlss.inspection import compare_classifiers
from skhdlss.preprocessing import BatchAdjuster
from tests.helpers import classes


def compare(estimators, X, y, **options):
    return compare_classifiers(estimators, X, y, random_state=0, **options)


@pytest.mark.parametrize("sizes", [[10, 30], [9, 9, 18]])
@pytest.mark.parametrize("model", [DWD(), KNeighborsClassifier()], ids=repr)
def test_even_folds_give_scikit_learns_figures_on_the_pooled_predictions(model, sizes):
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


def test_a_reference_is_subtracted_in_place_of_the_best():
    X, y = classes([40, 40], 300, signal=0.5)
    models = {"all": DWD(), "one": DWD(selection=1), "ridge": RidgeClassifier()}
    result = compare(models, X, y, cv=StratifiedKFold(4), reference="one")
    gaps, figures = result.differences, result.table["roc_auc"]
    assert_allclose(gaps["roc_auc"], figures - figures["one"])
    assert (gaps["roc_auc_low"] > 0).tolist() == [True, False, True]
    assert gaps.loc["all", "log_loss_high"] < 0
    lacking = compare(models, X, y, cv=StratifiedKFold(4), reference="ridge")
    assert lacking.differences["log_loss"].isna().all()


@pytest.mark.parametrize(
    ("cv", "groups"),
    [
        (None, None),
        (LeaveOneOut(), None),
        (KFold(5, shuffle=True), None),
        (KFold(15, shuffle=True), None),
        (KFold(4), None),
        (ShuffleSplit(20, test_size=5), None),
        (LeaveOneGroupOut(), np.arange(30) * 3 // 5),
        (None, np.arange(30) * 7 % 30 // 8),
    ],
)
@pytest.mark.parametrize("sizes", [[15, 15], [14, 16], [9, 10, 11]])
def test_a_model_that_follows_the_majority_gets_chance(cv, groups, sizes):
    X, y = classes(sizes, 2)
    if isinstance(cv, KFold) and not cv.shuffle:
        y = np.sort(y)
    table = compare(DummyClassifier(), X, y, cv=cv, groups=groups).table
    assert_allclose(table[["balanced_accuracy", "roc_auc"]], [[1 / len(sizes), 0.5]])


def test_leave_one_out_gets_chance_on_noise_and_tests_each_row_once():
    scoring, found = ["accuracy", "roc_auc"], []
    for seed in range(15):
        X, y = classes([8, 8], 300, signal=0, seed=seed)
        result = compare(SVC(), X, y, cv=LeaveOneOut(), scoring=scoring)
        assert_array_equal(result.predictions["SVC"]["row"], np.arange(16))
        found.append(result.table.loc["SVC", scoring])
    # scikit-learn's own leave-one-out gets 0 for both.
    assert_allclose(np.mean(found, axis=0), 0.5, atol=0.1)


def four_studies():
    """Studies of 20 rows with unlike mixes of classes; the last has one class alone."""
    study = np.array(["north", "east", "south", "west"]).repeat(20)
    y = 1 * (np.arange(80) % 20 < np.repeat([4, 10, 16, 0], 20))
    return classes([80], 100)[0] + 0.25 * y[:, None], y, study


@pytest.mark.parametrize("cv", [None, LeaveOneGroupOut(), GroupKFold(4)])
def test_each_study_is_held_out_once_and_gets_its_own_figures(cv):
    X, y, study = four_studies()
    scoring = ["balanced_accuracy", "roc_auc", "specificity"]
    models = {"DWD": DWD(), "guess": DummyClassifier()}
    result = compare(models, X, y, groups=study, cv=cv, scoring=scoring)
    assert result.predictions["DWD"]["split"].nunique() == 4
    expected = {}
    for name in "east", "north", "south", "west":
        new = study == name
        fitted = DWD().fit(X[~new], y[~new], groups=study[~new])
        labels, scores = fitted.predict(X[new]), fitted.decision_function(X[new])
        expected[name] = [np.nan, np.nan, np.mean(labels[y[new] == 0] == 0)]
        if name != "west":
            expected[name][:2] = (
                metrics.balanced_accuracy_score(y[new], labels),
                metrics.roc_auc_score(y[new], scores),
            )
    found = result.by_group.xs("DWD", level="model")[scoring]
    assert found.index.tolist() == list(expected)
    assert_allclose(found, list(expected.values()))
    assert_allclose(result.table.loc["DWD", scoring], found.mean())
    assert result.differences.abs().max(axis=None) <= 1
    assert "Mean of the groups" in repr(result)


def test_a_model_of_noise_gets_chance_at_studies_with_unlike_mixes():
    (_, y, study), rng = four_studies(), np.random.default_rng(0)
    tables = [
        compare(SVC(), X, y, groups=study).table for X in rng.normal(size=(20, 80, 300))
    ]
    # The mean AUC of 20 runs has a standard error of 0.02.
    assert_allclose(np.mean(tables, axis=0)[0, [0, 3]], 0.5, atol=0.06)


def test_studies_that_disagree_widen_the_interval_of_their_mean():
    study, y = np.arange(400) // 100, np.arange(400) % 2
    noise, widths = np.random.default_rng(0).normal(size=400), []
    for strengths in [1.5] * 4, [0, 0.5, 2.5, 3]:
        X = (noise + y * np.array(strengths)[study])[:, None]
        table = compare(RidgeClassifier(), X, y, groups=study).table
        widths.append(np.ptp(table.iloc[0, 1:3]))
    assert widths[1] > 2 * widths[0]


def test_the_accuracy_of_a_guess_is_covered_though_studies_lean_to_classes():
    # Each study is rich in the class that the others lack, so the majority is wrong.
    study = np.arange(400) // 100
    y = 1 * (np.arange(400) % 100 < np.array([20, 20, 80, 80])[study])
    X = np.random.default_rng(0).normal(size=(400, 1))
    table = compare(DummyClassifier(), X, y, groups=study, scoring="accuracy").table
    assert table["accuracy"].item() == pytest.approx(0.2)
    assert table["accuracy_high"].item() > 0.5


def test_pairs_are_not_taken_for_studies_and_no_split_is_fitted_twice():
    X, y = classes([16], 50)[0], np.arange(16) % 2
    result = compare(MeanDifference(), X, y, groups=np.arange(16) // 2)
    assert result.by_group is None
    assert result.predictions["MeanDifference"]["split"].nunique() == 8


@pytest.mark.parametrize("design", ["equal", "replicates"])
@pytest.mark.simulation
def test_intervals_hold_the_truth(design):
    covered = []
    for seed, signal in enumerate([*coverage.SIGNALS] * 2):
        population = coverage.Population(
            design, 60, signal, np.random.default_rng(seed)
        )
        X, y, groups = population.sample(60)
        fitted = MeanDifference().fit(X, y, groups=groups)
        table = compare(
            fitted, X, y, groups=groups, scoring=coverage.METRICS.keys()
        ).table
        covered.append(coverage.judge(table, population.truth(fitted))[0])
    assert np.mean(covered) > 0.85


def test_intervals_allow_for_the_third_of_a_tiny_class_that_a_fold_lacks():
    y, new_y = np.arange(90) % 30, np.arange(3000) % 30
    for seed in range(4):
        rng = np.random.default_rng(seed)
        means = 0.35 * rng.normal(size=(30, 300))
        X, new_X = (rng.normal(means[each]) for each in (y, new_y))
        truth = MeanDifference().fit(X, y).score(new_X, new_y)
        value, _, high = compare(MeanDifference(), X, y).table.iloc[0, :3]
        assert value + 0.05 < truth < high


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
    result = compare(make_pipeline(Recorder()), X, groups % 2, groups=groups)
    table, splits = result.table, result.predictions["Recorder"]["split"]
    assert seen == [True] * splits.nunique()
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


def test_a_pyarrow_table_with_a_text_covariate_is_split_by_rows(wide):
    X, y = pd.DataFrame(wide[0]).add_prefix("g").assign(sex=list("ffmm") * 5), wide[1]
    model, folds = AutoDiscriminant(covariates=["sex"]), StratifiedKFold(2)
    expected = compare(model, X, y, cv=folds).table
    assert_frame_equal(compare(model, pa.table(X), y, cv=folds).table, expected)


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
        ({"scoring": "f1"}, "`scoring` must be one or more of"),
        ({"scoring": []}, "`scoring` must be one or more of"),
        ({"reference": "SVC"}, r"one of the names \['DWD'\]"),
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
