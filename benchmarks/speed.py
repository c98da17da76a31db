"""Time every public feature beside its floor or its nearest scikit-learn peer.

    python -m benchmarks.speed [section ...]

A ratio is our time over the yardstick's, so less is better. With SKHDLSS_DATA set and
the `dwd` package installed, the section "peer" times that package on golub.
"""

import os
import subprocess
import sys
import warnings
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

from skhdlss import (
    DWD,
    DWDCV,
    FactorModelLDA,
    HardMarginSVM,
    InseparableWarning,
    MaximalDataPiling,
    MeanDifference,
    NaiveBayesLDA,
)
from skhdlss.feature_selection import SelectFAIR, SelectHigherCriticism

from .timing import compare, heading, make_data, run_sections

GRAM_BOUND = [HardMarginSVM, DWD, MaximalDataPiling]
COUNTERPARTS = {
    MeanDifference: NearestCentroid(),
    HardMarginSVM: SVC(kernel="linear"),
    DWD: SVC(kernel="linear"),
    MaximalDataPiling: RidgeClassifier(),
    NaiveBayesLDA: GaussianNB(),
    FactorModelLDA: LinearDiscriminantAnalysis(),
}


def name(estimator):
    return type(estimator).__name__


def fits(label, ours, theirs, X, y, goal=1, beside=None, **options):
    compare(
        label,
        partial(ours.fit, X, y, **options),
        beside or name(theirs),
        partial(theirs.fit, X, y),
        goal,
    )


def against_gram(label, estimator, X, y, goal=None, **options):
    call = partial(estimator.fit, X, y, **options)
    compare(label, call, "X @ X.T", lambda: X @ X.T, goal, seconds=1.5)


def orders(n_rows, n_columns):
    X, y = make_data(n_rows, n_columns)
    for order in "CF":
        yield f"{n_rows} x {n_columns:,} {order}", np.asarray(X, order=order), y


def gram():
    heading("fit, beside the Gram matrix")
    for *shape, goal in (200, 20_000, 1.6), (1000, 20_000, 1.6), (200, 200_000, 1.25):
        for label, X, y in orders(*shape):
            for kind in GRAM_BOUND:
                against_gram(f"{kind.__name__} {label}", kind(), X, y, goal)


def peers():
    heading("fit, beside scikit-learn")
    goals = {MeanDifference: 1 / 3, NaiveBayesLDA: 1 / 2, FactorModelLDA: 1 / 2}
    for label, X, y in orders(200, 20_000):
        for kind, peer in COUNTERPARTS.items():
            fits(f"{kind.__name__} {label}", kind(), peer, X, y, goals.get(kind, 1 / 2))
    for label, X, y in orders(40, 2000):
        for kind, goal in zip(GRAM_BOUND, (2, 3, 2), strict=True):
            fits(f"{kind.__name__} {label}", kind(), SVC(kernel="linear"), X, y, goal)


def shapes():
    heading("fit, other shapes")
    for n_rows, n_columns, goal in (24, 700, None), (90, 5500, None), (333, 41_000, 1):
        X, y = make_data(n_rows, n_columns, seed=1)
        for kind, peer in COUNTERPARTS.items():
            label = f"{kind.__name__} {n_rows} x {n_columns:,}"
            fits(label, kind(), peer, X, y, goal)


def peer():
    heading("fit, beside the dwd package")
    if not (find_spec("dwd") and "SKHDLSS_DATA" in os.environ):
        print("skipped: needs `pip install dwd cvxpy` and SKHDLSS_DATA")
        return
    from dwd.socp_dwd import DWD as PackageDWD

    data = np.load(Path(os.environ["SKHDLSS_DATA"]) / "data" / "golub.npz")
    X, y = StandardScaler().fit_transform(data["X"]), data["y"]
    fits("DWD golub", DWD(), PackageDWD(C="auto"), X, y, 1 / 200, "dwd.DWD")


def options():
    heading("fit with options, 200 x 20,000")
    X, y = make_data(200, 20_000)
    against_gram("DWDCV", DWDCV(), X, y, 10)
    against_gram("DWDCV cv=5", DWDCV(cv=5), X, y)
    for kind in COUNTERPARTS:
        is_lda = kind in (NaiveBayesLDA, FactorModelLDA)
        cases = [("intercept_rule", "held_out", 1.2)]
        if kind in (MeanDifference, HardMarginSVM):
            cases.append(("intercept_rule", "corrected", 1.2))
        for value, goal in (200, 2), (10_000, 2), ("higher_criticism", 2), ("bound", 5):
            cases.append(("selection", value, goal if is_lda else None))
        for key, value, goal in cases:
            label = f"{kind.__name__} {value}"
            fits(label, kind(**{key: value}), kind(), X, y, goal, "its default")
    weights, groups = 1 + np.arange(200) % 3, np.arange(200) // 4
    for kind, peer in COUNTERPARTS.items():
        fits(f"{kind.__name__} weights", kind(), peer, X, y, sample_weight=weights)
        fits(f"{kind.__name__} groups", kind(), peer, X, y, groups=groups)
    for kernel in "rbf", "poly":
        fits(f"DWD kernel={kernel}", DWD(kernel=kernel), SVC(kernel=kernel), X, y)
    for kind, solver in (
        (HardMarginSVM, "osqp"),
        (HardMarginSVM, "clarabel"),
        (DWD, "clarabel"),
    ):
        label = f"{kind.__name__} solver={solver}"
        fits(label, kind(solver=solver), SVC(kernel="linear"), X, y, None)
    fits("SelectFAIR k=200", SelectFAIR(k=200), SelectKBest(k=200), X, y)
    fits("SelectHigherCriticism", SelectHigherCriticism(), SelectKBest(), X, y)
    fits("SelectFAIR", SelectFAIR(), SelectKBest(), X, y, None)


