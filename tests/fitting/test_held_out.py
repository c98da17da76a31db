"""Held-out scores against real refits, and what is fitted to them."""

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.base import clone
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    PredefinedSplit,
    RepeatedKFold,
    ShuffleSplit,
    cross_val_predict,
)

from skhdlss import (
    DWD,
    FactorModelLDA,
    HardMarginSVM,
    MeanDifference,
    NaiveBayesLDA,
)
from tests.helpers import GEOMETRIC, INSEPARABLE, SIX, assert_close, classes, rules

pytestmark = pytest.mark.filterwarnings(INSEPARABLE)


def refits(model, X, y, groups=None, cv=None):
    cv = cv or (LeaveOneOut() if groups is None else LeaveOneGroupOut())
    return cross_val_predict(
        model, X, y, groups=groups, cv=cv, method="decision_function"
    )


@pytest.mark.parametrize("kind", SIX)
@pytest.mark.parametrize(
    ("sizes", "n_columns"), [([5, 5], 2000), ([6, 18], 500), ([20, 20], 3)]
)
@pytest.mark.simulation
def test_held_out_auc_on_noise_averages_one_half(kind, sizes, n_columns):
    aucs = []
    for seed in range(100):
        X, y = classes(sizes, n_columns, signal=0, seed=seed)
        scores = kind().fit(X, y).held_out_scores_
        aucs.append(np.mean(np.sign(scores[y == 1, None] - scores[y == 0]) + 1) / 2)
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize(
    "model",
    [
        *(kind() for kind in [*GEOMETRIC, NaiveBayesLDA]),
        *(kind(selection=20) for kind in [*GEOMETRIC, NaiveBayesLDA]),
        NaiveBayesLDA(selection="higher_criticism"),
        HardMarginSVM(intercept_rule="corrected"),
        DWD(class_weight="balanced", kernel="rbf"),
    ],
    ids=repr,
)
@pytest.mark.parametrize("sizes", [[12, 18], [7, 9, 14]])
@pytest.mark.parametrize("n_columns", [5, 300])
def test_given_folds_are_real_refits(model, sizes, n_columns):
    X, y = classes(sizes, n_columns)
    cv, groups = GroupKFold(4), np.arange(30) // 2
    held_out = clone(model).set_params(cv=cv).fit(X, y, groups=groups).held_out_scores_
    expected = np.empty_like(held_out)
    full = clone(model).fit(X, y)
    for train, test in cv.split(X, y, groups):
        fold, factor = clone(model), 1.0
        if model.selection:
            fold.set_params(selection=len(full.selected_features_))
        fold.fit(X[train], y[train])
        if model.selection:
            factor = separation(full, X, y) / separation(fold, X[train], y[train])
        expected[test] = factor * fold.decision_function(X[test])
    assert_close(held_out, expected)


def separation(fitted, X, y):
    scores = fitted.decision_function(X).reshape(len(y), -1).T
    pairs = zip(fitted.classes_[-len(scores) :], scores, strict=True)
    return sum(
        each[y == label].mean() - each[y != label].mean() for label, each in pairs
    )


@pytest.mark.parametrize("kind", [DWD, NaiveBayesLDA])
def test_a_tiny_third_class_is_dealt_again_and_again(kind):
    X, y = classes([10, 10, 2], 100)
    ranks = np.array([(y[:i] == y[i]).sum() for i in range(22)])
    tests = [
        np.where(y == 2, ranks == fold % 2, ranks % 5 == fold) for fold in range(5)
    ]
    splits = [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tests]
    expected = kind(cv=splits).fit(X, y).held_out_scores_
    assert_close(kind(cv=5).fit(X, y).held_out_scores_, expected)


@pytest.mark.parametrize("n_columns", [20, 1000])
def test_factor_folds_track_fully_fitted_ones(n_columns):
    X, y = classes([30, 30], n_columns, n_factors=3)
    model, cv = FactorModelLDA(n_factors=3), KFold(5)
    held_out, real = (
        clone(model).set_params(cv=cv).fit(X, y).held_out_scores_,
        refits(model, X, y, cv=cv),
    )
    assert np.corrcoef(held_out, real)[0, 1] > 0.995
    assert held_out @ real / (real @ real) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("kind", [DWD, NaiveBayesLDA])
def test_an_integer_cv_deals_each_class_round_robin_into_fewer_folds_if_need_be(kind):
    X, y = classes([3, 17], 100)
    ranks = np.array([(y[:i] == y[i]).sum() for i in range(20)])
    expected = refits(kind(), X, y, cv=PredefinedSplit(ranks % 3))
    assert_close(kind(cv=5).fit(X, y).held_out_scores_, expected)


@pytest.mark.parametrize("kind", [DWD, NaiveBayesLDA])
def test_rows_are_averaged_over_their_folds_and_nan_in_none(kind):
    X, y = classes([12, 18], 100)
    splits = list(RepeatedKFold(n_splits=3, n_repeats=2, random_state=0).split(X))
    expected = np.mean(
        [refits(kind(), X, y, cv=splits[i : i + 3]) for i in (0, 3)], axis=0
    )
    assert_close(kind(cv=splits).fit(X, y).held_out_scores_, expected)
    cv = ShuffleSplit(1, test_size=10, random_state=0)
    known = np.flatnonzero(np.isfinite(kind(cv=cv).fit(X, y).held_out_scores_))
    np.testing.assert_array_equal(known, np.sort(next(cv.split(X))[1]))


