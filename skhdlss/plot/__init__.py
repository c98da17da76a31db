"""Figures, in the style of scikit-learn's displays."""

from ._blend import BlendDisplay
from ._comparison import ComparisonDisplay
from ._geometry import GeometryDisplay
from ._permutation import PermutationDisplay
from ._projection import ProjectionDisplay
from ._ranking import FeatureRankingDisplay
from ._signature import SignatureDisplay
from ._study import StudyDisplay
from ._weights import WeightDisplay

__all__ = [
    "BlendDisplay",
    "ComparisonDisplay",
    "FeatureRankingDisplay",
    "GeometryDisplay",
    "PermutationDisplay",
    "ProjectionDisplay",
    "SignatureDisplay",
    "StudyDisplay",
    "WeightDisplay",
]
