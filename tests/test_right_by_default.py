"""Data unlike microarrays, on which the defaults must be right."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import log_loss
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skhdlss import (
    DWD,
    DWDCV,
    FactorModelLDA,
    HardMarginSVM,
    MaximalDataPiling,
    MeanDifference,
    WorseThanChanceWarning,
)
from skhdlss.inspection import diproperm
from tests.helpers import GEOMETRIC, INSEPARABLE, LDAS, SIX, assert_close, classes
from tests.populations import (
    faint_peak,
    genotypes,
    population,
    three_genes,
    uneven_replicates,
)

pytestmark = pytest.mark.filterwarnings(INSEPARABLE)
rng = np.random.default_rng


def on_new_rows(model, X, y, n_rows):
    """Return the accuracy and the log loss on the rows after the first."""
    model.fit(X[:n_rows], y[:n_rows])
    X, y = X[n_rows:], y[n_rows:]
    return model.score(X, y), log_loss(y, model.predict_proba(X))


@pytest.mark.parametrize("kind", [DWD, HardMarginSVM])
@pytest.mark.parametrize("seed", [5, 19])
def test_the_held_out_intercept_survives_selection(kind, seed):
    data = *three_genes(rng(seed)), 100
    standard = on_new_rows(kind(selection="higher_criticism"), *data)[0]
    model = kind(selection="higher_criticism", intercept_rule="held_out")
    accuracy, loss = on_new_rows(model, *data)
    assert accuracy > standard - 0.05  # It aims at balanced accuracy, not this.
    assert loss < 0.75


def test_folds_that_separate_are_put_on_the_scale_of_a_fit_that_does_not():
    gaps = []
    for seed in range(20):
        y = np.arange(560) % 2
        X = rng(seed).normal(size=(560, 22)) + 0.3 * y[:, None]
        model = DWD(cv=5).fit(X[:60], y[:60])
        if np.linalg.norm(model.coef_) < 0.1:
            new = np.median(np.abs(model.decision_function(X[60:])))
            gaps.append(np.abs(model.held_out_scores_).max() / new)
    assert gaps
    assert max(gaps) < 100


@pytest.mark.parametrize("kind", LDAS)
@pytest.mark.parametrize("n_rows", [12, 16])
@pytest.mark.parametrize("ceiling", [1, 2], ids=["binary", "genotypes"])
def test_columns_that_are_constant_within_classes_do_not_swamp(kind, n_rows, ceiling):
    X, y = genotypes(rng(0))
    accuracy, loss = on_new_rows(kind(), np.minimum(X, ceiling), y, n_rows)
    assert accuracy > (0.95 if ceiling == 2 else 0.85)
    assert loss < 0.5


@pytest.mark.parametrize(
    "kind", [HardMarginSVM, DWD, DWDCV, MaximalDataPiling, FactorModelLDA]
)
@pytest.mark.parametrize(
    "twist", ["none", "a row under both labels", "taller baseline"]
)
def test_a_faint_peak_over_a_baseline_is_found(kind, twist):
    X, y = faint_peak(rng(0))
    if twist == "a row under both labels":
        X[1] = X[0]
    X += 3 * rng(1).normal(size=(560, 1)) * (twist == "taller baseline")
    accuracy, loss = on_new_rows(kind(), X, y, 60)
    assert accuracy > 0.95
    assert loss < 0.25


@pytest.mark.parametrize("statistic", ["mean_difference", "auc"])
@pytest.mark.simulation
def test_uneven_replicates_of_noise_are_significant_one_time_in_twenty(statistic):
    source, n_sets, options = (
        rng(0),
        300,
        {"statistic": statistic, "n_permutations": 19},
    )
    found = 0
    for _ in range(n_sets):
        X, y, groups = uneven_replicates(source, 200)
        result = diproperm(
            MeanDifference(), X, y, groups=groups, random_state=source, **options
        )
        found += result.pvalue <= 0.05
    low, high = stats.binom.interval(0.99, n_sets, 0.05)
    assert low <= found <= high


def test_uneven_replicates_keep_the_power_on_golub(shared):
    data = np.load(shared / "data" / "golub.npz")
    groups = np.repeat(np.arange(72), rng(0).integers(1, 4, 72))
    X = data["X"][groups] + 100 * rng(0).normal(size=(len(groups), 7129))
    result = diproperm(DWD(), X, data["y"][groups], groups=groups, n_permutations=199)
    assert result.pvalue == 1 / 200


@pytest.mark.parametrize("kind", SIX)
@pytest.mark.parametrize("rule", ["standard", "held_out"])
@pytest.mark.parametrize("size", [2, 4])
def test_a_tiny_class_leaves_the_others_confident(kind, rule, size):
    means = 0.25 * rng(0).normal(size=(4, 3000))
    y, new_y = np.repeat(range(4), [20, 20, 20, size]), np.arange(90) % 3
    X, new = (
        means[each] + rng(len(each)).normal(size=(len(each), 3000))
        for each in (y, new_y)
    )
    with_it, without = (
        kind(intercept_rule=rule)
        .fit(X[rows], y[rows])
        .predict_proba(new)[np.arange(90), new_y]
        .mean()
        for rows in (y < 4, y < 3)
    )
    assert with_it > without - 0.15


@pytest.mark.parametrize("kind", [HardMarginSVM, DWD])
@pytest.mark.parametrize("name", ["karlsson", "qin2014"])
def test_standardised_microbiomes_get_modest_probabilities(shared, kind, name):
    data = np.load(shared / "suite" / f"{name}.npz")
    X, y = data["X"], np.unique(data["y"], return_inverse=True)[1]
    model, losses = make_pipeline(StandardScaler(), kind(intercept_rule="held_out")), []
    for train, test in RepeatedStratifiedKFold(
        n_splits=5, n_repeats=2, random_state=0
    ).split(X, y):
        own = model.fit(X[train], y[train]).predict_proba(X[test])[
            np.arange(len(test)), y[test]
        ]
        losses.append(-np.log(own) @ (1 / np.bincount(y)[y[test]]))
    assert np.sum(losses) / 4 < 0.82


@pytest.mark.parametrize("kind", SIX)
@pytest.mark.parametrize("sizes", [[15, 15], [10, 10, 10]])
@pytest.mark.parametrize("priors", ["uniform", "steep"])
def test_no_row_is_much_surer_than_the_surest_held_out_one(kind, sizes, priors):
    X, y = classes(sizes, 300, signal=0.25)
    priors = [1000] + [1] * (len(sizes) - 1) if priors == "steep" else priors
    model, far = kind(priors=priors).fit(X, y), np.outer([1e2, 1e4], X[np.argmax(y)])
    probabilities = model.predict_proba(far)
    np.testing.assert_array_equal(probabilities.argmax(axis=1), model.predict(far))
    assert probabilities[:, -1].max() < 0.9999
    if len(sizes) == 2 and priors == "uniform":
        longest = model.temperature_ * np.abs(model.held_out_scores_).max()
        near, farther = np.diff(np.log(probabilities))[:, 0]
        assert longest < near < farther < 1.05 * longest


@pytest.mark.parametrize("excess", [-2, -1, 0])
def test_data_piling_on_square_noise_is_not_confident(excess):
    y = np.arange(340) % 2
    tables = (rng(seed).normal(size=(340, 40 + excess)) for seed in range(60))
    assert (
        np.mean([on_new_rows(MaximalDataPiling(), X, y, 40)[1] for X in tables]) < 0.75
    )


def test_rounded_smooth_spectra_leak_no_labels_into_held_out_scores():
    t, agreements = np.linspace(0, 1, 600), []
    for seed in range(4):
        source = rng(seed)
        centres, widths = source.random((25, 1)), source.uniform(0.03, 0.1, (25, 1))
        X = 3 * source.random((300, 25)) @ np.exp(-(((t - centres) / widths) ** 2) / 2)
        y = source.permutation(300) % 2
        scores = MaximalDataPiling().fit(X.round(5), y).held_out_scores_
        agreements.append(np.mean((scores > 0) == y))
    assert np.mean(agreements) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("kind", SIX)
def test_every_class_has_markers(kind):
    y, strengths = np.arange(100) % 5, np.array([8, 8, 2, 2, 2])
    X, marked = rng(0).normal(size=(100, 500)), np.arange(50) // 10
    X[:, :50] += strengths[marked] * (y[:, None] == marked)
    assert set(kind(selection=10).fit(X, y).selected_features_ // 10) == set(range(5))


@pytest.mark.parametrize("kind", SIX)
def test_priors_are_read_by_label(kind):
    X, y = classes([7, 9, 14], 100)
    expected = kind(priors=[0.1, 0.2, 0.7]).fit(X, y).predict_proba(X)
    series = pd.Series([0.7, 0.2, 0.1], index=[2, 1, 0])
    for priors in series, series.to_dict():
        assert_close(kind(priors=priors).fit(X, y).predict_proba(X), expected)
    unlabelled = kind(priors=pd.Series([0.1, 0.2, 0.7])).fit(X, y + 1)
    assert_close(unlabelled.predict_proba(X), expected)
    with pytest.raises(ValueError, match="no entry for the class 1"):
        kind(priors={0: 0.5, 2: 0.5}).fit(X, y)


def paired(seed=0):
    y, patients = np.arange(60) % 2, np.arange(60) // 2
    X = 2 * rng(seed).normal(size=(30, 2000))[patients] + 0.4 * y[:, None]
    order = rng(seed).permutation(60)
    return (X + rng(seed + 1).normal(size=X.shape))[order], y[order], patients[order]


@pytest.mark.parametrize("kind", [*GEOMETRIC[:1], *LDAS[:1]])
def test_pairs_without_groups_get_a_warning(kind):
    X, y, patients = paired()
    X -= 0.25 * y[:, None]
    with pytest.warns(WorseThanChanceWarning, match="`groups`"):
        kind().fit(X, y)
    kind().fit(X, y, groups=patients)
    diproperm(kind(), X, y, blocks=patients, n_permutations=5)


@pytest.mark.parametrize("kind", LDAS)
def test_three_rows_a_class_of_mostly_zeros_earn_some_confidence(kind):
    rng, y, found = np.random.default_rng(1), np.arange(69) % 3, []
    for _ in range(40):
        X = population("mostly zero", 3, 60, 3, rng)(y)
        found.append(kind().fit(X[:9], y[:9]).predict_proba(X[9:]).max(1).mean())
    assert np.mean(found) > 3 / 4 - 0.2


@pytest.mark.parametrize("seed", range(6))
def test_many_factors_fit_a_table_of_rare_columns(seed):
    rng, y = np.random.default_rng(seed), np.arange(260) % 2
    X = rng.lognormal(0, 2, (260, 200)) * (
        rng.random((260, 200)) < rng.random(200) / 20
    )
    X[:, 0] = 8 * y + rng.normal(size=260)
    assert FactorModelLDA(n_factors=30).fit(X[:60], y[:60]).score(X[:60], y[:60]) > 0.95
