"""How often the intervals of the comparison and the evaluation hold the truth.

    python -m benchmarks.coverage [--runs N] [--seed N] [--jobs N]

Each run draws a sample with 400 features, fits one model to all of it, and takes that
model's figures on 4,000 new rows as the truth. `compare_classifiers` gets the sample,
and `evaluate_classifiers` gets the fitted model with new samples of the same design.

"Left" and "right" are one classifier on either half of the features, which carry the
same signal, so they are equally good. "Differ" is the share of runs in which
cross-validation calls them different.
"""

import argparse
import warnings
from itertools import product

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneOut
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.parallel import Parallel, delayed

from skhdlss import DWD, AutoDiscriminant, MeanDifference, NaiveBayesLDA
from skhdlss.inspection import compare_classifiers, evaluate_classifiers

# Each metric, and its heading.
METRICS = {
    "balanced_accuracy": "balanced",
    "roc_auc": "AUC",
    "log_loss": "log loss",
    "accuracy": "accuracy",
    "average_precision": "precision",
    "sensitivity": "sensit.",
    "specificity": "specif.",
}
SIGNALS = {"none": 0, "weak": 0.4, "medium": 0.7, "strong": 1.1}
# The numbers of training rows for each design.
DESIGNS = {
    "equal": (30, 60, 200),
    "1 in 5": (30, 60, 200),
    "replicates": (30, 60, 200),
    "three classes": (30, 60, 200),
    "classes of 3 rows": (30, 90),
    "leave-one-out": (30, 60),
    "four studies": (60, 200),
}
EVALUATED_DESIGNS, EVALUATED_SIZES = list(DESIGNS)[:4], (20, 60, 200)
MODELS = {
    "AutoDiscriminant": AutoDiscriminant(n_jobs=1),
    "DWD": DWD(),
    "MeanDifference": MeanDifference(),
    "NaiveBayesLDA, 10 features": NaiveBayesLDA(selection=10),
    "LogisticRegression": LogisticRegression(class_weight="balanced"),
}
HALVES = {
    name: make_pipeline(
        FunctionTransformer(np.take, kw_args={"indices": columns, "axis": 1}),
        MeanDifference(intercept_rule="held_out"),
    )
    for name, columns in [("left", np.arange(200)), ("right", np.arange(200, 400))]
}


