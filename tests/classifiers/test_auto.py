import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from skhdlss import AutoDiscriminant, HDLSSGeometricGenerator, MeanDifference
from skhdlss.metrics import linear_direction
from tests import populations
from tests.helpers import BLENDS, assert_close, classes, recalls, traced


def test_scores_of_ordinary_rows_are_linear_in_the_values_and_their_rank_codes():
    X, y = classes([20, 20, 20], 80)
    model, new = AutoDiscriminant().fit(np.exp(X), y), np.exp(0.8 * X[:9])
    codes = (model.knots_ < new[:, None]).sum(axis=1)
    expected = new @ model.value_coef_.T + codes @ model.rank_coef_.T + model.intercept_
    assert_close(model.decision_function(new), expected)
    with pytest.raises(ValueError, match="ranks=False"):
        linear_direction(AutoDiscriminant().fit(X, y == 0))


@pytest.mark.parametrize("kind", BLENDS)
def test_without_ranks_it_is_a_hyperplane(kind, wide):
    X, y = wide
    model = kind(ranks=False).fit(X, y)
    assert_close(model.decision_function(X), X @ model.coef_[0] + model.intercept_)
    assert_close(linear_direction(model), model.coef_[0])


@pytest.mark.parametrize("kind", BLENDS)
def test_threads_and_a_progress_bar_change_no_digit(kind, capsys):
    X, y = classes([50, 50], 400)
    expected = kind(n_jobs=1).fit(X, y).predict_proba(X)
    assert not capsys.readouterr().err
    for n_jobs in None, 2, -1:
        model = kind(n_jobs=n_jobs, progress=True).fit(X, y)
        assert_array_equal(model.predict_proba(X), expected)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("kind", BLENDS)
def test_priors_add_their_log_odds(kind):
    X, y = classes([20, 20], 100)
    plain, tilted = (kind(priors=each).fit(X, y) for each in ("uniform", [1, 3]))
    shift = tilted.decision_function(X) - plain.decision_function(X)
    assert_allclose(shift * plain.temperature_, np.log(3))


def test_the_table_shows_which_rules_suit_the_signal():
    def shares(X, y, by):
        table = AutoDiscriminant().fit(X, y).rule_table()
        assert table["share"].sum() == pytest.approx(1)
        return table.groupby(by)["share"].sum()

    rng, y = np.random.default_rng(0), np.arange(80) % 2
    X, few = rng.normal(size=(80, 3000)), 1.5 * np.outer(y, np.arange(3000) < 5)
    assert shares(X + 0.15 * y[:, None], y, "weighting")["equal"] > 0.7
    assert shares(X + few, y, "weighting")["equal"] < 0.1
    assert shares(np.exp(4 * (X + few)), y, "view")["ranks"] > 0.8


def test_importances_name_the_features_in_any_units():
    X, y = np.random.default_rng(0).normal(size=(80, 500)), np.arange(80) % 2
    X[:, :4] += 2 * y[:, None]
    frame = pd.DataFrame(X * np.tile([0.01, 1, 100, 1], 125)).add_prefix("gene")
    model = AutoDiscriminant().fit(frame, y)
    importances = pd.Series(model.feature_importances_, model.feature_names_in_)
    assert importances.sum() == pytest.approx(1)
    assert set(importances.nlargest(4).index) == {f"gene{j}" for j in range(4)}


def test_memory_is_small_beside_x_and_the_model_keeps_no_rows():
    X = np.random.default_rng(0).standard_normal((200, 200_000))
    model = AutoDiscriminant(n_jobs=2)
    assert traced(lambda: model.fit(X, np.arange(200) % 2))[0] < 0.5 * X.nbytes
    # A column has 16 knots, a coefficient and a mean in each view, a weight, a scale,
    # two numbers for its gaps, and a byte for the level.
    assert len(pickle.dumps(model)) < 24.2 * X[0].nbytes


@pytest.mark.simulation
def test_a_dense_signal_costs_little_beside_the_mean_difference():
    gaps = []
    for seed in range(20):
        population = HDLSSGeometricGenerator(5000, c=0.12, random_state=seed)
        old, new = population.sample(20, 20), population.sample(100, 100)
        gaps.append(
            [
                each().fit(*old).score(*new)
                for each in (MeanDifference, AutoDiscriminant)
            ]
        )
    assert np.subtract(*np.mean(gaps, axis=0)) < 0.02


def test_five_rows_against_forty_five_are_found():
    found = []
    for seed in range(5):
        population = HDLSSGeometricGenerator(20_000, c=0.25, random_state=seed)
        model = AutoDiscriminant().fit(*population.sample(5, 45))
        found.append(recalls(model, *population.sample(50, 50)))
    assert np.mean(found, axis=0).min() > 0.95


@pytest.mark.parametrize(
    ("draw", "n_rows", "least"),
    [
        (populations.genotypes, 12, 0.9),
        (populations.faint_peak, 60, 0.95),
        # Tuned L1 logistic regression gets 0.86; benchmarks.simulated has both.
        (populations.three_genes, 100, 0.8),
    ],
)
@pytest.mark.simulation
def test_counts_spectra_and_few_true_features_need_no_tuning(draw, n_rows, least):
    found = []
    for seed in range(5):
        X, y = draw(np.random.default_rng(seed))
        model = AutoDiscriminant().fit(X[:n_rows], y[:n_rows])
        found.append(recalls(model, X[n_rows:], y[n_rows:]))
    assert np.mean(found) > least


@pytest.mark.parametrize("kind", BLENDS)
@pytest.mark.simulation
def test_held_out_scores_of_noise_are_not_flattered_by_the_search(kind):
    rng, y, found = np.random.default_rng(0), np.arange(40) % 2, []
    new = rng.normal(size=(40, 5000))
    for _ in range(40):
        model = kind().fit(rng.normal(size=(40, 5000)), y)
        loss = log_loss(y, model.predict_proba(new))
        found.append([loss, roc_auc_score(y, model.held_out_scores_)])
    assert (np.mean(found, axis=0) < [0.73, 0.55]).all()


@pytest.mark.parametrize(
    ("name", "most"), [("golub", 0.06), ("forages", 0.12), ("qin2014", 0.15)]
)
def test_raw_data_of_three_fields_are_classified(real, name, most):
    X, y = real(name)
    folds = StratifiedKFold(shuffle=True, random_state=0)
    assert np.mean(cross_val_predict(AutoDiscriminant(), X, y, cv=folds) != y) < most
