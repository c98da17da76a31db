"""Small inputs that break similar libraries, each with its right result."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import log_loss

from skhdlss import (
    DWD,
    DWDCV,
    AutoDiscriminant,
    FactorModelLDA,
    HardMarginSVM,
    HDLSSGeometricGenerator,
    InseparableWarning,
)
from tests.helpers import (
    BLENDS,
    GEOMETRIC,
    INSEPARABLE,
    LDAS,
    SIX,
    assert_close,
    classes,
    name,
    recalls,
    rules,
    traced,
)

pytestmark = pytest.mark.filterwarnings(INSEPARABLE)
every_kind = pytest.mark.parametrize("kind", [*SIX, DWDCV, *BLENDS])
every_rule = pytest.mark.parametrize(
    "model",
    [
        *(kind(intercept_rule=rule) for kind in SIX for rule in rules(kind)),
        *(kind() for kind in BLENDS),
    ],
    ids=name,
)


def every_selection(*selections):
    models = [kind(selection=each) for kind in [*SIX, DWDCV] for each in selections]
    models += [kind() for kind in BLENDS]
    return pytest.mark.parametrize("model", models, ids=name)


def thrifty(kind):
    return DWDCV(Cs=4) if kind is DWDCV else kind()


def weights_of(model):
    return model.coef_ if hasattr(model, "coef_") else model.weights_per_sd_


def noise(*shape, seed=1):
    return np.random.default_rng(seed).normal(size=shape)


@every_kind
def test_wide_noise_fits_in_a_few_times_its_size(kind, wide):
    X = noise(20, 30_000)
    kind().fit(*wide)  # Whatever is loaded on first use is not the fit's.
    peak, _ = traced(lambda: kind().fit(X, wide[1]))
    # A blend holds about a hundred numbers a column, for its knots and its folds.
    assert peak < (6 if kind in BLENDS else 4) * X.nbytes


@every_rule
@pytest.mark.parametrize("value", [0.0, 0.1])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_equal_rows_give_zero_weights_and_no_confidence(model, value, n_classes):
    X, y = np.full((20, 200), value), np.arange(20) % n_classes
    np.testing.assert_array_equal(weights_of(model.fit(X, y)), 0)
    np.testing.assert_allclose(model.predict_proba(X), 1 / n_classes)


@every_selection(None, "higher_criticism", "bound")
def test_a_constant_column_gets_no_weight(model, wide):
    X, y = wide
    plain, padded = clone(model).fit(X, y), model.fit(np.c_[X, np.full(20, 0.1)], y)
    assert_close(weights_of(padded), np.c_[weights_of(plain), 0])
    new = noise(50, 200)
    assert_close(
        padded.predict_proba(np.c_[new, np.full(50, 0.1)]), plain.predict_proba(new)
    )


@pytest.mark.parametrize("kind", LDAS)
def test_a_column_that_varies_only_by_rounding_gets_no_weight(kind, wide):
    X, y = wide
    assert kind().fit(np.c_[X, np.where(y, 0.1 + 0.2, 0.3)], y).coef_[0, -1] == 0


@every_kind
def test_classes_that_are_single_points_are_all_right(kind, wide):
    y = wide[1]
    X = np.outer(y, np.ones(50))
    model = kind().fit(X, y)
    assert np.isfinite(weights_of(model)).all()
    np.testing.assert_array_equal(model.predict(X), y)
    np.testing.assert_array_equal(model.predict_proba(X).argmax(axis=1), y)


@pytest.mark.parametrize("kind", [*GEOMETRIC, DWDCV])
def test_one_row_a_class_gives_the_perpendicular_bisector(kind, wide):
    X, y = wide[0][:2], wide[1][:2]
    for rule in rules(kind):
        model = kind(intercept_rule=rule).fit(X, y)
        length, gap = np.linalg.norm(model.coef_), X[1] - X[0]
        assert_close(model.coef_[0] / length, gap / np.linalg.norm(gap))
        assert model.decision_function([X.mean(axis=0)]) / length == pytest.approx(
            0, abs=1e-9
        )
        assert np.isnan(model.held_out_scores_).all()
        assert 0.5 < model.predict_proba(X).max() < 0.7


@pytest.mark.parametrize("kind", LDAS)
def test_one_row_a_class_is_too_few_for_variances(kind, wide):
    with pytest.raises(ValueError, match="variances needs more rows"):
        kind().fit(wide[0][:2], wide[1][:2])


@every_rule
@pytest.mark.parametrize("n_rows", [3, 4])
def test_the_likeliest_class_of_a_tiny_fit_is_the_predicted_one(model, n_rows, wide):
    X, y = wide
    model.fit(X[:n_rows], y[:n_rows])
    np.testing.assert_array_equal(
        model.predict_proba(X).argmax(axis=1), model.predict(X)
    )


@every_kind
@pytest.mark.simulation
def test_log_loss_on_noise_is_close_to_log_two(kind):
    y, new, losses = np.arange(40) % 2, noise(200, 5000, seed=99), []
    for seed in range(30):
        model = thrifty(kind).fit(noise(40, 5000, seed=seed), y)
        losses.append(log_loss(np.arange(200) % 2, model.predict_proba(new)))
    assert np.mean(losses) == pytest.approx(np.log(2), abs=0.035)


@every_rule
def test_collinear_rows_with_alternating_labels_fit(model, wide):
    X, y = np.outer(np.arange(20), wide[0][0]), wide[1]
    model.fit(X, y)
    assert np.abs(model.predict_proba(X) - 0.5).max() < 0.2
    assert not getattr(model, "separable_", False)


@pytest.mark.parametrize("solver", ["auto", "osqp", "clarabel"])
def test_a_row_under_both_labels_is_inseparable(solver, wide):
    X, y = wide
    X[1] = X[0]
    with pytest.warns(InseparableWarning, match="not linearly separable"):
        assert not HardMarginSVM(solver=solver).fit(X, y).separable_
    with pytest.raises(ValueError, match="not linearly separable"):
        HardMarginSVM(solver=solver, on_inseparable="raise").fit(X, y)


@every_rule
@pytest.mark.parametrize("distance", [0, 1e-12, 1e-9, 1e-6, 1e-3])
def test_a_row_under_both_labels_spoils_no_other(model, distance, wide):
    X, y = wide
    X, y = np.r_[X, X[:1] + distance * noise(1, 200)], np.r_[y, 1]
    model.fit(X, y)
    assert model.predict_proba(X)[np.arange(21), y][1:20].min() > 0.6
    new_y = np.arange(200) % 2
    new = noise(200, 200, seed=2)
    new[:, :10] += 2 * new_y[:, None]
    assert model.score(new, new_y) > 0.85
    assert model.predict_proba(new)[np.arange(200), new_y].mean() > 0.65


@every_kind
def test_weights_that_sum_to_one_are_scaled_to_average_one(kind, wide):
    X, y = wide
    weights = np.random.default_rng(0).dirichlet(np.full(20, 5.0))
    small, scaled = (kind().fit(X, y, sample_weight=w) for w in (weights, 20 * weights))
    assert_close(small.predict_proba(X), scaled.predict_proba(X))


@every_kind
@pytest.mark.parametrize("slight", [1e-4, 1e-16, 1e-170])
@pytest.mark.parametrize("n_columns", [200, 5])
def test_two_rows_may_carry_nearly_all_the_weight(kind, slight, n_columns, wide):
    X, y = wide[0][:, :n_columns], wide[1]
    model = kind().fit(X, y, sample_weight=np.r_[1, 1, np.full(18, slight)])
    assert np.isfinite(model.predict_proba(X)).all()
    np.testing.assert_array_equal(model.predict(X[:2]), y[:2])


@pytest.mark.parametrize(
    "model",
    [
        *(
            kind(intercept_rule=rule)
            for kind in [*SIX[1:], DWDCV]
            for rule in rules(DWD)
        ),
        *(kind() for kind in BLENDS),
    ],
    ids=name,
)
@pytest.mark.parametrize("value", [999, 999_999, -9_999_999])
@pytest.mark.parametrize("row", [0, 31])
def test_one_corrupt_cell_spoils_no_other_row(model, value, row):
    X, y = classes([235, 235], 300, signal=0.4)
    X, y, new, new_y = X[:70], y[:70], X[70:], y[70:]
    clean = log_loss(new_y, model.fit(X, y).predict_proba(new))
    X[row, 0] = value
    model.fit(X, y)
    assert log_loss(new_y, model.predict_proba(new)) < clean + 0.15
    if isinstance(model, HardMarginSVM) and model.intercept_rule == "standard":
        assert ((2 * y - 1) * model.decision_function(X)).min() > 1 - 1e-2


@pytest.mark.parametrize("kind", [*SIX, DWDCV, AutoDiscriminant])
def test_five_rows_a_class_give_right_and_confident_answers(kind):
    population = HDLSSGeometricGenerator(n_features=20_000, c=0.2, random_state=0)
    model = kind().fit(*population.sample(5, 5))
    X, y = population.sample(50, 50)
    assert model.score(X, y) == 1
    assert model.predict_proba(X)[np.arange(100), y].mean() > 0.75


@every_kind
@pytest.mark.simulation
def test_replicates_of_noise_give_no_confidence_when_grouped(kind):
    groups, new = np.repeat(np.arange(24), 3), noise(100, 1000, seed=99)
    y, distances, agreements = groups % 2, [], []
    for seed in range(20):
        X = noise(24, 1000, seed=seed)[groups] + 0.1 * noise(72, 1000, seed=50 + seed)
        model = thrifty(kind).fit(X, y, groups=groups)
        distances.append(np.abs(model.predict_proba(new) - 0.5).mean())
        agreements.append(np.mean((model.held_out_scores_ > 0) == y))
    assert np.mean(distances) < 0.1
    assert np.mean(agreements) == pytest.approx(0.5, abs=0.1)
    assert np.mean((kind().fit(X, y).held_out_scores_ > 0) == y) > 0.8


@every_kind
@pytest.mark.parametrize("n_columns", [200, 8])
@pytest.mark.parametrize(("scale", "offset"), [(1, 1e8), (1e-8, 0), (1e8, 0)])
def test_units_change_nothing(kind, n_columns, scale, offset, wide):
    X, y, new = wide[0][:, :n_columns], wide[1], noise(50, n_columns)
    plain, moved = kind().fit(X, y), kind().fit(X * scale + offset, y)
    assert_close(
        *(each / np.linalg.norm(each) for each in map(weights_of, (moved, plain))), 1e-6
    )
    assert_close(
        moved.predict_proba(new * scale + offset), plain.predict_proba(new), 1e-5
    )


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


@every_kind
@pytest.mark.parametrize(
    "hold",
    [
        lambda X: np.clip(50 * X + 120, 0, 255).astype(np.uint8),
        lambda X: np.clip(9000 * X + 30_000, 0, 65_535).astype(np.uint16),
        lambda X: X > 0.5,
        lambda X: X.astype(np.float32),
        lambda X: X.astype(np.float16),
        lambda X: X.astype(">f8"),
        lambda X: X.astype(object),
        np.asfortranarray,
        read_only,
        lambda X: X[:, ::2],
        lambda X: X[:, 5:150],
        lambda X: X[:, ::-1],
        lambda X: X.tolist(),
        lambda X: pd.DataFrame(X).astype("Float64"),
        lambda X: pd.DataFrame(X).astype({0: bool, 1: "float32"}),
    ],
)
def test_any_array_gives_the_float64_result_and_is_unchanged(kind, hold, wide):
    X, y = hold(wide[0]), wide[1]
    clean = np.array(X, dtype=np.float64, order="C")
    assert_close(
        kind().fit(X, y).predict_proba(X), kind().fit(clean, y).predict_proba(clean)
    )
    np.testing.assert_array_equal(np.array(X, dtype=np.float64), clean)


@every_kind
@pytest.mark.parametrize(
    "relabel",
    [
        lambda y: np.array(["healthy", "ill"])[y],
        lambda y: y.astype(bool),
        lambda y: y * 7.0 - 3,
        lambda y: pd.Series(y).map({0: "a", 1: "b"}),
        lambda y: pd.Series(y, dtype="Int64"),
        lambda y: pd.Categorical.from_codes(2 * y, ["a", "unused", "c"]),
    ],
)
def test_labels_come_back_as_given(kind, relabel, wide):
    X, y = wide
    model = kind().fit(X, relabel(y))
    assert_close(model.decision_function(X), kind().fit(X, y).decision_function(X))
    assert model.predict(X).tolist() == list(relabel(y))
    assert type(model.classes_.tolist()[0]) is type(np.asarray(relabel(y)).tolist()[0])


@every_kind
def test_reordered_columns_are_refused(kind, wide):
    frame = pd.DataFrame(wide[0]).add_prefix("gene")
    model = kind().fit(frame, wide[1])
    with pytest.raises(ValueError, match="Feature names must be in the same order"):
        model.predict(frame.iloc[:, ::-1])


@every_selection(None, 3)
@pytest.mark.parametrize(("value", "cause"), [(np.nan, "NaN"), (-np.inf, "infinity")])
@pytest.mark.parametrize("hold", [np.asarray, sparse.csr_array, lambda X: X[:, :6]])
@pytest.mark.parametrize("row", [0, 13])
def test_values_that_are_not_finite_are_named(model, value, cause, hold, row, wide):
    X, y = wide
    model.fit(hold(X), y)
    X[row, 5] = value
    if cause == "NaN" and type(model) in BLENDS:
        assert np.isfinite(model.fit(hold(X), y).predict_proba(hold(X))).all()
        return
    with pytest.raises(ValueError, match=cause):
        model.predict(hold(X))
    for weights in None, np.arange(20) != row:
        with pytest.raises(ValueError, match=cause):
            model.fit(hold(X), y, sample_weight=weights)


@every_kind
@pytest.mark.parametrize("scale", [1e-200, 1e-158, 1e200])
@pytest.mark.parametrize("n_columns", [200, 8])
def test_magnitudes_beyond_float64_are_named(kind, scale, n_columns, wide):
    with pytest.raises(ValueError, match="Rescale"):
        kind().fit(wide[0][:, :n_columns] * scale, wide[1])


@every_kind
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"y": np.zeros(20)}, "one class"),
        ({"y": np.linspace(0, 1, 20)}, "continuous"),
        ({"y": np.r_[np.nan, np.arange(19) % 2]}, "NaN"),
        ({"y": [None, *"ababababababababab", "a"]}, "missing"),
        (
            {"y": pd.array([pd.NA, *"ababababababababab", "a"], dtype="string")},
            "missing",
        ),
        ({"y": np.array([1, "a"] * 10, dtype=object)}, "mixes types"),
        ({"sample_weight": np.r_[-1, np.ones(19)]}, "negative"),
        ({"sample_weight": np.full(20, 1e170)}, "at most 1e15"),
        ({"sample_weight": np.zeros(20)}, "weight is zero"),
        ({"sample_weight": np.r_[np.nan, np.ones(19)]}, "NaN"),
        ({"sample_weight": np.arange(20) % 2}, "one class"),
        ({"groups": np.arange(19)}, "one value a row"),
        ({"groups": np.r_[np.nan, np.arange(19)]}, "missing"),
        ({"X": np.full((20, 3), "a")}, "string"),
        ({"X": pd.DataFrame({"id": list("ab") * 10, "x": 1.0})}, "string"),
    ],
)
def test_bad_arguments_of_fit_are_named(kind, arguments, cause, wide):
    with pytest.raises(ValueError, match=cause):
        kind().fit(**{"X": wide[0], "y": wide[1], **arguments})


@every_kind
def test_every_parameter_refuses_an_unknown_value(kind, wide):
    for parameter in kind().get_params().keys() - {"n_jobs"}:
        with pytest.raises(
            ValueError, match=f"{parameter}.*'unknown'|'unknown'.*{parameter}"
        ):
            kind(**{parameter: "unknown"}).fit(*wide)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (DWD(intercept_rule="corrected"), "'standard' or 'held_out'"),
        (DWD(solver="osqp"), "'auto' or 'clarabel'"),
        (DWD(C=0), "above 0"),
        (DWD(q=np.inf), "finite"),
        (DWD(cv=1), "at least 2"),
        (DWD(selection=0.5), "integer"),
        (DWD(selection=True), "integer"),
        (DWD(priors=[1, 1, 1]), "each of the 2 classes"),
        (DWD(priors=[0, 1]), "positive"),
        (DWD(class_weight={0: 0.0}), "positive"),
        (DWDCV(Cs=[]), "list of penalties"),
        (DWDCV(Cs=[1, -1]), "above 0"),
        (FactorModelLDA(n_factors=80), "needs at least 83 rows; got 20"),
    ],
    ids=str,
)
def test_impossible_options_are_named(model, cause, wide):
    with pytest.raises(ValueError, match=cause):
        model.fit(*wide)


@every_kind
def test_features_in_rows_get_a_hint(kind, wide):
    with pytest.raises(ValueError, match=r"X\.T"):
        kind().fit(wide[0].T, wide[1])


@pytest.mark.parametrize(
    ("kind", "rule"), [(kind, rule) for kind in SIX for rule in rules(kind)[1:]]
)
def test_six_rows_against_fifty_four_are_found(kind, rule):
    population = HDLSSGeometricGenerator(n_features=5000, c=0.2, random_state=0)
    X, y = population.sample(6, 54)
    new = population.sample(100, 100)
    assert recalls(kind().fit(X, y), *new)[1] == 0
    assert recalls(kind(intercept_rule=rule).fit(X, y), *new).min() > 0.9
