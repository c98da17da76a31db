"""Time `fit` and `predict` on each kind of X, beside scikit-learn on the same X.

python -m benchmarks.storage [section ...]
"""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV
from sklearn.svm import LinearSVC

from skhdlss import (
    DWD,
    FactorModelLDA,
    MaximalDataPiling,
    MeanDifference,
    NaiveBayesLDA,
)

from .counterparts import COUNTERPARTS, fits, name
from .timing import compare, heading, make_counts, make_data, run_sections


def as_frame(X):
    return pd.DataFrame(X, columns=[f"gene{i}" for i in range(X.shape[1])])


def as_genotypes(X):
    return np.clip(X + 1, 0, 2).astype(np.uint8)


def goal_for(X, goal=1):
    """Return none for float32, which the peers compute in half our precision."""
    return None if getattr(X, "dtype", None) == np.float32 else goal


def dense():
    heading("fit on other storage, 200 x 20,000")
    X, y = make_data(200, 20_000)
    tables = {"float32": np.float32(X), "uint8": as_genotypes(X), "frame": as_frame(X)}
    for label, table in (tables | {"mean 1e6": X + 1e6}).items():
        for kind, peer in COUNTERPARTS.items():
            fits(f"{kind.__name__} {label}", kind(), peer, table, y, goal_for(table))
    for n_rows, n_columns in (200, 20_000), (450, 70_000):
        heading(f"fit with ten classes, {n_rows} x {n_columns:,}")
        X, y = make_data(n_rows, n_columns, 10)
        for label, table in ("float32", np.float32(X)), ("uint8", as_genotypes(X)):
            for kind in MeanDifference, MaximalDataPiling, NaiveBayesLDA:
                # Turning bytes into float64 takes much of so quick a fit.
                is_quick = n_rows == 200 and kind is not MaximalDataPiling
                peer, goal = COUNTERPARTS[kind], goal_for(table, 1.5 if is_quick else 1)
                fits(f"{kind.__name__} {label}", kind(), peer, table, y, goal)


def compressed():
    table = sparse.random_array((200, 200_000), density=0.01, format="csr", rng=0)
    y = np.arange(200) % 2
    for title, (X, labels) in {
        "CSR, 200 x 200,000 with 1% filled": (sparse.csr_matrix(table), y),
        "CSC, the same": (sparse.csc_matrix(table), y),
        "counts of 300 words, 200 x 20,000": make_counts(200, 20_000, 300),
        "counts of 500 words, 1,000 x 60,000": make_counts(1000, 60_000, 500),
    }.items():
        heading(f"fit on {title}")
        for kind, peer in COUNTERPARTS.items():
            # These two peers refuse sparse input.
            is_lda = kind in (NaiveBayesLDA, FactorModelLDA)
            # On sparse input RidgeClassifier only iterates to a loose tolerance.
            goal = None if is_lda or kind is MaximalDataPiling else 1
            fits(
                kind.__name__, kind(), LinearSVC() if is_lda else peer, X, labels, goal
            )
        fits("MaximalDataPiling", MaximalDataPiling(), RidgeClassifierCV(), X, labels)


def predictions(label, table, y, n_rows):
    ours, theirs = DWD().fit(table, y), LogisticRegression().fit(table, y)
    for method in "predict", "predict_proba":
        for rows in (table[:count] for count in n_rows):
            compare(
                f"DWD.{method} {rows.shape[0]} x {label}",
                partial(getattr(ours, method), rows),
                name(theirs),
                partial(getattr(theirs, method), rows),
                goal_for(table, 1.2),
                seconds=0.3,
            )


def predict():
    heading("predict, 20,000 columns")
    X, y = make_data(200, 20_000)
    tables = {"array": X, "float32": np.float32(X), "frame": as_frame(X)}
    for label, table in (tables | {"CSR": sparse.csr_matrix(X * (X > 3))}).items():
        predictions(label, table, y, [1, 200])
    for n_classes in 2, 10:
        heading(f"predict, 70,000 columns and {n_classes} classes")
        X, y = make_data(450, 70_000, n_classes)
        tables = {"array": X, "float32": np.float32(X), "uint8": as_genotypes(X)}
        for label, table in (tables | {"CSR": sparse.csr_matrix(X * (X > 2))}).items():
            predictions(label, table, y, [450])


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="sklearn.(neighbors|linear_model)")
    run_sections(__doc__, [dense, compressed, predict])
