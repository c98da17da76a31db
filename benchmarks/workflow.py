"""Time the blends, the tools for a second cohort, and comparisons.

    python -m benchmarks.workflow [section ...]

A ratio is our time over the yardstick's, so less is better.
"""

import warnings
from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate
from sklearn.neighbors import LocalOutlierFactor
from sklearn.preprocessing import StandardScaler

from skhdlss import DWD, AutoDiscriminant, NoveltyDetector, SignatureClassifier
from skhdlss.export import to_logistic_regression, to_panel
from skhdlss.inspection import compare_classifiers
from skhdlss.preprocessing import AlignFeatures, BatchAdjuster

from .counterparts import against_gram, fits
from .storage import as_frame
from .timing import compare, heading, make_counts, make_data, run_sections

FOREST = RandomForestClassifier(300, n_jobs=-1)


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
    against_gram("200 x 200,000", model, *make_data(200, 200_000), 20)
    X, y = make_data(200, 20_000)
    against_gram("200 x 20,000", model, X, y, 35)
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


def signature():
    heading("SignatureClassifier.fit")
    model, (X, y) = SignatureClassifier(), make_data(200, 20_000)
    fits("200 x 20,000", model, RFECV(LogisticRegression(), step=0.2), X, y, 1 / 3)
    fits("200 x 20,000", model, AutoDiscriminant(), X, y, 1)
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
    against_gram("fit, 200 x 20,000", model, X, y, 2)
    against_gram("fit, 200 x 20,000, no labels", model, X, None, 2)
    for label, *data in tables():
        fits(f"fit, {label}", model, peer, *data, None)
    ours, theirs = (partial(e.fit(X, y).score_samples, X + 1) for e in (model, peer))
    compare("score_samples, 200 x 20,000", ours, "LocalOutlierFactor", theirs)

    heading("Adjustment, with two batches")
    for n_rows, n_columns, goal in (
        (60, 2000, None),
        (200, 20_000, 3),
        (1000, 41_000, 3),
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
    run_sections(__doc__, [auto, signature, cohort, comparison])
