"""Every storage of X gives the dense float64 result, in little extra memory."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from skhdlss import (
    DWD,
    DWDCV,
    FactorModelLDA,
    HardMarginSVM,
    MeanDifference,
    NaiveBayesLDA,
)
from skhdlss._data import _dense, _matrix, wrap
from skhdlss._data._copies import first_copies
from skhdlss.feature_selection import SelectFAIR, SelectHigherCriticism
from tests.helpers import BLENDS, INSEPARABLE, SIX, assert_close, classes, name, traced

pytestmark = pytest.mark.filterwarnings(INSEPARABLE)

MODELS = [
    *(kind() for kind in SIX + BLENDS),
    DWDCV(Cs=2),
    DWD(kernel="rbf"),
    HardMarginSVM(selection=12, intercept_rule="corrected"),
    NaiveBayesLDA(selection="bound"),
    FactorModelLDA(selection="higher_criticism"),
]


def memory_mapped(X, folder):
    np.save(folder / "X.npy", X)
    return np.load(folder / "X.npy", mmap_mode="r")


def with_duplicate_entries(X, _):
    half = sparse.csr_array(X / 2)
    return sparse.csr_array(
        (half.data.repeat(2), half.indices.repeat(2), 2 * half.indptr), X.shape
    )


STORAGES = {
    "blocks": lambda X, _: np.repeat(X, 2, axis=1)[:, ::2],  # Strided, so never whole.
    "float32": lambda X, _: X.astype(np.float32),
    "int16, Fortran": lambda X, _: X.astype(np.int16, order="F"),
    "memmap": memory_mapped,
    "csr": lambda X, _: sparse.csr_matrix(X),
    "csc, int16": lambda X, _: sparse.csc_array(X.astype(np.int16)),
    "coo": lambda X, _: sparse.coo_array(X),
    "duplicate entries": with_duplicate_entries,
    "sparse frame": lambda X, _: pd.DataFrame(X).astype(pd.SparseDtype(float, 0.0)),
    "dask by columns": lambda X, _: da.from_array(X, (-1, X.shape[1] // 2)),
    "dask both ways": lambda X, _: da.from_array(
        X.astype(np.int16), (17, X.shape[1] // 2)
    ),
}


def counts(sizes, n_columns):
    """Mostly zeros, with a full column far from zero, an empty one and copied rows."""
    X, y = classes(sizes, n_columns, signal=0.6, n_factors=2)
    X = np.round(300 * X) * (X > 0.5)
    X[:, 0], X[:, 1] = X[:, 0] + 30_000, 0
    return np.r_[X, X[:2]], np.r_[y, y[:2]]


# The reader turns these into one of the others, before a model sees them.
CONVERTED = "memmap", "coo", "duplicate entries", "sparse frame"


@pytest.mark.parametrize(
    ("storage", "model"),
    [
        pytest.param(storage, model, id=f"{storage}-{name(model)}")
        for storage in STORAGES
        for model in ([MODELS[0], *MODELS[5:7]] if storage in CONVERTED else MODELS)
    ],
)
@pytest.mark.parametrize(
    ("sizes", "n_columns"), [([9, 10, 11], 700), ([40, 60], 8)], ids=["wide", "tall"]
)
def test_storage_does_not_change_a_fit(
    model, storage, sizes, n_columns, tmp_path, monkeypatch
):
    X, y = counts(sizes, n_columns)
    weights = np.arange(len(y)) % 9 if n_columns < 9 else None
    expected = clone(model).fit(X, y, weights)
    probabilities = expected.predict_proba(X)
    if "dask" not in storage:
        for module in _matrix, _dense:
            monkeypatch.setattr(module, "BLOCK_SIZE", X.size // 6)
    stored = STORAGES[storage](X.copy(), tmp_path)
    fitted = clone(model).fit(stored, y, weights)
    assert_close(fitted.predict_proba(stored), probabilities, 1e-7)
    assert_close(fitted.held_out_scores_, expected.held_out_scores_, 1e-6)
    np.testing.assert_array_equal(
        stored.toarray() if sparse.issparse(stored) else stored, X
    )


@pytest.mark.parametrize("selector", [SelectFAIR(), SelectHigherCriticism()], ids=repr)
@pytest.mark.parametrize("storage", STORAGES)
def test_storage_does_not_change_a_selection(selector, storage, tmp_path):
    X, y = counts([12, 18], 700)
    stored = STORAGES[storage](X, tmp_path)
    kept = clone(selector).fit_transform(stored, y)
    assert isinstance(kept, da.Array) == ("dask" in storage)
    kept = kept.toarray() if sparse.issparse(kept) else kept
    np.testing.assert_array_equal(kept, clone(selector).fit_transform(X, y))


@pytest.mark.parametrize("kind", SIX)
def test_a_full_sparse_matrix_far_from_zero_loses_no_digits(kind, wide):
    X, y = wide
    assert_close(
        kind().fit(sparse.csr_array(X + 1e8), y).coef_, kind().fit(X, y).coef_, 1e-6
    )


def peak_bytes(call):
    return traced(call)[0]


@pytest.fixture(scope="module")
def large():
    X, y = classes([100, 100], 1000, n_factors=3)
    rng = np.random.default_rng(0)
    return np.tile(X.astype(np.float32), 150) + rng.random(
        (200, 150_000), np.float32
    ), y


@pytest.mark.parametrize(
    "model", [*(kind() for kind in SIX), NaiveBayesLDA(selection=100)], ids=repr
)
def test_float32_is_not_copied(model, large):
    X, y = large
    with threadpool_limits(4):  # The most that ever share the blocks.
        assert peak_bytes(lambda: model.fit(X, y).predict(X)) < 0.5 * X.nbytes


@pytest.mark.parametrize("kind", SIX + BLENDS)
def test_sparse_input_stays_sparse(kind):
    X = sparse.random_array((300, 100_000), density=0.001, format="csr", rng=0)
    peak = peak_bytes(lambda: kind().fit(X, np.arange(300) % 2).predict(X))
    # A blend holds about a hundred numbers a column, for its knots and its folds.
    assert peak < (0.4 if kind in BLENDS else 0.15) * 8 * 300 * 100_000


@pytest.mark.parametrize("kind", SIX + BLENDS)
@pytest.mark.parametrize("signal", [0.3, 6])
def test_tall_data_needs_no_matrix_of_all_pairs(kind, signal):
    X, y = classes([15_000, 15_000], 10, signal=signal)
    model = kind()
    # All pairs would take 7.2 GB.
    assert peak_bytes(lambda: model.fit(X, y)) < (200e6 if kind in BLENDS else 30e6)
    assert model.score(X, y) > MeanDifference().fit(X, y).score(X, y) - 0.01


@pytest.mark.parametrize(
    ("model", "n_columns"),
    [
        *(
            (kind(), 30_000)
            for kind in SIX
            if kind not in (MeanDifference, NaiveBayesLDA)
        ),
        (MeanDifference(kernel="rbf"), 5),
        (NaiveBayesLDA(selection="bound"), 30_000),
        (SelectFAIR(), 30_000),
    ],
    ids=str,
)
def test_a_job_past_the_limit_is_refused_before_any_work(model, n_columns):
    X, y = np.broadcast_to(np.nan, (25_000, n_columns)), np.arange(25_000) % 2

    def refuse():
        with pytest.raises(
            ValueError, match=r"25,000 x 25,000 matrix \(5.0 GB\).*Use "
        ):
            model.fit(X, y)

    assert peak_bytes(refuse) < 1e6


@pytest.mark.parametrize(
    "model", [MeanDifference(), NaiveBayesLDA(), DWD(selection=20)], ids=repr
)
def test_the_alternatives_take_a_job_past_the_limit(model):
    y = np.arange(21_000) % 2
    X = sparse.hstack(
        [sparse.random_array((21_000, 21_000), density=2e-4, rng=0), 9.0 * y[:, None]]
    )
    assert model.fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("hold", [np.asarray, sparse.csr_array])
def test_copies_are_rows_equal_in_every_column(hold):
    X = np.zeros((100, 600))
    X[:, [2, 100, 599]] = np.random.default_rng(0).choice(
        [-1.0, -0.0, 0.0, 1.0], (100, 3)
    )
    seen = {}
    expected = [seen.setdefault(tuple(row), i) for i, row in enumerate(X)]
    np.testing.assert_array_equal(first_copies(wrap(hold(X))), expected)
