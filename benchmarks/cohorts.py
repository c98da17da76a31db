"""A second cohort: batch adjustment, and the detection of unknown classes.

    SKHDLSS_DATA=FOLDER python -m benchmarks.cohorts [section ...]

The section "coffee" needs the chemotools package.
"""

import numpy as np
import pandas as pd
from sklearn import set_config
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import IsolationForest
from sklearn.metrics import accuracy_score, balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import (
    StratifiedGroupKFold,
    StratifiedKFold,
    train_test_split,
)
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM

from skhdlss import DWD, AutoDiscriminant, NoveltyDetector
from skhdlss.preprocessing import AlignFeatures, BatchAdjuster

from .real import error_and_loss, in_parallel, load_sets, load_tables, show, with_mean
from .timing import run_sections

CLASSIFIERS = {
    "AutoDiscriminant": [AutoDiscriminant()],
    "scaled DWD": [StandardScaler(), DWD(intercept_rule="held_out")],
}
COHORTS = "untouched", "unadjusted", "adjusted", "30% absent"
MIXES = "whole", "skewed", "single"
DETECTORS = {
    "NoveltyDetector": NoveltyDetector(),
    "LocalOutlierFactor": LocalOutlierFactor(novelty=True),
    "OneClassSVM": OneClassSVM(),
    "IsolationForest": IsolationForest(random_state=0),
}


