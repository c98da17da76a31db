"""Cross-validate each classifier and option, and their peers, on a folder of data sets.

    python -m benchmarks.accuracy [folder] [--each] [--only TEXT] [--jobs N]

The folder (by default $SKHDLSS_DATA/data) holds NAME.npz files with arrays `X` and `y`.
Columns are standardised inside each fold of RepeatedStratifiedKFold(5, 2, 0). Error and
log loss count the classes equally. AUC for several classes is the mean of each against
the rest, by the scores. Time is that of the classifier's own `fit`. The L1 peer needs
scikit-learn 1.8 or later.
"""

import argparse
import os
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, log_loss, roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.parallel import Parallel, delayed

from skhdlss import (
    DWD,
    DWDCV,
    HardMarginSVM,
    InseparableWarning,
    MeanDifference,
)

from .counterparts import COUNTERPARTS


class PLSDA(ClassifierMixin, BaseEstimator):
    """Partial least squares on the class indicators, with five components."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.model_ = PLSRegression(5, scale=False).fit(X, y[:, None] == self.classes_)
        return self

    def decision_function(self, X):
        fitted = self.model_.predict(X)
        return fitted[:, 1] - fitted[:, 0] if len(self.classes_) == 2 else fitted

    def predict(self, X):
        return self.classes_[self.model_.predict(X).argmax(axis=1)]


def classifiers():
    found = {}
    for kind in (*COUNTERPARTS, DWDCV):
        variants = {"": {}, "held_out": {"intercept_rule": "held_out"}}
        if kind in (MeanDifference, HardMarginSVM):
            variants["corrected"] = {"intercept_rule": "corrected"}
        if kind is DWD:
            variants["balanced"] = {"class_weight": "balanced"}
            variants["marron"] = {"C": "marron"}
            variants["held_out, rbf"] = variants["held_out"] | {"kernel": "rbf"}
        for selection in (
            (200, "higher_criticism", "bound") if kind in COUNTERPARTS else ()
        ):
            variants[f"held_out, {selection}"] = variants["held_out"] | {
                "selection": selection
            }
        for label, options in variants.items():
            found[f"{kind.__name__} {label}".strip()] = kind(**options)
    lasso = LogisticRegression(
        l1_ratio=1, solver="liblinear", class_weight="balanced", random_state=0
    )
    return found | {
        "LogisticRegression balanced": LogisticRegression(class_weight="balanced"),
        "LogisticRegression balanced, L1": OneVsRestClassifier(lasso),
        "SVC linear": SVC(kernel="linear"),
        "PLS-DA": PLSDA(),
        "LinearDiscriminantAnalysis": LinearDiscriminantAnalysis(),
        "GaussianNB": GaussianNB(),
        "NearestCentroid": NearestCentroid(),
    }


def measure(model, X_train, y_train, X_test, y_test):
    start = time.perf_counter()
    model = clone(model).fit(X_train, y_train)
    elapsed = time.perf_counter() - start
    loss = np.nan
    if hasattr(model, "predict_proba"):
        weights = compute_sample_weight("balanced", y_test)
        probabilities = model.predict_proba(X_test)
        loss = log_loss(
            y_test, probabilities, sample_weight=weights, labels=model.classes_
        )
    has_scores = hasattr(model, "decision_function")
    scores = model.decision_function(X_test) if has_scores else probabilities
    truth = y_test[:, None] == model.classes_
    if len(model.classes_) == 2:
        truth, scores = truth[:, 1], scores.reshape(len(y_test), -1)[:, -1]
    return {
        "error %": 100 * (1 - balanced_accuracy_score(y_test, model.predict(X_test))),
        "AUC": roc_auc_score(truth, scores),
        "log loss": loss,
        "fit ms": 1e3 * elapsed,
    }


def run_fold(name, X, y, train, test, models):
    scaler = StandardScaler().fit(X[train])
    fold = scaler.transform(X[train]), y[train], scaler.transform(X[test]), y[test]
    kind = "two classes" if len(np.unique(y)) == 2 else "more classes"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", InseparableWarning)
        return [
            {"kind": kind, "set": name, "classifier": label} | measure(model, *fold)
            for label, model in models.items()
        ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--each", action="store_true", help="print every set's table")
    parser.add_argument("--only", default="", help="classifiers whose name holds this")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    folder = arguments.folder or Path(os.environ.get("SKHDLSS_DATA", ".")) / "data"
    paths = sorted(folder.glob("*.npz"))
    if not paths:
        parser.error(f"{folder} holds no .npz file; name a folder or set SKHDLSS_DATA")
    models = {k: model for k, model in classifiers().items() if arguments.only in k}
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0)
    tasks = []
    for path in paths:
        with np.load(path) as data:
            X, y = data["X"], data["y"]
        tasks += [
            delayed(run_fold)(path.stem, X, y, *split, models)
            for split in folds.split(X, y)
        ]
    results = pd.DataFrame(
        [row for rows in Parallel(arguments.jobs)(tasks) for row in rows]
    )
    formats = {"error %": "{:.1f}".format, "fit ms": "{:.1f}".format}
    for by in ["set", "kind"] if arguments.each else ["kind"]:
        for title, part in results.groupby(by, sort=False):
            table = part.groupby("classifier", sort=False).mean(numeric_only=True)
            print(f"\n{title}: {', '.join(part['set'].unique())}")
            print(
                table.to_string(
                    formatters=formats,
                    float_format="%.3f",
                    na_rep="-",
                    index_names=False,
                )
            )


if __name__ == "__main__":
    main()
