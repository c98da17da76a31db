import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skhdlss import NoveltyDetector
from skhdlss.preprocessing import BatchAdjuster
from tests.data.test_storage import STORAGES, counts
from tests.helpers import assert_close, classes
from tests.populations import KINDS, faint_peak, population


def distance(rows, x, ridge):
    """Solve min ‖x − Σaᵢxᵢ‖² + λ‖a‖² with Σaᵢ = 1, by Lagrange's method."""
    gaps = rows - x
    return 1 / np.linalg.inv(gaps @ gaps.T + ridge * np.eye(len(rows))).sum()


@pytest.mark.parametrize("n_columns", [4, 80], ids=["tall", "wide"])
@pytest.mark.parametrize("size", [1, 3], ids=["rows", "groups"])
@pytest.mark.parametrize("n_absent", [0, 2])
def test_scores_are_distances_to_the_nearest_hull_in_the_columns_that_a_row_has(
    n_columns, size, n_absent
):
    X, y = classes([15, 18], n_columns, signal=1)
    groups, new, ratios = np.arange(33) // size, X[:6] + 0.5, []
    detector = NoveltyDetector(alpha=0.1).fit(X, y, groups)
    scales, share = detector.standards_["scales"][-1], 1 - n_absent / n_columns
    for label, typical in enumerate(detector.typical_):
        rows = X[y == label] / scales
        ridge = 0.001 * rows.var(axis=0).sum() * (share if n_columns > 18 else 1)
        known = rows[:, n_absent:]
        found = [distance(known, x[n_absent:], ridge) for x in new / scales]
        ratios.append(np.array(found) / share / typical)
    new[:, :n_absent] = np.nan
    assert_close(detector.score_samples(new), -np.min(ratios, axis=0), 1e-7)
    rows = np.r_[new, 3 * new]
    assert_array_equal(detector.predict(rows) < 0, detector.pvalues(rows) <= 0.1)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n_classes", [1, 3])
@pytest.mark.parametrize("n_columns", [12, 200], ids=["tall", "wide"])
@pytest.mark.parametrize("replicated", [False, True])
@pytest.mark.simulation
def test_one_known_row_in_twenty_is_flagged(kind, n_classes, n_columns, replicated):
    rng, flagged = np.random.default_rng(0), []
    for _ in range(30):
        draw, groups = population(kind, n_classes, n_columns, 1, rng), np.arange(60)
        groups = groups.repeat(rng.integers(1, 4, 60)) if replicated else groups
        y = groups % n_classes
        X = draw(y, groups if replicated else None)
        detector = NoveltyDetector().fit(X, y, groups)
        flagged.append(detector.predict(draw(np.arange(120) % n_classes)) < 0)
    # Few columns of discrete values give tied rows, which make the test cautious.
    assert (0.025 if n_columns > 12 else 0.01) < np.mean(flagged) < 0.07


@pytest.mark.parametrize("kind", ["gaussian", "mostly zero"])
@pytest.mark.parametrize("step", [StandardScaler(), BatchAdjuster()], ids=type)
def test_a_step_that_the_training_rows_set_causes_no_false_alarms(kind, step):
    rng, flagged = np.random.default_rng(0), []
    y, batch = np.arange(120) % 2, np.arange(120) // 2 % 3
    for _ in range(6):
        X = population(kind, 2, 2000, 0.1, rng)(y)
        X = (X + rng.normal(size=(3, 2000))[batch]) * rng.lognormal(size=(3, 1))[batch]
        with config_context(enable_metadata_routing=True):
            model = make_pipeline(step, NoveltyDetector())
            model.fit(X[:60], y[:60], batch=batch[:60])
            flagged.append(model.predict(X[60:], batch=batch[60:]) < 0)
    assert 0.01 < np.mean(flagged) < 0.1


def test_a_stranger_is_found_within_its_batch():
    X, y = classes([30, 30], 300)
    batch = np.arange(60) % 2
    X += 5 * np.random.default_rng(1).normal(size=(2, 300))[batch]
    X[-2:] += np.random.default_rng(2).normal(size=300)
    frame = (
        pd.DataFrame(X)
        .add_prefix("gene")
        .assign(site=np.array(["Oslo", "Lima"])[batch])
    )
    detector = NoveltyDetector(batch_column="site").fit(frame[:50], y[:50])
    assert detector.score_samples(frame[50:]).argsort()[:2].min() == 8
    expected = NoveltyDetector().fit(X[:50], y[:50], batch=batch[:50])
    assert_close(
        detector.score_samples(frame[50:]), expected.score_samples(X[50:], batch[50:])
    )


def test_absent_wavelengths_make_no_spectrum_strange_and_hide_no_stranger():
    X, y = faint_peak(np.random.default_rng(0))
    detector = NoveltyDetector().fit(X[:60], y[:60])
    X[:, 400:600] = np.nan
    assert np.mean(detector.predict(X[60:]) < 0) < 0.1
    X[:, 100:120] += 0.2
    assert (detector.predict(X[60:]) < 0).all()


@pytest.mark.parametrize("n_columns", [5, 200], ids=["tall", "wide"])
def test_an_empty_row_is_ordinary_and_an_enormous_one_is_not(n_columns):
    detector = NoveltyDetector().fit(*classes([20, 20], n_columns))
    rows = np.outer([np.nan, 1e100], np.ones(n_columns))
    assert detector.predict(rows).tolist() == [1, -1]


