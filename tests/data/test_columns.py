from datetime import date, datetime

import dask.array
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from skhdlss._data import (
    column_places,
    match_batches,
    read_column,
    select_columns,
    take_columns,
)

DAYS = [datetime(2020, 1, 2), None, datetime(2021, 3, 4)]
TABLE = {
    "gene": [0.5, 1.5, 2.5],
    "age": [30, None, 50],
    "smokes": [True, None, False],
    "site": ["Oslo", None, "Lima"],
    "day": DAYS,
}
ROWS = [list(row) for row in zip(*TABLE.values(), strict=True)]
FRAMES = [pd.DataFrame(TABLE), pl.DataFrame(TABLE), pa.table(TABLE)]


@pytest.mark.parametrize(
    "X", [*FRAMES, FRAMES[0].convert_dtypes(), ROWS, np.array(ROWS)], ids=type
)
def test_every_table_gives_the_same_columns(X):
    site, age, smokes, day = take_columns(X, np.array([3, 1, 2, 4]))
    rest = select_columns(X, np.array([0]))
    assert type(rest) is (np.ndarray if X is ROWS else type(X))
    assert_array_equal(np.asarray(rest, dtype=float), [[0.5], [1.5], [2.5]])
    assert_array_equal(age, np.array([30, np.nan, 50]), strict=True)
    assert_array_equal(smokes, np.array([1, np.nan, 0]), strict=True)
    assert (site.tolist(), day.tolist()) == (TABLE["site"], DAYS)
    assert (site.dtype.kind, day.dtype.kind) == ("O", "M")


@pytest.mark.parametrize(
    "store", [np.array, sparse.coo_array, sparse.csc_matrix, dask.array.from_array]
)
def test_numeric_storage_is_kept(store):
    X = np.arange(12, dtype=np.uint8).reshape(3, 4)
    (column,) = take_columns(store(X), np.array([1]))
    rest = select_columns(store(X), np.array([0, 2, 3]))
    assert_array_equal(column, np.array([1.0, 5, 9]), strict=True)
    assert sparse.issparse(rest) == sparse.issparse(store(X))
    assert_array_equal(rest @ np.eye(3), X[:, [0, 2, 3]])


def test_an_array_of_text_gives_its_numbers_back():
    X = np.column_stack([[0.5, 2], [7, np.nan], ["a", ""]])
    numbers, text = take_columns(X, np.array([1, 2]))
    rest = select_columns(X, np.array([0]))
    assert_array_equal(numbers, [7, np.nan])
    assert (rest.astype(float).tolist(), text.tolist()) == ([[0.5], [2]], ["a", None])


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pd.Series([2, None, 1], dtype="category"), [2, None, 1]),
        (pl.Series(["2", None], dtype=pl.Categorical), ["2", None]),
        (pa.array([2, None]).dictionary_encode(), [2, None]),
        (pd.array([2**60 + 1, None]), [2**60 + 1, None]),
        (pl.Series([2**60 + 1, None]), [2**60 + 1, None]),
        (["a", np.nan, pd.NA, pd.NaT], ["a", None, None, None]),
    ],
)
def test_categories_and_large_integers_stay_objects(column, expected):
    found = read_column(column)
    assert (found.dtype, found.tolist()) == (object, expected)


@pytest.mark.parametrize("X", FRAMES, ids=type)
def test_columns_are_found_by_label_position_or_mask(X):
    mask = np.array([False, True, False, True, False])
    for keys in ["age", "site"], (1, -2), ["age", 3], pd.Index(["age", "site"]), mask:
        assert column_places(X, keys, "covariates").tolist() == [1, 3]
    assert column_places(X, "site", "batch_column").tolist() == [3]


def test_integers_are_labels_where_the_frame_has_them():
    X = pd.DataFrame(np.eye(3), columns=[1, 2, 700])
    assert column_places(X, [1, 700], "covariates").tolist() == [0, 2]
    assert column_places(X, [0, -1], "covariates").tolist() == [0, 2]
    with pytest.raises(ValueError, match="column 0, but X has none"):
        column_places(X, [0, 1], "covariates")


@pytest.mark.parametrize(
    ("X", "keys", "message"),
    [
        (FRAMES[0], "sex", "'sex', but X has none"),
        (FRAMES[0], 5, "5, but X has none .* 5 columns"),
        (FRAMES[0], ["age", 1], "1 twice"),
        (FRAMES[0], [True, False], "mask of 2"),
        (FRAMES[0][["age", "age"]], "age", "'age', but X has 2"),
        (ROWS, "age", "'age'.*no labels"),
    ],
)
def test_errors_name_the_parameter_and_the_column(X, keys, message):
    with pytest.raises(ValueError, match=f"`covariates` .*{message}"):
        column_places(X, keys, "covariates")


def test_batches_match_by_value():
    seen = np.array(["2020-01-02", "2021-03-04"], dtype="datetime64[ns]")
    days = [date(2021, 3, 4), None, date(2022, 1, 1)]
    in_utc = pd.to_datetime(days, utc=True).tz_convert("Europe/Oslo")
    for labels in days, np.array(days, "datetime64[D]"), pl.Series(days), in_utc:
        assert match_batches(labels, seen).tolist() == [1, -1, -1]
    assert match_batches([1.0, np.nan, 0, 7], np.arange(2)).tolist() == [1, -1, 0, -1]
    assert match_batches(["b", np.nan], np.array(["a", "b"])).tolist() == [1, -1]
    with pytest.raises(ValueError, match=r"numbers in `fit`, such as 0.*'0'"):
        match_batches(["0"], np.arange(2))
