"""Simulated populations whose truth is known."""

from ._generator import HDLSSGeometricGenerator, make_hdlss_classification

__all__ = ["HDLSSGeometricGenerator", "make_hdlss_classification"]
