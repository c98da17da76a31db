"""Factorisations of matrices whose spectra are known."""

import numpy as np
import pytest
from scipy import stats

from skhdlss._linalg import (
    eigenpairs,
    ritz_pairs,
    whiten,
)
from tests.helpers import assert_close


def with_spectrum(values):
    axes = stats.ortho_group.rvs(len(values), random_state=0)
    return axes * values @ axes.T, axes.T


@pytest.mark.parametrize("side", [10, 300], ids=["LAPACK", "Lanczos"])
def test_the_leading_eigenpairs_come_first(side):
    spectrum = 1 / np.arange(1, side + 1)
    matrix, axes = with_spectrum(spectrum)
    values, vectors = eigenpairs(matrix, 2)
    assert_close(values, spectrum[:2])
    assert_close(np.abs(vectors @ axes[:2].T), np.eye(2))


def test_ritz_pairs_of_dependent_vectors_are_those_of_their_span():
    matrix, axes = with_spectrum(np.arange(6.0, 0, -1))
    span = np.array([[1, 1], [1, -2], [2, 2]]) @ axes[1:3]
    values, mixes = ritz_pairs(span @ matrix @ span.T, span @ span.T)
    assert_close(values, [5, 4])
    assert_close(np.abs(mixes @ span @ axes[1:3].T), np.eye(2))


def test_whitening_gives_the_relative_eigenvalues():
    matrix, metric = (with_spectrum(each)[0] for each in ([8, 3, 1], [2, 1, 4]))
    assert_close(np.linalg.eigvalsh(whiten(matrix, metric)), [0.25, 3, 4])
