"""Figures, in the style of scikit-learn's displays."""

from ._geometry import GeometryDisplay
from ._permutation import PermutationDisplay
from ._projection import ProjectionDisplay
from ._ranking import FeatureRankingDisplay
from ._study import StudyDisplay

__all__ = [
    "FeatureRankingDisplay",
    "GeometryDisplay",
    "PermutationDisplay",
    "ProjectionDisplay",
    "StudyDisplay",
]
