import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import log_loss, roc_auc_score

from skhdlss import AutoDiscriminant, SignatureClassifier
from skhdlss.export import to_logistic_regression, to_panel
from skhdlss.inspection import diproperm, rank_features
from skhdlss.plot import WeightDisplay
from tests.helpers import BLENDS, assert_close

every_blend = pytest.mark.parametrize("kind", BLENDS)
CLINICAL = ["age", "stage", "smoker", "site"]


def patients(n_rows, clinical=1.0, wide=0.0, seed=0):
    rng, y = np.random.default_rng(seed), np.arange(n_rows) % 2
    genes = rng.normal(size=(n_rows, 500)) + wide * np.outer(y, np.arange(500) < 10)
    X, latent = pd.DataFrame(genes).add_prefix("gene"), rng.normal(size=(4, n_rows))
    latent[:3] += clinical * (2 * y - 1) / 1.5
    X.insert(0, "age", np.where(np.arange(n_rows) % 9, 60 + 10 * latent[0], np.nan))
    X.insert(5, "stage", pd.cut(latent[1], [-9, -0.5, 0.5, 9], labels=[1, 2, 3]))
    X["smoker"], X["site"] = latent[2] > 0, np.where(latent[3] > 0, "north", None)
    return X.assign(site=X["site"].where(latent[3] > -1, "south")), y


@every_blend
@pytest.mark.parametrize(("clinical", "wide"), [(1, 0), (0, 1.2)])
def test_the_weight_goes_to_the_source_that_has_the_signal(kind, clinical, wide):
    X, y = patients(400, clinical, wide)
    model = kind(covariates=CLINICAL).fit(X[:100], y[:100])
    assert model.score(X[100:], y[100:]) > 0.78
    assert model.source_weights_.sum() == pytest.approx(1)
    assert model.source_weights_[clinical] > 0.75


def test_a_table_of_covariates_alone_is_a_clinical_model():
    X, y = patients(400)
    model = AutoDiscriminant(covariates=CLINICAL).fit(X[CLINICAL][:100], y[:100])
    assert model.score(X[CLINICAL][100:], y[100:]) > 0.78
    assert model.source_weights_.tolist() == [0, 1]
    with pytest.raises(ValueError, match="no signature"):
        SignatureClassifier(covariates=CLINICAL).fit(X[CLINICAL], y)


@every_blend
def test_containers_and_types_of_covariates_do_not_matter(kind):
    X, y = patients(40)
    expected = kind(covariates=CLINICAL).fit(X, y).predict_proba(X)
    plain = X.astype({"stage": str, "smoker": int})
    places = X.columns.get_indexer(CLINICAL)
    for table, keys in [
        (plain, CLINICAL[::-1]),
        (pl.from_pandas(plain), CLINICAL),
        (plain.to_numpy(), places),
    ]:
        assert_close(kind(covariates=keys).fit(table, y).predict_proba(table), expected)
    numbers = X.drop(columns=["stage", "site"]).to_numpy(float)
    model = kind(covariates=[0, -1])
    found = [
        model.fit(e, y).predict_proba(e) for e in (numbers, sparse.csr_array(numbers))
    ]
    assert_close(*found)


@every_blend
def test_a_new_level_counts_as_a_gap_and_a_row_stands_alone(kind):
    X, y = patients(60)
    model = pickle.loads(pickle.dumps(kind(covariates=CLINICAL).fit(X, y)))
    unknown = model.predict_proba(X.assign(stage=None, site=np.nan))
    assert_close(model.predict_proba(X.assign(stage=4, site="west")), unknown)
    found = model.predict_proba(X)
    assert not np.allclose(found, unknown)
    assert_close(model.predict_proba(X.astype({"stage": float})), found)
    assert_close([model.predict_proba(X[i : i + 1])[0] for i in range(9)], found[:9])
    with pytest.raises(ValueError, match="'age' held numbers"):
        model.predict(X.assign(age="old"))


def test_a_signature_keeps_its_covariates_and_does_not_count_them():
    X, y = patients(60, wide=2)
    for table, keys in (X, CLINICAL), (X.to_numpy(), X.columns.get_indexer(CLINICAL)):
        model = SignatureClassifier(n_features=3, covariates=keys).fit(table, y)
        own, panel = X.loc[:, model.get_support()], to_panel(model)
        assert own.columns.str.startswith("gene").sum() == 3 == own.shape[1] - 4
        own = own if table is X else own.to_numpy()
        assert_close(panel.predict_proba(own), model.predict_proba(table))
        assert clone(panel).fit(own, y).get_support().all()
    table = (
        SignatureClassifier(n_features=3, covariates=CLINICAL)
        .fit(X, y)
        .signature_table()
    )
    assert set(table.index[table["role"] == "covariate"]) == set(CLINICAL)
    assert table.loc["age", "direction_1"] == "up"


def test_rows_that_differ_only_in_a_covariate_are_not_copies():
    X, y = patients(200, clinical=2)
    X = X[["age", "gene0"]].assign(gene0=np.arange(200) // 100)
    assert AutoDiscriminant(covariates="age").fit(X, y).score(X, y) > 0.8


@every_blend
@pytest.mark.simulation
def test_held_out_scores_of_noise_stay_honest_with_every_option(kind):
    found = []
    for seed in range(20):
        X, y = patients(140, clinical=0, seed=seed)
        X["gene1"], X["run"] = (
            X["gene1"].where(X["gene2"] > -1),
            np.arange(140) // 2 % 3,
        )
        model = kind(covariates=CLINICAL, batch_column="run", normalize=True)
        model.fit(X[:40], y[:40])
        loss = log_loss(y[40:], model.predict_proba(X[40:]))
        found.append([loss, roc_auc_score(y[:40], model.held_out_scores_)])
    assert (np.mean(found, axis=0) < [0.73, 0.56]).all()


def test_the_inspection_tools_take_covariates_and_the_export_refuses_them():
    X, y = patients(40, clinical=2)
    model = AutoDiscriminant(covariates=CLINICAL, ranks=False)
    result = diproperm(model, X, y, statistic="auc", n_permutations=19, random_state=0)
    assert result.pvalue == 0.05
    ranking = rank_features(model, X, y, n_subsamples=4, random_state=0)
    assert ranking.index[0] in CLINICAL
    drawn = WeightDisplay.from_estimator(model.fit(X, y), X, y).weights
    assert_close(drawn.iloc[:, 0], ranking["weight_per_sd"][X.columns])
    with pytest.raises(ValueError, match="covariates"):
        to_logistic_regression(model)
