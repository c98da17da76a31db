"""Average many rules, each by how well it predicts held-out rows.

The rules come in families that differ only in their ridge. Each rule is centred, and
turned into log odds by its own temperature. With L its log loss on n rows, its share of
its family goes as exp(−nL/2). Families err in different ways, so it pays to mix them
more evenly: a family's share goes as prior · exp(−nL/6), with L its rules' mean loss.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from .._data import Labels
from .._utils import Array
from .temperature import PlattLoss

WITHIN_FAMILY, AMONG_FAMILIES = 1 / 2, 1 / 6
# The rows a class at which the decoder trusts the scores as much as it trusts symmetry.
_DECODER_ROWS = 10
# From the temperatures of all rows, this many Newton steps reach those of most of them.
_FOLD_STEPS = 2


@dataclass(frozen=True)
class Mixture:
    """The scores `decoder @ Σ weight · (rule − centre) + offsets`.

    `shares`, `losses` and `weights` have shape (n_families, n_ridges).
    """

    shares: Array
    losses: Array
    weights: Array
    centres: Array
    decoder: Array
    offsets: Array

    def __call__(self, scores: Array) -> Array:
        """Blend scores of shape (n_families, n_ridges, n_scores, n_rows)."""
        summed = np.tensordot(self.weights, scores) - self.centre()[:, None]
        return self.decoder @ summed + self.offsets[:, None]

    def centre(self) -> Array:
        """Return what the rules' centres add up to."""
        return np.tensordot(self.weights, self.centres)


class Blender:
    """Fits mixtures to held-out scores, (n_families, n_ridges, n_scores, n_rows).

    `independence` is the share of each class's rows that are not replicates.
    """

    def __init__(self, scores: Array, labels: Labels, independence: Array) -> None:
        self.labels, self.independence = labels, independence
        self.shape, shares = scores.shape[:2], _balanced(labels)
        self.centres = scores @ shares
        self.scores = scores - self.centres[..., None]
        flat = self.scores.reshape(-1, *scores.shape[2:])
        sizes = np.sqrt(np.einsum("rcn,rcn,n->r", flat, flat, shares))
        self.units = 1 / np.where(sizes > 1e-9, sizes, np.inf)
        own = 1 - 1 / (labels.counts * independence + 2)
        self.loss = PlattLoss(
            flat * self.units[:, None, None],
            labels.codes,
            labels.weights,
            own[labels.codes],
        )
        self.temperatures = self.loss.minimise(shares)

    def judge(self, weights: Array | None = None) -> "Verdict":
        """Judge the rules on all rows, or on a fold's, given as the rows' `weights`."""
        labels, temperatures = self.labels, self.temperatures
        if weights is not None:
            labels = labels.reweighted(weights)
            temperatures = self.loss.minimise(
                _balanced(labels), temperatures, _FOLD_STEPS
            )
        row_losses = self.loss.by_row(temperatures).reshape(*self.shape, -1)
        return Verdict(
            self, labels, (temperatures * self.units).reshape(self.shape), row_losses
        )


class Verdict:
    """How well each rule and each family predicts some rows.

    Attributes
    ----------
    family_losses, standard_errors : the mean loss of each family's rules, by their
        shares, and its standard error.
    """

    def __init__(
        self, blender: Blender, labels: Labels, temperatures: Array, row_losses: Array
    ) -> None:
        self.blender, self.labels, self.temperatures = blender, labels, temperatures
        self.n_rows, shares = labels.counts @ blender.independence, _balanced(labels)
        self.losses = row_losses @ shares
        self.within = softmax(-self.n_rows * WITHIN_FAMILY * self.losses, axis=1)
        by_row = (self.within[:, None] @ row_losses)[:, 0]
        self.family_losses = by_row @ shares
        variances = (by_row - self.family_losses[:, None]) ** 2 @ shares
        self.standard_errors = np.sqrt(variances / self.n_rows)

    def mixture(self, priors: Array) -> Mixture:
        """Mix the families, given the logarithms of their priors."""
        among = softmax(priors - self.n_rows * AMONG_FAMILIES * self.family_losses)
        shares = self.within * among[:, None]
        factors, blender = shares * self.temperatures, self.blender
        decoder = _decoder(np.tensordot(factors, blender.scores), self.labels)
        return Mixture(shares, self.losses, factors, blender.centres, *decoder)

    def error(self, mixture: Mixture) -> float:
        """Return the balanced error of a mixture on the rows."""
        scores = mixture(self.blender.scores + mixture.centres[..., None])
        codes = scores[0] > 0 if len(scores) == 1 else scores.argmax(axis=0)
        return float(_balanced(self.labels) @ (codes != self.labels.codes))


def prior_mixture(priors: Array, n_ridges: int, n_scores: int) -> Mixture:
    """Return the mixture for when no row could be held out."""
    shares = np.outer(softmax(priors), np.full(n_ridges, 1 / n_ridges))
    centres, offsets = np.zeros((*shares.shape, n_scores)), np.zeros(n_scores)
    return Mixture(shares, np.nan * shares, shares, centres, np.eye(n_scores), offsets)


def _balanced(labels: Labels) -> Array:
    """Return weights that sum to 1, in which the classes count equally."""
    counts = labels.counts
    return (
        labels.weights
        / np.where(counts, counts, 1)[labels.codes]
        / np.count_nonzero(counts)
    )


def _decoder(scores: Array, labels: Labels) -> tuple[Array, Array]:
    """Return linear discriminant analysis of the scores, as a matrix and offsets.

    Least squares masks a class that lies between others, and this unmasks it. With few
    rows it is shrunk towards doing nothing.
    """
    n_classes = len(scores)
    nothing = np.eye(n_classes), np.zeros(n_classes)
    if n_classes == 1 or not labels.counts.all():
        return nothing
    means = labels.class_means(scores)
    residuals = scores - means[:, labels.codes]
    covariance = residuals * _balanced(labels) @ residuals.T
    lead, variance = (
        means.trace() / (n_classes - 1),
        covariance.trace() / (n_classes - 1),
    )
    if not (lead > 0 and variance > 1e-12 * lead**2):
        return nothing
    trust = 1 / (1 + _DECODER_ROWS / labels.counts.mean())
    means = trust * means + (1 - trust) * lead * (np.eye(n_classes) - 1 / n_classes)
    covariance = trust * covariance + (1 - trust) * variance * np.eye(n_classes)
    decoder = np.linalg.solve(covariance, means).T * (variance / lead)
    return decoder, -np.vecdot(decoder, means.T) / 2
