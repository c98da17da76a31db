import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.pipeline import make_pipeline

from skhdlss import DWD, AutoDiscriminant, NoveltyDetector
from skhdlss.preprocessing import AbsentFeaturesWarning, AlignFeatures, BatchAdjuster
from tests.helpers import assert_close

TRAINING = {"a": [1, 3], "b": [5, 7], "c": [0, 1], "d": [2, 2]}
either_frame = pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])


@either_frame
@pytest.mark.parametrize("first", [pd.DataFrame, pl.DataFrame, pa.table])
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


def test_repeated_labels_among_the_dropped_columns_do_not_matter():
    X = pd.DataFrame(TRAINING)
    assert_array_equal(
        AlignFeatures().fit(X[["a"]]).transform(X[list("bab")]), X[["a"]]
    )


@either_frame
def test_gaps_and_text_pass_through(frame):
    table = TRAINING | {"a": [1.0, None]}
    found = AlignFeatures().fit_transform(frame(table))
    assert_array_equal(found[:, 0], [1, np.nan])
    table["site"] = ["Oslo", "Lima"]
    align = AlignFeatures().set_output(transform="pandas").fit(frame(table))
    found = align.transform(frame(dict(reversed(table.items()))))
    assert found[["b", "site"]].to_numpy().tolist() == [[5, "Oslo"], [7, "Lima"]]


@pytest.mark.filterwarnings("ignore::skhdlss.preprocessing.AbsentFeaturesWarning")
@pytest.mark.parametrize("output", ["default", "pandas", "polars"])
@pytest.mark.parametrize("is_adjusted", [False, True])
def test_a_model_that_takes_no_gaps_gets_means_or_zeros(wide, output, is_adjusted):
    X, y = pd.DataFrame(wide[0]).add_prefix("gene").assign(batch=0), wide[1]
    X.iloc[3:, 0] = 0.0
    X.iloc[:3, 0] = 9.0
    between = BatchAdjuster(batch_column=-1) if is_adjusted else "passthrough"
    model = make_pipeline(AlignFeatures(), between, DWD()).set_output(transform=output)
    filled = X.assign(gene0=0.0, gene1=X["gene1"].mean())
    assert_close(
        model.fit(X, y).predict_proba(X.iloc[:, 2:]), model.predict_proba(filled)
    )


@pytest.mark.filterwarnings("ignore::skhdlss.preprocessing.AbsentFeaturesWarning")
@pytest.mark.parametrize("last", [NoveltyDetector(), AutoDiscriminant()], ids=type)
@pytest.mark.parametrize(
    "steps",
    [
        [AlignFeatures()],
        [AlignFeatures(fill_value=np.nan).set_output(transform="pandas")],
        [AlignFeatures(), BatchAdjuster(batch_column=-1)],
    ],
    ids=["alone", "frame", "adjusted"],
)
def test_a_model_that_takes_gaps_gets_them(wide, steps, last):
    X, y = pd.DataFrame(wide[0]).add_prefix("gene").assign(batch=0), wide[1]
    model, new = make_pipeline(*steps, last).fit(X**3, y), X.iloc[:, 50:]
    assert_close(
        model.decision_function(new),
        model.decision_function(new.reindex(columns=X.columns)),
    )


@pytest.mark.filterwarnings("ignore::skhdlss.preprocessing.AbsentFeaturesWarning")
@pytest.mark.parametrize("output", ["default", "pandas"])
def test_a_blend_hardly_misses_a_tenth_of_the_words(real, output):
    X, y = real("RELATHE")
    X = pd.DataFrame(X)
    model = make_pipeline(
        AlignFeatures().set_output(transform=output), AutoDiscriminant()
    )
    model.fit(X[::2], y[::2])
    new, truth = X[1::2], y[1::2]
    parts = (new.sample(frac=0.9, axis=1, random_state=seed) for seed in range(5))
    assert (
        np.mean([model.score(p, truth) for p in parts]) > model.score(new, truth) - 0.02
    )


@pytest.mark.parametrize("output", ["default", "pandas", "polars"])
def test_a_pipeline_takes_shuffled_columns(wide, output):
    X, y = pd.DataFrame(wide[0]).add_prefix("gene"), wide[1]
    model = make_pipeline(AlignFeatures(), DWD()).set_output(transform=output).fit(X, y)
    np.testing.assert_allclose(
        model.predict_proba(X.sample(frac=1, axis=1, random_state=0)),
        DWD().fit(X, y).predict_proba(X),
    )
