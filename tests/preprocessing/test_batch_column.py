"""A batch that is a column of X needs no metadata routing."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn import config_context
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import (
    GridSearchCV,
    LeaveOneGroupOut,
    TunedThresholdClassifierCV,
    cross_val_predict,
)
from sklearn.pipeline import make_pipeline

from skhdlss import DWD, AutoDiscriminant, NoveltyDetector, SignatureClassifier
from skhdlss.inspection import compare_classifiers
from skhdlss.preprocessing import AlignFeatures, BatchAdjuster
from tests.helpers import assert_close, classes
from tests.populations import leaning_batches

X, y = classes([45, 45], 100, signal=0.7)
BATCH = np.arange(90) % 6
X += 20 * np.random.default_rng(1).normal(size=(6, 100))[BATCH]
SITES = np.array(list("abcdef"))[BATCH]
FRAME = pd.DataFrame(X).add_prefix("gene").assign(site=SITES)
MODEL = make_pipeline(BatchAdjuster(batch_column="site"), DWD())


@pytest.mark.parametrize(
    ("table", "column"),
    [
        (FRAME, "site"),
        (FRAME.astype({"site": "category"}), -1),
        (pd.DataFrame(np.c_[X, BATCH]), 100),
        (pl.DataFrame(FRAME), "site"),
        (pa.table(FRAME), "site"),
        (FRAME.to_numpy(), 100),
        (np.c_[BATCH, X], 0),
    ],
    ids=type,
)
def test_the_column_does_what_the_argument_does_and_is_dropped(table, column):
    adjuster = BatchAdjuster(batch_column=column)
    expected = BatchAdjuster().fit_transform(X, y, BATCH)
    assert_close(adjuster.fit_transform(table, y), expected)
    assert (adjuster.n_features_in_, len(adjuster.get_feature_names_out())) == (
        101,
        100,
    )


def test_the_columns_are_checked_and_named():
    adjuster = BatchAdjuster(batch_column="site").set_output(transform="pandas")
    found = adjuster.fit_transform(FRAME, y)
    assert_array_equal(found.columns, FRAME.columns[:-1])
    with pytest.raises(ValueError, match="now missing:\n- site"):
        adjuster.transform(found)
    steps = make_pipeline(AlignFeatures().set_output(transform="pandas"), adjuster)
    assert_close(steps.fit(FRAME, y).transform(FRAME.iloc[:, ::-1]), found)


@pytest.mark.parametrize(
    "wrapper",
    [
        GridSearchCV(MODEL, {"dwd__q": [1, 2]}, scoring="roc_auc", cv=3),
        GridSearchCV(
            make_pipeline(MODEL[0], AutoDiscriminant()), {}, scoring="roc_auc", cv=3
        ),
        CalibratedClassifierCV(MODEL, cv=3),
        TunedThresholdClassifierCV(MODEL, cv=3),
    ],
    ids=type,
)
def test_searches_and_calibrators_fit_and_predict(wrapper):
    assert np.mean(wrapper.fit(FRAME[:60], y[:60]).predict(FRAME[60:]) == y[60:]) > 0.85


def test_cross_validation_adjusts_seen_batches_and_held_out_ones():
    assert np.mean(cross_val_predict(MODEL, FRAME, y, cv=3) == y) > 0.9
    result = compare_classifiers(
        MODEL, FRAME, y, groups=BATCH // 2, cv=LeaveOneGroupOut()
    )
    assert result.table["balanced_accuracy"].item() > 0.85


@pytest.mark.parametrize(
    "kind", [AutoDiscriminant, SignatureClassifier, NoveltyDetector]
)
def test_the_next_model_gets_the_batches_as_it_does_by_routing(kind):
    X, y, batch = leaning_batches(np.random.default_rng(0))
    X, batch[200:] = X[:, :300], 2  # The last rows are a new batch.
    with config_context(enable_metadata_routing=True):
        routed = make_pipeline(BatchAdjuster(), kind())
        routed.fit(X[:60], y[:60], batch=batch[:60])
        expected = routed.decision_function(X[60:], batch=batch[60:])
    table = np.c_[batch, X]
    model = make_pipeline(BatchAdjuster(batch_column=0), kind()).fit(table[:60], y[:60])
    assert_close(model.decision_function(table[60:]), expected)


def test_the_batches_outlast_a_cache_and_not_a_reordering():
    adjusted = BatchAdjuster(batch_column="site").fit_transform(FRAME, y)
    cached = pickle.loads(pickle.dumps(adjusted))
    assert AutoDiscriminant().fit(cached, y).batches_.tolist() == list("abcdef")
    assert not AutoDiscriminant().fit(adjusted[::-1], y[::-1]).batches_.size
