"""Time each public feature on arrays, beside its floor or its scikit-learn peer.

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
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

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

from .counterparts import COUNTERPARTS, against_gram, fits
from .timing import compare, heading, make_data, run_sections

GRAM_BOUND = [HardMarginSVM, DWD, MaximalDataPiling]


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
    goals = {MeanDifference: 1 / 3, NaiveBayesLDA: 0.6}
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
        goals = {200: 2, 10_000: 3 if kind is FactorModelLDA else 2}
        for value, goal in (goals | {"higher_criticism": 2, "bound": 5}).items():
            cases.append(("selection", value, goal if is_lda else None))
        for key, value, goal in cases:
            label = f"{kind.__name__} {value}"
            fits(label, kind(**{key: value}), kind(), X, y, goal, "its default")
    weights, groups = 1 + np.arange(200) % 3, np.arange(200) // 4
    for kind, peer in COUNTERPARTS.items():
        fits(f"{kind.__name__} weights", kind(), peer, X, y, sample_weight=weights)
        fits(f"{kind.__name__} groups", kind(), peer, X, y, groups=groups)
        fits(f"{kind.__name__} cv=5", kind(cv=5), peer, X, y)
    for kind in MeanDifference, MaximalDataPiling, NaiveBayesLDA:
        for count in 200, 10_000:
            label, ours = f"{kind.__name__} {count}", kind(selection=count)
            plain = make_pipeline(SelectKBest(k=count), COUNTERPARTS[kind])
            fits(label, ours, plain, X, y, None, "SelectKBest and its peer")
    calibrated = CalibratedClassifierCV(
        make_pipeline(SelectKBest(k=10_000), RidgeClassifier()), ensemble=False
    )
    ours = MaximalDataPiling(selection=10_000)
    fits(
        "MaximalDataPiling 10000", ours, calibrated, X, y, beside="the same, calibrated"
    )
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
        fits(kind.__name__, kind(), peer, X, y, 1.5 if kind is NaiveBayesLDA else 1)
    for each in DWDCV(), NaiveBayesLDA(selection="bound"):
        compare(
            repr(each), partial(each.fit, X, y), "two classes", partial(each.fit, *two)
        )


def square():
    heading("fit, 3,000 x 4,000")
    against_gram("FactorModelLDA", FactorModelLDA(), *make_data(3000, 4000), 12)
    for kind, goals in (DWD, (None, 25)), (HardMarginSVM, (None, 15)):
        for n_classes, goal in zip((2, 10), goals, strict=True):
            data = make_data(3000, 4000, n_classes)
            against_gram(f"{kind.__name__}, {n_classes} classes", kind(), *data, goal)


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
        [gram, peers, shapes, peer, options, classes, square, tall, tools],
    )
