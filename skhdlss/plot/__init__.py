"""Figures, in the style of scikit-learn's displays."""

from ._study import StudyDisplay

__all__ = ["StudyDisplay"]
