"""Other people's models: unwrapping, refitting, and pulling a direction back."""

from .pullback import (
    NotLinearError,
    count_nonlinear_steps,
    decision_scores,
    input_weights,
    intercept_terms,
    linear_scores,
    rule_scores,
)
from .refitting import (
    apply_label_free_steps,
    call_with_groups,
    refit,
    require_refittable,
    take_rows,
    without_names,
)
from .resampling import map_refits, read_rows, resampler_for
from .unwrapping import final_rule, nested_parts, rule_input, shielded, split_model
