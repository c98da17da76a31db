import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import RidgeCV
from sklearn.metrics import log_loss
from sklearn.model_selection import (
    GridSearchCV,
    LeaveOneGroupOut,
    StratifiedKFold,
    train_test_split,
)
from sklearn.pipeline import make_pipeline

from skhdlss import DWD, AutoDiscriminant
from skhdlss.inspection import compare_classifiers
from skhdlss.preprocessing import AbsentFeaturesWarning, AlignFeatures, BatchAdjuster
from tests.helpers import assert_close, classes
from tests.populations import KINDS, faint_peak, population

either_method = pytest.mark.parametrize("method", ["location_scale", "dwd"])


@pytest.fixture(autouse=True)
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


def in_batches(X, batch, seed=0):
    rng, shape = np.random.default_rng(seed), (batch.max() + 1, X.shape[1])
    return (
        X * rng.lognormal(0, 0.3, shape)[batch]
        + X.std(0) * rng.normal(size=shape)[batch]
    )


@pytest.fixture
def study():
    X, y = classes([24, 24], 150, signal=0.5)
    batch = np.repeat([0, 1, 2], [10, 22, 16])
    return in_batches(X, batch), y, batch


def combat(X, batch, reference):
    """Section 3 of Johnson, Li and Rabinovic (2007), without covariates."""
    frame = pd.DataFrame(X)
    residuals = (frame - frame.groupby(batch).transform("mean")).to_numpy()
    base = slice(None) if reference is None else batch == reference
    mean, sd = X[base].mean(0), np.sqrt(np.mean(residuals[base] ** 2, 0))
    Z = (X - mean) / sd
    for label in set(batch) - {reference}:
        z = Z[batch == label]
        n, g_hat, d_hat = len(z), z.mean(0), z.var(0, ddof=1)
        m, s2, t2 = d_hat.mean(), d_hat.var(ddof=1), g_hat.var(ddof=1)
        shape, scale, d = (2 * s2 + m**2) / s2, (m * s2 + m**3) / s2, d_hat
        for _ in range(100):
            g = (n * t2 * g_hat + d * g_hat.mean()) / (n * t2 + d)
            d = (scale + np.square(z - g).sum(0) / 2) / (n / 2 + shape - 1)
        Z[batch == label] = (z - g) / np.sqrt(d)
    return Z * sd + mean


@pytest.mark.parametrize("reference", [None, 1])
def test_location_and_scale_is_combat(study, reference):
    X, _, batch = study
    found = BatchAdjuster(reference=reference).fit_transform(X, batch=batch)
    assert_close(found, combat(X, batch, reference), 1e-6)


@pytest.mark.parametrize("is_seen", [True, False])
def test_dwd_slides_a_batch_until_the_mean_projections_meet(study, is_seen):
    X, batch = study[0][:32], study[2][:32]
    known = slice(None) if is_seen else batch == 1
    found = (
        BatchAdjuster(method="dwd")
        .fit(X[known], batch=batch[known])
        .transform(X, batch)
    )
    normal = DWD().fit(X, batch).coef_[0]
    normal /= np.linalg.norm(normal)
    gap = (X[batch == 0].mean(0) - X[batch == 1].mean(0)) @ normal
    assert_close(found, X - np.outer(batch == 0, gap * normal), 1e-6)


@either_method
def test_a_known_batch_is_adjusted_row_by_row_and_nothing_is_changed(method, study):
    X, y, batch = study
    X.flags.writeable, names = False, np.array(["Oslo", "Lima", "Pune"])[batch]
    adjuster = BatchAdjuster(method=method).fit(X, y, names)
    assert_array_equal(
        adjuster.transform(X[:1], names[:1]), adjuster.transform(X, names)[:1]
    )
    with pytest.raises(
        ValueError, match=r"'Kyiv' is new.*4, where it needs at least 5"
    ):
        adjuster.transform(X[:4], ["Kyiv"] * 4)
    with pytest.raises(ValueError, match=r"needs it too.*`batch_column`"):
        adjuster.transform(X)
    assert_array_equal(adjuster.fit(X, y).transform(X), X)
    with pytest.raises(ValueError, match="Pass `batch` to `fit` too"):
        adjuster.transform(X, names)


