"""Pickle fitted objects beside what they return, to pin a released format.

    python tests/stored/record.py tests/stored/format_1.pickle

Run it with the release installed. A file that is committed is never made again.
"""

import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import skhdlss
from skhdlss.feature_selection import SelectFAIR, SelectHigherCriticism
from skhdlss.metrics import make_angle_scorer

NAMES = [f"gene{column}" for column in range(24)]
GEOMETRIC = ["MeanDifference", "HardMarginSVM", "DWD", "DWDCV", "MaximalDataPiling"]
NOISES = [
    "gaussian",
    "quadratic",
    "diagonal",
    "block",
    "banded",
    "ar1",
    "student_t",
    "factor",
]


def table(n_classes):
    """Return training rows and labels, and new rows that reach far beyond them."""
    rng = np.random.RandomState(n_classes)  # Its stream never changes.
    codes = np.arange(18) % n_classes
    X = rng.normal(size=(18, 24)) + 2 * rng.normal(size=(n_classes, 24))[codes]
    X += 2 * rng.normal(size=(18, 1)) * rng.normal(size=24)
    X[12:] *= np.array([1, 1, 1, 3, 10, 100])[:, None]
    return X[:12], np.array(["a", "b", "c"])[codes[:12]], X[12:]


def as_input(model, rows, training):
    if getattr(model, "kernel", None) == "precomputed":
        return rows @ training.T
    return pd.DataFrame(rows, columns=NAMES) if model.selection else rows


def outputs(stored):
    """Use an object as a program would."""
    if isinstance(stored, skhdlss.HDLSSGeometricGenerator):
        X, y = stored.sample(2, 2)
        return {"X": X, "y": y, "direction": stored.bayes_direction}
    if callable(stored):
        return {"score": stored(skhdlss.MeanDifference().fit(*table(2)[:2]))}
    if not hasattr(stored, "predict"):
        return {"kept": stored.transform(table(3)[2]), "mask": stored.get_support()}
    X, _, new = table(len(stored.classes_))
    methods = "decision_function", "predict", "predict_proba", "predict_log_proba"
    return {name: getattr(stored, name)(as_input(stored, new, X)) for name in methods}


def objects():
    for kind in [*GEOMETRIC, "NaiveBayesLDA", "FactorModelLDA"]:
        options = [{}, {"selection": 5, "intercept_rule": "held_out"}]
        options.append({"selection": "bound", "priors": "empirical"})
        if kind in GEOMETRIC:
            options += [{"kernel": "rbf", "selection": 9}, {"kernel": "precomputed"}]
            options.append({"kernel": "poly", "coef0": 1.0})
        for n_classes in 2, 3:
            X, y, _ = table(n_classes)
            for option in options:
                model = getattr(skhdlss, kind)(**option)
                weights = 1 + np.arange(12) % 3 if "priors" in option else None
                model.fit(as_input(model, X, X), y, weights)
                yield f"{kind} {option}, {n_classes} classes", model
    for selector in SelectFAIR(), SelectFAIR(k=4), SelectHigherCriticism():
        yield repr(selector), selector.fit(*table(3)[:2])
    given = {"matrix": np.eye(6) + 0.5, "variances": np.arange(1.0, 7)}
    for name, noise in ({name: name for name in NOISES} | given).items():
        yield (
            f"{name} noise",
            skhdlss.HDLSSGeometricGenerator(6, noise=noise, random_state=0),
        )
    yield "angle scorer", make_angle_scorer(np.arange(24.0))


if __name__ == "__main__":
    records = {}
    for name, stored in objects():
        pickled = pickle.dumps(stored)
        is_estimator = hasattr(stored, "fit")
        state = dict(vars(stored)) if is_estimator else {}
        records[name] = pickled, state, outputs(stored)
    Path(sys.argv[1]).write_bytes(pickle.dumps(records))