def parts(y):
    """Yield all rows; and each class of eight rows, with a fifth as many or alone."""
    rng = np.random.default_rng(0)
    yield "whole", np.arange(len(y))
    for label in np.flatnonzero(np.bincount(y) >= 8):
        own, others = np.flatnonzero(y == label), np.flatnonzero(y != label)
        yield "skewed", np.r_[own, rng.permutation(others)[: len(own) // 5]]
        yield "single", own


def errors_by_mix(X, y, batch, is_new):
    """Return the errors on parts of a new batch, by the blend alone and adjusted."""
    training = X[~is_new], y[~is_new]
    alone = AutoDiscriminant().fit(*training, batch=batch[~is_new])
    adjusted = make_pipeline(BatchAdjuster(), AutoDiscriminant())
    adjusted.fit(*training, batch=batch[~is_new])
    found = []
    for mix, part in parts(y[is_new]):
        rows = np.flatnonzero(is_new)[part]
        score = balanced_accuracy_score if mix == "whole" else accuracy_score
        for name, model in ("unadjusted", alone), ("adjusted", adjusted):
            predicted = model.predict(X[rows], batch=batch[rows])
            found.append((name, mix, 100 - 100 * score(y[rows], predicted)))
    return pd.DataFrame(found).groupby([0, 1])[2].mean()


def show_mixes(title, jobs):
    lines = {
        name: pd.DataFrame(in_parallel(errors_by_mix, each)).mean()
        for name, each in jobs.items()
    }
    columns = pd.MultiIndex.from_product([["unadjusted", "adjusted"], MIXES])
    show(title, with_mean(pd.DataFrame(lines).T[columns]), 1)


def studies():
    jobs = {
        name: [(X, y, batch, batch == each) for each in np.unique(batch)]
        for name, (X, y, _, batch, *_) in load_tables(["raw"]).items()
        if batch is not None
    }
    show_mixes("Error on a real study that was left out, %", jobs)


def no_effect():
    jobs = {}
    for name, (X, y) in load_sets().items():
        halves = StratifiedKFold(2, shuffle=True, random_state=0).split(X, y)
        masks = (np.isin(np.arange(len(y)), half) for _, half in halves)
        jobs[name] = [(X, y, 1 * is_new, is_new) for is_new in masks]
    show_mixes("Error on a random half that is called a new batch, %", jobs)


def recipes_on(n_batches, lean, signal, seed):
    """Train on 60 rows in batches that favour one class and then the other."""
    rng, size = np.random.default_rng(seed), 60 // n_batches
    batch = np.r_[np.arange(60) // size, np.arange(200) // 2 % n_batches]
    shares = np.where(batch[:60] % 2, lean, 1 - lean)
    y = np.r_[np.arange(60) % size + 0.5 < shares * size, np.arange(200) % 2]
    X = rng.normal(size=(260, 3000)) + 0.5 * rng.normal(size=(n_batches, 3000))[batch]
    X += np.outer(y, signal * rng.normal(size=3000))
    model = make_pipeline(BatchAdjuster(), AutoDiscriminant())
    model.fit(X[:60], y[:60], batch=batch[:60])
    found = [*error_and_loss(y[60:], model.predict_proba(X[60:], batch=batch[60:]))]
    found.append(np.mean((model[-1].held_out_scores_ > 0) == y[:60]))
    dwd = make_pipeline(BatchAdjuster(batch_column=0), DWD())
    X, folds = np.c_[batch, X], StratifiedKFold(shuffle=True, random_state=0)
    model = CalibratedClassifierCV(dwd, cv=folds).fit(X[:60], y[:60])
    found += error_and_loss(y[60:], model.predict_proba(X[60:]))
    return found


def recipes():
    lines = {
        f"{name}, {count} {kind} batches": np.mean(
            in_parallel(recipes_on, ((count, lean, signal, i) for i in range(4))),
            axis=0,
        )
        for name, signal in (("signal", 0.13), ("noise", 0))
        for kind, lean in (("leaning", 0.8), ("balanced", 0.5))
        for count in (2, 6, 12)
    }
    names = "AutoDiscriminant", "calibrated DWD"
    columns = [(name, measure) for name in names for measure in ("error %", "loss")]
    columns.insert(2, (names[0], "held out"))
    table = pd.DataFrame(lines, pd.MultiIndex.from_tuples(columns)).T
    show("An adjuster ahead of a classifier, on seen batches", table, 2)


def moved(X, batch, rng):
    """Shift each column by a normal multiple of its spread, and scale it by ±30%."""
    shape = batch.max() + 1, X.shape[1]
    scales, shifts = rng.lognormal(0, 0.3, shape), rng.normal(size=shape)
    return X * scales[batch] + shifts[batch] * np.nanstd(X, axis=0)


def second_half(X, y, seed):
    first, second, first_y, second_y = train_test_split(
        pd.DataFrame(X), y, test_size=0.5, stratify=y, random_state=seed
    )
    whole = moved(X, np.zeros(len(X), dtype=int), np.random.default_rng(seed))
    whole = pd.DataFrame(whole).iloc[second.index]
    partial, found = whole.sample(frac=0.7, axis=1, random_state=seed), []
    for steps in CLASSIFIERS.values():
        model = clone(make_pipeline(AlignFeatures(), BatchAdjuster(), *steps))
        model.fit(first, first_y, batch=[0] * len(first))
        for rows, batch in (second, 0), (whole, 0), (whole, 1), (partial, 1):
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


def without_a_third(X, y, train, test):
    """Return the accuracy with all columns, and with each stand-in for 30% of them."""
    first, second = pd.DataFrame(X[train]), pd.DataFrame(X[test])
    partial = second.sample(frac=0.7, axis=1, random_state=0)
    adjuster = BatchAdjuster().fit(first, y[train], batch=[0] * len(train))
    filled, gaps = (
        AlignFeatures(fill_value=each).fit(first).transform(partial)
        for each in (None, np.nan)
    )
    inferred = adjuster.transform(gaps, batch=[1] * len(test))
    model = AutoDiscriminant().fit(X[train], y[train])
    tables = X[test], np.asarray(filled), gaps, inferred
    return [100 * balanced_accuracy_score(y[test], model.predict(Z)) for Z in tables]


def absent():
    tables, lines = load_tables(), {}
    for name in "RELATHE", "golub", "gravier", "forages", "grapes", "meat", "ham":
        X, y = tables[name][:2]
        folds = StratifiedKFold(shuffle=True, random_state=0).split(X, y)
        found = in_parallel(without_a_third, ((X, y, *fold) for fold in folds))
        lines[name] = np.mean(found, axis=0)
    table = pd.DataFrame(lines, ["complete", "filled", "gaps", "inferred"]).T
    show("Balanced accuracy with 30% of the columns absent, %", table, 1)


def flagged(X, y, groups, batch):
    """Return the percentage of held-out rows with p ≤ 0.05, behind each step."""
    groups, batched = np.arange(len(y)) if groups is None else groups, X
    if batch is None:
        batch = np.random.default_rng(0).integers(3, size=len(y))
        batched = moved(X, batch, np.random.default_rng(1))
    found, folds = [], StratifiedGroupKFold(shuffle=True, random_state=0)
    for train, test in folds.split(X, y, groups):
        adjuster = BatchAdjuster().fit(batched[train], y[train], batch[train])
        tables = X, StandardScaler().fit(X[train]).transform(X)
        pvalues = [
            NoveltyDetector().fit(Z[train], y[train], groups[train]).pvalues(Z[test])
            for Z in tables
        ]
        Z = adjuster.transform(batched, batch)
        detector = NoveltyDetector().fit(
            Z[train], y[train], groups[train], batch[train]
        )
        found.append([*pvalues, detector.pvalues(Z[test], batch[test])])
    return 100 * np.mean(np.hstack(found) <= 0.05, axis=1)


def false_alarms():
    tables = load_tables()
    found = in_parallel(flagged, (table[:4] for table in tables.values()))
    table = pd.DataFrame(found, list(tables), ["raw", "scaled", "adjusted"])
    show("Ordinary rows with p ≤ 0.05, %", with_mean(table), 1)


def without_class(X, y, stranger):
    """Return each detector's AUC over five folds."""
    known, found = np.flatnonzero(y != stranger), []
    folds = StratifiedKFold(shuffle=True, random_state=0).split(known, y[known])
    for train, test in (map(known.take, each) for each in folds):
        scaler = StandardScaler().fit(X[train])
        rows, new = map(scaler.transform, (X[train], np.r_[X[test], X[y == stranger]]))
        is_known = np.arange(len(new)) < len(test)
        fits = [clone(each).fit(rows, y[train]) for each in DETECTORS.values()]
        found.append([roc_auc_score(is_known, f.score_samples(new)) for f in fits])
    return np.mean(found, axis=0)


def each_class(X, y):
    found = in_parallel(without_class, ((X, y, each) for each in np.unique(y)))
    return pd.DataFrame(found, np.unique(y), list(DETECTORS))


def strangers():
    sets = {name: data for name, data in load_sets().items() if data[1].max() > 1}
    table = pd.DataFrame({name: each_class(*sets[name]).mean() for name in sets}).T
    show("AUC for a class that was left out", with_mean(table), 3)


def coffee():
    from chemotools.datasets import load_coffee

    X, y = load_coffee()
    show("The same for each coffee", each_class(X.to_numpy(), np.ravel(y)), 3)


if __name__ == "__main__":
    set_config(enable_metadata_routing=True)
    sections = studies, no_effect, shifted, recipes, absent, false_alarms, strangers
    run_sections(__doc__, [*sections, coffee])
