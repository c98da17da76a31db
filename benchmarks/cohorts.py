"""A second cohort: accuracy after a shift, and the detection of unknown classes.

    SKHDLSS_DATA=FOLDER python -m benchmarks.cohorts [section ...]

The section "coffee" needs the chemotools package.
"""

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import clone
from sklearn.ensemble import IsolationForest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM

from skhdlss import DWD, AutoDiscriminant, NoveltyDetector
from skhdlss.preprocessing import AlignFeatures, BatchAdjuster

from .real import in_parallel, load_sets, show, with_mean
from .timing import run_sections

CLASSIFIERS = {
    "AutoDiscriminant": [AutoDiscriminant()],
    "scaled DWD": [StandardScaler(), DWD(intercept_rule="held_out")],
}
COHORTS = "untouched", "unadjusted", "adjusted", "30% absent"
DETECTORS = {
    "NoveltyDetector": NoveltyDetector(),
    "LocalOutlierFactor": LocalOutlierFactor(novelty=True),
    "OneClassSVM": OneClassSVM(),
    "IsolationForest": IsolationForest(random_state=0),
}


def second_half(X, y, seed):
    """Shift each column by a normal multiple of its spread, and scale it by ±30%."""
    rng = np.random.default_rng(seed)
    first, second, first_y, second_y = train_test_split(
        pd.DataFrame(X), y, test_size=0.5, stratify=y, random_state=seed
    )
    moved = second * rng.lognormal(0, 0.3, X.shape[1]) + rng.normal(0, X.std(axis=0))
    partial = moved.sample(frac=0.7, axis=1, random_state=seed)
    found = []
    with config_context(enable_metadata_routing=True):
        for steps in CLASSIFIERS.values():
            model = clone(make_pipeline(AlignFeatures(), BatchAdjuster(), *steps))
            model.fit(first, first_y, batch=[0] * len(first))
            for rows, batch in (second, 0), (moved, 0), (moved, 1), (partial, 1):
                predicted = model.predict(rows, batch=[batch] * len(rows))
                found.append(100 * balanced_accuracy_score(second_y, predicted))
    return found


def shifted():
    lines = {
        name: np.mean(in_parallel(second_half, ((X, y, i) for i in range(4))), axis=0)
        for name, (X, y) in load_sets().items()
    }
    table = pd.DataFrame(lines, pd.MultiIndex.from_product([CLASSIFIERS, COHORTS])).T
    show("Balanced accuracy on the second half, %", with_mean(table), 1)


def without_class(X, y, stranger):
    """Return each detector's AUC over five folds, and our share of false alarms."""
    known, found, pvalues = np.flatnonzero(y != stranger), [], []
    folds = StratifiedKFold(shuffle=True, random_state=0).split(known, y[known])
    for train, test in (map(known.take, each) for each in folds):
        scaler = StandardScaler().fit(X[train])
        rows, new = map(scaler.transform, (X[train], np.r_[X[test], X[y == stranger]]))
        is_known = np.arange(len(new)) < len(test)
        fits = [clone(each).fit(rows, y[train]) for each in DETECTORS.values()]
        found.append([roc_auc_score(is_known, f.score_samples(new)) for f in fits])
        pvalues.extend(fits[0].pvalues(new[is_known]))
    return *np.mean(found, axis=0), np.mean(np.array(pvalues) <= 0.05)


def each_class(X, y):
    found = in_parallel(without_class, ((X, y, each) for each in np.unique(y)))
    return pd.DataFrame(found, np.unique(y), [*DETECTORS, "known, p ≤ 0.05"])


def strangers():
    sets = {name: data for name, data in load_sets().items() if data[1].max() > 1}
    table = pd.DataFrame({name: each_class(*sets[name]).mean() for name in sets}).T
    show("AUC for a class that was left out", with_mean(table), 3)


def coffee():
    from chemotools.datasets import load_coffee

    X, y = load_coffee()
    show("The same for each coffee", each_class(X.to_numpy(), np.ravel(y)), 3)


if __name__ == "__main__":
    run_sections(__doc__, [shifted, strangers, coffee])
