"""The engine. It knows no estimator.

A `Plan` says what to fit, and a `Problem` applies it to a sample. `solve` gives the
`Fit` of the plan's rule, `held_out_scores` the scores that it would give new rows, and
`calibrate_rule` the intercept and the probabilities.
"""

from .calibration import Calibration, calibrate, calibrate_rule
from .geometric import (
    SAFE_KNEE,
    DataPiling,
    DistanceWeighted,
    Margin,
    NearestMean,
    SpaceFit,
    SpaceRule,
)
from .held_out import held_out_scores, solve
from .lda import DiagonalDiscriminant, FactorDiscriminant
from .pairing import WorseThanChanceWarning, check_pairing
from .probabilities import Link, by_row, discriminant_axes, predicted_codes
from .problem import Fit, Plan, Problem, Rule
from .resampling import Resampler, contrasts, one_against_rest
from .temperature import PlattLoss
