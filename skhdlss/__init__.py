"""Classification with far more features than samples, for scikit-learn."""

from ._classifiers import (
    DWD,
    DWDCV,
    AutoDiscriminant,
    FactorModelLDA,
    HardMarginSVM,
    InseparableWarning,
    MaximalDataPiling,
    MeanDifference,
    NaiveBayesLDA,
    SignatureClassifier,
)
from ._fitting import WorseThanChanceWarning
from ._novelty import NoveltyDetector
from .datasets import HDLSSGeometricGenerator

__version__ = "0.3.0"

__all__ = [
    "DWD",
    "DWDCV",
    "AutoDiscriminant",
    "FactorModelLDA",
    "HDLSSGeometricGenerator",
    "HardMarginSVM",
    "InseparableWarning",
    "MaximalDataPiling",
    "MeanDifference",
    "NaiveBayesLDA",
    "NoveltyDetector",
    "SignatureClassifier",
    "WorseThanChanceWarning",
]
