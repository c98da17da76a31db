"""Which model is best, is a difference real, and which features carry it."""

from ._comparison import compare_classifiers, evaluate_classifiers
from ._diproperm import PermutationResult, diproperm
from ._geometry import diagnose_geometry
from ._ranking import rank_features
from ._report import GeometryReport
from ._result import ComparisonResult
from ._scores import map_coordinates, orthogonal_components, score_sets

__all__ = [
    "ComparisonResult",
    "GeometryReport",
    "PermutationResult",
    "compare_classifiers",
    "diagnose_geometry",
    "diproperm",
    "evaluate_classifiers",
    "rank_features",
]
