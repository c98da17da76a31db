"""One file a method: arrays or a space go in, and a solution comes out."""

from .bound_search import counts_by_bound, second_kind_argument
from .data_piling import solve_data_piling
from .discriminant import (
    Discriminant,
    factor_discriminant,
    score_factor_folds,
    solve_diagonal,
)
from .dwd import Loss, StiffError, solve_dwd
from .factor_model import (
    Components,
    FactorModel,
    find_components,
    fit_factor_model,
    has_settled,
    specific_variances,
)
from .hard_margin import solve_hard_margin
from .leave_out import ridge_leave_out
from .mean_difference import Means, solve_mean_difference, svm_bias_correction
from .ranking import count_by_higher_criticism, take_turns, top_columns
from .soft_margin import soften_margin, solve_soft_margin
from .solution import Settings, Solution, comparable, stack
