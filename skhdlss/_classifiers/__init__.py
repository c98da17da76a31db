"""The estimators. Their module paths and attribute names are stored in pickles."""

from ._auto import AutoDiscriminant
from ._base import BaseClassifier, plan_of, with_constructor
from ._blended import BlendedClassifier
from ._data_piling import MaximalDataPiling
from ._docs import shared_docs
from ._dwd import DWD
from ._dwd_cv import DWDCV
from ._factor_model import FactorModelLDA
from ._geometric import GeometricClassifier
from ._mean_difference import MeanDifference
from ._naive_bayes import NaiveBayesLDA
from ._scoring import Classifier
from ._signature import SignatureClassifier
from ._svm import HardMarginSVM, InseparableWarning