@either_method
def test_labels_keep_the_signal_of_a_batch_that_is_rich_in_one_class(method):
    rng, batch = np.random.default_rng(0), np.repeat([0, 1], 100)
    y = np.repeat([0, 1, 0, 1], [90, 10, 10, 90])
    X = 0.5 * rng.normal(size=(200, 50)) + y[:, None] + np.outer(batch, np.full(50, 3))

    def gap(labels):
        found = BatchAdjuster(method=method).fit_transform(X, labels, batch)
        return found[y == 1].mean() - found[y == 0].mean()

    assert gap(y) == pytest.approx(1, abs=0.1)
    assert gap(None) < 0.5


def test_a_scale_is_removed_from_the_class_gap_too():
    X, y = classes([20, 20], 200, signal=1.5)
    rows, batch = np.r_[X, 3 * X], np.repeat([0, 1], 40)
    found = BatchAdjuster().fit_transform(rows, np.r_[y, y], batch).reshape(2, 40, -1)
    first, second = np.linalg.norm(
        found[:, y == 1].mean(1) - found[:, y == 0].mean(1), axis=1
    )
    assert second == pytest.approx(first, rel=0.03)


def test_a_marker_keeps_its_gap_beside_a_batch_of_one_class():
    rng, batch = np.random.default_rng(0), np.repeat([0, 1], 60)
    y = np.r_[np.arange(60) % 2, np.ones(60, int)]
    X = rng.normal(size=(120, 2000)) + rng.normal(size=(2, 2000))[batch]
    X[:, :5] += 3 * y[:, None]
    found = BatchAdjuster().fit_transform(X, y, batch)[:, :5]
    cases = [found[(y == 1) & (batch == each)].mean() for each in (0, 1)]
    assert cases[1] == pytest.approx(cases[0], abs=0.3)


