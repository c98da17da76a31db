"""Shared by the benchmarks on real data: the sets, and how a classifier is scored."""

import os
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.parallel import Parallel, delayed

MEASURES = ["error %", "log loss"]


def load_sets():
    """Read the arrays `X` and `y` of each NAME.npz in the folders data and suite."""
    folder = Path(os.environ.get("SKHDLSS_DATA", "."))
    paths = [*sorted(folder.glob("data/*.npz")), *sorted(folder.glob("suite/*.npz"))]
    if not paths:
        sys.exit("Set SKHDLSS_DATA to a folder with data/NAME.npz or suite/NAME.npz.")
    files = {path.stem: np.load(path) for path in paths}
    return {
        name: (file["X"].astype(float), np.unique(file["y"], return_inverse=True)[1])
        for name, file in files.items()
    }


def error_and_loss(codes, probabilities):
    """Return both with the classes counted equally, and probabilities from 1e-6."""
    own = probabilities[np.arange(len(codes)), codes].clip(1e-6)
    loss = np.average(-np.log(own), weights=compute_sample_weight("balanced", codes))
    return 100 - 100 * balanced_accuracy_score(codes, probabilities.argmax(1)), loss


def in_parallel(function, jobs):
    """Call a function on each tuple of arguments, without the peers' warnings."""

    def quietly(*arguments):
        with warnings.catch_warnings(action="ignore"):
            return function(*arguments)

    return Parallel(-1)(delayed(quietly)(*job) for job in jobs)


def cross_validate(model, X, y):
    """Pool the predictions of five stratified folds, twice over."""
    splitter = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0)
    folds = list(splitter.split(X, y))
    found = [
        clone(model).fit(X[train], y[train]).predict_proba(X[test])
        for train, test in folds
    ]
    return error_and_loss(np.hstack([y[test] for _, test in folds]), np.vstack(found))


def evaluate(models):
    """Return the measures of each model on each set."""
    sets = load_sets()
    index = pd.MultiIndex.from_product([sets, models], names=["set", "model"])
    jobs = ((models[model], *sets[name]) for name, model in index)
    return pd.DataFrame(in_parallel(cross_validate, jobs), index, MEASURES)


def show(title, table, digits):
    """Print a table, with one number of digits or one for each column."""
    places = np.broadcast_to(digits, table.shape[1])
    formats = [f"{{:.{each}f}}".format for each in places]
    table = table.rename_axis(index=None, columns=[None] * table.columns.nlevels)
    print(f"\n{title}\n{table.to_string(formatters=formats)}", flush=True)


def with_mean(table):
    return pd.concat([table, table.mean().to_frame("mean").T])
