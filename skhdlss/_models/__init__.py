"""Other people's models: unwrapping, refitting, and pulling a direction back."""

from .pullback import (
    NotLinearError,
    affine_score,
    decision_scores,
    input_weights,
    rule_scores,
)
from .refitting import (
    apply_label_free_steps,
    refit,
    require_refittable,
    take_rows,
    without_names,
)
from .resampling import read_rows, resampler_for
from .unwrapping import rule_input, split_model
