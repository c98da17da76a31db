"""Time the blends, the tools for a second cohort, and comparisons.

    python -m benchmarks.workflow [section ...]

A ratio is our time over the yardstick's, so less is better.
"""

import warnings
from functools import partial

import dask.array as da
import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate
from sklearn.neighbors import LocalOutlierFactor
from sklearn.preprocessing import StandardScaler

from skhdlss import DWD, AutoDiscriminant, NoveltyDetector, SignatureClassifier
from skhdlss.export import to_logistic_regression, to_panel
from skhdlss.inspection import (
    compare_classifiers,
    diproperm,
    evaluate_classifiers,
    rank_features,
)
from skhdlss.preprocessing import AlignFeatures, BatchAdjuster

from .counterparts import against_gram, fits
from .storage import as_frame
from .timing import compare, heading, make_counts, make_data, run_sections

FOREST = RandomForestClassifier(300, n_jobs=-1)
# A middling table; a small one; and ten times the rows, columns, classes and batches.
SHAPES = [
    (150, 9000, 2, 4),
    (30, 800, 2, 3),
    (1500, 9000, 2, 4),
    (150, 90_000, 2, 4),
    (150, 9000, 20, 4),
    (150, 9000, 2, 37),
]
STORAGES = {
    "frame": as_frame,
    "float32": np.float32,
    "CSR": sparse.csr_array,
    "Dask": partial(da.from_array, chunks=(150, 3000)),
}


def tables():
    """Yield inputs of other shapes and kinds, with their labels."""
    for shape in (24, 700), (60, 2000), (333, 41_000), (1000, 20_000), (20_000, 50):
        yield "{:,} x {:,}".format(*shape), *make_data(*shape, seed=1)
    yield "200 x 20,000, ten classes", *make_data(200, 20_000, 10)
    X, y = make_data(200, 20_000)
    yield "200 x 20,000, float32", np.float32(X), y
    yield "200 x 20,000, frame", as_frame(X), y
    yield "200 x 20,000, sparse words", *make_counts(200, 20_000, 300)


def auto():
    heading("AutoDiscriminant.fit")
    model = AutoDiscriminant()
    against_gram("200 x 200,000", model, *make_data(200, 200_000), 13)
    X, y = make_data(200, 20_000)
    against_gram("200 x 20,000", model, X, y, 13)
    against_gram("200 x 20,000, ranks=False", AutoDiscriminant(ranks=False), X, y)
    fits("200 x 20,000", model, LogisticRegressionCV(), X, y, 1 / 20)
    fits("60 x 2,000", model, LogisticRegressionCV(), *make_data(60, 2000), 1 / 2)
    for label, *data in ("200 x 20,000", X, y), *tables():
        fits(label, model, FOREST, *data, 1 / 2)
    heading("AutoDiscriminant.predict_proba, 20,000 columns")
    fitted = model.fit(X, y), FOREST.fit(X, y)
    for n_rows in 1, 200:
        ours, theirs = (partial(each.predict_proba, X[:n_rows]) for each in fitted)
        compare(f"{n_rows} rows", ours, "RandomForestClassifier", theirs, 1 / 2)
    compare("200 rows", ours, "X @ X.T", lambda: X @ X.T, 2)


def options(n_rows, n_columns, n_classes=2, n_batches=4):
    """Yield, for each option of a blend, a model with its X and its batches."""
    X, y = make_data(n_rows, n_columns, n_classes, seed=2)
    rng, plain = np.random.default_rng(0), AutoDiscriminant()
    batch = np.arange(n_rows) // n_classes % n_batches
    yield "plain", plain, X, y, None
    yield "gaps", plain, np.where(rng.random(X.shape) < 0.1, np.nan, X), y, None
    yield "counts", plain, 1.0 * rng.poisson(np.exp(X / 2)), y, None
    yield "batch", plain, X, y, batch
    yield "covariates", AutoDiscriminant(covariates=range(6)), X, y, None


def beside_plain(title, cases, store=np.asarray):
    """Time each option's fit and prediction beside those of a plain array."""
    yardsticks = None
    for name, model, X, y, batch in cases:
        if yardsticks is None:
            yardsticks = calls(model, X, y, batch)
            if store is np.asarray:
                against_gram(f"{title}, fit", model, X, y)
                continue
        pairs = calls(model, store(X), y, batch), yardsticks
        for verb, ours, plain in zip(["fit", "predict"], *pairs, strict=True):
            goal = (
                4 / 3 if (name, verb, store) == ("batch", "fit", np.asarray) else None
            )
            compare(f"{title}, {name}, {verb}", ours, "plain array", plain, goal, 0)


def calls(model, X, y, batch):
    fitted = clone(model).fit(X, y, batch=batch)
    return partial(fitted.fit, X, y, batch=batch), partial(fitted.predict, X, batch)


