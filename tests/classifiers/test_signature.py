import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import PredefinedSplit

from skhdlss import DWD, NaiveBayesLDA, SignatureClassifier
from tests.helpers import classes
from tests.populations import KINDS, population


def markers(n_rows=90, n_classes=3):
    """Column k is raised in class k, and column 5 is lowered in class 0."""
    X, y = (
        np.random.default_rng(0).normal(size=(n_rows, 800)),
        np.arange(n_rows) % n_classes,
    )
    X[:, :n_classes] += 2.5 * np.eye(n_classes)[y]
    X[:, 5] -= 2.5 * (y == 0)
    return pd.DataFrame(X).add_prefix("gene"), np.array(list("abc"))[y]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [1, 7, 20, 59, 60, 500])
def test_exactly_so_many_columns_decide_the_scores(kind, size):
    draw, y = population(kind, 3, 60, 1, 0), np.arange(24) % 3
    model = SignatureClassifier(n_features=size).fit(draw(y), y)
    assert len(set(model.selected_features_)) == min(size, 60)
    new = draw(y)
    others = np.where(model.get_support(), new, draw(y))
    assert_array_equal(model.decision_function(others), model.decision_function(new))


def test_a_column_that_only_cancels_noise_is_chosen():
    rng, y = np.random.default_rng(0), np.arange(600) % 2
    X = rng.normal(size=(600, 100))
    X[:, 0] = X[:, 1] + 0.15 * X[:, 0] + 0.8 * y
    X[:, 2:6] += 0.4 * y[:, None]
    model = SignatureClassifier(n_features=2).fit(X[:150], y[:150])
    assert model.selected_features_.tolist() == [0, 1]
    assert model.score(X[150:], y[150:]) > 0.97


def test_auto_takes_the_least_size_within_a_standard_error_of_the_best():
    model = SignatureClassifier(n_features="auto").fit(*markers())
    best = model.size_losses_.argmin()
    limit = model.size_losses_[best] + model.size_standard_errors_[best]
    assert len(model.selected_features_) == model.sizes_[model.size_losses_ <= limit][0]
    assert 3 <= len(model.selected_features_) <= 10


def test_the_table_names_each_marker_and_its_direction():
    X, y = markers()
    table = SignatureClassifier(n_features=4).fit(X, y).signature_table()
    assert table["importance"].is_monotonic_decreasing
    table = table.sort_index()
    assert table.index.tolist() == ["gene0", "gene1", "gene2", "gene5"]
    assert table["direction_a"].tolist() == ["up", "down", "down", "down"]
    assert table["direction_b"].tolist() == ["down", "up", "down", "up"]
    assert table["weight_b"].idxmax() == "gene1"
    assert (table["fold_share"] == 1).all()


def test_weights_in_the_table_are_log_odds_per_standard_deviation():
    X, y = markers(n_classes=2)
    model = SignatureClassifier(n_features=3, ranks=False).fit(X, y)
    table = model.signature_table().sort_index()
    steps = X.mean() + pd.DataFrame(
        np.eye(800)[[9, 0, 1, 5]], columns=X.columns
    ) * X.std(ddof=0)
    log_odds = np.diff(model.predict_log_proba(steps))[:, 0]
    assert_allclose(table["weight_b"], log_odds[1:] - log_odds[0])
    assert_allclose(table["weight_a"], -table["weight_b"])


def test_folds_choose_without_their_test_rows():
    X, y = classes([20, 20], 300, signal=0)
    turns = np.arange(40) % 4
    model = SignatureClassifier(n_features=5, cv=PredefinedSplit(turns))
    # A marker in one fold's rows alone cannot help those rows, but by leaking.
    X[turns == 0, :5] += 9 * (2 * y[turns == 0, None] - 1)
    X[turns > 0, :5] = 0
    scores = model.fit(X, y).held_out_scores_
    assert np.mean((scores > 0)[turns == 0] == y[turns == 0]) < 0.9
    assert model.fold_shares_.mean() < 0.7


def test_markers_are_found_in_any_units():
    X, y = markers()
    model = SignatureClassifier(n_features=4).fit(X * np.logspace(-6, 6, 800), y)
    assert model.selected_features_.tolist() == [0, 1, 2, 5]


@pytest.mark.parametrize(
    "model",
    [SignatureClassifier(n_features=4), DWD(selection=4), NaiveBayesLDA(selection=4)],
    ids=repr,
)
def test_every_classifier_that_selects_names_its_choice(model):
    X, y = markers()
    assert model.fit(X, y).selected_names_.tolist() == [
        "gene0",
        "gene1",
        "gene2",
        "gene5",
    ]
    assert X.columns[model.get_support()].tolist() == model.selected_names_.tolist()
    assert model.get_support(indices=True).tolist() == [0, 1, 2, 5]
    assert not hasattr(clone(model).fit(X.to_numpy(), y), "selected_names_")
    assert not hasattr(DWD(), "get_support")


@pytest.mark.simulation
def test_it_finds_four_fifths_as_many_independent_markers_as_t_statistics_do():
    y, found = np.arange(100) % 2, []
    for seed in range(16):
        X = np.random.default_rng(seed).normal(size=(100, 2000))
        X[:, :10] += 0.8 * y[:, None]
        models = SignatureClassifier(n_features=10), SelectKBest(k=10)
        found.append([each.fit(X, y).get_support()[:10].sum() for each in models])
    ours, ideal = np.mean(found, axis=0)
    assert ours > 0.8 * ideal
