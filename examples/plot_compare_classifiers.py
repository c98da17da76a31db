"""
Compare classifiers on real data
================================

:class:`~skhdlss.AutoDiscriminant`, on raw data and with no tuning, beside the papers'
six methods and two of scikit-learn's. ``make demo`` runs this example.

The first data set is 60 infrared spectra of coffee from three countries, which the
``chemotools`` package ships. The second is harder: six images of each of ten
handwritten digits, from the UCI set by Alpaydin and Kaynak that scikit-learn ships.
"""

# %%
import matplotlib.pyplot as plt
from chemotools.datasets import load_coffee
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import ConfusionMatrixDisplay
from sklearn.model_selection import train_test_split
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
# Spectra
# -------
# Every model meets the same folds, and the brackets hold 95% intervals. The mean
# difference and naive Bayes ignore that neighbouring points of a spectrum move
# together, and pay for it. The SVC has no probabilities, and so no log loss.
spectra, labels = load_coffee()
spectra, origins = spectra.to_numpy(), labels["labels"]
result = compare_classifiers(models, spectra, origins, random_state=0)
print(f"Coffee: 60 spectra of 1,841 points\n{result}")
_ = ComparisonDisplay.from_result(result)

# %%
# The blend found for itself which rules suit these spectra.
_ = BlendDisplay.from_estimator(AutoDiscriminant().fit(spectra, origins))

# %%
# Digits
# ------
# Data piling suffers here, because there are about as many features as rows. Among the
# rest, 60 images settle little.
images, digits = load_digits(return_X_y=True)
X, _, y, _ = train_test_split(
    images, digits, train_size=60, stratify=digits, random_state=0
)
result = compare_classifiers(models, X, y, random_state=0)
print(f"\nDigits: 60 images of 64 pixels\n{result}")
_ = ComparisonDisplay.from_result(result, differences=True)

# %%
# The held-out predictions are ready for scikit-learn's displays.
held_out = result.predictions["AutoDiscriminant"]
ConfusionMatrixDisplay.from_predictions(
    held_out["y_true"], held_out["y_pred"], cmap="Blues"
)
plt.show()
