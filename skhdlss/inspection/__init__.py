"""Which model is best, is a difference real, and which features carry it."""

from ._comparison import METRICS, ComparisonResult, compare_classifiers
from ._diproperm import PermutationResult, diproperm
from ._geometry import diagnose_geometry
from ._ranking import rank_features
from ._report import GeometryReport
from ._scores import map_coordinates, orthogonal_components, score_sets

__all__ = [
    "ComparisonResult",
    "GeometryReport",
    "PermutationResult",
    "compare_classifiers",
    "diagnose_geometry",
    "diproperm",
    "rank_features",
]
