"""
Six classifiers on real data
============================

Cross-validate the six classifiers in Pipelines, beside logistic regression, a linear
SVC, and DWD tuned by a grid search. ``make demo`` runs this example.

The first data set is 60 infrared spectra of coffee from three countries, 1,841 points
each, which the ``chemotools`` package ships. The second is harder: five images of each
of ten handwritten digits, 64 pixels each, from the UCI set by Alpaydin and Kaynak that
scikit-learn ships.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from chemotools.datasets import load_coffee
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    RepeatedStratifiedKFold,
    StratifiedShuffleSplit,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler
from sklearn.svm import SVC

from skhdlss import (
    DWD,
    FactorModelLDA,
    HardMarginSVM,
    MaximalDataPiling,
    MeanDifference,
    NaiveBayesLDA,
)

classifiers = {
    "MeanDifference": MeanDifference(),
    "HardMarginSVM": HardMarginSVM(),
    "DWD": DWD(),
    "MaximalDataPiling": MaximalDataPiling(),
    "NaiveBayesLDA": NaiveBayesLDA(),
    "FactorModelLDA": FactorModelLDA(),
    "DWD, tuned": GridSearchCV(
        DWD(), {"C": ["auto", "marron"], "q": [1, 4]}, scoring="neg_log_loss", cv=3
    ),
    "LogisticRegression": LogisticRegression(),
    "SVC, linear": SVC(kernel="linear"),
}


def compare(X, y, scaler, folds):
    rows = {}
    for name, classifier in classifiers.items():
        scoring = ["balanced_accuracy"]
        if hasattr(classifier, "predict_proba"):
            scoring.append("neg_log_loss")
        pipeline = make_pipeline(scaler, classifier)
        results = cross_validate(pipeline, X, y, cv=folds, scoring=scoring)
        rows[name] = {
            "error %": 100 * (1 - results["test_balanced_accuracy"].mean()),
            "log loss": -np.mean(results.get("test_neg_log_loss", np.nan)),
            "fit ms": 1000 * np.median(results["fit_time"]),
        }
    return pd.DataFrame(rows).T


# %%
# Each Pipeline scales the columns inside the fold. The digits train on 50 images and
# are tested on the other 1,747.

spectra, origins = load_coffee()
tables = {
    "Coffee: 48 spectra to train on, 1,841 features": compare(
        spectra.to_numpy(),
        origins["labels"],
        StandardScaler(),
        RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0),
    ),
    "Digits: 50 images to train on, 64 features": compare(
        *load_digits(return_X_y=True),
        MaxAbsScaler(),
        StratifiedShuffleSplit(10, train_size=50, random_state=0),
    ),
}
for title, table in tables.items():
    print(f"\n{title}")
    print(table.round({"error %": 1, "log loss": 3, "fit ms": 1}).to_string(na_rep="-"))

# %%
# The mean difference and naive Bayes ignore that neighbouring points of a spectrum move
# together, and pay for it. On the digits, data piling suffers because there are about
# as many features as rows.

figure, axes = plt.subplots(1, 2, figsize=(8, 3.5), sharey=True, layout="constrained")
title, table = list(tables.items())[1]
for ax, column in zip(axes, ["error %", "log loss"], strict=True):
    ax.barh(table.index, table[column], color="#0072B2")
    ax.set_xlabel(column)
axes[0].invert_yaxis()
_ = figure.suptitle(title)
