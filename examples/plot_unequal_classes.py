r"""
When the smaller class is lost
==============================

With unequal classes and many features, a classifier either gets every new row right
or sends every one to the larger class. Which it does depends on whether the signal
strength :math:`c = \|v\|/\sqrt{d}` passes a threshold, and DWD's threshold is higher
than the others' (Theorems 4.1 and 4.2 of Bolivar-Cime and Cordova-Rodriguez).
"""

# %%
# The thresholds for 5 rows against 20
# ------------------------------------
import matplotlib.pyplot as plt
import numpy as np

from skhdlss import DWD, HardMarginSVM, MaximalDataPiling, MeanDifference
from skhdlss.datasets import HDLSSGeometricGenerator
from skhdlss.plot import StudyDisplay
from skhdlss.simulation import run_study
from skhdlss.theory import consistency_threshold

sizes = {"n_positive": 5, "n_negative": 20}
low = consistency_threshold("svm", noise_variance=1, **sizes)
high = consistency_threshold("dwd", noise_variance=1, **sizes)
print(f"Mean difference, SVM and data piling: {low:.3f}. DWD: {high:.3f}.")

# %%
# Errors on both sides of them
# ----------------------------
# The noise is Gaussian, so each fit's error is exact. The steps sharpen as the
# dimension grows, and the mean difference, the SVM and data piling come to lie on one
# line. In the shaded band DWD alone fails.
methods = {
    "Mean difference": MeanDifference(),
    "SVM": HardMarginSVM(),
    "DWD": DWD(C="marron"),
    "Data piling": MaximalDataPiling(),
    "DWD, held-out intercept": DWD(C="marron", intercept_rule="held_out"),
}
populations = {
    f"d = {d:,}": [HDLSSGeometricGenerator(d, c=c) for c in np.linspace(0.2, 0.75, 23)]
    for d in (500, 20_000)
}
results = run_study(methods, populations, n_repeats=20, random_state=0, **sizes)

display = StudyDisplay.from_results(results, metric="error_positive", x="c")
for ax in display.axes_:
    ax.axvspan(low, high, color="0.9", zorder=0)
    ax.set_ylabel("Error on the smaller class")
plt.show()

# %%
# The direction is not at fault: the same DWD with ``intercept_rule="held_out"`` finds
# the smaller class on both sides of both thresholds. Under the standard intercepts the
# larger class is almost never misclassified:
print(results.pivot_table("error_negative", "estimator", "population").round(4))
