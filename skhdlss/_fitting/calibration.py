"""From held-out scores to the intercept and the probabilities."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from .._data import Labels
from .._linalg import is_outlying
from .._solvers import LEAST_TEMPERATURE, PlattLoss
from .._utils import Array, row_blocks
from .probabilities import Link, score_lengths
from .problem import Problem

# Held-out scores this small beside the training scores are rounding error.
_ROUNDING = 1e-9
# If more of the rows than this look corrupt, the rest just lie on the boundary.
_MOST_CORRUPT = 0.1


@dataclass(frozen=True)
class Calibration:
    """What to add to the intercept, the scores that then hold, and their link."""

    shift: Array
    held_out: Array
    link: Link


def calibrate(
    problem: Problem, held_out: Array, at_means: Array, information: Any = 1.0
) -> Calibration:
    """Apply the intercept rule, fit the probabilities, and then apply the priors.

    `held_out` is changed in place. The other two are what the fit's methods gave.
    """
    labels, plan = problem.sample.given, problem.plan
    rows, shift = trusted_rows(held_out, labels), np.zeros(len(held_out))
    seen, scores = labels.take(rows), held_out[:, rows]
    if plan.intercept_rule == "held_out":
        midpoints = _midpoints(scores, seen)[:, None]
        scores -= midpoints
        held_out -= midpoints
        # The bias of unequal classes goes as 1/n, so smaller fits overstate it.
        shift -= midpoints[:, 0] * problem.folds.training_shares(problem.labels)
    temperature, limit = _temperature_and_limit(
        problem, scores, seen, at_means, information
    )
    log_priors = labels.log_priors(plan.priors)
    held_out += log_priors[:, None] / temperature
    link = Link(temperature, limit, log_priors)
    return Calibration(shift + log_priors / temperature, held_out, link)


def trusted_rows(held_out: Array, labels: Labels) -> Array:
    """Return the rows whose scores are known and not corrupt; mark the unknown NaN.

    One corrupt cell would otherwise set the intercept and flatten every probability.
    """
    sizes = np.maximum(held_out.max(axis=0), -held_out.min(axis=0))
    held_out[:, ~np.isfinite(sizes)] = np.nan
    rows = np.flatnonzero(np.isfinite(sizes))
    known = labels.take(rows)
    corrupt = is_outlying(sizes[rows], known)
    is_rare = known.weights @ corrupt <= _MOST_CORRUPT * known.weights.sum()
    return rows[~corrupt] if is_rare else rows


def _midpoints(scores: Array, labels: Labels) -> Array:
    """Return the point midway between each score's two sides; 0 if one is empty."""
    own, rest = labels.side_means(labels.class_means(scores))
    return np.nan_to_num((own + rest) / 2)


def _lengths(scores: Array) -> Array:
    cuts = row_blocks(scores.shape[1], len(scores))
    return np.concatenate([score_lengths(scores[:, cut]) for cut in cuts])


def _temperature_and_limit(
    problem: Problem, scores: Array, labels: Labels, at_means: Array, information: Any
) -> tuple[float, float]:
    """Return the temperature and the longest score. `scores` is overwritten."""
    training_size = float(np.sqrt(np.mean(score_lengths(at_means) ** 2)))
    if np.count_nonzero(labels.counts) < 2:
        # No evidence: odds of 2 to 1 at the class means, Platt's target for one row.
        return np.log(2) / (training_size or 1.0), training_size
    limit = float(_lengths(scores).max())
    balanced = problem.plan.intercept_rule != "standard"
    weights = labels.weights / (labels.counts[labels.codes] if balanced else 1)
    weights = weights * ~_lost_classes(scores, labels)[labels.codes]
    weights /= weights.sum()
    size = float(np.sqrt(_lengths(scores) ** 2 @ weights))
    if size <= _ROUNDING * training_size:
        return LEAST_TEMPERATURE / (training_size or 1.0), limit
    scores /= size
    counts = labels.counts * problem.labels.independent_shares
    own = 1 - 1 / (information * counts + 2)
    loss = PlattLoss(scores[None], labels.codes, labels.weights, own[labels.codes])
    temperature = loss.minimise(weights)
    if problem.plan.rule.is_searched:  # Times the chance that there is any signal.
        gain = np.log(labels.n_classes) - loss.by_row(temperature) @ weights
        temperature *= expit(counts.sum() * gain)
    return float(temperature[0]) / size, limit


def _lost_classes(scores: Array, labels: Labels) -> Array:
    """Say which classes are small, and so far behind that no row is given to them.

    No temperature could mend that, and trying would flatten all probabilities.
    """
    counts = labels.counts
    if len(scores) == 1:
        return counts < 0
    is_missed = np.ones(len(counts), dtype=bool)
    for cut in row_blocks(*scores.shape[::-1]):
        top = scores[:, cut].max(axis=0)
        is_missed &= (scores[:, cut] < top - _ROUNDING * np.abs(top)).all(axis=1)
    return is_missed & (counts < np.sort(counts)[-2] / 2)
