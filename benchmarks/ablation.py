"""Switch off each mechanism of the blends in turn, and see what is lost.

    SKHDLSS_DATA=FOLDER python -m benchmarks.ablation [section ...]

A positive change means that the mechanism helps.
"""

from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd

from skhdlss import AutoDiscriminant, SignatureClassifier
from skhdlss._blending import auto, shares, signature
from skhdlss._classifiers import _blended
from skhdlss._fitting import calibration
from tests.populations import one_marker, ordered_classes

from .real import cross_validate, in_parallel, load_tables, show
from .simulated import SIGNALS, generated, judge, split
from .timing import run_sections

N_SAMPLES = 10


class Mechanism(NamedTuple):
    """The attribute that switches it off, and the classifier to try it on."""

    owner: Any
    attribute: str
    off: Any
    kind: type = AutoDiscriminant


def no_decoder(scores, labels):
    return np.eye(len(scores)), np.zeros(len(scores))


MECHANISMS = {
    "decoder": Mechanism(shares, "_decoder", no_decoder),
    "joint weights": Mechanism(auto, "WEIGHTINGS", ("equal", "F⁴")),
    "F⁴": Mechanism(auto, "WEIGHTINGS", ("equal", "joint")),
    "prior": Mechanism(auto, "_ROWS_FOR_WEIGHTS", 0),
    "information": Mechanism(_blended, "_information", lambda labels: 1),
    "chance of signal": Mechanism(calibration, "_chance_of_signal", lambda *_: 1),
    "second search": Mechanism(
        signature, "_SEARCHES", vars(signature)["_SEARCHES"][:1], SignatureClassifier
    ),
}


def without(name):
    return patch.object(*MECHANISMS[name][:3])


def changes(measure, *arguments):
    """Return what the loss of each mechanism adds to the error and the log loss."""
    kinds = {each.kind for each in MECHANISMS.values()}
    whole, found = {kind: measure(kind(), *arguments) for kind in kinds}, []
    for name, mechanism in MECHANISMS.items():
        with without(name):
            found.append(measure(mechanism.kind(), *arguments))
    return np.subtract(found, [whole[each.kind] for each in MECHANISMS.values()])


def real():
    tables = load_tables()
    found = np.array(
        in_parallel(changes, ((cross_validate, t) for t in tables.values()))
    )
    means, errors = found.mean(axis=0), found.std(axis=0, ddof=1) / len(found) ** 0.5
    columns = {
        "error %": means[:, 0],
        "its s.e.": errors[:, 0],
        "log loss": means[:, 1],
        "and its s.e.": errors[:, 1],
    }
    title = f"Mean change over {len(tables)} sets"
    show(title, pd.DataFrame(columns, list(MECHANISMS)), [2, 2, 4, 4])


def on_sample(model, draw, seed):
    return judge([model], draw, seed)[0][:2]


def known():
    cases = SIGNALS | {
        "ordered classes": split(ordered_classes, 90),
        "one marker": split(one_marker, 40),
        "noise, 3 + 3": generated(200, 0, 3, 3),
    }
    lines = {}
    for name, draw in cases.items():
        jobs = ((on_sample, draw, seed) for seed in range(N_SAMPLES))
        lines[name] = np.mean(in_parallel(changes, jobs), axis=0)[:, 1]
    show(
        "Change in log loss on known signals",
        pd.DataFrame(lines, list(MECHANISMS)).T,
        3,
    )


if __name__ == "__main__":
    run_sections(__doc__, [real, known])
