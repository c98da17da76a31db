import numpy as np
import pytest
from scipy import linalg, stats
from sklearn.feature_selection import f_classif
from sklearn.metrics import log_loss

from skhdlss import FactorModelLDA
from skhdlss._solvers.bound_search import candidate_counts
from skhdlss.feature_selection import SelectFAIR, SelectHigherCriticism
from tests.helpers import INSEPARABLE, SIX, assert_close, classes

pytestmark = pytest.mark.filterwarnings(INSEPARABLE)


def planted(sizes, n_columns, n_signals, n_factors=0, seed=0):
    X, y = classes(sizes, n_columns, signal=0, n_factors=n_factors, seed=seed)
    X[:, :n_signals] += np.random.default_rng(seed).normal(
        size=(len(sizes), n_signals)
    )[y]
    return X, y


@pytest.mark.parametrize("sizes", [[12, 18], [7, 9, 14]])
def test_the_classes_take_turns_to_name_their_columns_of_largest_t(sizes):
    X, y = classes(sizes, 500)
    selector = SelectFAIR(k=31).fit(X, y)
    assert_close(selector.scores_, f_classif(X, y)[0], 1e-6)
    ratios = np.array([f_classif(X, y == label)[0] for label in range(len(sizes))])
    named = []
    for choices in np.argsort(-ratios).T:
        claims = ratios[np.arange(len(sizes)), choices]
        named += choices[np.argsort(-claims)].tolist()
    assert selector.selected_features_.tolist() == sorted([*dict.fromkeys(named)][:31])
    assert SelectFAIR(k=900).fit(X, y).get_support().all()


@pytest.mark.parametrize("sizes", [[12, 18], [7, 9, 14]])
@pytest.mark.parametrize("n_signals", [0, 20, 200, 1500])
def test_higher_criticism_maximises_its_statistic(sizes, n_signals):
    X, y = planted(sizes, 3000, n_signals)
    p_values = f_classif(X, y)[1]
    order, shares = np.argsort(p_values)[:300], np.arange(1, 301) / 3000
    best = np.argmax((shares - p_values[order]) / np.sqrt(shares * (1 - shares)))
    kept = SelectHigherCriticism().fit(X, y).selected_features_
    np.testing.assert_array_equal(
        kept, SelectFAIR(k=best + 1).fit(X, y).selected_features_
    )


@pytest.mark.parametrize("sizes", [[15, 15], [9, 21], [70, 70]])
@pytest.mark.parametrize(
    ("n_signals", "n_factors"), [(0, 0), (8, 0), (150, 0), (150, 2), (30, 2)]
)
@pytest.mark.parametrize("working", [0, 2])
def test_the_bound_is_minimised(sizes, n_signals, n_factors, working):
    X, y = planted(sizes, 260, n_signals, n_factors)
    means = np.array([X[y == 0].mean(axis=0), X[y == 1].mean(axis=0)])
    deviations = np.sqrt(((X - means[y]) ** 2).sum(axis=0) / (len(y) - 2))
    difference, correlations = (
        (means[1] - means[0]) / deviations,
        np.corrcoef((X - means[y]).T),
    )
    model = FactorModelLDA(n_factors=working).fit(X, y)
    assumed = model.loadings_ @ model.loadings_.T + np.diag(model.specific_variances_)
    order, n, bounds = np.argsort(-np.abs(difference)), sum(sizes), {}
    for count in candidate_counts(260):
        top = order[:count]
        block = np.ix_(top, top)
        values = linalg.eigvalsh(correlations[block], assumed[block])
        s = difference[top] @ np.linalg.solve(assumed[block], difference[top])
        k = np.prod(sizes) / (values.sum() * n)
        tilt = np.sqrt(values.sum() / (n * np.prod(sizes))) * np.ptp(sizes)
        bounds[count] = stats.norm.logsf(
            (k**0.5 * s - tilt) / (2 * np.sqrt(values[-1] * (1 + k * s)))
        )
    kept = SelectFAIR(n_factors=working).fit(X, y).selected_features_
    np.testing.assert_array_equal(kept, np.sort(order[: min(bounds, key=bounds.get)]))


def test_the_bound_unites_each_class_against_the_rest():
    X, y = planted([7, 9, 14], 300, 20)
    masks = [SelectFAIR().fit(X, y == label).get_support() for label in range(3)]
    np.testing.assert_array_equal(
        SelectFAIR().fit(X, y).get_support(), np.any(masks, axis=0)
    )


@pytest.mark.parametrize(
    "selector", [SelectFAIR(k=40), SelectFAIR(), SelectHigherCriticism()], ids=repr
)
def test_swapped_labels_break_ties_alike(selector):
    X, y = planted([6, 9], 800, 50)
    kept = selector.fit(X > 0, y).selected_features_
    np.testing.assert_array_equal(selector.fit(X > 0, 1 - y).selected_features_, kept)


@pytest.mark.parametrize("kind", SIX)
@pytest.mark.parametrize("selection", [40, "higher_criticism", "bound"])
def test_a_classifier_is_its_own_rule_on_the_selectors_columns(kind, selection):
    X, y = planted([12, 18], 500, 40, n_factors=1)
    selector = SelectFAIR(
        k=selection, n_factors="auto" if kind is FactorModelLDA else 0
    )
    kept = (
        (SelectHigherCriticism() if selection == "higher_criticism" else selector)
        .fit(X, y)
        .get_support()
    )
    model = kind(selection=selection).fit(X, y)
    np.testing.assert_array_equal(model.selected_features_, np.flatnonzero(kept))
    assert not model.coef_[:, ~kept].any()
    assert_close(
        model.decision_function(X),
        kind().fit(X[:, kept], y).decision_function(X[:, kept]),
    )


@pytest.mark.parametrize("kind", SIX)
@pytest.mark.parametrize("selection", [20, "higher_criticism", "bound"])
@pytest.mark.simulation
def test_selection_on_noise_leaks_nothing_into_the_probabilities(kind, selection):
    new, new_y = classes([100, 100], 2000, signal=0, seed=99)
    fits = (
        kind(selection=selection).fit(*classes([20, 20], 2000, signal=0, seed=seed))
        for seed in range(20)
    )
    assert np.mean([log_loss(new_y, fit.predict_proba(new)) for fit in fits]) < 0.73


@pytest.mark.parametrize("n_rows", range(44, 52))
def test_columns_that_each_separate_the_classes_tie_in_any_units(n_rows):
    rng, y = np.random.default_rng(0), np.arange(n_rows) % 2
    X = (y[:, None] + rng.uniform(0, 3, 40)) * rng.lognormal(size=40)
    assert SelectFAIR(k=5).fit(X, y).selected_features_.tolist() == [0, 1, 2, 3, 4]
