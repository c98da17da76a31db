"""Pickle what version 0.2.0 added, beside what it returns, to pin format 2.

    python tests/stored/record_2.py tests/stored/format_2.pickle

Run it with the release installed. A file that is committed is never made again. The
inputs are rounded, so that they are the same to the last bit on every machine.
"""

import pickle
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_selection import VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skhdlss import DWD, AutoDiscriminant, NoveltyDetector, SignatureClassifier
from skhdlss.export import to_panel
from skhdlss.preprocessing import AbsentFeaturesWarning, AlignFeatures, BatchAdjuster

N_TRAINING, N_COLUMNS = 36, 16
NAMES = [f"gene{column}" for column in range(N_COLUMNS)]
SCORING = ["decision_function", "predict", "predict_proba", "predict_log_proba"]


def table(kind, n_classes, labels=None):
    """Return training rows, their classes, and new rows.

    Two of the new rows are training rows, and the last four lie far outside them.
    """
    rng = np.random.RandomState(n_classes)  # Its stream never changes.
    codes = np.arange(N_TRAINING + 12) % n_classes
    shape = len(codes), N_COLUMNS
    effects = rng.normal(size=(n_classes, N_COLUMNS))[codes]
    if kind == "counts":  # Many rows tie at a floor that is not 0.
        X = np.log(rng.poisson(rng.lognormal(-0.5, 1, N_COLUMNS) * 2**effects) + 0.5)
    elif kind == "spectra":
        peaks = np.cos(np.outer(np.arange(3), np.linspace(0, 3, N_COLUMNS)))
        amounts = rng.normal(size=(len(codes), 3)) + effects[:, :3]
        X = 5 + amounts @ peaks + 1e-3 * rng.normal(size=shape)
    else:
        X = np.exp(rng.normal(size=shape) + 0.7 * effects)
    X[N_TRAINING : N_TRAINING + 2] = X[:2]
    if kind != "spectra":
        X[-4:] *= np.array([3, -10, 100, 1e4])[:, None]
    X = np.round(X * 10_000) / 10_000
    X = X if labels is None else pd.DataFrame(X, columns=labels)
    return X[:N_TRAINING], np.array(["a", "b", "c"])[codes[:N_TRAINING]], X[N_TRAINING:]


class Case:
    """An estimator with its data. Subclasses say how a program would use it."""

    def __init__(self, estimator, kind, n_classes, labels=None):
        self.estimator = estimator
        self.X, self.y, self.new = table(kind, n_classes, labels)
        storage = "array" if labels is None else f"frame from {labels[0]}"
        self.name = (
            f"{type(estimator).__name__}, {kind}, {n_classes} classes, {storage}"
        )

    def fit(self, estimator):
        return estimator.fit(self.X, self.y)


class Blend(Case):
    def outputs(self, model):
        found = {name: getattr(model, name)(self.new) for name in SCORING}
        found["transform"] = model.transform(self.new)
        found["importances"] = model.feature_importances_
        if isinstance(model, AutoDiscriminant):
            frame = model.rule_table()
        else:
            frame = model.signature_table().reset_index()
            found["support"] = model.get_support()
            assayed = take_columns(self.new, model.get_support(indices=True))
            found["panel"] = to_panel(model).predict_proba(assayed)
        return found | {f"table {key}": np.array(frame[key].tolist()) for key in frame}


class Panel(Case):
    def fit(self, estimator):
        return to_panel(super().fit(estimator))

    def outputs(self, panel):
        if hasattr(self.new, "columns"):
            assayed = self.new[list(panel.feature_names_in_)]
        else:
            assayed = self.new[:, : panel.n_features_in_]
        return {name: getattr(panel, name)(assayed) for name in SCORING}


class Detector(Case):
    def fit(self, estimator):
        return estimator.fit(self.X, self.y if len(set(self.y)) > 1 else None)

    def outputs(self, detector):
        methods = "score_samples", "pvalues", "decision_function", "predict"
        return {name: getattr(detector, name)(self.new) for name in methods}


class Aligner(Case):
    def outputs(self, aligner):
        found = {"same": aligner.transform(self.new)}
        found["names"] = aligner.get_feature_names_out()
        if hasattr(self.new, "columns"):
            found["reversed"] = aligner.transform(self.new.iloc[:, ::-1])
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", AbsentFeaturesWarning)
                found["absent"] = aligner.transform(self.new.iloc[:, 3:])
        return found


