"""From held-out scores to the intercept and the probabilities."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_expit, log_softmax

from .._data import Labels
from .._linalg import is_outlying
from .._solvers import LEAST_TEMPERATURE, fit_temperature
from .._utils import Array
from .problem import Problem


@dataclass(frozen=True)
class Calibration:
    """What to add to the intercept, the scores that then hold, and their factor t."""

    shift: Array
    held_out: Array
    temperature: float


def calibrate(problem: Problem, held_out: Array, at_means: Array) -> Calibration:
    """Apply the intercept rule, fit the probabilities, and then apply the priors.

    `at_means` holds the mean training scores of each class.
    """
    labels, intercept_rule = problem.sample.given, problem.plan.intercept_rule
    known = np.asarray(np.isfinite(held_out).all(axis=0))
    held_out = np.where(known, held_out, np.nan)
    known[known] = _is_plausible(held_out[:, known], labels.take(known))
    seen, shift = labels.take(known), np.zeros(len(held_out))
    if intercept_rule == "held_out":
        midpoints = _midpoints(held_out[:, known], seen)
        held_out -= midpoints[:, None]
        # The bias of unequal classes goes as 1/n, so smaller fits overstate it.
        shift -= midpoints * problem.folds.training_share
    balanced = intercept_rule != "standard"
    temperature = _temperature(held_out[:, known], seen, at_means, balanced)
    log_priors = labels.log_priors(problem.plan.priors) / temperature
    return Calibration(shift + log_priors, held_out + log_priors[:, None], temperature)


def log_probabilities(scores: Array, temperature: float) -> Array:
    """Turn scores shaped like `decision_function` into (n_rows, n_classes)."""
    scaled = scores * temperature
    if scores.ndim == 1:
        return log_expit(np.multiply.outer(scaled, [-1.0, 1.0]))
    return log_softmax(scaled, axis=1)


def probabilities(scores: Array, temperature: float) -> Array:
    """Return probabilities that favour the predicted class, even in a near tie."""
    result = np.exp(log_probabilities(scores, temperature))
    codes = predicted_codes(scores)
    rows = np.flatnonzero(result.argmax(axis=1) != codes)
    result[rows, codes[rows]] = np.nextafter(result[rows].max(axis=1), 1)
    return result


def predicted_codes(scores: Array) -> Array:
    """Return the class that scores shaped like `decision_function` point to."""
    return (scores > 0).astype(np.intp) if scores.ndim == 1 else scores.argmax(axis=1)


def by_row(scores: Array) -> Array:
    """Reshape (n_columns, n_rows) as `decision_function` returns it."""
    return scores[0] if len(scores) == 1 else scores.T


def _is_plausible(scores: Array, labels: Labels) -> Array:
    """Say which rows may set the intercept and the temperature: not a corrupt one."""
    is_plausible = ~is_outlying(np.abs(scores).max(axis=0), labels)
    # Where many rows are beyond it, the rest just lie on the boundary.
    return is_plausible | (labels.weights @ is_plausible < 0.9 * labels.weights.sum())


def _midpoints(scores: Array, labels: Labels) -> Array:
    """Return the point midway between each column's two sides; 0 if one is empty."""
    sides = np.array([labels.signs < 0, labels.signs > 0]) * labels.weights
    sizes = sides.sum(axis=2)
    means = (sides * scores).sum(axis=2) / np.where(sizes, sizes, 1.0)
    return np.where(sizes.all(axis=0), means.mean(axis=0), 0.0)


def _temperature(
    scores: Array, labels: Labels, at_means: Array, balanced: bool
) -> float:
    if len(scores) > 1:  # Softmax ignores what the columns have in common.
        scores, at_means = (each - each.mean(axis=0) for each in (scores, at_means))
    training_size = float(np.sqrt(np.mean(at_means**2)))
    counts = labels.counts
    if np.count_nonzero(counts) < 2:
        # No evidence: odds of 2 to 1 at the class means, Platt's target for one row.
        return np.log(2) / (training_size or 1.0)
    weights = labels.weights / (counts[labels.codes] if balanced else 1.0)
    weights = weights / weights.sum()
    size = float(np.sqrt(np.mean(scores**2 @ weights)))
    if size <= 1e-9 * training_size:  # The held-out scores are rounding error.
        return LEAST_TEMPERATURE / (training_size or 1.0)
    return fit_temperature(scores / size, labels.codes, weights, counts) / size