def test_a_detector_of_batches_needs_each_rows_batch(wide):
    detector = NoveltyDetector().fit(*wide, batch=np.arange(20) // 10)
    for batch, message in (None, "Pass `batch`"), ([0, 1], "one value a row"):
        with pytest.raises(ValueError, match=message):
            detector.predict(wide[0], batch)


def test_a_scaler_on_wide_noise_causes_no_false_alarms_in_a_small_class():
    rng, y, flagged = np.random.default_rng(0), np.arange(60) < 6, []
    for _ in range(3):
        model = make_pipeline(StandardScaler(), NoveltyDetector())
        model.fit(rng.normal(size=(60, 20_000)) + y[:, None], y)
        flagged.append(model.predict(rng.normal(size=(60, 20_000)) + 1) < 0)
    assert np.mean(flagged) < 0.1


@pytest.mark.parametrize("name", ["karlsson", "gevers"])
def test_a_scaler_on_microbiomes_causes_no_false_alarms(real, name):
    model = make_pipeline(StandardScaler(), NoveltyDetector())
    X, y = real(name)
    folds = StratifiedKFold(shuffle=True, random_state=0).split(X, y)
    found = [model.fit(X[train], y[train]).predict(X[test]) for train, test in folds]
    assert 0 < np.mean(np.hstack(found) < 0) < 0.1


def test_gaps_give_the_same_scores_in_sparse_rows():
    X, y = counts([20, 25], 60)
    X = np.where(np.random.default_rng(0).random(X.shape) < 0.02, np.nan, X)
    X[:, 3] = X[-1] = np.nan
    dense, stored = (
        NoveltyDetector().fit(each[:30], y[:30]).score_samples(each[30:])
        for each in (X, sparse.csr_array(X))
    )
    assert np.isfinite(dense).all()
    assert_close(stored, dense, 1e-7)


def test_a_row_with_values_where_all_others_have_zeros_is_strange():
    X = np.pad(classes([50], 100)[0], [(0, 0), (0, 30)])
    detector, new = NoveltyDetector().fit(X[:40]), X[40:]
    new[:, 100:] = 1e-9
    assert np.mean(detector.predict(new) < 0) <= 0.2
    new[:, 100:] = 1
    assert (detector.predict(new) < 0).all()


@pytest.mark.parametrize(
    ("n_rows", "alpha", "needed"), [(18, 0.05, 19), (60, 0.01, 99)]
)
def test_fit_says_how_many_rows_alpha_needs(n_rows, alpha, needed):
    X = classes([n_rows], 50)[0]
    with pytest.warns(UserWarning, match=f"needs {needed} training rows.*got {n_rows}"):
        detector = NoveltyDetector(alpha=alpha).fit(X)
    assert detector.predict(X[:1] + 1000).tolist() == [-1]
    assert abs(detector.decision_function(X[:1])) < 10


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("n_columns", [700, 8], ids=["wide", "tall"])
def test_storage_does_not_change_the_scores(storage, n_columns, tmp_path):
    X, y = counts([20, 25], n_columns)
    stored = STORAGES[storage](X.copy(), tmp_path)
    expected = NoveltyDetector().fit(X, y)
    assert_close(NoveltyDetector().fit(stored, y).ratios_, expected.ratios_, 1e-7)
    assert_close(
        NoveltyDetector().fit(X[::2], y[::2]).score_samples(stored),
        NoveltyDetector().fit(X[::2], y[::2]).score_samples(X),
        1e-7,
    )
    assert_close(
        NoveltyDetector().fit(stored, y).score_samples(X + 9),
        expected.score_samples(X + 9),
        1e-7,
    )


@pytest.mark.parametrize(("factor", "offset"), [(1, 1e8), (1e-8, 0), (1e8, 0)])
def test_units_change_nothing(factor, offset, wide):
    X, y = wide
    moved = NoveltyDetector(alpha=0.1).fit(X[:14] * factor + offset, y[:14])
    expected = NoveltyDetector(alpha=0.1).fit(X[:14], y[:14]).score_samples(X[14:])
    assert_close(moved.score_samples(X[14:] * factor + offset), expected, 1e-6)


def test_the_detector_keeps_its_own_copy_of_the_rows(wide):
    X, new = wide[0], wide[0] + 1
    detector = NoveltyDetector().fit(X)
    expected = detector.score_samples(new)
    X[:] = 0
    assert_array_equal(detector.score_samples(new), expected)


def test_a_tumour_of_a_new_kind_is_found(real):
    X, y = real("khan")
    areas = []
    for stranger in np.unique(y):
        known = (y != stranger) & (np.arange(len(y)) % 3 > 0)
        scores = NoveltyDetector().fit(X[known], y[known]).score_samples(X[~known])
        areas.append(roc_auc_score(y[~known] != stranger, scores))
    assert np.mean(areas) > 0.75


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"X": np.full((20, 30), np.inf)}, "infinity"),
        ({"X": np.ones((20, 30)), "y": None}, "No row can be left out"),
        ({"groups": np.arange(20) % 2}, "finer `groups`"),
        ({"y": np.arange(200) % 2}, r"X\.T"),
    ],
)
def test_errors_name_their_cause(wide, changes, message):
    with pytest.raises(ValueError, match=message):
        NoveltyDetector().fit(**{"X": wide[0], "y": wide[1]} | changes)


def test_a_row_without_its_batch_is_refused_and_not_flagged(wide):
    batch = np.arange(len(wide[1])) % 2
    detector = NoveltyDetector(alpha=0.2).fit(*wide, batch=batch)
    with pytest.raises(ValueError, match="`batch` contains NaN"):
        detector.predict(wide[0], np.where(batch, np.nan, 0))
