import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.stats import rankdata
from sklearn.feature_selection import SelectFromModel
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skhdlss import AutoDiscriminant, SignatureClassifier
from skhdlss._blending import Ranks
from skhdlss._data import wrap
from tests.helpers import BLENDS, assert_close, traced
from tests.populations import faint_peak, floored

every_blend = pytest.mark.parametrize("kind", BLENDS)


@every_blend
@pytest.mark.parametrize("per_million", [False, True])
def test_rounding_new_rows_moves_no_probability(kind, per_million):
    X, y = floored(np.random.default_rng(0))
    if per_million:  # Normalising then leaves floors that tie but for rounding.
        X = X - np.log(np.exp(X).sum(axis=1, keepdims=True)) + 8
    model = kind().fit(X[:60], y[:60])
    expected = model.predict_proba(X)
    for rounded in np.float32(X), X.round(6), X + 1e-9, X - 1e-9:
        assert np.abs(model.predict_proba(rounded) - expected).max() < 0.01


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_codes_are_middle_ranks_in_sixteenths(storage):
    rng = np.random.default_rng(0)
    X = rng.poisson(np.geomspace(0.003, 300, 200), (97, 200)) * rng.choice(
        [-1.0, 1], 200
    )
    weights = rng.integers(1, 4, 97)
    view = Ranks().fit(wrap(storage(X)), weights)
    codes = view.transform(wrap(storage(X))).dense().repeat(weights, axis=0)
    ranks = (rankdata(X.repeat(weights, axis=0), axis=0) - 0.5) / weights.sum() * 16
    assert np.ptp(codes - ranks, axis=0).max() <= 1
    assert_close(np.arctan(view.knots), np.arctan(Ranks().fit(wrap(X), weights).knots))


@every_blend
@pytest.mark.parametrize("n_added", [1, 3])
def test_columns_in_huge_units_do_not_drown_a_spectrum(kind, n_added):
    X, y = faint_peak(rng := np.random.default_rng(0))
    X = np.c_[X, rng.uniform(0, 20_000, (len(X), n_added))]
    assert kind().fit(X[:60], y[:60]).score(X[60:], y[60:]) > 0.95


@pytest.mark.simulation
def test_noise_in_very_unequal_classes_favours_neither():
    rng, y, found = np.random.default_rng(0), np.arange(60) >= 54, []
    new, truth = rng.normal(size=(100, 300)), np.arange(100) % 2
    for _ in range(60):
        model = AutoDiscriminant().fit(rng.normal(size=(60, 300)), y)
        probabilities = model.predict_proba(new)
        found.append([log_loss(truth, probabilities), model.predict(new).mean()])
    loss, share = np.mean(found, axis=0)
    assert loss < 0.78
    assert 0.35 < share < 0.65


def test_a_direction_is_that_of_the_view_that_the_model_uses():
    rng, y = np.random.default_rng(0), np.arange(80) % 2
    X = rng.poisson(0.3, (80, 50))
    X[:, 0] = rng.poisson(3, 80) * y
    X[[0, 2], 0] = 5000
    row = SignatureClassifier(n_features=3).fit(X, y).signature_table().loc["x0"]
    assert X[y == 0, 0].mean() > X[y == 1, 0].mean()
    assert row["direction_1"] == "up"
    assert row["weight_1"] > 0


def test_a_selector_finds_markers_in_large_units_by_their_importances():
    X, y = np.random.default_rng(0).normal(size=(60, 300)), np.arange(60) % 2
    X[:, :3] = 1000 * (X[:, :3] + 2 * y[:, None])
    options = {"importance_getter": "feature_importances_", "max_features": 3}
    selector = SelectFromModel(AutoDiscriminant(ranks=False), **options).fit(X, y)
    assert selector.get_support(indices=True).tolist() == [0, 1, 2]


def test_lost_names_point_to_set_output(wide):
    model = make_pipeline(StandardScaler(), SignatureClassifier())
    model.fit(pd.DataFrame(wide[0]).add_prefix("gene"), wide[1])
    with pytest.raises(AttributeError, match="set_output"):
        _ = model[-1].selected_names_


@every_blend
def test_many_classes_need_little_memory(kind):
    X, y = np.random.default_rng(0).normal(size=(450, 500)), np.arange(450) % 150
    # This is a sixteenth of 1,800 x 2,000 with 600 classes, which must fit in 1 GB.
    assert traced(lambda: kind(n_jobs=1).fit(X, y))[0] < 1e9 / 8
