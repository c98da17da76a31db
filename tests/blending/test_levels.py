from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import log_loss

from skhdlss import AutoDiscriminant, HDLSSGeometricGenerator, SignatureClassifier
from skhdlss.export import to_logistic_regression, to_panel
from skhdlss.inspection import rank_features
from tests.helpers import BLENDS, assert_close, classes
from tests.populations import genotypes, population

every_blend = pytest.mark.parametrize("kind", BLENDS)


def counts(n_rows, mean=2):
    """Uneven depths, and thirty genes that differ."""
    rng, y = np.random.default_rng(0), np.arange(n_rows) % 2
    rates = rng.lognormal(mean, 2, 500) * rng.lognormal(0, 0.5, (n_rows, 500))
    rates[:, :30] *= 1 + y[:, None]
    return rng.poisson(rates * rng.lognormal(0, 0.3, (n_rows, 1))), y


@every_blend
@pytest.mark.parametrize("mean", [2, -2], ids=["dense", "mostly zero"])
def test_a_multiple_of_a_row_of_counts_gets_its_probabilities(kind, mean):
    X, y = counts(40, mean)
    model = kind().fit(X, y)
    assert model.normalized_
    # Rare counts are left alone if the depth explains too much of so little variance.
    assert_close(model.predict_proba(X * 7.3), model.predict_proba(X), 1e-6)


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_a_shift_of_a_row_of_logarithms_changes_nothing(storage):
    X, y = classes([20, 20], 300)
    model = AutoDiscriminant().fit(storage(X), y)
    assert_close(model.predict_proba(storage(X + 3)), model.predict_proba(X))


@every_blend
def test_shallow_rows_are_classified_better_when_normalised(kind):
    X, y = counts(260)
    shallow = np.random.default_rng(1).binomial(X[60:], 0.1)
    on, off = (kind(normalize=each).fit(X[:60], y[:60]) for each in ("auto", False))
    assert on.score(shallow, y[60:]) > 0.85 > 0.6 > off.score(shallow, y[60:])


def test_a_panel_normalises_by_references_among_its_own_columns():
    X, y = counts(60)
    model = SignatureClassifier().fit(X, y)
    table, panel = model.signature_table(), to_panel(model)
    assert table["role"].value_counts().to_dict() == {"marker": 16, "reference": 4}
    assert not table.loc[table["role"] == "reference", "importance"].any()
    own = X[:, model.selected_features_]
    assert_close(panel.predict_proba(own / 10), model.predict_proba(X))
    assert not SignatureClassifier(n_features=3).fit(X, y).normalized_


def test_auto_leaves_alone_what_has_no_level_or_has_it_as_the_signal():
    y = np.arange(40) % 2
    dense = HDLSSGeometricGenerator(2000, c=0.2, random_state=0).sample(5, 5)
    rng = np.random.default_rng(0)
    cases = [
        dense,
        (rng.lognormal(size=(40, 500)) * (1 + y[:, None]), y),
        (genotypes(rng)[0][:40, :900], y),
        (population("binary", 2, 300, 0.3, 0)(y), y),
        (counts(40)[0][:, :30], y),
    ]
    assert not any(AutoDiscriminant().fit(*case).normalized_ for case in cases)
    assert all(AutoDiscriminant(normalize=True).fit(*c).normalized_ for c in cases)


def test_the_level_is_not_put_into_columns_that_do_not_follow_it():
    rng, y = np.random.default_rng(0), np.arange(240) % 2
    X = rng.normal(size=(240, 300)) + rng.normal(size=(240, 1))
    X[:, :3], X[:, 3] = 1e-3 * (rng.normal(size=(240, 3)) + 3 * y[:, None]), 0.1
    model = AutoDiscriminant().fit(X[:40], y[:40])
    assert model.normalized_
    assert model.score(X[40:], y[40:]) > 0.95
    assert model.feature_importances_[3] == 0


@every_blend
def test_without_ranks_only_an_explicit_normalize_ends_linearity(kind):
    X, y = counts(40)
    exported = to_logistic_regression(model := kind(ranks=False).fit(X, y))
    assert_close(
        exported.decision_function(9 * X),
        model.temperature_ * model.decision_function(9 * X),
    )
    with pytest.raises(ValueError, match="normalize"):
        to_logistic_regression(kind(ranks=False, normalize=True).fit(X, y))
    with pytest.raises(ValueError, match="`normalize`"):
        kind(normalize="yes").fit(X, y)


@every_blend
@pytest.mark.parametrize("priors", ["uniform", [1, 4]])
def test_a_strange_row_gets_less_confidence(kind, priors):
    X, y = classes([130, 130], 500, signal=0.6)
    model = kind(priors=priors).fit(X[:60], y[:60])
    strange = 4 * np.random.default_rng(1).normal(size=(200, 500))
    found = model.predict_proba(strange)
    assert found.max(axis=1).mean() < model.predict_proba(X[60:]).max(axis=1).mean()
    assert (found.argmax(axis=1) == (model.decision_function(strange) > 0)).all()
    assert (found.argmax(axis=1) == model.predict(strange)).all()
    model.blend_ = replace(model.blend_, softening=None)
    unsoftened = log_loss(y[60:], model.predict_proba(strange))
    assert log_loss(y[60:], found) < 0.75 * unsoftened


def test_features_are_ranked_by_their_weights_after_normalising():
    X, y = counts(40)
    ranking = rank_features(
        AutoDiscriminant(), X, y, n_subsamples=0, feature_names=range(500)
    )
    expected = AutoDiscriminant().fit(X, y).weights_per_sd_[0] * (40 / 39) ** 0.5
    assert_close(ranking["weight_per_sd"].sort_index(), expected)
