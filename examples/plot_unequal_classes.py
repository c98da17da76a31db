r"""
When the smaller class is lost
==============================

With unequal classes and very many features, a classifier either gets every new row
right, or assigns every new row to the larger class. Which of the two happens depends on
whether the signal strength :math:`c = \|v\|/\sqrt{d}` is above a threshold. Here
:math:`v` is the true difference between the class means, and :math:`d` is the number of
features. DWD's threshold is higher than that of the other three methods (Theorems 4.1
and 4.2 of Bolivar-Cime and Cordova-Rodriguez).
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
# The noise is Gaussian, so the error of each fit can be computed exactly. With more
# features the curves become steeper, and those of the mean difference, the SVM and data
# piling come to coincide. In the shaded band between the thresholds, DWD alone fails.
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
# The fault lies in the intercept and not in the direction, since the same DWD with
# ``intercept_rule="held_out"`` finds the smaller class on both sides of the thresholds.
# The table gives the error on the larger class, which the standard intercepts almost
# never misclassify.
print(results.pivot_table("error_negative", "estimator", "population").round(4))