def raw():
    heading("AutoDiscriminant's options, by shape: rows, columns, classes, batches")
    for shape in SHAPES:
        beside_plain(" ".join(map(str, shape)), options(*shape))
    heading("The same at 150 x 9,000, by storage")
    for name, store in STORAGES.items():
        beside_plain(name, options(150, 9000), store)


def refits():
    heading("Tools that refit AutoDiscriminant, at 200 x 20,000")
    model, (X, y) = AutoDiscriminant(), make_data(200, 20_000)
    for name, call in {
        "compare_classifiers": partial(compare_classifiers, model, X, y),
        "diproperm, 100 permutations": partial(
            diproperm, model, X, y, n_permutations=100
        ),
        "rank_features": partial(rank_features, model, X, y),
    }.items():
        compare(name, call, "X @ X.T", lambda: X @ X.T)
    heading("evaluate_classifiers")
    for n_rows, n_classes in (200, 2), (2000, 2), (2000, 20):
        X, y = make_data(2 * n_rows, 2000, n_classes)
        fitted, X, y = clone(model).fit(X[:200], y[:200]), X[n_rows:], y[n_rows:]
        ours = partial(evaluate_classifiers, fitted, X, y)
        label = f"{n_rows:,} x 2,000, {n_classes} classes"
        compare(label, ours, "predict_proba", partial(fitted.predict_proba, X))


def signature():
    heading("SignatureClassifier.fit")
    model, (X, y) = SignatureClassifier(), make_data(200, 20_000)
    fits("200 x 20,000", model, RFECV(LogisticRegression(), step=0.2), X, y, 1 / 3)
    fits("200 x 20,000", model, AutoDiscriminant(), X, y, 2)
    chosen = SignatureClassifier(n_features="auto")
    fits('200 x 20,000, "auto"', chosen, AutoDiscriminant(), X, y, None)
    for label, *data in tables():
        fits(label, model, AutoDiscriminant(), *data, None)
    linear = SignatureClassifier(ranks=False).fit(X, y)
    for export in to_panel, to_logistic_regression:
        call = partial(export, linear)
        compare(export.__name__, call, "one fit", partial(linear.fit, X, y))


def cohort():
    heading("NoveltyDetector")
    X, y = make_data(200, 20_000)
    model, peer = NoveltyDetector(), LocalOutlierFactor(novelty=True)
    against_gram("fit, 200 x 20,000", model, X, y, 12)
    against_gram("fit, 200 x 20,000, no labels", model, X, None, 12)
    for label, *data in tables():
        fits(f"fit, {label}", model, peer, *data, None)
    ours, theirs = (partial(e.fit(X, y).score_samples, X + 1) for e in (model, peer))
    compare("score_samples, 200 x 20,000", ours, "LocalOutlierFactor", theirs)

    heading("Adjustment, with two batches")
    for n_rows, n_columns, goal in (
        (60, 2000, None),
        (200, 20_000, 8),
        (1000, 41_000, 4),
    ):
        X, y = make_data(n_rows, n_columns)
        batch, size = np.arange(n_rows) % 4 // 2, f"{n_rows:,} x {n_columns:,}"
        scale = partial(StandardScaler().fit_transform, X)
        for method, limit in ("location_scale", goal), ("dwd", None):
            call = partial(
                BatchAdjuster(method=method).fit_transform, X, y, batch=batch
            )
            compare(f"{method}, {size}", call, "StandardScaler", scale, limit)
        new = partial(BatchAdjuster().fit(X, batch=batch).transform, X, batch=batch + 2)
        compare(f"new batches, {size}", new, "StandardScaler", scale, goal)
        frame = as_frame(X)
        shuffled = frame.sample(frac=0.7, axis=1, random_state=0)
        align = partial(AlignFeatures().fit(frame).transform, shuffled)
        reindex = partial(shuffled.reindex, columns=frame.columns)
        compare(f"AlignFeatures, {size}", align, "DataFrame.reindex", reindex)


def comparison():
    heading("compare_classifiers with DWD")
    cv = RepeatedStratifiedKFold(n_splits=10, n_repeats=3, random_state=0)
    scoring = "balanced_accuracy", "roc_auc", "neg_log_loss"
    for shape in (60, 2000), (200, 20_000):
        X, y = make_data(*shape)
        ours = partial(compare_classifiers, DWD(), X, y, cv=cv, progress=False)
        theirs = partial(cross_validate, DWD(), X, y, cv=cv, scoring=scoring)
        compare("{} x {:,}".format(*shape), ours, "cross_validate", theirs, 1)
    model = DWD().fit(X, y)
    scores = partial(model.decision_function, X)
    compare("DWD.transform", partial(model.transform, X), "decision_function", scores)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    run_sections(__doc__, [auto, raw, refits, signature, cohort, comparison])
