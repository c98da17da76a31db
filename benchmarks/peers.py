"""What users would pick instead, with balanced classes and standardised columns.

The L1 penalty is spelled as scikit-learn 1.8 and later spell it.
"""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFE, SelectorMixin
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer, StandardScaler


def scaled(*steps):
    return make_pipeline(StandardScaler(), *steps)


def logistic():
    return LogisticRegression(class_weight="balanced")


def lasso(C=1.0):
    options = {"solver": "liblinear", "class_weight": "balanced", "random_state": 0}
    return OneVsRestClassifier(LogisticRegression(C=C, l1_ratio=1, **options))


def tuned_lasso():
    grid = {"estimator__C": np.geomspace(0.03, 10, 6)}
    return scaled(GridSearchCV(lasso(), grid, scoring="balanced_accuracy"))


class PLSDA(ClassifierMixin, BaseEstimator):
    """Partial least squares on the class indicators, read as probabilities."""

    def __init__(self, n_components=2):
        self.n_components = n_components

    def fit(self, X, y):
        self.classes_, counts = np.unique(y, return_counts=True)
        indicators = y[:, None] == self.classes_
        self.model_ = PLSRegression(self.n_components, scale=False).fit(X, indicators)
        self.shares_ = counts / len(y)
        return self

    def predict_proba(self, X):
        odds = self.model_.predict(X).clip(1e-3) / self.shares_
        return odds / odds.sum(axis=1, keepdims=True)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class L1Path(SelectorMixin, BaseEstimator):
    """The largest weights at the first point of the L1 path that has enough."""

    def __init__(self, n_features=20):
        self.n_features = n_features

    def fit(self, X, y):
        self.n_features_in_ = X.shape[1]
        for C in np.geomspace(2, 1e5, 42) / len(y):
            fits = lasso(C).fit(X, y).estimators_
            self.sizes_ = np.linalg.norm([each.coef_[0] for each in fits], axis=0)
            if np.count_nonzero(self.sizes_) >= self.n_features:
                break
        return self

    def _get_support_mask(self):
        return (-self.sizes_).argsort().argsort() < self.n_features


def classifiers():
    options = {"class_weight": "balanced", "scoring": "neg_log_loss"}
    components = {"n_components": [1, 2, 3, 5, 8, 12, 20]}
    return {
        "logistic": scaled(logistic()),
        "logistic CV": scaled(LogisticRegressionCV(**options)),
        "L1": scaled(lasso()),
        "L1 ranks": make_pipeline(QuantileTransformer(), StandardScaler(), lasso()),
        "PLS-DA": scaled(
            GridSearchCV(PLSDA(), components, scoring="balanced_accuracy")
        ),
        "forest": RandomForestClassifier(300, class_weight="balanced", random_state=0),
    }


def selections(size):
    """Return Pipelines of a scaler, a selector and logistic regression."""
    elimination = RFE(logistic(), n_features_to_select=size, step=0.02)
    return {
        "RFE": scaled(elimination, logistic()),
        "L1 path": scaled(L1Path(size), logistic()),
    }