class Population:
    """Each class but the first has a tenth of the features shifted by `signal`."""

    def __init__(self, design, size, signal, rng):
        self.design, self.rng = design, rng
        n_classes = {"three classes": 3, "classes of 3 rows": size // 3}.get(design, 2)
        shifts = rng.permuted(np.tile(np.arange(200) < 20, (n_classes, 1)), axis=1)
        self.means = SIGNALS[signal] * np.tile(shifts, 2)
        self.means[0] = 0

    def sample(self, size):
        """Return the rows, the labels and the groups of a sample of the design."""
        units, n_classes = np.arange(size), len(self.means)
        if self.design == "four studies":
            studies = [self.study(size // 4, n) for n in self.rng.permutation(4)]
            X, y = (np.concatenate(each) for each in zip(*studies, strict=True))
            return X, y, units // (size // 4)
        if self.design == "replicates":
            # A patient has one to three rows, which share two thirds of their variance.
            groups = units[: size // 2].repeat(1 + units[: size // 2] % 3)
            y = groups % 2
            noise = 2**0.5 * self.noise(size)[groups] + self.noise(len(y))
            return self.means[y] + noise / 3**0.5, y, groups
        y = 1 * (units % 5 == 0) if self.design == "1 in 5" else units % n_classes
        return self.means[y] + self.noise(size), y, None

    def study(self, size, number):
        """Draw a study with its own mix of classes, offset and strength of signal."""
        y = 1 * (np.arange(size) % 5 <= number % 4)
        signal = self.rng.uniform(0.6, 1.4) * self.means[y]
        return signal + 0.3 * self.noise(1) + self.noise(size), y

    def noise(self, size):
        return self.rng.standard_normal((size, 400))

    def truth(self, model):
        """Return a fitted model's figures on new rows, by their column names."""
        if self.design == "four studies":
            studies = [self.study(200, number) for number in range(20)]
            return pd.DataFrame([true_figures(model, *each) for each in studies]).mean()
        y = np.arange(4000) % len(self.means)
        mix = np.array([1.6, 0.4])[y] if self.design == "1 in 5" else None
        return true_figures(model, self.means[y] + self.noise(len(y)), y, mix)


def true_figures(model, X, y, mix=None):
    """Return scikit-learn's figures. `mix` weights the rows to the design's classes."""
    probabilities, is_binary = model.predict_proba(X), len(model.classes_) == 2
    scores = model.decision_function(X) if is_binary else probabilities
    table = metrics.confusion_matrix(y, model.predict(X), sample_weight=mix)
    hits, sizes = table.diagonal(), table.sum(axis=1)
    found = {
        "balanced_accuracy": np.mean(hits / sizes),
        "roc_auc": metrics.roc_auc_score(y, scores, multi_class="ovr"),
        "log_loss": metrics.log_loss(
            y, probabilities, sample_weight=1 / np.bincount(y)[y]
        ),
        "accuracy": hits.sum() / sizes.sum(),
        "average_precision": metrics.average_precision_score(
            y, scores, sample_weight=mix
        ),
    }
    false_alarms = (table.sum(axis=0) - hits) / (sizes.sum() - sizes)
    for code in [1] if is_binary else model.classes_:
        end = "" if is_binary else f"_{code}"
        found[f"sensitivity{end}"] = hits[code] / sizes[code]
        found[f"specificity{end}"] = 1 - false_alarms[code]
    return pd.Series(found)


def judge(table, truth):
    """Return how many of each metric's intervals hold the truth, and their width."""
    names = table.columns[::3]
    low, high = table.to_numpy().reshape(-1, 3)[:, 1:].T
    truth = truth[names].to_numpy().round(12)
    weights = np.array([names.str.startswith(metric) for metric in METRICS])
    weights = weights / weights.sum(axis=1, keepdims=True)
    return weights @ ((low <= truth) & (truth <= high)), weights @ (high - low)


def run(design, size, signal, name, seed):
    """Return lines of (measure, design, rows, signal, model, a figure a metric)."""
    warnings.simplefilter("ignore")
    population = Population(design, size, signal, np.random.default_rng(seed))
    X, y, groups = population.sample(size)
    lines, scoring = [], list(METRICS)
    cv = LeaveOneOut() if design == "leave-one-out" else None
    options = {"groups": groups, "cv": cv, "scoring": scoring, "random_state": seed}
    if name not in MODELS:
        gaps = compare_classifiers(HALVES, X, y, **options).differences
        differ = (gaps.to_numpy()[:, 1::3] * gaps.to_numpy()[:, 2::3] > 0).any(axis=0)
        shares = [differ[gaps.columns[::3].str.startswith(m)].mean() for m in METRICS]
        return [("compare: differ", design, size, signal, name, *shares)]
    extra = {} if name == "LogisticRegression" else {"groups": groups}
    fitted = clone(MODELS[name]).fit(X, y, **extra)
    truth = population.truth(fitted)

    def record(function, result, size):
        covered, width = judge(result.table, truth)
        lines.append((f"{function}: covered", design, size, signal, name, *covered))
        lines.append((f"{function}: width", design, size, signal, name, *width))

    record("compare", compare_classifiers(fitted, X, y, **options), size)
    for n_rows in EVALUATED_SIZES if design in EVALUATED_DESIGNS else ():
        X, y, groups = population.sample(n_rows)
        result = evaluate_classifiers(fitted, X, y, groups=groups, scoring=scoring)
        record("evaluate", result, n_rows)
    return lines


def settings(n_runs):
    names = [*MODELS, "left and right"]
    return [
        (design, size, signal, name)
        for _, design, signal, name in product(range(n_runs), DESIGNS, SIGNALS, names)
        for size in DESIGNS[design]
    ]


def report(lines):
    keys = ["design", "rows", "signal", "model"]
    lines = pd.DataFrame(lines, columns=["measure", *keys, *METRICS.values()])
    for measure, part in lines.groupby("measure"):
        values = part[list(METRICS.values())]
        means = {key: values.groupby(part[key]).mean() for key in keys}
        means = {"all": values.mean().to_frame("").T} | means
        print(f"\n{measure}, {len(part)} samples")
        print(pd.concat(means).to_string(float_format="%.3f", index_names=False))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="for each setting")
    parser.add_argument("--seed", type=int, default=1_000_000, help="of the first run")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    runs = Parallel(arguments.jobs)(
        delayed(run)(*setting, seed)
        for seed, setting in enumerate(settings(arguments.runs), arguments.seed)
    )
    report([line for lines in runs for line in lines])


if __name__ == "__main__":
    main()
