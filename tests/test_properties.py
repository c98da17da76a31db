"""Invariances over shapes, ranks, scales, class sizes and weights.

Set SKHDLSS_EXAMPLES to try more than the default number of cases a property.
"""

import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, assume, given, settings
from hypothesis import strategies as st
from sklearn.base import clone

from skhdlss import (
    DWD,
    DWDCV,
    AutoDiscriminant,
    FactorModelLDA,
    HardMarginSVM,
    MaximalDataPiling,
    MeanDifference,
    NaiveBayesLDA,
    SignatureClassifier,
)
from tests.helpers import GEOMETRIC, INSEPARABLE, LDAS, SIX, assert_close, classes, name
from tests.populations import KINDS, population

pytestmark = pytest.mark.filterwarnings(INSEPARABLE)

OUTSIDE = [
    HardMarginSVM(solver="osqp"),
    HardMarginSVM(solver="clarabel"),
    DWD(solver="clarabel"),
]
STANDARD = [
    *(kind() for kind in SIX),
    DWD(q=3, C="marron", class_weight="balanced"),
    *OUTSIDE,
]
TUNED = [
    DWDCV(Cs=3),
    MeanDifference(intercept_rule="corrected"),
    HardMarginSVM(intercept_rule="held_out", selection=6),
    DWD(intercept_rule="held_out", kernel="rbf"),
    NaiveBayesLDA(selection="higher_criticism", priors="empirical"),
    FactorModelLDA(selection="bound"),
    AutoDiscriminant(),
    SignatureClassifier(n_features=6),
    SignatureClassifier(n_features="auto", ranks=False),
]


@dataclass(repr=False)
class Case:
    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    new: np.ndarray
    seed: int

    @property
    def rng(self):
        return np.random.default_rng(self.seed)

    @property
    def is_continuous(self):
        return len(np.unique(self.X)) == self.X.size

    @property
    def is_flat(self):
        return np.linalg.matrix_rank(self.X) < min(self.X.shape)

    def fit(self, model, X=None, y=None):
        X, y = self.X if X is None else X, self.y if y is None else y
        return clone(model).fit(X, y, sample_weight=self.weights)


def make_case(kind, sizes, n_columns, rank, signal, n_factors, power, weighted, seed):
    rng = np.random.default_rng(seed)
    X, y = classes(sizes, min(rank, n_columns), signal, n_factors, seed)
    if kind != "gaussian":
        X = population(kind, len(sizes), max(n_columns, 12), signal, seed)(y)
    elif rank < n_columns:
        X = X @ rng.normal(size=(rank, n_columns))
    X = X * 10.0**power
    weights = rng.integers(1, 4, len(y)) if weighted else np.ones(len(y), dtype=int)
    new = rng.dirichlet(np.full(len(y), 0.1), 12) @ X
    return Case(X, y, weights, new + 0.3 * X.std() * rng.normal(size=new.shape), seed)


def cases(kinds):
    return st.builds(
        make_case,
        kind=st.sampled_from(kinds),
        sizes=st.lists(st.integers(2, 14), min_size=2, max_size=4),
        n_columns=st.integers(1, 40) | st.integers(41, 150),
        rank=st.just(1000) | st.integers(2, 20),
        signal=st.sampled_from([0.0, 0.5, 3.0]),
        n_factors=st.integers(0, 3),
        power=st.integers(-8, 8),
        weighted=st.booleans(),
        seed=st.integers(0, 2**16),
    )


