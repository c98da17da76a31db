"""Shared by the benchmarks on real data: the sets, and how a classifier is scored."""

import os
import sys
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import (
    RepeatedStratifiedKFold,
    StratifiedGroupKFold,
    StratifiedKFold,
)
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import has_fit_parameter

MEASURES = ["error %", "log loss"]


class Table(NamedTuple):
    """A data set. `y` holds class numbers; `groups` and `batch` may be None."""

    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray | None
    batch: np.ndarray | None
    is_raw: bool


def load_tables(folders=("data", "suite", "raw")):
    """Read each NAME.npz in these folders of SKHDLSS_DATA."""
    root, tables = Path(os.environ.get("SKHDLSS_DATA", ".")), {}
    for folder in folders:
        for path in sorted(root.glob(f"{folder}/*.npz")):
            file = np.load(path)
            X, y = file["X"].astype(float), np.unique(file["y"], return_inverse=True)[1]
            extras = file.get("groups"), file.get("batch")
            tables[path.stem] = Table(X, y, *extras, folder == "raw")
    if not tables:
        sys.exit(f"Set SKHDLSS_DATA to a folder with {folders[0]}/NAME.npz.")
    return tables


def load_sets():
    """Return X and y of the 21 clean sets."""
    return {name: table[:2] for name, table in load_tables(("data", "suite")).items()}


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


def splits(table):
    """Return five stratified folds, twice over. Groups are held out whole."""
    X, y, groups = table[:3]
    if not table.is_raw:
        splitter = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0)
        return list(splitter.split(X, y))
    kind = StratifiedKFold if groups is None else StratifiedGroupKFold
    splitters = (kind(shuffle=True, random_state=seed) for seed in (0, 1))
    return [split for each in splitters for split in each.split(X, y, groups)]


def fit_rows(model, table, rows, **extras):
    """Fit a clone to some rows, with their groups if it takes them."""
    if table.groups is not None and has_fit_parameter(model, "groups"):
        extras["groups"] = table.groups[rows]
    return clone(model).fit(table.X[rows], table.y[rows], **extras)


def cross_validate(model, table):
    """Return the error and the loss of the pooled predictions of all folds."""
    folds = splits(table)
    found = [
        fit_rows(model, table, train).predict_proba(table.X[test])
        for train, test in folds
    ]
    tested = np.hstack([test for _, test in folds])
    return error_and_loss(table.y[tested], np.vstack(found))


def evaluate(models, tables=None, protocol=cross_validate, measures=MEASURES):
    """Return the measures of each model on each set; by default the 21 clean ones."""
    tables = tables or load_tables(("data", "suite"))
    index = pd.MultiIndex.from_product([tables, models], names=["set", "model"])
    jobs = ((models[model], tables[name]) for name, model in index)
    return pd.DataFrame(in_parallel(protocol, jobs), index, measures)


def show(title, table, digits):
    """Print a table, with one number of digits or one for each column."""
    places = np.broadcast_to(digits, table.shape[1])
    formats = [f"{{:.{each}f}}".format for each in places]
    table = table.rename_axis(index=[None] * table.index.nlevels)
    table = table.rename_axis(columns=[None] * table.columns.nlevels)
    print(f"\n{title}\n{table.to_string(formatters=formats)}", flush=True)


def with_mean(table):
    return pd.concat([table, table.mean().to_frame("mean").T])
