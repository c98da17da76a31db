"""Notice rows that come in pairs across the classes, with no `groups` to say so.

A row whose partner stays in the training set is drawn to its partner's class. The rule
may be excellent while its held-out scores are nearly all wrong.
"""

import warnings

import numpy as np
from scipy.special import bdtrc

from .._data import ROWS, Labels, Matrix, Sample
from .._utils import Array

# Held-out scores on noise spread √2 times as widely as a correlation of independent
# rows, so this is about three of their standard errors below chance.
_SUSPICIOUS_Z = -4
# The rows whose neighbours are looked up, and the chance that would explain them.
_MOST_QUERIES, _CHANCE = 64, 1e-4


class WorseThanChanceWarning(UserWarning):
    """Held-out scores point to the wrong class, as they do for undeclared pairs."""


def check_pairing(
    held_out: Array, sample: Sample, rows: Matrix, is_kernel: bool = False
) -> None:
    """Warn if held-out scores are reversed, and the rows' neighbours explain it."""
    is_reversed = _agreement(sample, held_out) < _SUSPICIOUS_Z
    if is_reversed and _has_partners(rows, sample.distinct, is_kernel):
        warnings.warn(
            "The held-out scores are far worse than chance, so the probabilities mean "
            "nothing. Most rows lie nearest to one of another class, as paired samples "
            "do. Pass `groups` to `fit`, with one label for each patient or pair.",
            WorseThanChanceWarning,
            stacklevel=4,
        )


def _agreement(sample: Sample, held_out: Array) -> float:
    """Return Fisher's z for the correlation of each score with its class, averaged."""
    rows = sample.rows[np.isfinite(held_out[0, sample.rows])]
    codes, total = sample.given.codes[rows], 0.0
    for code, scores in enumerate(held_out, start=len(held_out) == 1):
        scores, is_own = scores[rows], codes == code
        scores, n_own = scores - scores.sum() / max(len(rows), 1), is_own.sum()
        spread = (scores @ scores * n_own * (len(rows) - n_own)) ** 0.5
        total += scores @ is_own * len(rows) ** 0.5 / spread if spread else 0.0
    correlation = np.clip(total / len(held_out), -0.999, 0.999)
    return np.arctanh(correlation) * max(len(rows) - 3, 0) ** 0.5


def _has_partners(rows: Matrix, labels: Labels, is_kernel: bool) -> bool:
    """Say whether nearest neighbours are in other classes more than chance allows."""
    n_rows, leaders = len(labels.codes), np.unique(labels.units, return_index=True)[1]
    queries = leaders[:: -(-len(leaders) // _MOST_QUERIES)]
    if is_kernel:
        distances = rows.dense().diagonal() - 2 * rows.dense()[queries]
    else:
        rows = rows.centred()
        products = rows.project(rows.take(queries, ROWS).dense())
        distances = rows.squared_norms() - 2 * products
    distances[labels.units[queries, None] == labels.units] = np.inf
    own, nearest = labels.codes[queries], labels.codes[distances.argmin(axis=1)]
    n_across = np.count_nonzero(nearest != own)
    chance = np.mean(n_rows - np.bincount(labels.codes)[own]) / (n_rows - 1)
    return bool(bdtrc(n_across - 1, len(queries), chance) < _CHANCE)