@dataclass
class Design:
    """Equal classes from one kind of population, perhaps with uneven replicates."""

    kind: str
    size: int
    n_columns: int
    grouped: bool
    seed: int

    def means(self, model, n_classes, signal, is_fine):
        """Average the log loss, accuracy and confidence on new rows over samples.

        Sampling goes on while they are not fine, so that bad luck does not decide.
        """
        rng, results = np.random.default_rng(self.seed), []
        while len(results) < 4 or (
            len(results) < 200 and not is_fine(*np.mean(results, 0))
        ):
            draw = population(self.kind, n_classes, self.n_columns, signal, rng)
            y, groups = np.arange(n_classes * self.size) % n_classes, None
            if self.grouped:
                times = rng.integers(1, 4, self.size).repeat(n_classes)
                y, groups = y.repeat(times), np.arange(len(y)).repeat(times)
            new_y = np.arange(120) % n_classes
            found = (
                clone(model)
                .fit(draw(y, groups), y, groups=groups)
                .predict_proba(draw(new_y))
            )
            loss = -np.log(found[np.arange(120), new_y]).mean()
            results.append(
                [loss, np.mean(found.argmax(1) == new_y), found.max(1).mean()]
            )
        return np.mean(results, axis=0)


ANY_DATA = cases(KINDS)
designs = st.builds(
    Design,
    kind=st.sampled_from(KINDS),
    size=st.integers(2, 20),
    n_columns=st.integers(60, 300),
    grouped=st.booleans(),
    seed=st.integers(0, 2**16),
)


def holds_for(models, strategy=ANY_DATA):
    budget = settings(
        max_examples=int(os.environ.get("SKHDLSS_EXAMPLES", 10)),
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow, HealthCheck.filter_too_much],
        phases=[Phase.generate, Phase.shrink],
    )
    each = pytest.mark.parametrize("model", models, ids=name)
    return lambda test: each(budget(given(case=strategy)(test)))


def assert_same_scores(left, right):
    assert_close(left, right, 1e-5)


@holds_for(STANDARD)
def test_row_order_does_not_move_the_hyperplane(model, case):
    order = case.rng.permutation(len(case.y))
    shuffled = clone(model).fit(case.X[order], case.y[order], case.weights[order])
    assert_same_scores(
        shuffled.decision_function(case.new),
        case.fit(model).decision_function(case.new),
    )


@holds_for(STANDARD + TUNED)
def test_column_order_changes_nothing(model, case):
    if hasattr(model, "get_support"):  # Ties go to the earlier column.
        assume(case.is_continuous)
        model = clone(model).set_params(
            **{"ranks": False} if "ranks" in vars(model) else {}
        )
    order = case.rng.permutation(case.X.shape[1])
    shuffled = case.fit(model, case.X[:, order])
    assert_same_scores(
        shuffled.predict_proba(case.new[:, order]),
        case.fit(model).predict_proba(case.new),
    )


@holds_for(STANDARD + TUNED)
def test_units_change_nothing(model, case):
    shape = case.X.shape[1] if type(model) in LDAS else None
    scale = 10 ** case.rng.uniform(-4, 4, shape)
    offset = case.X.std() * 10 ** case.rng.uniform(0, 4)
    if "normalize" in model.get_params():
        # A row's level is a factor in positive data, and a term in signed data.
        scaled = case.fit(model, case.X * scale).predict_proba(case.new * scale)
        assert_same_scores(scaled, case.fit(model).predict_proba(case.new))
        model = clone(model).set_params(normalize=False)
    moved, new = case.fit(model, (case.X + offset) * scale), case.new
    if isinstance(model, FactorModelLDA) and case.is_flat:
        # Off the rows' flat, ψ = 1e-8 magnifies the rounding of X + offset itself.
        new = case.rng.dirichlet(np.full(len(case.y), 0.1), 12) @ case.X
    assert_same_scores(
        moved.predict_proba((new + offset) * scale), case.fit(model).predict_proba(new)
    )


@holds_for(STANDARD + TUNED)
def test_swapped_labels_swap_the_probabilities(model, case):
    swapped = case.fit(model, y=-case.y).predict_proba(case.new)
    assert_same_scores(swapped[:, ::-1], case.fit(model).predict_proba(case.new))


