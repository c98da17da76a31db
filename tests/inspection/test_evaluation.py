import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import sparse, stats
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.multiclass import OutputCodeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.class_weight import compute_sample_weight

from benchmarks.coverage import METRICS
from skhdlss import DWD, MeanDifference
from skhdlss.inspection import compare_classifiers, evaluate_classifiers
from tests.helpers import classes

ALL = list(METRICS)


class Given(ClassifierMixin, BaseEstimator):
    """Its score is one column of X. It cannot be fitted."""

    classes_ = np.array([0, 1])

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        raise AssertionError("An evaluation refits nothing.")

    def decision_function(self, X):
        return X[:, self.column]

    def predict(self, X):
        return 1 * (X[:, self.column] > 0)


def fitted_and_new(model, sizes):
    X, y = classes(sizes, 100)
    y = np.array(["high", "low", "mid"])[y]
    return model.fit(X[::2], y[::2]), X[1::2], y[1::2]


@pytest.mark.parametrize("sizes", [[50, 24], [20, 30, 50]])
@pytest.mark.parametrize("model", [DWD(), KNeighborsClassifier()], ids=repr)
@pytest.mark.parametrize("has_groups", [False, True])
def test_figures_are_scikit_learns(model, sizes, has_groups):
    model, X, y = fitted_and_new(model, sizes)
    groups = np.sqrt(np.arange(len(y))).round() if has_groups else None
    table = evaluate_classifiers(model, X, y, groups=groups, scoring=ALL).table
    labels, probabilities = model.predict(X), model.predict_proba(X)
    is_class, scores = y[:, None] == model.classes_, probabilities
    judged = {f"_{name}": name for name in model.classes_}
    if len(sizes) == 2:
        is_class, scores, judged = is_class[:, 1], scores[:, 1], {"": "low"}
    weights = compute_sample_weight("balanced", y)
    expected = {
        "balanced_accuracy": metrics.balanced_accuracy_score(y, labels),
        "roc_auc": metrics.roc_auc_score(y, scores, multi_class="ovo"),
        "log_loss": metrics.log_loss(y, probabilities, sample_weight=weights),
        "accuracy": metrics.accuracy_score(y, labels),
        "average_precision": metrics.average_precision_score(is_class, scores),
    }
    for metric, test in ("sensitivity", np.equal), ("specificity", np.not_equal):
        for end, name in judged.items():
            found = metrics.recall_score(test(y, name), test(labels, name))
            expected[metric + end] = found
    assert table.columns[::3].tolist() == list(expected)
    value, low, high = table.to_numpy().reshape(-1, 3).T
    assert_allclose(value, list(expected.values()))
    assert ((low <= value) & (value <= high) & (low < high)).all()


@pytest.mark.parametrize(("found", "spared"), [(9, 25), (12, 30), (0, 1)])
def test_proportions_have_wilsons_interval(found, spared):
    y = np.repeat([1, 0], [12, 30])
    X = 1.0 * np.r_[np.arange(12) < found, np.arange(30) >= spared][:, None]
    scoring = ["sensitivity", "specificity", "accuracy"]
    table = evaluate_classifiers(Given(), X, y, scoring=scoring, confidence=0.9).table
    expected = [
        stats.binomtest(hits, n).proportion_ci(0.9, "wilson")
        for hits, n in [(found, 12), (spared, 30), (found + spared, 42)]
    ]
    assert_allclose(table.to_numpy().reshape(3, 3)[:, 1:], expected, atol=1e-9)


@pytest.mark.parametrize(
    ("metric", "function"),
    [
        ("roc_auc", metrics.roc_auc_score),
        ("average_precision", metrics.average_precision_score),
    ],
)
def test_a_paired_difference_is_as_wide_as_the_bootstraps(metric, function):
    rng, y = np.random.default_rng(0), 1 * (np.arange(600) < 200)
    X = (y + rng.normal(size=600))[:, None] + rng.normal(size=(600, 2)) * [0.3, 1]
    models = {"sharp": Given(0), "blunt": Given(1)}
    result = evaluate_classifiers(models, X, y, scoring=metric, reference="blunt")
    draws = np.c_[
        rng.integers(200, size=(150, 200)), rng.integers(200, 600, (150, 400))
    ]
    gaps = [function(y, X[rows, 0]) - function(y, X[rows, 1]) for rows in draws]
    _, low, high = result.differences.loc["sharp"]
    assert_allclose(high - low, 2 * 1.96 * np.std(gaps), rtol=0.15)


