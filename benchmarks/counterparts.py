"""Each classifier's nearest peer in scikit-learn, and a fit timed beside it."""

from functools import partial

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid
from sklearn.svm import SVC

from skhdlss import (
    DWD,
    FactorModelLDA,
    HardMarginSVM,
    MaximalDataPiling,
    MeanDifference,
    NaiveBayesLDA,
)

from .timing import compare

COUNTERPARTS = {
    MeanDifference: NearestCentroid(),
    HardMarginSVM: SVC(kernel="linear"),
    DWD: SVC(kernel="linear"),
    MaximalDataPiling: RidgeClassifier(),
    NaiveBayesLDA: GaussianNB(),
    FactorModelLDA: LinearDiscriminantAnalysis(),
}


def name(estimator):
    return type(estimator).__name__


def fits(label, ours, theirs, X, y, goal=1, beside=None, **options):
    compare(
        label,
        partial(ours.fit, X, y, **options),
        beside or name(theirs),
        partial(theirs.fit, X, y),
        goal,
    )


def against_gram(label, estimator, X, y, goal=None):
    call = partial(estimator.fit, X, y)
    compare(label, call, "X @ X.T", lambda: X @ X.T, goal, seconds=1.5)