@holds_for([*(kind() for kind in GEOMETRIC), *OUTSIDE, DWDCV(Cs=3)])
def test_rotation_changes_nothing(model, case):
    rotation = np.linalg.qr(case.rng.normal(size=[case.X.shape[1]] * 2))[0]
    rows, places = np.unique(case.X, axis=0, return_inverse=True)  # Copies stay exact.
    rotated = case.fit(model, (rows @ rotation)[places])
    assert_same_scores(
        rotated.predict_proba(case.new @ rotation),
        case.fit(model).predict_proba(case.new),
    )


@holds_for(STANDARD + TUNED)
def test_weights_are_repeats(model, case):
    weights = case.weights * (
        np.arange(len(case.y)) != np.argmax(case.y == np.bincount(case.y).argmax())
    )
    weighted = clone(model).fit(case.X, case.y, weights)
    repeated = clone(model).fit(case.X.repeat(weights, axis=0), case.y.repeat(weights))
    assert_same_scores(
        weighted.predict_proba(case.new), repeated.predict_proba(case.new)
    )


@holds_for(OUTSIDE)
def test_solvers_agree_within_their_duality_gaps(model, case):
    chosen, own = case.fit(model), case.fit(type(model)())
    assert max(chosen.duality_gap_, own.duality_gap_) <= model.tol
    assert getattr(chosen, "separable_", None) == getattr(own, "separable_", None)
    assert_same_scores(
        chosen.decision_function(case.new), own.decision_function(case.new)
    )


@holds_for(STANDARD + TUNED)
def test_probabilities_agree_with_predictions(model, case):
    fitted = case.fit(model)
    probabilities = fitted.predict_proba(case.new)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(
        probabilities.argmax(axis=1), fitted.predict(case.new)
    )
    assert np.isfinite(fitted.predict_log_proba(1e6 * case.new)).all()


@holds_for(STANDARD + TUNED)
def test_clones_in_threads_and_pickles_agree_and_change_no_input(model, case):
    inputs = pickle.dumps((case.X, case.y, case.weights, case.new))
    fitted = case.fit(model)
    expected = fitted.predict_proba(case.new)
    with ThreadPoolExecutor(3) as pool:
        copies = list(pool.map(case.fit, [fitted] * 3))
    for copy in copies:
        assert_close(copy.predict_proba(case.new), expected, 1e-10)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(fitted)).predict_proba(case.new), expected
    )
    assert pickle.dumps((case.X, case.y, case.weights, case.new)) == inputs


OPTIONS = [
    *(
        kind(**options)
        for kind in SIX
        for options in ({}, {"intercept_rule": "held_out", "selection": 20})
    ),
    *(kind(cv=3) for kind in (HardMarginSVM, DWD)),
    *TUNED[:4],
    NaiveBayesLDA(selection="higher_criticism"),
    FactorModelLDA(selection="bound"),
    AutoDiscriminant(),
    SignatureClassifier(),
]


@holds_for(OPTIONS, designs)
@pytest.mark.simulation
def test_noise_gets_a_log_loss_near_that_of_a_coin(model, case):
    assert case.means(model, 2, 0, lambda loss, *_: loss < 0.75)[0] < 0.75


@holds_for(OPTIONS, designs)
@pytest.mark.simulation
def test_confidence_follows_accuracy_as_far_as_platts_targets_allow(model, case):
    n_classes = 2 if case.size == 2 else 2 + case.seed % 2
    if isinstance(model, MaximalDataPiling):
        # With about as many columns as rows, no held-out rows can tell how good it is.
        n_rows = n_classes * case.size * (2 if case.grouped else 1)
        assume(not 0.6 < (model.selection or case.n_columns) / n_rows < 1.3)
    # A held-out row is scored by a fit to the others of its class.
    ceiling = case.size / (case.size + 1)

    def is_fine(_, accuracy, confidence):
        return min(accuracy, ceiling) - 0.2 < confidence < accuracy + 0.2

    assert is_fine(*case.means(model, n_classes, 3, is_fine))
