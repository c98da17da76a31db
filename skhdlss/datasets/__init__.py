"""Simulated populations whose truth is known."""

from ._covariance import Covariance, Diagonal, Factor
from ._generator import (
    HDLSSGeometricGenerator,
    check_population,
    make_hdlss_classification,
)
from ._given import check_covariance

__all__ = ["HDLSSGeometricGenerator", "make_hdlss_classification"]
