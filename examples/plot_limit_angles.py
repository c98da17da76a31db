"""
Four classifiers, one limit
===========================

As the number of features :math:`d` grows, the mean difference, the SVM, DWD and maximal
data piling all tend to the same angle from the true mean difference. This example
redraws Figures 2, 3 and 4 of Bolivar-Cime and Cordova-Rodriguez. It uses 100 repeats
where the paper has 500; ``python -m benchmarks.study`` runs all 500.
"""

# %%
# The study
# ---------
# Each sample has 20 rows of each class, with the paper's quadratic noise. DWD uses its
# published penalty.
import warnings

import matplotlib.pyplot as plt

from skhdlss import (
    DWD,
    HardMarginSVM,
    InseparableWarning,
    MaximalDataPiling,
    MeanDifference,
)
from skhdlss.datasets import HDLSSGeometricGenerator
from skhdlss.plot import StudyDisplay
from skhdlss.simulation import run_study


def series(**signal):
    return [
        HDLSSGeometricGenerator(d, noise="quadratic", **signal)
        for d in (10, 30, 100, 300, 1000, 2000)
    ]


spikes = {f"Spike, δ = {e}": series(signal="spike", delta=e) for e in (0.2, 0.5, 0.8)}
dense = {f"Dense, c = {c}": series(signal="dense", c=c) for c in (0.5, 1, 10)}
methods = {
    "Mean difference": MeanDifference(),
    "SVM": HardMarginSVM(),
    "DWD": DWD(C="marron"),
    "Data piling": MaximalDataPiling(),
}
# Inseparable samples are counted below instead.
with warnings.catch_warnings(action="ignore", category=InseparableWarning):
    results = run_study(
        methods,
        spikes | dense,
        n_repeats=100,
        measures={"separable": lambda model, _: getattr(model, "separable_", None)},
        random_state=0,
    )

# %%
# Figure 2: a signal in one feature
# ---------------------------------
# The signal has length :math:`d^\delta`. The angle tends to a right angle for δ = 0.2,
# to 0.4205 radians for δ = 0.5, and to 0 for δ = 0.8. The first and the last of these
# limits are still far away at d = 2,000. The dotted line puts each dimension's own
# signal strength into the same formula, and it follows the mean difference closely.
StudyDisplay.from_results(results.query("signal == 'spike'"))

# %%
# Figure 3: a signal in every feature
# -----------------------------------
# The three limits are 0.7297, 0.4205 and 0.0447 radians. Data piling is worst at
# d = 30, which is the dimension nearest to the 40 rows. There it has to invert a matrix
# that is almost singular.
StudyDisplay.from_results(results.query("signal == 'dense'"))

# %%
# Figure 4: errors
# ----------------
# The error is counted on 100 new rows of each class. It falls to zero, although the
# angle does not.
StudyDisplay.from_results(
    results.query("signal == 'dense' and c < 10"), metric="balanced_error"
)
plt.show()

# %%
# Inseparable samples
# -------------------
# With fewer features than rows, a sample may have no separating hyperplane. No such
# sample is dropped: the SVM fits a squared-hinge soft margin to it and sets
# ``separable_ = False``. The table gives the share of samples that were separable.
svm = results.query("estimator == 'SVM'").astype({"separable": float})
print(f"Separable share of {svm['repeat'].nunique()} samples")
print(svm.pivot_table("separable", "population", "n_features", sort=False))