def leaning(signal, n_batches=2, lean=0.8, seed=0):
    """Return 60 rows whose batches favour the classes in turn, and 200 that do not."""
    rng, size = np.random.default_rng(seed), 60 // n_batches
    batch = np.r_[np.arange(60) // size, np.arange(200) // 2 % n_batches]
    shares = np.where(batch[:60] % 2, lean, 1 - lean)
    y = np.r_[np.arange(60) % size + 0.5 < shares * size, np.arange(200) % 2]
    X = rng.normal(size=(260, 3000)) + 0.5 * rng.normal(size=(n_batches, 3000))[batch]
    return X + np.outer(y, signal * rng.normal(size=3000)), y, batch


def test_the_pipeline_finds_the_signal_in_leaning_batches():
    X, y, batch = leaning(0.16)
    model = make_pipeline(AlignFeatures(), BatchAdjuster(), AutoDiscriminant())
    model.fit(X[:60], y[:60], batch=batch[:60])
    assert model.score(X[60:], y[60:], batch=batch[60:]) > 0.9


@pytest.mark.filterwarnings("ignore::skhdlss.WorseThanChanceWarning")
@pytest.mark.parametrize(("n_batches", "lean"), [(2, 0.8), (6, 0.5), (12, 0.8)])
def test_no_recipe_is_sure_of_batches_of_noise(n_batches, lean):
    X, y, batch = leaning(0, n_batches, lean)
    model = make_pipeline(BatchAdjuster(), AutoDiscriminant())
    model.fit(X[:60], y[:60], batch=batch[:60])
    assert log_loss(y[60:], model.predict_proba(X[60:], batch=batch[60:])) < 0.78
    X, adjuster = np.c_[batch, X], BatchAdjuster(batch_column=0)
    folds = StratifiedKFold(shuffle=True, random_state=0)
    calibrated = CalibratedClassifierCV(make_pipeline(adjuster, DWD()), cv=folds)
    for model in make_pipeline(adjuster, AutoDiscriminant()), calibrated:
        assert log_loss(y[60:], model.fit(X[:60], y[:60]).predict_proba(X[60:])) < 0.78


def test_leaning_batches_do_not_hide_the_mix_of_a_new_one():
    X, y, batch = leaning(0.2)
    adjuster = BatchAdjuster().fit(X[:60], y[:60], batch[:60])
    rows = 60 + np.r_[np.flatnonzero(y[60:])[:60], np.flatnonzero(1 - y[60:])[:20]]
    new = X[rows] + np.random.default_rng(1).normal(size=3000)
    table = adjuster.batch_table(new, [2] * 80)
    assert table["share of 1"].item() == pytest.approx(0.75, abs=0.05)


def test_classes_without_noise_are_restored_in_a_new_batch():
    y = np.arange(60) % 2
    X = np.outer(y, np.ones(50))
    found = BatchAdjuster().fit(X, y, [0] * 60).transform(1.5 * X + 1, [1] * 60)
    assert_close(found, X, 0.05)


def test_a_pipeline_that_gets_no_batches_says_what_to_pass(study):
    X, y, batch = study
    model = make_pipeline(BatchAdjuster(), AutoDiscriminant())
    with pytest.raises(ValueError, match=r"`groups` but no batches.*`batch_column`"):
        compare_classifiers(model, X, y, groups=batch)
    search = GridSearchCV(model, {}, cv=2).fit(X, y, batch=batch)
    with pytest.raises(ValueError, match="set `batch_column`"):
        search.predict(X)


@either_method
@pytest.mark.parametrize("kind", KINDS)
def test_batches_without_an_effect_are_left_alone_at_any_mix(kind, method):
    draw, y = population(kind, 2, 200, 0.6, 0), np.arange(60) % 2
    X, batch = draw(y), (np.arange(60) < np.where(y, 15, 45)).astype(int)
    adjuster = BatchAdjuster(method=method).fit(X, y, batch)
    assert_array_equal(adjuster.transform(X, batch), X)
    for new in draw(y), draw(np.ones(20, int)):
        assert_array_equal(adjuster.transform(new, [2] * len(new)), new)


def test_one_column_that_moved_is_adjusted_alone():
    X, new = np.split(classes([70], 3000)[0], [40])
    moved = new + 50 * (np.arange(3000) == 7)
    found = BatchAdjuster().fit(X, batch=[0] * 40).transform(moved, [1] * 30)
    assert np.flatnonzero((found != moved).any(axis=0)).tolist() == [7]
    assert_close(found[:, 7].mean(), X[:, 7].mean())


@either_method
@pytest.mark.parametrize("sizes", [[40, 0], [8, 32], [20, 20], [0, 30, 10]], ids=str)
def test_a_new_batch_of_another_mix_is_estimated_shown_and_classified(sizes, method):
    k = len(sizes)
    draw, y = population("gaussian", k, 300, 0.5, 0), np.arange(60) % k
    truth = np.repeat(np.arange(k), sizes)
    new = draw(truth) + 0.7 * np.random.default_rng(1).normal(size=300)
    model = make_pipeline(BatchAdjuster(method=method), DWD())
    model.fit(draw(y), y, batch=["old"] * 60)
    assert np.mean(model.predict(new, batch=["new"] * 40) == truth) > 0.9
    line = model[0].batch_table(new, ["new"] * 40).loc["new"].tolist()
    assert line == pytest.approx([40, True, 1, *np.divide(sizes, 40)], abs=0.1)


@pytest.mark.parametrize("gaps", [1, 2, 7])
def test_a_shift_along_the_classes_difference_is_not_taken_for_a_class(gaps):
    y = np.arange(60) % 2
    X, new = np.random.default_rng(0).normal(size=(2, 60, 500)) + 0.35 * y[:, None]
    model = make_pipeline(BatchAdjuster(), DWD()).fit(X, y, batch=[0] * 60)
    assert model.score(new + 0.35 * gaps, y, batch=[1] * 60) > 0.95


def test_the_table_gives_a_seen_batch_its_training_mix(study):
    X, y, batch = study
    table = BatchAdjuster(reference=1).fit(X, y, batch).batch_table(X, batch)
    assert_close(table["share of 1"], pd.Series(y).groupby(batch).mean())
    assert table["adjusted"].tolist() == [1, 0, 1]


@either_method
def test_zeros_are_kept_in_seen_batches_and_in_new_ones(method):
    rng, batch = np.random.default_rng(0), np.arange(120) % 4
    X = rng.poisson(rng.lognormal(-1.5, 0.7, (4, 300))[batch]).astype(float)
    is_seen, y = batch < 3, np.arange(120) // 4 % 2
    adjuster = BatchAdjuster(method=method).fit(X[is_seen], y[is_seen], batch[is_seen])
    found = adjuster.transform(X, batch)
    assert_array_equal(found == 0, X == 0)
    assert (found != X).any() == (method == "location_scale")


@either_method
def test_gaps_pass_through_and_hardly_change_the_other_values(study, method):
    X, y, batch = study
    is_gap = np.random.default_rng(0).random(X.shape) < 0.05
    is_gap[:, 0], is_gap[batch == 0, 1], is_gap[batch == 2, 2] = True, True, True
    is_gap[0, 2] = True
    complete, found = (
        BatchAdjuster(method=method)
        .fit(each[:32], y[:32], batch[:32])
        .transform(each, batch)
        for each in (X, np.where(is_gap, np.nan, X))
    )
    assert_array_equal(np.isnan(found), is_gap)
    assert np.nanmean(np.abs(found - complete)) < 0.15 * np.mean(np.abs(X - complete))


@either_method
def test_a_batch_of_one_row_is_adjusted(study, method):
    X, y, batch = study
    batch[0] = 3
    found = BatchAdjuster(method=method).fit_transform(X, y, batch)
    centre = found[1:].mean(axis=0)
    assert np.linalg.norm(found[0] - centre) < 0.7 * np.linalg.norm(X[0] - centre)


def test_seen_batches_are_known_by_value_and_another_type_is_refused(study):
    X, y, batch = study
    days = np.datetime64("2020-01-01", "us") + batch * np.timedelta64(1, "D")
    adjuster = BatchAdjuster().fit(X, y, days)
    assert_array_equal(
        adjuster.transform(X, days.astype("datetime64[ns]")),
        adjuster.transform(X, days),
    )
    with pytest.raises(ValueError, match="labels of one type"):
        adjuster.fit(X, y, batch).transform(X, batch.astype(str))


@pytest.mark.parametrize("kind", KINDS)
def test_a_new_batch_of_any_kind_is_classified_about_as_well_as_the_first(kind):
    draw, y = population(kind, 2, 200, 0.6, 0), np.arange(60) % 2
    model = make_pipeline(BatchAdjuster(), AutoDiscriminant())
    model.fit(draw(y), y, batch=[0] * 60)
    new = draw(y)
    shifted = in_batches(new, np.zeros(60, int))
    untouched = np.mean(model.predict(new, batch=[0] * 60) == y)
    assert np.mean(model.predict(shifted, batch=[1] * 60) == y) > untouched - 0.07


def test_a_new_batch_gets_the_reference_moments_and_keeps_its_zeros():
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=(2, 40, 4))
    X[:30, 2:] = new[:25, 2] = 0
    X[:, 2:], new[:, 2], new[:, 1], new[:, 3] = abs(X[:, 2:]), abs(new[:, 2]), 7, 0
    found = BatchAdjuster().fit(X, batch=[0] * 40).transform(3 * new + 1, [1] * 40)
    assert_close(found.mean(0)[0], X.mean(0)[0])
    assert_close(found.std(0, ddof=1)[[0, 2]], X.std(0)[[0, 2]])
    assert_array_equal(found[:, 2:] == 0, new[:, 2:] == 0)


