import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from skhdlss import DWD, AutoDiscriminant
from skhdlss.export import to_panel
from tests.helpers import BLENDS, assert_close, classes, traced
from tests.populations import population

every_blend = pytest.mark.parametrize("kind", BLENDS)


def holed(X, share=0.1):
    return np.where(np.random.default_rng(1).random(X.shape) < share, np.nan, X)


def with_objects(X):
    return pd.DataFrame(X).astype(object).where(~np.isnan(X), pd.NA)


STORAGES = {
    "nullable": lambda X: pd.DataFrame(X).astype("Float64"),
    "objects": with_objects,
    "polars": lambda X: pl.DataFrame(X).fill_nan(None),
    "masked": np.ma.masked_invalid,
    "float32": np.float32,
    "csr": sparse.csr_array,
    "csc": sparse.csc_array,
    "dask": lambda X: da.from_array(X, chunks=(25, 70)),
}


@every_blend
@pytest.mark.parametrize("storage", STORAGES)
def test_every_storage_of_gaps_gives_the_same_model(kind, storage):
    y = np.arange(40) % 2
    X = holed(population("counts", 2, 120, 0.5, 0)(y))
    X[:, 3], X[5], new = np.nan, np.nan, holed(X[::-1] + 1, 0.3)
    before, convert = X.copy(), STORAGES[storage]
    expected = kind().fit(X, y).predict_proba(new)
    assert_close(kind().fit(convert(X), y).predict_proba(convert(new)), expected, 1e-6)
    assert_array_equal(X, before)


@every_blend
def test_a_measurement_that_was_not_made_adds_nothing(kind):
    X, y = classes([30, 30], 40, signal=1)
    model = kind().fit(X := np.exp(X), y)
    rows = np.repeat(np.median(X, axis=0)[None], 61, axis=0)
    column = model.feature_importances_.argmax()
    rows[:, column] = [*X[:, column], np.nan]
    *known, absent = model.decision_function(rows)
    assert np.std(known) > 0.1
    assert absent == pytest.approx(np.mean(known))


def test_gaps_under_a_limit_of_detection_are_low_values():
    rng, y = np.random.default_rng(0), np.arange(260) % 2
    X = rng.normal(size=(260, 400)) + np.linspace(0, 4, 400)
    X[:, 100:112] -= 1.2 * y[:, None]
    X[X < 0.5] = np.nan
    model = AutoDiscriminant().fit(X[:60], y[:60])
    medians = np.where(np.isnan(X), np.nanmedian(X[:60], axis=0), X)
    filled = AutoDiscriminant().fit(medians[:60], y[:60])
    assert model.score(X[60:], y[60:]) > 0.85 > filled.score(medians[60:], y[60:])
    # A row that lacks a whole block has not shown that those values are low.
    few, block = X[60:].copy(), X[60:].copy()
    few[:, 100:112], block[:, :300] = np.nan, np.nan
    assert model.predict_proba(few)[:, 1].mean() > 0.85
    assert 0.25 < model.predict_proba(block)[:, 1].mean() < 0.75


def test_gaps_that_are_no_commoner_in_weak_columns_get_the_median():
    X, y = classes([40, 41], 300, signal=0.3)
    X = holed(X + np.linspace(0, 4, 300))
    medians = np.nanquantile(X, 0.5, axis=0, method="lower")
    gappy, filled = (
        AutoDiscriminant(ranks=False).fit(each, y)
        for each in (X, np.where(np.isnan(X), medians, X))
    )
    assert_close(gappy.coef_, filled.coef_)


def test_gaps_at_random_cost_little():
    X, y = classes([130, 130], 1000, signal=0.25)
    clean, gappy = (
        AutoDiscriminant().fit(each[:60], y[:60]).score(each[60:], y[60:])
        for each in (X, holed(X))
    )
    assert gappy > clean - 0.03 > 0.9


@every_blend
@pytest.mark.parametrize("source", ["counts", "gaussian", "spectra"])
def test_a_row_is_scored_alike_alone_and_among_others(kind, source):
    y, draw = np.arange(30) % 3, population(source, 3, 150, 0.5, 0)
    model, new = kind(normalize=True).fit(holed(draw(y)), y), draw(y[:6])
    new[1], new[2, :100], new[3] = 9 * new[1], np.nan, np.nan
    alone = [model.predict_proba(row[None])[0] for row in new]
    assert_close(model.predict_proba(new), alone, 1e-12)
    if hasattr(model, "get_support"):
        panel = to_panel(model).predict_proba(new[:, model.get_support()])
        assert_close(panel, alone, 1e-12)


def test_gaps_do_not_make_a_copy_of_x():
    X = holed(np.random.default_rng(0).lognormal(size=(100, 100_000)))
    model = AutoDiscriminant(n_jobs=1)
    assert traced(lambda: model.fit(X, np.arange(100) % 2))[0] < 0.8 * X.nbytes
    assert traced(lambda: model.predict(X))[0] < 0.4 * X.nbytes


@pytest.mark.parametrize(
    ("kind", "value", "message"),
    [
        (DWD, np.nan, "NaN.*AutoDiscriminant.*column 'gene7'"),
        (DWD, "low", "column 'gene7'.*`covariates`"),
        *((kind, np.inf, "infinity.*column 'gene7'") for kind in BLENDS),
        *((kind, "low", "column 'gene7'.*`covariates`") for kind in BLENDS),
    ],
)
def test_a_bad_value_is_named_by_its_column(kind, value, message, wide):
    good, y = pd.DataFrame(wide[0]).add_prefix("gene"), wide[1]
    bad = good.assign(gene7=[value, *good["gene7"][1:]])
    with pytest.raises(ValueError, match=message):
        kind().fit(bad, y)
    with pytest.raises(ValueError, match=message):
        kind().fit(good, y).predict(bad)
