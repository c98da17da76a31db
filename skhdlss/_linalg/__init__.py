"""Spaces of rows, ridge systems, kernels and moments."""

from .coordinates import (
    CoordinateSpace,
    as_coordinates,
    coordinate_space,
    median_distance,
    row_space,
)
from .deletion import Changes, group_batches
from .factorisations import eigenpairs, ritz_pairs, whiten
from .gram import GramSpace
from .hull import fit_hull, squared_distances, without_columns
from .kernels import Kernel
from .least_squares import fit_least_squares
from .moments import ColumnSummary, RowParts, column_spreads, rounding_floor, summarise
from .outliers import is_outlying
from .residuals import Residuals
from .ridge_path import RidgeProblem, Targets, ridge_problem
from .space import Space, check_scale
from .standardising import (
    column_moments,
    fit_standards,
    is_spread,
    pooled_moments,
    standardised,
)
