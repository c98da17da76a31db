"""From scores to probabilities, which go no further than the held-out rows support."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import helmert
from scipy.special import log_expit, log_softmax

from .._data import Labels
from .._utils import Array

# Lengths past the limit are squeezed into this share beyond it, to keep their order.
_HEADROOM = 0.02
# A share of the largest squared score: far above rounding, and far below any signal.
_TILT = 1e-6


@dataclass(frozen=True)
class Link:
    """Log odds are `temperature` times the scores, whose length is held near `limit`.

    The scores include `log_priors / temperature`, which is no evidence and is not held.
    Every method takes scores shaped like those of `decision_function`.
    """

    temperature: float
    limit: float
    log_priors: Array

    def log_probabilities(self, scores: Array) -> Array:
        """Return shape (n_rows, n_classes)."""
        log_odds = np.atleast_2d(scores.T) * self.temperature
        evidence = log_odds - self.log_priors[:, None]
        lengths, limit = score_lengths(evidence), self.limit * self.temperature
        if (far := np.flatnonzero(lengths > limit)).size:
            excess, room = lengths[far] - limit, _HEADROOM * limit
            kept = (limit + room * (excess / (room + excess))) / lengths[far]
            kept = np.maximum(kept, self._least_share(evidence[:, far]))
            log_odds[:, far] = kept * evidence[:, far] + self.log_priors[:, None]
        if scores.ndim == 1:
            return log_expit(np.multiply.outer(log_odds[0], [-1.0, 1.0]))
        return log_softmax(log_odds.T, axis=1)

    def probabilities(self, scores: Array) -> Array:
        """Return probabilities that favour the predicted class, even in a near tie."""
        result, codes = np.exp(self.log_probabilities(scores)), predicted_codes(scores)
        rows = np.flatnonzero(result.argmax(axis=1) != codes)
        result[rows, codes[rows]] = np.nextafter(result[rows].max(axis=1), 1)
        return result

    def _least_share(self, evidence: Array) -> Array | float:
        """Return the share of its evidence that a prediction needs to beat a prior."""
        if not (priors := self.log_priors).any():
            return 0.0
        if len(priors) == 1:
            evidence, priors = np.vstack([0 * evidence, evidence]), np.r_[0, priors]
        best = (evidence + priors[:, None]).argmax(axis=0)
        leads = evidence[best, np.arange(len(best))] - evidence
        handicaps = priors[:, None] - priors[best]
        return (handicaps / np.where(handicaps > 0, leads, np.inf)).max(axis=0)


def score_lengths(scores: Array) -> Array:
    """Measure each column of (n_scores, n_rows), less what its entries share."""
    return np.abs(scores[0]) if len(scores) == 1 else scores.std(axis=0)


def predicted_codes(scores: Array) -> Array:
    """Return the class that scores shaped like `decision_function` point to."""
    return (scores > 0).astype(np.intp) if scores.ndim == 1 else scores.argmax(axis=1)


def by_row(scores: Array) -> Array:
    """Reshape (n_scores, n_rows) as `decision_function` returns it."""
    return scores[0] if len(scores) == 1 else scores.T


def discriminant_axes(held_out: Array, labels: Labels) -> Array:
    """Return orthonormal contrasts of the scores, shape (n_classes − 1, n_scores).

    They are the principal axes of the classes' mean held-out scores, so the first few
    tell the most classes apart.
    """
    if len(held_out) == 1:
        return np.ones((1, 1))
    known = np.isfinite(held_out[0])
    means = labels.take(known).class_means(each[known] for each in held_out)
    contrasts = helmert(len(means))
    size = max(np.nanmax(held_out, initial=0), -np.nanmin(held_out, initial=0)) or 1.0
    means = contrasts @ (means - means.mean(axis=1, keepdims=True)) / size
    # Classes in a regular pattern have no leading axis, and rounding must not pick one.
    tilt = np.diag(np.linspace(0, _TILT, len(contrasts)))
    axes = np.linalg.eigh(means @ means.T + tilt).eigenvectors.T[::-1] @ contrasts
    # An axis's sign is arbitrary, so it is made to point to the later classes.
    return axes * np.copysign(1, axes @ np.sqrt(np.arange(axes.shape[1])))[:, None]