class AlignedBlend(Case):
    def outputs(self, pipeline):
        with warnings.catch_warnings(action="ignore", category=AbsentFeaturesWarning):
            return {"absent": pipeline.predict_proba(self.new.iloc[:, :2:-1])}


class Adjuster(Case):
    batch = np.repeat(["first", "second", "third"], [17, 11, 8])

    def fit(self, estimator):
        moved = self.X * (1 + (self.batch == "second"))[:, None]
        moved = moved + (self.batch == "third")[:, None] * np.ones(N_COLUMNS)
        y = self.y if len(set(self.y)) > 1 else None
        return estimator.fit(moved, y, batch=self.batch)

    def outputs(self, adjuster):
        near = 1.5 * self.new[:8] + 0.25
        filled = near * (np.arange(N_COLUMNS) != 4)
        seen = ["first", "second", "third"] * 4
        return {
            "seen": adjuster.transform(self.new, batch=seen),
            "new": adjuster.transform(near, batch=["fourth"] * 8),
            "absent column": adjuster.transform(filled, batch=["fourth"] * 8),
            "mixed": adjuster.transform(self.new, batch=["fourth"] * 8 + seen[:4]),
        }


class SingleCohortAdjuster(Adjuster):
    def fit(self, estimator):
        return estimator.fit(self.X, self.y, batch=["first"] * N_TRAINING)

    def outputs(self, adjuster):
        near = (1.5 * self.new[:8] + 0.25) * (np.arange(N_COLUMNS) != 4)
        return {
            "seen": adjuster.transform(self.new, batch=["first"] * 12),
            "new": adjuster.transform(near, batch=["second"] * 8),
        }


def take_columns(X, columns):
    return X.iloc[:, columns] if hasattr(X, "iloc") else X[:, columns]


def cases():
    numbers = list(range(400, 400 + N_COLUMNS))
    for ranks in True, False:
        for kind, n_classes, labels in [
            ("skewed", 2, None),
            ("skewed", 3, NAMES),
            ("counts", 2, NAMES),
            ("counts", 3, None),
        ]:
            data = kind, n_classes, labels
            yield Blend(AutoDiscriminant(ranks=ranks), *data)
            yield Blend(SignatureClassifier(n_features=5, ranks=ranks), *data)
    yield Blend(AutoDiscriminant(priors=[0.2, 0.8]), "skewed", 2, numbers)
    yield Blend(SignatureClassifier(n_features="auto"), "counts", 2)
    yield Blend(SignatureClassifier(priors=[0.2, 0.3, 0.5]), "skewed", 3)

    yield Panel(SignatureClassifier(n_features=4), "counts", 3, NAMES)
    yield Panel(SignatureClassifier(n_features=4, ranks=False), "skewed", 2)
    yield Panel(DWD(selection=4), "skewed", 2, NAMES)
    steps = AlignFeatures(), SimpleImputer(), VarianceThreshold(), StandardScaler()
    pipeline = make_pipeline(*steps, SignatureClassifier(n_features=4))
    yield Panel(pipeline, "counts", 2, NAMES)

    # One class stands for a fit without labels.
    for data in ("skewed", 1), ("skewed", 3, NAMES), ("counts", 2):
        yield Detector(NoveltyDetector(alpha=0.1), *data)
    for labels in NAMES, numbers, None:
        yield Aligner(AlignFeatures(), "skewed", 2, labels)
    pipeline = make_pipeline(AlignFeatures(), AutoDiscriminant())
    yield AlignedBlend(pipeline, "counts", 2, NAMES)
    for method in "location_scale", "dwd":
        for data in ("skewed", 1), ("skewed", 2, NAMES), ("counts", 2):
            yield Adjuster(BatchAdjuster(method=method), *data)
        yield Adjuster(BatchAdjuster(method=method, reference="second"), "skewed", 3)
        yield SingleCohortAdjuster(BatchAdjuster(method=method), "spectra", 2)


def named_cases():
    return {
        f"{place} {type(case).__name__}: {case.name}": case
        for place, case in enumerate(cases())
    }


def state_of(stored):
    """Return the public attributes of an estimator, or of a pipeline's last step."""
    stored = stored[-1] if hasattr(stored, "steps") else stored
    return {name: value for name, value in vars(stored).items() if name[0] != "_"}


if __name__ == "__main__":
    records = {}
    for name, case in named_cases().items():
        stored = case.fit(case.estimator)
        records[name] = pickle.dumps(stored), state_of(stored), case.outputs(stored)
    Path(sys.argv[1]).write_bytes(pickle.dumps(records))
