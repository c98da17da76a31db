import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss
from sklearn.model_selection import (
    GridSearchCV,
    TunedThresholdClassifierCV,
    cross_val_predict,
)
from sklearn.pipeline import make_pipeline

from skhdlss import AutoDiscriminant
from skhdlss.export import to_panel
from skhdlss.inspection import compare_classifiers
from skhdlss.preprocessing import BatchAdjuster
from tests.helpers import BLENDS, assert_close, classes
from tests.populations import leaning_batches

every_blend = pytest.mark.parametrize("kind", BLENDS)


def oracle_error(seed):
    """The mean difference within batches, told the true gap between the classes."""
    X, y, batch = leaning_batches(np.random.default_rng(seed))
    leans = np.array([0.2, 0.8])[batch]
    scores = X @ ((y - leans)[:60] @ X[:60])
    scores -= scores[:60].reshape(2, 30).mean(axis=1)[batch]
    gap = scores[60:] @ (2 * y[60:] - 1) / 100
    return np.mean((scores + gap * (leans - 0.5) > 0)[60:] != y[60:])


def judged(adjusted, seed, **options):
    """Return the error, the log loss and the held-out accuracy."""
    X, y, batch = leaning_batches(np.random.default_rng(seed), **options)
    blend = AutoDiscriminant()
    model = make_pipeline(BatchAdjuster(), blend) if adjusted else blend
    with config_context(enable_metadata_routing=True):
        model.fit(X[:60], y[:60], batch=batch[:60])
        found = model.predict_proba(X[60:], batch=batch[60:])
    claimed = np.mean((blend.held_out_scores_ > 0) == y[:60])
    return np.mean(found.argmax(axis=1) != y[60:]), log_loss(y[60:], found), claimed


@pytest.mark.parametrize("adjusted", [False, True])
@pytest.mark.simulation
def test_with_leaning_batches_it_errs_about_as_an_oracle_does(adjusted):
    gaps = [judged(adjusted, seed)[0] - oracle_error(seed) for seed in range(12)]
    assert np.mean(gaps) < 0.02


@pytest.mark.parametrize("adjusted", [False, True])
@pytest.mark.parametrize(("n_batches", "lean"), [(2, 0.8), (6, 0.5)])
@pytest.mark.simulation
def test_batches_do_not_make_a_signal_of_noise(adjusted, n_batches, lean):
    options = {"signal": 0, "n_batches": n_batches, "lean": lean}
    found = np.mean([judged(adjusted, seed, **options) for seed in range(15)], axis=0)
    assert (found[1:] < [0.78, 0.62]).all()


def shifted(n_classes=2, n_columns=80):
    X, y = classes([30] * n_classes, n_columns, signal=1)
    batch = np.arange(len(y)) % 3
    return X, 5 * np.random.default_rng(1).normal(size=(3, n_columns))[batch], y, batch


@every_blend
@pytest.mark.parametrize(("n_classes", "n_columns"), [(2, 80), (3, 95), (3, 6)])
def test_the_linear_blend_is_blind_to_any_shift_of_a_batch(kind, n_classes, n_columns):
    X, shifts, y, batch = shifted(n_classes, n_columns)
    plain, moved = (kind(ranks=False).fit(e, y, batch=batch) for e in (X, X + shifts))
    assert_close(
        moved.predict_proba(X + shifts, batch), plain.predict_proba(X, batch), 1e-6
    )


@every_blend
def test_batches_of_one_row_or_one_class_work_and_new_ones_need_no_others(kind):
    X, _, y, batch = shifted()
    batch = np.array(list("abc"), dtype=object)[batch]
    batch[0], batch[np.flatnonzero(y)[-5:]] = "alone", "cases"
    model = kind().fit(X, y, batch=batch)
    assert model.score(X, y, batch=batch) > 0.95
    for unknown in "new", None:
        assert_close(model.predict_proba(X, [unknown] * 60), model.predict_proba(X))
    assert_close(kind().fit_transform(X, y, batch=batch), model.transform(X, batch))


@every_blend
def test_batches_that_cannot_be_used_are_refused(kind):
    X, _, y, batch = shifted(3)
    with pytest.raises(ValueError, match=r"\[0, 1\] and one of \[2\].*cannot be told"):
        kind().fit(X, y, batch=y == 2)
    with pytest.raises(ValueError, match="but not both"):
        kind(batch_column=0).fit(X, y, batch=batch)
    model = kind().fit(X, y, batch=batch)
    with pytest.raises(ValueError, match="one type"):
        model.predict(X, batch.astype(str))
    with pytest.raises(ValueError, match="one value a row"):
        model.predict(X, batch[1:])


@every_blend
def test_a_batch_column_is_the_same_as_the_argument_and_needs_no_routing(kind):
    X, shifts, y, batch = shifted()
    frame = pd.DataFrame(X + shifts).add_prefix("gene")
    frame.insert(9, "site", np.array(list("abc"))[batch])
    model = kind(batch_column="site")
    expected = kind().fit(X + shifts, y, batch=batch).predict_proba(X + shifts, batch)
    assert_close(model.fit(frame, y).predict_proba(frame), expected)
    if hasattr(model, "get_support"):
        own = frame.loc[:, model.get_support()]
        assert_close(to_panel(model).predict_proba(own), expected)
    for outer in [
        GridSearchCV(model, {"ranks": [False]}, scoring="roc_auc", cv=2),
        CalibratedClassifierCV(model, cv=2),
        TunedThresholdClassifierCV(model, cv=2),
    ]:
        assert np.mean(outer.fit(frame, y).predict(frame) == y) > 0.9
    assert np.mean(cross_val_predict(model, frame, y, cv=3) == y) > 0.85
    result = compare_classifiers(model, frame, y, cv=3, progress=False)
    assert result.table["balanced_accuracy"].iloc[0] > 0.85


def test_routing_brings_the_batches_to_a_search_unasked():
    X, shifts, y, batch = shifted()
    with config_context(enable_metadata_routing=True):
        search = GridSearchCV(AutoDiscriminant(), {"ranks": [False]}, cv=2)
        assert search.fit(X + shifts, y, batch=batch).best_score_ > 0.9
