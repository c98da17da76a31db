"""Is the difference real, which features carry it, and does the theory apply."""

from ._diproperm import PermutationResult, diproperm
from ._geometry import diagnose_geometry
from ._ranking import rank_features
from ._report import GeometryReport
from ._scores import orthogonal_components, score_sets

__all__ = [
    "GeometryReport",
    "PermutationResult",
    "diagnose_geometry",
    "diproperm",
    "rank_features",
]