def test_a_model_that_leans_to_one_class_is_still_covered():
    y, coverage = np.repeat([0, 1], [48, 12]), 0
    for found in range(13):
        X = 1.0 * (np.arange(60) >= 60 - found)[:, None]
        _, low, high = evaluate_classifiers(Given(), X, y).table.iloc[0, :3]
        # The model spares every row of the first class, and finds a tenth of the other.
        coverage += stats.binom.pmf(found, 12, 0.1) * (low <= 0.55 <= high)
    assert coverage > 0.93


def test_replicates_do_not_narrow_an_interval():
    model, X, y = fitted_and_new(DWD(), [60, 60])
    once, rows = evaluate_classifiers(model, X, y, scoring=ALL), np.arange(60).repeat(4)
    often = evaluate_classifiers(model, X[rows], y[rows], groups=rows, scoring=ALL)
    assert_allclose(often.table, once.table, atol=0.03)


def test_each_site_gets_the_figures_of_its_own_rows():
    model, X, y = fitted_and_new(DWD(), [60, 60])
    site = np.where((np.arange(60) < 20) & (y == "high"), "c", np.tile(["a", "b"], 30))
    models = {"DWD": model, "MD": fitted_and_new(MeanDifference(), [60, 60])[0]}
    options = {"scoring": ALL, "reference": "MD"}
    result = evaluate_classifiers(models, X, y, by=pd.Categorical(site), **options)
    assert_frame_equal(
        result.table, evaluate_classifiers(models, X, y, **options).table
    )
    for name in "abc":
        own = evaluate_classifiers(models, X[site == name], y[site == name], **options)
        assert_frame_equal(result.by_group.loc[name], own.table)
    one_class = result.by_group.loc["c", "DWD"][ALL].dropna()
    assert one_class.index.tolist() == ["accuracy", "specificity"]
    assert "All rows" in repr(result)


@pytest.mark.parametrize("store", [np.ndarray.tolist, sparse.csr_array, da.from_array])
def test_storage_does_not_matter(store):
    model, X, y = fitted_and_new(DWD(), [20, 20])
    expected = evaluate_classifiers(model, X, y).table
    assert_frame_equal(evaluate_classifiers(model, store(X), list(y)).table, expected)


@pytest.mark.parametrize("library", [pd, pl])
def test_both_functions_take_mixed_frames_and_models_that_lack_outputs(library):
    y = np.arange(40) % 2
    ages = np.where(np.arange(40) % 7, np.arange(40.0), np.nan)
    frame = library.DataFrame({"stage": np.array(["I", "II"])[y], "age": ages})
    frame = frame.astype({"stage": "category"}) if library is pd else frame
    encoder = make_column_transformer(
        (OneHotEncoder(), ["stage"]), (SimpleImputer(), ["age"])
    )
    models = {
        "scores": make_pipeline(encoder, RidgeClassifier()),
        "labels": make_pipeline(
            encoder,
            OutputCodeClassifier(RidgeClassifier(), code_size=5, random_state=0),
        ),
    }
    compared = compare_classifiers(models, frame, y, cv=StratifiedKFold(2))
    fitted = {name: model.fit(frame, y) for name, model in models.items()}
    for result in compared, evaluate_classifiers(fitted, frame, y):
        expected = [[1, 1, np.nan], [1, np.nan, np.nan]]
        assert_allclose(result.table.iloc[:, ::3], expected)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"fitted": DWD()}, "'DWD' is not fitted.*compare_classifiers"),
        ({"fitted": make_pipeline(SimpleImputer(), DWD())}, "not fitted"),
        ({"fitted": [Given()]}, "`fitted` must be a classifier, or a dict"),
        ({"fitted": {1: Given(), 2: DWD().fit(np.eye(2), [1, 2])}}, "same classes"),
        ({"y": ["0", "1"] * 10}, r"label '0'.*classes \[0, 1\]"),
        ({"y": np.arange(200) % 2}, r"X\.T"),
        ({"by": [1, 2]}, "`by` needs one value a row"),
        ({"by": [None, "a"] * 10}, "`by` contains NaN"),
        ({"groups": [1, 2]}, "`groups` needs one value a row"),
    ],
)
def test_errors_name_their_cause(wide, changes, message):
    arguments = {"fitted": Given(), "X": wide[0], "y": wide[1]} | changes
    with pytest.raises(ValueError, match=message):
        evaluate_classifiers(**arguments)


@pytest.mark.simulation
def test_the_average_precision_of_a_guess_is_covered_in_small_samples():
    rng, y, covered = np.random.default_rng(0), np.arange(20) % 2, []
    for _ in range(400):
        X = rng.normal(size=(20, 1))
        table = evaluate_classifiers(Given(), X, y, scoring="average_precision").table
        covered.append(table.iloc[0, 1] <= y.mean() <= table.iloc[0, 2])
    assert np.mean(covered) >= 0.94
