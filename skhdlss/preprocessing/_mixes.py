"""A new batch's mix of classes π, from the scores of a linear rule and no labels.

The reference's held-out scores have the class means M and the covariance S within
classes. Two things then speak for a mix:

- The shape of the batch's centred scores, which should be a Gaussian mixture at π.
- Their mean. What πM leaves of it must be a batch effect, and the other directions
  show how large that may be.
"""

from functools import reduce

import numpy as np
from scipy.special import logsumexp, softmax

from .._linalg import eigenpairs
from .._utils import TINY, Array

_N_DRAWS = 400
# The prior chance that a batch has just the reference's mix.
_SAME_MIX = 1 / 3
# In another study the classes may lie closer together, and be less or more spread out.
_SIGNALS, _NOISES = (0.5, 0.75, 1.0), (0.5, 1.0, 2.0)
# The share of a batch effect that follows the correlations of the columns.
_CORRELATED = 0.1
# It follows Student's t, since it may also lie right along the classes' difference.
_FREEDOM = 4
# A mix that is this much less likely than the best is ruled out.
_RULED_OUT = 1e-4


def likely_mixes(
    held_out: Array, members: Array, scores: Array, effects: Array, size: float
) -> tuple[Array, Array]:
    """Return the values of π that the batch leaves open, and their posterior chances.

    Parameters
    ----------
    held_out : the reference's scores, shape (n_rows, n_scores).
    members : whether each of those rows is in each class, shape (n_classes, n_rows).
    scores : the batch's scores, less the reference's mean score.
    effects : what the batch effect of each column adds to the scores, but for its sign.
    size : the mean square of those effects, in standard deviations.
    """
    shares = members.mean(axis=1)
    mixes = np.vstack([shares, np.random.default_rng(0).dirichlet(shares, _N_DRAWS)])
    means = members @ held_out / members.sum(axis=1)[:, None]
    residuals = held_out - members.T @ means
    values, vectors = eigenpairs(residuals.T @ residuals / len(residuals))
    # The scores of several classes add up to a constant, so S is singular.
    is_kept = values > 1e-9 * values[0]
    whitener = vectors[is_kept].T / np.sqrt(values[is_kept])
    means, scores, effects = (
        each @ whitener for each in (means - shares @ means, scores, effects)
    )
    centre = scores.mean(axis=0)
    shapes = [
        _mixture_fit(mixes, signal * means, scores - centre, noise)
        for signal in _SIGNALS
        for noise in _NOISES
    ]
    share = _CORRELATED * size + 1 / len(scores) + 1 / len(held_out)
    covariance = effects.T @ effects + share * np.eye(len(centre))
    left = centre - mixes @ means
    misfits = np.vecdot(left, np.linalg.solve(covariance, left.T).T)
    # Real scores are not Gaussian, so their shape counts for half.
    logs = logsumexp(np.array(shapes) / 2, axis=0)
    logs -= (_FREEDOM + len(centre)) / 2 * np.log1p(misfits / _FREEDOM)
    logs[0] += np.log(_N_DRAWS * _SAME_MIX / (1 - _SAME_MIX))
    is_open = logs >= logs.max() + np.log(_RULED_OUT)
    return mixes[is_open], softmax(logs[is_open])


def _mixture_fit(mixes: Array, means: Array, scores: Array, noise: float) -> Array:
    """Return the log likelihood of centred scores as a Gaussian mixture at each mix."""
    centres = mixes @ means
    # For a score s and a class mean m, ‖s + c − m‖² is ‖s + c‖² − 2s·m − 2c·m + ‖m‖².
    by_row = means @ scores.T / noise
    by_mix = (centres @ means.T - np.vecdot(means, means) / 2) / noise
    by_class = map(np.add.outer, by_row, (by_mix + np.log(mixes + TINY)).T, strict=True)
    squares = np.sum(scores**2) + len(scores) * np.vecdot(centres, centres)
    normaliser = (squares / noise + scores.size * np.log(noise)) / 2
    return reduce(np.logaddexp, by_class).sum(axis=0) - normaliser
