"""Cross-validate the classifiers and their peers on real data.

    SKHDLSS_DATA=FOLDER python -m benchmarks.accuracy [section ...]

The section "auto" also draws doc/figures/accuracy.png.
"""

from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

from skhdlss import (
    DWD,
    DWDCV,
    AutoDiscriminant,
    HardMarginSVM,
    MeanDifference,
    SignatureClassifier,
)

from . import peers
from .counterparts import COUNTERPARTS
from .real import MEASURES, evaluate, show, with_mean
from .timing import run_sections

FIGURE = Path(__file__).parents[1] / "doc" / "figures" / "accuracy.png"
DIGITS = 1, 3


def auto():
    ours = {"Auto": AutoDiscriminant(), "no ranks": AutoDiscriminant(ranks=False)}
    results = evaluate(ours | peers.classifiers())
    tables = [with_mean(results[each].unstack(sort=False)) for each in MEASURES]
    for measure, table, digits in zip(MEASURES, tables, DIGITS, strict=True):
        show(measure, table, digits)
    draw(*(table.drop(columns="no ranks") for table in tables))


def draw(errors, losses):
    order = ["mean", *errors["Auto"].drop("mean").sort_values().index[::-1]]
    figure, axes = plt.subplots(1, 2, figsize=(9, 6), sharey=True, layout="constrained")
    for ax, table in zip(axes, (errors, losses), strict=True):
        for name, marker in zip(table.columns[1:], "sDv^x+", strict=True):
            ax.plot(table.loc[order, name], order, marker, ms=4, alpha=0.7, label=name)
        ax.plot(table.loc[order, "Auto"], order, "ko", label="AutoDiscriminant")
        ax.axhline(0.5, color="black", linewidth=0.6)
        ax.grid(axis="y", color="0.92")
    axes[0].set(xlabel="Balanced error, %")
    axes[1].set(xlabel="Balanced log loss")
    handles, labels = axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=7, frameon=False)
    figure.savefig(FIGURE, dpi=100)


def signatures():
    lines = {}
    for size in 5, 10, 20, 50:
        models = {"Signature": SignatureClassifier(n_features=size)}
        results = evaluate(models | peers.selections(size))
        lines[f"{size} features"] = results.groupby("model", sort=False).mean().stack()
        if size == 20:
            each_set = results.unstack(sort=False)
    show("Means over the sets", pd.DataFrame(lines).T, DIGITS * 3)
    show("20 features", each_set, sorted(DIGITS * 3))


def six():
    models = {}
    for kind in (*COUNTERPARTS, DWDCV):
        held_out = {"intercept_rule": "held_out"}
        variants = {"": {}, "held_out": held_out}
        if kind in (MeanDifference, HardMarginSVM):
            variants["corrected"] = {"intercept_rule": "corrected"}
        if kind is DWD:
            variants["balanced"] = {"class_weight": "balanced"}
            variants["held_out, rbf"] = held_out | {"kernel": "rbf"}
        if kind is not DWDCV:
            for selection in 200, "higher_criticism", "bound":
                variants[f"held_out, {selection}"] = held_out | {"selection": selection}
        for label, options in variants.items():
            models[f"{kind.__name__} {label}".strip()] = peers.scaled(kind(**options))
    means = evaluate(models).groupby("model", sort=False).mean()
    show("Means over the sets", means, DIGITS)


if __name__ == "__main__":
    run_sections(__doc__, [auto, signatures, six])