@either_method
@pytest.mark.parametrize("n_columns", [12, 90])
def test_constant_columns_of_a_new_batch_are_ridge_regressions(method, n_columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 3)) @ rng.normal(size=(3, n_columns))
    X, new = np.split(5 + X + rng.normal(size=X.shape) * rng.random(n_columns), [40])
    new[:, :4] = 7
    adjuster = BatchAdjuster(method=method).fit(X, batch=[0] * 40)
    found = adjuster.transform(new, [1] * 20)
    known = X[:, 4:] / X[:, 4:].std(0)
    ridges = np.logspace(-8, 4, 13) * 40 * known.shape[1] / min(known.shape)
    ridge = RidgeCV(ridges, alpha_per_target=True).fit(known, X[:, :4])
    expected = ridge.predict(found[:, 4:] / X[:, 4:].std(0))
    np.testing.assert_allclose(found[:, :4], expected, atol=1e-5)


@pytest.mark.parametrize("n_new", [10, 100])
def test_the_gains_of_a_new_batch_of_spectra_are_found(n_new):
    X, y = faint_peak(np.random.default_rng(0))
    new, gains = X[60 : 60 + n_new], np.random.default_rng(1).lognormal(0, 0.3, 700)
    adjuster = BatchAdjuster().fit(X[:60], y[:60], [0] * 60)
    found = adjuster.transform(new * gains + 5, [1] * n_new)
    assert np.log(found.std(0) / new.std(0)).std() < 0.003


@either_method
def test_a_faint_peak_survives_the_loss_of_a_third_of_the_spectrum(method):
    X, y = faint_peak(np.random.default_rng(0))
    model = make_pipeline(
        AlignFeatures(), BatchAdjuster(method=method), AutoDiscriminant()
    )
    model.fit(pd.DataFrame(X[:60]), y[:60], batch=[0] * 60)
    new = pd.DataFrame(X[60:]).sample(frac=0.7, axis=1, random_state=0)
    with pytest.warns(AbsentFeaturesWarning):
        assert np.mean(model.predict(new, batch=[1] * 500) == y[60:]) > 0.95


