"""From held-out scores to the intercept and the probabilities."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit

from .._data import Labels, Sample
from .._linalg import is_outlying
from .._utils import Array, row_blocks
from .probabilities import Link, score_lengths
from .problem import Problem
from .temperature import LEAST_TEMPERATURE, PlattLoss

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


def calibrate_rule(
    problem: Problem, held_out: Array, at_means: Array, information: Any = 1.0
) -> Calibration:
    """Apply the intercept rule of one of the six, and then calibrate it.

    `held_out` is changed in place. The other two are what the fit's methods gave.
    """
    labels, plan = problem.sample.given, problem.plan
    rows, shift = trusted_rows(held_out, labels), np.zeros(len(held_out))
    if plan.intercept_rule == "held_out":
        trusted = labels.take(rows)
        own, rest = trusted.side_means(trusted.class_means(held_out[:, rows]))
        midpoints = np.nan_to_num((own + rest) / 2)  # A side with no rows gives NaN.
        held_out -= midpoints[:, None]
        # The bias of unequal classes goes as 1/n, so smaller fits overstate it.
        shift -= midpoints * problem.folds.training_shares(problem.labels)
    found = calibrate(
        held_out,
        problem.sample,
        plan.priors,
        rows=rows,
        training_size=float(np.sqrt(np.mean(score_lengths(at_means) ** 2))),
        information=information,
        is_balanced=plan.intercept_rule != "standard",
    )
    return replace(found, shift=found.shift + shift)


def calibrate(
    held_out: Array,
    sample: Sample,
    priors: Any = "uniform",
    *,
    rows: Array | None = None,
    training_size: float = 1.0,
    information: Any = 1.0,
    is_balanced: bool = True,
    is_searched: bool = False,
) -> Calibration:
    """Fit the temperature to held-out scores, and then apply the priors.

    Parameters
    ----------
    held_out : (n_scores, n_rows), the scores of the user's rows. It is changed.
    rows : the rows whose scores are trusted, if they are known already.
    training_size : the length of the scores at the training rows' class means.
    information : how many rows a held-out row of each class is worth as evidence.
    is_balanced : whether the classes count equally.
    is_searched : whether so many rules were tried that one may have fitted noise.
    """
    rows = trusted_rows(held_out, sample.given) if rows is None else rows
    labels, scores = sample.given.take(rows), held_out[:, rows]
    # With no evidence, the odds at the class means are 2 to 1: one row's Platt target.
    temperature, limit = float(np.log(2)) / (training_size or 1.0), training_size
    if np.count_nonzero(labels.counts) > 1:
        weights = labels.balanced if is_balanced else labels.weights
        weights = weights * ~_lost_classes(scores, labels)[labels.codes]
        weights /= weights.sum()
        cuts = row_blocks(len(rows), len(scores))
        lengths = np.concatenate([score_lengths(scores[:, cut]) for cut in cuts])
        size, limit = float(np.sqrt(lengths**2 @ weights)), float(lengths.max())
        temperature = LEAST_TEMPERATURE / (training_size or 1.0)
        if size > _ROUNDING * training_size:
            scores /= size
            counts = labels.counts * sample.distinct.independent_shares
            loss = PlattLoss(scores[None], labels, information * counts)
            best = loss.minimise(weights)
            if is_searched:
                best *= _chance_of_signal(loss.by_row(best) @ weights, counts)
            temperature = float(best[0]) / size
    log_priors = sample.given.log_priors(priors)
    held_out += log_priors[:, None] / temperature
    link = Link(temperature, limit, log_priors)
    return Calibration(log_priors / temperature, held_out, link)


def _chance_of_signal(loss: Array, counts: Array) -> Array:
    """Weigh the likelihood of the held-out rows against that of guessing."""
    # The classes count equally in the loss, which makes it worth this many rows.
    n_rows = np.count_nonzero(counts) ** 2 / np.sum(1 / counts[counts > 0])
    return expit(n_rows * (np.log(len(counts)) - loss))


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