def classes():
    heading("fit with ten classes, 200 x 20,000")
    X, y = make_data(200, 20_000, 10)
    two = make_data(200, 20_000)
    for kind, peer in COUNTERPARTS.items():
        call = partial(kind().fit, X, y)
        compare(kind.__name__, call, "two classes", partial(kind().fit, *two), 3)
        fits(kind.__name__, kind(), peer, X, y)


def storage():
    heading("fit on other storage, 200 x 20,000")
    X, y = make_data(200, 20_000)
    frame = pd.DataFrame(X, columns=[f"gene{i}" for i in range(X.shape[1])])
    counts = np.clip(X + 1, 0, 2).astype(np.uint8)
    tables = {"float32": X.astype(np.float32), "uint8": counts, "frame": frame}
    for label, table in (tables | {"mean 1e6": X + 1e6}).items():
        for kind, peer in COUNTERPARTS.items():
            fits(f"{kind.__name__} {label}", kind(), peer, table, y)
    heading("fit on CSR, 200 x 200,000 with 1% filled")
    table = sparse.random_array((200, 200_000), density=0.01, format="csr", rng=0)
    table = sparse.csr_matrix(table)
    for kind, peer in COUNTERPARTS.items():
        # These two peers refuse sparse input.
        is_lda = kind in (NaiveBayesLDA, FactorModelLDA)
        peer, goal = (LinearSVC(), None) if is_lda else (peer, 1)
        fits(kind.__name__, kind(), peer, table, y, goal)


def predict():
    heading("predict, 20,000 columns")
    X, y = make_data(200, 20_000)
    frame = pd.DataFrame(X, columns=[f"gene{i}" for i in range(X.shape[1])])
    tables = {"array": X, "float32": X.astype(np.float32), "frame": frame}
    for label, table in (tables | {"CSR": sparse.csr_matrix(X * (X > 3))}).items():
        ours, theirs = DWD().fit(table, y), LogisticRegression().fit(table, y)
        for method in "predict", "predict_proba":
            for rows in table[:1], table:
                compare(
                    f"DWD.{method} {rows.shape[0]} x {label}",
                    partial(getattr(ours, method), rows),
                    name(theirs),
                    partial(getattr(theirs, method), rows),
                    1,
                    seconds=0.3,
                )


def tall():
    heading("fit, 100,000 x 50 with overlapping classes")
    X, y = make_data(100_000, 50)
    for kind in COUNTERPARTS:
        fits(kind.__name__, kind(), LogisticRegression(), X, y, 10)


def tools():
    from skhdlss.inspection import diagnose_geometry, diproperm, rank_features
    from skhdlss.metrics import linear_direction, make_angle_scorer

    heading("through other tools, 200 x 20,000")
    X, y = make_data(200, 20_000)
    ours, theirs = (
        make_pipeline(StandardScaler(), last) for last in (DWD(), SVC(kernel="linear"))
    )
    fits("Pipeline of a scaler and DWD", ours, theirs, X, y, beside="the same with SVC")
    search = GridSearchCV(DWD(), {"q": [1, 2]})
    theirs = GridSearchCV(SVC(kernel="linear"), {"C": [1, 100]})
    fits("GridSearchCV of DWD", search, theirs, X, y, beside="the same with SVC")
    precomputed = clone(search).set_params(estimator__kernel="precomputed")
    compare(
        "GridSearchCV of DWD on one Gram matrix",
        lambda: precomputed.fit(X @ X.T, y),
        "the same on X",
        partial(search.fit, X, y),
    )
    scorer = make_angle_scorer(np.ones(X.shape[1]))
    accuracy = partial(ours.score, X, y)
    compare(
        "angle scorer, Pipeline", partial(scorer, ours, X, y), "accuracy", accuracy, 1
    )
    compare(
        "linear_direction, Pipeline",
        partial(linear_direction, ours),
        "accuracy",
        accuracy,
    )
    one_fit = partial(DWD().fit, X, y)
    for label, call in {
        "diproperm, DWD, 100 permutations": partial(
            diproperm, DWD(), X, y, n_permutations=100, progress=False
        ),
        "rank_features, DWD": partial(rank_features, DWD(), X, y),
        "diagnose_geometry": partial(diagnose_geometry, X, y),
    }.items():
        compare(label, call, "one fit of DWD", one_fit)

    def importing(module):
        return partial(
            subprocess.run, [sys.executable, "-c", f"import {module}"], check=True
        )

    label = "import sklearn.svm"
    compare(
        "import skhdlss",
        importing("skhdlss"),
        label,
        importing("sklearn.svm"),
        seconds=5,
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", InseparableWarning)
    warnings.filterwarnings("ignore", module="sklearn.neighbors|dwd")
    run_sections(
        __doc__,
        [gram, peers, shapes, peer, options, classes, storage, predict, tall, tools],
    )
