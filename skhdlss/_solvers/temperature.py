"""The one number t that turns scores into probabilities, softmax(t · scores)."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from .._utils import Array

# In units of one over the scores' root mean square. On noise the best t is often
# negative; a positive floor keeps probabilities in the order of the scores.
LEAST_TEMPERATURE = 1e-3


def fit_temperature(
    scores: Array, codes: Array, weights: Array, counts: Array
) -> float:
    """Minimise the log loss against Platt's smoothed targets.

    `scores` has one row for two classes, else one a class, and a root mean square of
    about 1. A row's own class has the target (n + 1)/(n + 2), n being the class's
    count, so t is finite even if the scores separate the classes.
    """
    own = ((counts + 1) / (counts + 2))[codes]
    if len(scores) == 1:
        weighted = weights * scores[0]
        aim = weighted @ np.where(codes == 1, own, 1 - own)

        def slope(temperature: float) -> float:
            return weighted @ expit(temperature * scores[0]) - aim

    else:
        scores = scores - scores.max(axis=0)
        at_own = scores[codes, np.arange(len(codes))]
        at_rest = (scores.sum(axis=0) - at_own) / (len(scores) - 1)
        aim = weights @ (own * at_own + (1 - own) * at_rest)

        def slope(temperature: float) -> float:
            odds = np.exp(temperature * scores)
            return weights @ ((odds * scores).sum(axis=0) / odds.sum(axis=0)) - aim

    low, high = LEAST_TEMPERATURE, 2.0
    if slope(low) >= 0:
        return low
    while slope(high) < 0:
        low, high = high, 4 * high
        if high > 1e12:
            return low
    return brentq(slope, low, high, xtol=1e-14, rtol=1e-11)
