"""How often the intervals of `compare_classifiers` hold the truth.

    python -m benchmarks.coverage [--runs N] [--jobs N]

Each run draws a sample with 400 features, compares the models on it, fits each to the
whole sample, and takes its figures on 4,000 new rows as the truth. "Left" and "right"
are one classifier on either half of the features, which carry the same signal, so they
are equally good; "differ" is the share of runs in which they are called different.
"""

import argparse
import warnings
from itertools import product

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, log_loss, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.parallel import Parallel, delayed

from skhdlss import DWD, AutoDiscriminant, MeanDifference, NaiveBayesLDA
from skhdlss.inspection import compare_classifiers

METRICS = "balanced_accuracy", "roc_auc", "log_loss"
SIZES, SIGNALS = (30, 60, 200), {"none": 0, "weak": 0.4, "strong": 1.1}
DESIGNS = "equal", "1 in 5", "replicates", "three classes"


def half(columns):
    keep = make_column_transformer(("passthrough", columns))
    return make_pipeline(keep, MeanDifference(intercept_rule="held_out"))


MODELS = {
    "AutoDiscriminant": AutoDiscriminant(n_jobs=1),
    "DWD": DWD(),
    "NaiveBayesLDA, 10 features": NaiveBayesLDA(selection=10),
    "LogisticRegression": LogisticRegression(class_weight="balanced"),
}
HALVES = {"left": half(slice(200)), "right": half(slice(200, None))}


def draw(y, groups, signal, rng):
    """One feature in ten is shifted. Replicates share two thirds of their variance."""
    shifts = np.zeros((3, 400))
    shifts[1, ::10], shifts[2, 5::10] = signal, signal
    noise = rng.normal(size=(len(y), 400))
    if groups is not None:
        noise = (2 / 3) ** 0.5 * noise[groups] + rng.normal(size=noise.shape) / 3**0.5
    return shifts[y] + noise


def true_figures(model, X, y):
    scores = probabilities = model.predict_proba(X)
    if len(model.classes_) == 2:
        scores = model.decision_function(X)
    return (
        balanced_accuracy_score(y, model.predict(X)),
        roc_auc_score(y, scores, multi_class="ovr"),
        log_loss(y, probabilities),
    )


def run(size, signal, design, seed):
    warnings.simplefilter("ignore")
    rng, n_classes = np.random.default_rng([size, seed]), 2 + (design == DESIGNS[3])
    groups = None
    if design == "replicates":
        groups = np.arange(size // 2).repeat(1 + np.arange(size // 2) % 3)
    units = np.arange(size) if groups is None else groups
    y = 1 * (units % 5 == 0) if design == "1 in 5" else units % n_classes
    X, new_y = draw(y, groups, SIGNALS[signal], rng), np.arange(4002) % n_classes
    new = draw(new_y, None, SIGNALS[signal], rng)
    options, found = {"groups": groups, "random_state": seed}, []
    table = compare_classifiers(MODELS, X, y, **options).table
    for name, model in MODELS.items():
        extra = {} if name == "LogisticRegression" else {"groups": groups}
        truth = true_figures(clone(model).fit(X, y, **extra), new, new_y)
        low, high = table.loc[name].to_numpy().reshape(3, 3)[:, 1:].T
        found.append(("covered", name, *((low <= truth) & (truth <= high))))
        found.append(("width", name, *(high - low)))
    gaps = compare_classifiers(HALVES, X, y, **options).differences.to_numpy()
    differ = (gaps[:, 1::3] * gaps[:, 2::3] > 0).any(axis=0)
    found.append(("differ", "left and right", *differ))
    return [(size, signal, design, *line) for line in found]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=25, help="for each of 36 settings")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    cells = list(product(SIZES, SIGNALS, DESIGNS)) * arguments.runs
    runs = Parallel(arguments.jobs)(
        delayed(run)(*cell, seed) for seed, cell in enumerate(cells)
    )
    keys = ["rows", "signal", "design", "measure", "model"]
    lines = pd.DataFrame(
        [line for each in runs for line in each], columns=[*keys, *METRICS]
    )
    for measure, part in lines.groupby("measure"):
        values = part[list(METRICS)].astype(float)
        by = keys[:3] + ["model"] * (measure != "differ")
        means = [values.groupby(part[key].astype(str), sort=False).mean() for key in by]
        print(f"\n{measure}, {len(cells)} runs")
        print(
            pd.concat(means, keys=by).to_string(float_format="%.3f", index_names=False)
        )


if __name__ == "__main__":
    main()