@pytest.mark.parametrize("kind", SIX)
def test_copies_are_held_out_together(kind):
    X, y = classes([10, 10], 300, signal=0)
    held_out = kind().fit(np.r_[X, X], np.r_[y, y]).held_out_scores_
    np.testing.assert_array_equal(held_out[:20], held_out[20:])
    assert np.corrcoef(held_out[:20], kind().fit(X, y).held_out_scores_)[0, 1] > 0.99


@pytest.mark.parametrize("kind", SIX)
def test_a_class_of_one_row_cannot_be_held_out(kind):
    X, y = classes([1, 9, 10], 300, signal=1)
    model = kind(intercept_rule="held_out").fit(X, y)
    np.testing.assert_array_equal(np.isnan(model.held_out_scores_).any(axis=1), y == 0)
    assert model.score(X[y > 0], y[y > 0]) == 1


@pytest.mark.parametrize("kind", SIX)
def test_large_groups_are_refitted_whole(kind):
    X, y = classes([60, 60], 150)
    groups = np.arange(120) % 3
    model = kind() if kind is not FactorModelLDA else kind(n_factors=0)
    assert_close(
        model.fit(X, y, groups=groups).held_out_scores_, refits(model, X, y, groups)
    )


@pytest.mark.parametrize("kind", SIX)
@pytest.mark.parametrize("sizes", [[8, 22], [7, 9, 14]])
def test_the_held_out_intercept_makes_the_sides_means_opposite(kind, sizes):
    X, y = classes(sizes, 300)
    model = kind(intercept_rule="held_out").fit(X, y)
    assert_close(model.coef_, kind().fit(X, y).coef_)
    columns = model.held_out_scores_.reshape(30, -1).T
    for label, scores in zip(model.classes_[-len(columns) :], columns, strict=True):
        assert scores[y == label].mean() == pytest.approx(-scores[y != label].mean())


@pytest.mark.parametrize(
    ("kind", "rule"), [(k, r) for k in (MeanDifference, DWD) for r in rules(k)]
)
@pytest.mark.parametrize("sizes", [[10, 20], [7, 9, 14]])
def test_the_temperature_minimises_log_loss_on_platts_targets(kind, rule, sizes):
    X, y = classes(sizes, 300, signal=0.4)
    model = kind(intercept_rule=rule).fit(X, y)
    scores, counts = model.held_out_scores_, np.array(sizes)[y][:, None]
    scores = np.c_[0 * scores, scores] if len(sizes) == 2 else scores
    targets = np.where(np.eye(len(sizes))[y], counts + 1, 1 / (len(sizes) - 1)) / (
        counts + 2
    )
    targets /= 1 if rule == "standard" else counts
    best = minimize_scalar(lambda t: -(targets * log_softmax(t * scores, axis=1)).sum())
    assert model.temperature_ == pytest.approx(best.x, rel=1e-5)


@pytest.mark.parametrize("kind", SIX)
@pytest.mark.parametrize("sizes", [[10, 20], [7, 9, 14]])
def test_priors_multiply_the_odds(kind, sizes):
    X, y = classes(sizes, 300)
    expected = kind().fit(X, y).predict_proba(X) * sizes
    expected /= expected.sum(axis=1, keepdims=True)
    for priors in "empirical", sizes:
        assert_close(kind(priors=priors).fit(X, y).predict_proba(X), expected)


@pytest.mark.parametrize("kind", GEOMETRIC)
@pytest.mark.parametrize("groups", [None, np.arange(60) // 2], ids=["rows", "groups"])
def test_held_out_scores_of_low_rank_rows_are_those_of_their_coordinates(kind, groups):
    X, y = classes([20, 40], 4, signal=1)
    rotated = X @ np.linalg.qr(classes([200], 4)[0])[0].T
    wide, tall = (kind().fit(rows, y, groups=groups) for rows in (rotated, X))
    assert_close(wide.held_out_scores_, tall.held_out_scores_, 1e-4)


@pytest.mark.parametrize("kind", GEOMETRIC)
def test_a_row_under_both_labels_leaves_the_others_near_their_refits(kind, wide):
    X, y = wide
    X[2] = X[1]
    others = np.r_[0, 3:20]
    real = refits(kind(), X, y)[others]
    assert_close(kind().fit(X, y).held_out_scores_[others], real, 0.2)


@pytest.mark.parametrize("kind", SIX)
@pytest.mark.parametrize("groups", [None, np.arange(400) // 4], ids=["rows", "groups"])
def test_chance_ties_between_classes_are_separate_observations(kind, groups):
    y = np.repeat([0, 1], 200)
    marker = np.where(np.arange(400) % 5 == 0, 1 - y, y)[:, None]
    model = kind().fit(marker, y, groups=groups)
    assert_close(model.predict_proba([[0], [1]])[:, 1], [0.2, 0.8], 0.01)
