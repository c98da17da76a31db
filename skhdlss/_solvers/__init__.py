"""One file a method: arrays or a space go in, and a solution comes out."""

from .bound_search import counts_by_bound
from .data_piling import solve_data_piling
from .discriminant import Discriminant, factor_discriminant, solve_diagonal
from .dwd import Loss, solve_dwd
from .error_bound import second_kind_argument
from .factor_model import (
    FactorModel,
    FactorSteps,
    alternate,
    find_components,
    fit_factor_model,
    read_n_factors,
    specific_variances,
)
from .hard_margin import solve_hard_margin
from .leave_out import has_closed_form, ridge_leave_out
from .mean_difference import Means, solve_mean_difference, svm_bias_correction
from .ranking import count_by_higher_criticism, ranking_keys
from .soft_margin import solve_soft_margin
from .solution import Settings, Solution, comparable, stack
from .temperature import LEAST_TEMPERATURE, fit_temperature
