"""
Nine classifiers on infrared spectra
====================================

This example compares :class:`~skhdlss.AutoDiscriminant` with the six classical methods
and with two of scikit-learn's classifiers. The data is 60 infrared spectra of coffee
from three countries, which come with the ``chemotools`` package.
"""

# %%
import matplotlib.pyplot as plt
from chemotools.datasets import load_coffee
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skhdlss import (
    DWD,
    AutoDiscriminant,
    FactorModelLDA,
    HardMarginSVM,
    MaximalDataPiling,
    MeanDifference,
    NaiveBayesLDA,
)
from skhdlss.inspection import compare_classifiers
from skhdlss.plot import BlendDisplay, ComparisonDisplay

others = [
    MeanDifference(),
    HardMarginSVM(),
    DWD(),
    MaximalDataPiling(),
    NaiveBayesLDA(),
    FactorModelLDA(),
    LogisticRegression(max_iter=1000),
    SVC(kernel="linear"),
]
models = {"AutoDiscriminant": AutoDiscriminant()} | {
    type(each).__name__: make_pipeline(StandardScaler(), each) for each in others
}

# %%
# The comparison
# --------------
# All models are tested on the same folds, and the brackets hold 95% intervals. These
# coffees are easy to tell apart for any method that allows for the correlation between
# neighbouring points of a spectrum. The mean difference and naive Bayes ignore it, and
# make more errors. The SVC gives no probabilities, so it has no log loss.
spectra, labels = load_coffee()
spectra, origins = spectra.to_numpy(), labels["labels"]
result = compare_classifiers(models, spectra, origins, random_state=0)
print(f"Coffee: 60 spectra of 1,841 points\n{result}")
_ = ComparisonDisplay.from_result(result)

# %%
# What did the blend choose?
# --------------------------
# ``AutoDiscriminant`` averages many rules, and this figure shows which of them it found
# to suit the spectra. Rules with a small ridge are those that cancel correlated noise.
BlendDisplay.from_estimator(AutoDiscriminant().fit(spectra, origins))
plt.show()
