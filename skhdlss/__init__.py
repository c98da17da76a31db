"""Classification with far more features than samples, for scikit-learn."""

from ._classifiers import (
    DWD,
    DWDCV,
    FactorModelLDA,
    HardMarginSVM,
    InseparableWarning,
    MaximalDataPiling,
    MeanDifference,
    NaiveBayesLDA,
)
from ._fitting import WorseThanChanceWarning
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
    "WorseThanChanceWarning",
]
