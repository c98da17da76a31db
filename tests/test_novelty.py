import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale

from skhdlss import NoveltyDetector
from tests.data.test_storage import STORAGES, counts
from tests.helpers import assert_close, classes
from tests.populations import KINDS, population


def distance(rows, x, ridge):
    """Solve min ‖x − Σaᵢxᵢ‖² + λ‖a‖² with Σaᵢ = 1, by Lagrange's method."""
    gaps = rows - x
    return 1 / np.linalg.inv(gaps @ gaps.T + ridge * np.eye(len(rows))).sum()


@pytest.mark.parametrize("n_columns", [4, 80], ids=["tall", "wide"])
@pytest.mark.parametrize("size", [1, 3], ids=["rows", "groups"])
def test_scores_are_distances_to_the_nearest_hull_over_the_left_out_median(
    n_columns, size
):
    X, y = classes([15, 18], n_columns, signal=1)
    groups, new, ratios = np.arange(33) // size, X[:6] + 0.5, []
    for label in 0, 1:
        rows, units = X[y == label], groups[y == label]
        ridge = 0.01 * rows.var(axis=0).sum()
        left_out = [
            distance(rows[units != unit], x, ridge)
            for x, unit in zip(rows, units, strict=True)
        ]
        ratios.append([distance(rows, x, ridge) / np.median(left_out) for x in new])
    detector = NoveltyDetector().fit(X, y, groups)
    assert_close(detector.score_samples(new), -np.min(ratios, axis=0))
    rows = np.r_[new, 3 * new]
    assert_array_equal(detector.predict(rows) < 0, detector.pvalues(rows) <= 0.05)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n_classes", [1, 3])
@pytest.mark.parametrize("n_columns", [12, 200], ids=["tall", "wide"])
@pytest.mark.parametrize("replicated", [False, True])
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
    moved = NoveltyDetector().fit(X[:14] * factor + offset, y[:14])
    expected = NoveltyDetector().fit(X[:14], y[:14]).score_samples(X[14:])
    assert_close(moved.score_samples(X[14:] * factor + offset), expected, 1e-6)


def test_the_detector_keeps_its_own_copy_of_the_rows(wide):
    X, new = wide[0], wide[0] + 1
    detector = NoveltyDetector().fit(X)
    expected = detector.score_samples(new)
    X[:] = 0
    assert_array_equal(detector.score_samples(new), expected)


def test_a_tumour_of_a_new_kind_is_found(real):
    X, y = real("khan")
    X, areas = scale(X), []
    for stranger in np.unique(y):
        known = (y != stranger) & (np.arange(len(y)) % 3 > 0)
        scores = NoveltyDetector().fit(X[known], y[known]).score_samples(X[~known])
        areas.append(roc_auc_score(y[~known] != stranger, scores))
    assert np.mean(areas) > 0.75


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"X": np.full((20, 30), np.nan)}, "NaN"),
        ({"X": np.ones((20, 30)), "y": None}, "No row can be left out"),
        ({"groups": np.arange(20) % 2}, "finer `groups`"),
        ({"y": np.arange(200) % 2}, r"X\.T"),
    ],
)
def test_errors_name_their_cause(wide, changes, message):
    with pytest.raises(ValueError, match=message):
        NoveltyDetector().fit(**{"X": wide[0], "y": wide[1]} | changes)
