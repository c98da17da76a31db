"""From held-out scores to the intercept and the probabilities."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import log_expit, log_softmax

from .._sample import Labels
from .._solvers.temperature import FLOOR, fit_temperature
from .._typing import Array


@dataclass(frozen=True)
class Scores:
    """The scores of a rule with its standard intercept.

    Attributes
    ----------
    held_out : (n_columns, n_rows), on the user's rows; NaN where there is none.
    at_means : (n_columns, n_classes), the mean training score of each class.
    training_share : the share of the rows that the held-out rules were fitted on.
    """

    held_out: Array
    at_means: Array
    training_share: float = 1.0


@dataclass(frozen=True)
class Calibration:
    """What to add to the intercept, the scores that then hold, and their factor t."""

    shift: Array
    held_out: Array
    temperature: float


def calibrate(
    scores: Scores, labels: Labels, intercept_rule: str, priors: Any
) -> Calibration:
    """Apply the intercept rule, fit the probabilities, and then apply the priors."""
    known = np.asarray(np.isfinite(scores.held_out).all(axis=0))
    held_out = np.where(known, scores.held_out, np.nan)
    known[known] = _is_plausible(held_out[:, known], labels.take(known))
    seen, shift = labels.take(known), np.zeros(len(held_out))
    if intercept_rule == "held_out":
        midpoints = _midpoints(held_out[:, known], seen)
        held_out -= midpoints[:, None]
        # The bias of unequal classes goes as 1/n, so smaller fits overstate it.
        shift -= midpoints * scores.training_share
    temperature = _temperature(
        held_out[:, known], seen, scores.at_means, intercept_rule != "standard"
    )
    log_priors = _log_priors(priors, labels.counts) / temperature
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


def check_priors(priors: Any, n_classes: int) -> None:
    """Check the `priors` argument."""
    if isinstance(priors, str):
        is_valid = priors in ("uniform", "empirical")
    else:
        values = np.asarray(priors)
        is_valid = values.shape == (n_classes,) and values.dtype.kind in "iuf"
        is_valid = is_valid and bool(((values > 0) & np.isfinite(values)).all())
    if not is_valid:
        raise ValueError(
            "`priors` must be 'uniform' or 'empirical' or one positive number for each "
            f"of the {n_classes} classes; got {priors!r}."
        )


def _is_plausible(scores: Array, labels: Labels) -> Array:
    """Say which rows score within ten times the largest median size of any class.

    One corrupt cell would otherwise set the intercept and flatten every probability.
    """
    sizes, counts = np.abs(scores).max(axis=0), labels.counts
    order = np.lexsort((sizes, labels.codes))
    halves = (np.cumsum(counts) - counts * (0.5 + 1e-9))[counts > 0]
    middles = np.searchsorted(np.cumsum(labels.weights[order]), halves)
    limit = 10 * sizes[order[middles.clip(max=len(order) - 1)]].max(initial=0.0)
    is_plausible = sizes <= limit
    # Where many rows are beyond it, the rest just lie on the boundary.
    return is_plausible | (labels.weights @ is_plausible < 0.9 * counts.sum())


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
        scores, at_means = (
            scores - scores.mean(axis=0),
            at_means - at_means.mean(axis=0),
        )
    training_size = float(np.sqrt(np.mean(at_means**2)))
    counts = labels.counts
    if np.count_nonzero(counts) < 2:
        # No evidence: odds of 2 to 1 at the class means, Platt's target for one row.
        return np.log(2) / (training_size or 1.0)
    weights = labels.weights / (counts[labels.codes] if balanced else 1.0)
    weights = weights / weights.sum()
    size = float(np.sqrt(np.mean(scores**2 @ weights)))
    if size <= 1e-9 * training_size:  # The held-out scores are rounding error.
        return FLOOR / (training_size or 1.0)
    return fit_temperature(scores / size, labels.codes, weights, counts) / size


def _log_priors(priors: Any, counts: Array) -> Array:
    if isinstance(priors, str):
        priors = counts if priors == "empirical" else np.ones(len(counts))
    logs = np.log(np.asarray(priors, dtype=np.float64))
    return np.diff(logs) if len(logs) == 2 else logs - logs.mean()
