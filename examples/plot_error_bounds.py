"""
Error bounds beside simulated errors
====================================

Duarte Silva gives two bounds on the error of a linear discriminant analysis that
simplifies the covariance of the features. They hold in the limit of many rows and
features, and the paper leaves their numerical study to future work. This example
compares them with the simulated errors of :class:`~skhdlss.NaiveBayesLDA` and
:class:`~skhdlss.FactorModelLDA`, for three kinds of noise and for equal and unequal
classes. The :ref:`user guide <bounds_at_finite_n>` discusses the results.
"""

# %%
# Populations and rules
# ---------------------
# The first kind of bound assumes that the class means are known. To simulate that, we
# move each class of a sample onto its true mean, so that the rule has only the
# covariance left to estimate.
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from skhdlss import FactorModelLDA, NaiveBayesLDA
from skhdlss.datasets import HDLSSGeometricGenerator
from skhdlss.simulation import run_study
from skhdlss.theory import first_kind_bound, second_kind_bound


class ExactMeans(HDLSSGeometricGenerator):
    def sample(self, *sizes, **options):
        X, y = super().sample(*sizes, **options)
        for label in (0, 1):
            X[y == label] += label * self.mean_difference - X[y == label].mean(axis=0)
        return X, y


noises = {"Independent": "gaussian", "AR(1)": "ar1", "3 factors": "factor"}
rules = {"Naive Bayes": NaiveBayesLDA(), "Factor model": FactorModelLDA(n_factors=3)}
models = {"Naive Bayes": {}, "Factor model": {"working": "factor", "n_factors": 3}}
designs = [(10, 10), (30, 30), (150, 150), (20, 40), (40, 20)]

# %%
# Bounds and simulations
# ----------------------
# There are 500 features, of which 23 differ between the classes. For each fit we
# compute the exact error on the positive class, which is the smaller class with 20 + 40
# rows and the larger with 40 + 20. The signal has length 3 for the first kind of bound,
# and 5 for the second.


def compare(kind, population, name, n_positive, n_negative):
    results = run_study(
        rules,
        population,
        n_positive=n_positive,
        n_negative=n_negative,
        n_repeats=40,
        progress=False,
    )
    for rule, errors in results.groupby("estimator", sort=False)["error_positive"]:
        if kind == "First kind":
            bound = first_kind_bound(population, **models[rule])
        else:
            sizes = n_positive, n_negative
            bound = second_kind_bound(population, *sizes, **models[rule]).positive
        yield {
            "kind": kind,
            "noise": name,
            "rule": rule,
            "rows": f"{n_positive} + {n_negative}",
            "bound": bound,
            "error": errors.mean(),
            "standard_error": errors.sem(),
        }


kinds = {"First kind": (ExactMeans, 3), "Second kind": (HDLSSGeometricGenerator, 5)}
records = []
for kind, (make, length) in kinds.items():
    for name, noise in noises.items():
        population = make(
            500, signal="sparse", c=length, delta=0, noise=noise, random_state=0
        )
        for sizes in designs:
            records += compare(kind, population, name, *sizes)
table = pd.DataFrame(records).set_index(["kind", "noise", "rule", "rows"])
for kind in kinds:
    part = table.loc[kind]
    cells = part["error"].map("{:.2g}".format) + part["bound"].map(" ({:.2g})".format)
    worst = (part["standard_error"] / part["error"]).max()
    print(f"{kind}: simulated error (bound); standard errors up to {worst:.0%} of it")
    print(cells.unstack(sort=False).to_string(index_names=False), end="\n\n")

# %%
# Where they are tight, loose or broken
# -------------------------------------
# A bound holds where the dot lies under the bar of the same colour. If a rule's model
# of the covariance is right, its error tends to the bound as the sample grows. In small
# samples the error is above the bound, because the covariance is poorly estimated. If
# the model is wrong, the bound holds with room to spare.
figure, axes = plt.subplots(2, 3, figsize=(12, 7), sharey="row", layout="constrained")
panels = table.groupby(["kind", "noise"], sort=False)
for ax, ((kind, name), panel) in zip(axes.flat, panels, strict=True):
    for rule, offset, color, marker in zip(
        rules, (-0.17, 0.17), ("#0072B2", "#D55E00"), "os", strict=True
    ):
        rows = panel.xs(rule, level="rule")
        x = np.arange(len(rows)) + offset
        label = f"{rule}: bound"
        ax.hlines(rows["bound"], x - 0.15, x + 0.15, color, linewidth=2, label=label)
        ax.errorbar(
            x,
            rows["error"],
            2 * rows["standard_error"],
            fmt=marker,
            color=color,
            markersize=4,
            label=f"{rule}: simulated",
        )
    ax.set_xticks(range(len(rows)), rows.index.get_level_values("rows"))
    ax.tick_params(axis="x", labelsize="small")
    ax.set(title=f"{kind}: {name}", xlabel="Positive + negative rows", yscale="log")
figure.supylabel("Error on the positive class", fontsize="medium")
figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=4)
plt.show()
