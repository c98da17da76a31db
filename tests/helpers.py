import tracemalloc

import numpy as np
from threadpoolctl import threadpool_info

from skhdlss import (
    DWD,
    AutoDiscriminant,
    FactorModelLDA,
    HardMarginSVM,
    MaximalDataPiling,
    MeanDifference,
    NaiveBayesLDA,
    SignatureClassifier,
)

GEOMETRIC = [MeanDifference, HardMarginSVM, DWD, MaximalDataPiling]
LDAS = [NaiveBayesLDA, FactorModelLDA]
SIX = GEOMETRIC + LDAS
BLENDS = [AutoDiscriminant, SignatureClassifier]
INSEPARABLE = "ignore::skhdlss.InseparableWarning"


def rules(kind):
    corrected = ["corrected"] if kind in (MeanDifference, HardMarginSVM) else []
    return ["standard", "held_out", *corrected]


def name(estimator):
    return " ".join(repr(estimator).split()).split(" at 0x")[0]


def classes(sizes, n_columns, signal=0.3, n_factors=0, seed=0):
    """Shuffled Gaussian classes whose means differ by about `signal` a column."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    X = rng.normal(size=(len(y), n_columns))
    X += rng.normal(size=(len(y), n_factors)) @ rng.normal(size=(n_factors, n_columns))
    return X + rng.normal(0, signal / 2**0.5, (len(sizes), n_columns))[y], y


def assert_close(actual, expected, tolerance=1e-8):
    """Compare relative to the largest expected value."""
    scale = np.nanmax(np.abs(expected), initial=0.0)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * scale)


def traced(call):
    """Return the peak bytes that a call allocates, and its result."""
    tracemalloc.start()
    try:
        result = call()
        return tracemalloc.get_traced_memory()[1], result
    finally:
        tracemalloc.stop()


def blas_threads():
    return {
        pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"
    }


def recalls(model, X, y):
    right = model.predict(X) == y
    return np.array([right[y == label].mean() for label in model.classes_])
