"""Each part of the blends has a case that needs it."""

import numpy as np
import pytest
from sklearn.metrics import log_loss

from benchmarks.ablation import MECHANISMS, without
from tests import populations


def two_classes(n_rows, n_columns, shift):
    def draw(rng):
        y = np.arange(n_rows + 200) % 2
        return rng.normal(size=(len(y), n_columns)) + shift * y[:, None], y

    return draw


# The population, its training rows, the samples, and the least gain in log loss.
CASES = {
    "decoder": (populations.ordered_classes, 90, 1, 0.2),
    "joint weights": (populations.three_genes, 100, 5, 0.02),
    "F⁴": (populations.one_marker, 40, 8, 0.02),
    "prior": (populations.genotypes, 12, 5, 0.05),
    "information": (two_classes(30, 200, 0.6), 30, 1, 0.02),
    "chance of signal": (two_classes(6, 200, 0), 6, 25, 0.01),
    "second search": (populations.faint_peak, 60, 2, 0.2),
}


@pytest.mark.parametrize("name", MECHANISMS)
@pytest.mark.simulation
def test_new_rows_fare_worse_without(name):
    (draw, n_rows, n_samples, least), kind = CASES[name], MECHANISMS[name].kind

    def loss():
        samples = (draw(np.random.default_rng(seed)) for seed in range(n_samples))
        return np.mean(
            [
                log_loss(
                    y[n_rows:],
                    kind().fit(X[:n_rows], y[:n_rows]).predict_proba(X[n_rows:]),
                )
                for X, y in samples
            ]
        )

    whole = loss()
    with without(name):
        assert loss() > whole + least
