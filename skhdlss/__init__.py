"""Classification with far more features than samples, for scikit-learn."""

from ._classifiers._data_piling import MaximalDataPiling
from ._classifiers._dwd import DWD
from ._classifiers._dwd_cv import DWDCV
from ._classifiers._factor_model import FactorModelLDA
from ._classifiers._mean_difference import MeanDifference
from ._classifiers._naive_bayes import NaiveBayesLDA
from ._classifiers._svm import HardMarginSVM, InseparableWarning
from .datasets import HDLSSGeometricGenerator

__version__ = "0.1.1"

__all__ = [
    "DWD",
    "DWDCV",
    "FactorModelLDA",
    "HDLSSGeometricGenerator",
    "HardMarginSVM",
    "InseparableWarning",
    "MaximalDataPiling",
    "MeanDifference",
    "NaiveBayesLDA",
]
