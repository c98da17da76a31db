"""The blends on generated data, where the truth is known.

    python -m benchmarks.simulated [section ...]

Every figure is a mean over samples, each judged on new rows.
"""

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import recall_score, roc_auc_score

from skhdlss import (
    AutoDiscriminant,
    HDLSSGeometricGenerator,
    MeanDifference,
    SignatureClassifier,
)
from tests.populations import faint_peak, genotypes, three_genes

from . import peers
from .real import error_and_loss, in_parallel, show
from .timing import run_sections

N_SAMPLES = 30


def generated(n_features, c, *sizes):
    def draw(seed):
        population = HDLSSGeometricGenerator(n_features, c=c, random_state=seed)
        return *population.sample(*sizes), *population.sample(200, 200)

    return draw


def split(make, n_rows):
    def draw(seed):
        X, y = make(np.random.default_rng(seed))
        return X[:n_rows], 1 * y[:n_rows], X[n_rows:], 1 * y[n_rows:]

    return draw


SIGNALS = {
    "dense, 20 + 20": generated(5000, 0.12, 20, 20),
    "dense, 5 + 45": generated(20_000, 0.25, 5, 45),
    "genotypes": split(genotypes, 12),
    "faint peak": split(faint_peak, 60),
    "three genes": split(three_genes, 100),
    "noise": generated(5000, 0, 20, 20),
}


def judge(models, draw, seed):
    X, y, new, new_y = draw(seed)
    lines = []
    for model in models:
        fitted = clone(model).fit(X, y)
        probabilities = fitted.predict_proba(new)
        worst = recall_score(new_y, probabilities.argmax(1), average=None).min()
        own = getattr(fitted, "held_out_scores_", None)
        auc = np.nan if own is None or own.ndim > 1 else roc_auc_score(y, own)
        lines.append([*error_and_loss(new_y, probabilities), 100 - 100 * worst, auc])
    return lines


def signals():
    models = {
        "AutoDiscriminant": AutoDiscriminant(),
        "SignatureClassifier": SignatureClassifier(),
        "MeanDifference": MeanDifference(intercept_rule="held_out"),
        "L1, tuned": peers.tuned_lasso(),
    }
    columns = "error %", "log loss", "worse class %", "held-out AUC"
    for name, draw in SIGNALS.items():
        jobs = ((list(models.values()), draw, seed) for seed in range(N_SAMPLES))
        table = pd.DataFrame(np.mean(in_parallel(judge, jobs), 0), models, columns)
        show(name, table, [1, 3, 1, 2])


def noise_of(kind, rng):
    """Return 100 x 2,000 values of variance 1."""
    own = rng.normal(size=(100, 2000))
    if kind == "blocks of 20":  # Correlation 0.5 within a block.
        return (own + rng.normal(size=(100, 100)).repeat(20, axis=1)) / 2**0.5
    if kind == "five factors":  # They hold half of the variance.
        loadings = rng.normal(size=(5, 2000))
        loadings /= np.linalg.norm(loadings, axis=0)
        return (own + rng.normal(size=(100, 5)) @ loadings) / 2**0.5
    return own


def count_found(kind, mechanism, size, seed):
    rng = np.random.default_rng(seed)
    X, true = noise_of(kind, rng), rng.choice(2000, 10, replace=False)
    if mechanism == "shifted":
        y = np.arange(100) % 2
        X[:, true] += 0.8 * np.outer(y, rng.choice([-1, 1], 10))
    else:
        y = 1 * (X[:, true] @ rng.choice([-1, 1], 10) > 0)
    selectors = [each.fit(X, y)[1] for each in peers.selections(size).values()]
    selectors.insert(0, SignatureClassifier(n_features=size).fit(X, y))
    return [each.get_support()[true].sum() for each in selectors]


def planted():
    """Ten columns are shifted by 0.8 in one class, or their sum decides the class."""
    lines = {}
    for mechanism in "shifted", "summed":
        for kind in "independent", "blocks of 20", "five factors":
            for size in 10, 20:
                jobs = ((kind, mechanism, size, seed) for seed in range(N_SAMPLES))
                found = np.mean(in_parallel(count_found, jobs), axis=0)
                lines[f"{mechanism}, {kind}, {size} kept"] = found
    table = pd.DataFrame(lines, ["Signature", *peers.selections(1)]).T
    show("True features found, of 10 among 2,000, from 100 rows", table, 1)


if __name__ == "__main__":
    run_sections(__doc__, [signals, planted])