@pytest.mark.filterwarnings("ignore::skhdlss.WorseThanChanceWarning")
@either_method
@pytest.mark.simulation
def test_a_search_on_held_out_batches_finds_no_signal_where_there_is_none(method):
    rng, batch, scores = np.random.default_rng(0), np.repeat(np.arange(4), 20), []
    y = np.tile(np.arange(20), 4) < np.repeat([4, 7, 13, 16], 20)
    model = make_pipeline(
        BatchAdjuster(method=method),
        DWD(intercept_rule="held_out").set_fit_request(groups=True),
    )
    search = GridSearchCV(model, {"dwd__q": [1]}, cv=LeaveOneGroupOut())
    for seed in range(6):
        X = in_batches(rng.normal(size=(80, 300)), batch, seed)
        scores.append(search.fit(X, y, batch=batch, groups=batch).best_score_)
    assert np.mean(scores) == pytest.approx(0.5, abs=0.07)


def test_a_shifted_cohort_with_absent_genes_is_classified(real):
    losses = []
    for name in "golub", "khan", "alon", "christensen", "shipp", "grapes":
        X, y = real(name)
        X = pd.DataFrame(X).add_prefix("gene")
        X, new, y, truth = train_test_split(
            X, y, test_size=0.5, stratify=y, random_state=0
        )
        model = make_pipeline(AlignFeatures(), BatchAdjuster(), AutoDiscriminant())
        model.fit(X, y, batch=[0] * len(X))
        moved = new * 0 + in_batches(new.to_numpy(), np.zeros(len(new), int))
        with pytest.warns(AbsentFeaturesWarning):
            found = model.predict(
                moved.sample(frac=0.7, axis=1, random_state=0), batch=[1] * len(new)
            )
        losses.append(
            np.mean(model.predict(new, batch=[0] * len(new)) == truth)
            - np.mean(found == truth)
        )
    assert np.mean(losses) < 0.04


@pytest.mark.parametrize(
    ("options", "changes", "message"),
    [
        ({}, {"y": np.repeat([0, 1], [10, 38])}, "confounded"),
        ({"batch_column": 0}, {}, "not both"),
        ({"batch_column": "site"}, {"batch": None}, "`batch_column` .*'site'"),
        ({}, {"batch": [0, 1]}, "`batch` needs one value a row"),
        ({}, {"batch": [None, *"a" * 47]}, "missing"),
        ({}, {"X": np.full((48, 3), np.inf)}, "infinity"),
        ({}, {"X": sparse.eye_array(48)}, "sparse"),
        ({"reference": 7}, {}, r"`reference=7`.*\[0, 1, 2\]"),
        ({"method": "combat"}, {}, "`method` must be"),
    ],
)
def test_errors_name_their_cause(study, options, changes, message):
    arguments = dict(zip(["X", "y", "batch"], study, strict=True)) | changes
    with pytest.raises(ValueError, match=message):
        BatchAdjuster(**options).fit(**arguments)


def share_adjusted(reference, new):
    adjuster = BatchAdjuster().fit(reference, batch=[0] * len(reference))
    return adjuster.batch_table(new, [1] * len(new))["adjusted"].item()


def test_a_batch_that_differs_only_in_scale_is_adjusted():
    reference, new = np.random.default_rng(0).normal(size=(2, 40, 500))
    assert share_adjusted(reference, new) < 0.01
    assert share_adjusted(reference, 1.3 * new) == 1


def test_strong_factors_do_not_hide_a_shift_in_the_other_directions():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 2)) @ rng.normal(0, 5, (2, 500))
    X += rng.normal(size=X.shape)
    assert share_adjusted(X[:40], X[40:]) < 0.01
    assert share_adjusted(X[:40], X[40:] + rng.normal(size=500)) == 1


def test_the_mix_is_found_where_the_classes_lie_closer_than_in_training():
    rng, y, errors = np.random.default_rng(0), np.arange(60) % 2, []
    new_y = 1 * (np.arange(200) % 5 > 0)
    for signal in rng.normal(size=(10, 300)):
        X = rng.normal(size=(60, 300)) + np.outer(y - 0.5, signal)
        new = rng.normal(size=(200, 300)) + np.outer(new_y - 0.5, signal / 4)
        adjuster = BatchAdjuster().fit(X, y, batch=[0] * 60)
        table = adjuster.batch_table(new + 3 * rng.normal(size=300), [1] * 200)
        errors.append(abs(table["share of 1"].item() - new_y.mean()))
    assert np.mean(errors) < 0.12
