import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from sklearn.pipeline import make_pipeline

from skhdlss import DWD
from skhdlss.preprocessing import AbsentFeaturesWarning, AlignFeatures

TRAINING = {"a": [1, 3], "b": [5, 7], "c": [0, 1], "d": [2, 2]}
either_frame = pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])


@either_frame
@pytest.mark.parametrize("first", [pd.DataFrame, pl.DataFrame])
def test_columns_are_reordered_dropped_and_filled(first, frame):
    align = AlignFeatures().fit(first(TRAINING))
    new = frame({"d": [8], "site": ["Oslo"], "a": [9], "c": [True]})
    with pytest.warns(
        AbsentFeaturesWarning, match="1 of the 4 .*absent: 'b'"
    ) as caught:
        assert_array_equal(align.transform(new), [[9, 6, 1, 8]])
    assert caught[0].filename == __file__
    assert new.shape == (1, 4)


@pytest.mark.parametrize(
    "labels",
    [
        [400.5, 401.0, 402.5, 403.0],
        [3, 2, 1, 0],
        [1, "b", 2.5, "d"],
        pd.date_range("2020", periods=4),
        pd.MultiIndex.from_product([["rna", "protein"], ["x", "y"]]),
    ],
    ids=str,
)
def test_labels_may_be_of_any_type(labels):
    X = pd.DataFrame(TRAINING).set_axis(labels, axis=1)
    align = AlignFeatures().fit(X)
    assert_array_equal(align.transform(X.iloc[:, ::-1]), X)
    assert align.set_output(transform="pandas").transform(X).shape == (2, 4)


@either_frame
@pytest.mark.parametrize("most", [0.25, 1])
def test_too_many_absent_columns_are_refused_by_name(frame, most):
    align = AlignFeatures(max_absent=most).fit(frame(TRAINING))
    with pytest.raises(ValueError, match=r"2 of the 4 .*'b', 'd'.*max_absent.*'B'"):
        align.transform(frame({"a": [1], "B": [1], "c": [1]}))
    with pytest.warns(AbsentFeaturesWarning):
        align.transform(frame({"a": [1], "b": [1], "c": [1]}))


def test_repeated_labels_are_refused_by_name():
    X = pd.DataFrame(TRAINING)
    for call in AlignFeatures().fit, AlignFeatures().fit(X).transform:
        with pytest.raises(ValueError, match="repeated column labels: 'b'"):
            call(X[list("abbcd")])


@either_frame
def test_missing_values_in_a_known_column_are_named(frame):
    align = AlignFeatures().fit(frame(TRAINING))
    with pytest.raises(ValueError, match="NaN"):
        align.transform(frame(TRAINING | {"a": [1.0, None]}))


@pytest.mark.parametrize("output", ["default", "pandas", "polars"])
def test_a_pipeline_takes_shuffled_columns(wide, output):
    X, y = pd.DataFrame(wide[0]).add_prefix("gene"), wide[1]
    model = make_pipeline(AlignFeatures(), DWD()).set_output(transform=output).fit(X, y)
    np.testing.assert_allclose(
        model.predict_proba(X.sample(frac=1, axis=1, random_state=0)),
        DWD().fit(X, y).predict_proba(X),
    )
