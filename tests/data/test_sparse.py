"""Sparse products agree with dense ones, however the entries are spread or stored."""

import numpy as np
import pytest
from scipy import sparse

from skhdlss import DWD, MeanDifference
from skhdlss._data import _pairs, wrap
from skhdlss._data._copies import first_copies
from tests.helpers import assert_close


def uneven(n_rows, n_columns):
    """Columns filled to every degree, from empty to full."""
    rng = np.random.default_rng(0)
    filled = rng.random((n_rows, n_columns)) < rng.random(n_columns) ** 6
    return rng.normal(size=filled.shape) * filled


def untidy(X):
    """A CSR matrix with each entry in two terms, and its rows back to front."""
    tidy = sparse.csr_array(X[:, ::-1])
    terms = np.c_[tidy.data + 1, -np.ones(tidy.nnz)].ravel()
    columns = (X.shape[1] - 1 - tidy.indices).repeat(2)
    return sparse.csr_matrix((terms, columns, 2 * tidy.indptr), X.shape)


STORAGES = [sparse.csr_array, sparse.csc_matrix, untidy]


@pytest.mark.parametrize("hold", STORAGES)
@pytest.mark.parametrize("batch_size", [20, 500, 25_000])
def test_inner_products_are_the_dense_ones(hold, batch_size, monkeypatch):
    monkeypatch.setattr(_pairs, "_BATCH_SIZE", batch_size)
    X, scales = uneven(150, 900), np.linspace(0, 2, 900)
    assert_close(wrap(hold(X)).gram(), X @ X.T, 1e-14)
    assert_close(wrap(hold(X)).gram(scales), X * scales**2 @ X.T, 1e-14)
    assert_close(wrap(hold(X.T)).scatter(scales), X * scales @ X.T, 1e-14)
    assert_close(wrap(hold(X)).squared_norms(), (X**2).sum(axis=1), 1e-14)


@pytest.mark.parametrize("X", [np.zeros((30, 40)), np.eye(30, 40), np.ones((30, 40))])
def test_inner_products_need_no_pair_of_light_entries(X):
    np.testing.assert_array_equal(wrap(sparse.csr_array(X)).gram(), X @ X.T)


@pytest.mark.parametrize("hold", STORAGES)
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("n_vectors", [1, 2, 5])
def test_products_with_vectors_are_the_dense_ones(hold, order, n_vectors):
    X = uneven(60, 60)
    vectors = np.asarray(np.cos(X[:n_vectors]) * (X[-1] > 0), order=order)
    assert_close(wrap(hold(X)).project(vectors), vectors @ X.T, 1e-14)
    assert_close(wrap(hold(X[:1])).project(vectors), vectors @ X[:1].T, 1e-14)
    assert_close(wrap(hold(X)).combine_squares(vectors), vectors @ X**2, 1e-14)
    for weights in vectors, sparse.csr_array(vectors):
        assert_close(wrap(hold(X)).combine(weights), vectors @ X, 1e-14)


@pytest.mark.parametrize("kind", [MeanDifference, DWD])
def test_untidy_storage_is_left_as_it_was(kind):
    X, y = untidy(uneven(30, 200)), np.arange(30) % 3
    before = X.copy()
    kind().fit(X, y).predict(X)
    for part in "data", "indices", "indptr":
        np.testing.assert_array_equal(getattr(X, part), getattr(before, part))


def test_a_boolean_entry_stored_twice_counts_once():
    X = sparse.csr_array((np.ones(3, bool), [0, 0, 1], [0, 2, 3]), (2, 2))
    np.testing.assert_array_equal(wrap(X).project(np.ones(2)), [1, 1])


def test_copies_ignore_stored_zeros_and_rows_that_only_sum_alike():
    data, columns = [1.0, 1.0, 1.0, 0.0, 1.0], [0, 1, 2, 1, 2]
    X = sparse.csr_array((data, columns, [0, 2, 3, 5]), (3, 3))
    np.testing.assert_array_equal(first_copies(wrap(X)), [0, 1, 1])
