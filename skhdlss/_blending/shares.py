"""What each rule counts for, by how well it predicts held-out rows.

A rule scores a row as B(x − x̄) + κt̄, where the bars are means over the training rows
of its batch, t is the indicator, and κ is the slope of the rule's held-out scores on t.
So a rule that has learnt nothing favours no class, however a batch leans. Its own
temperature turns that score into log odds.

With L its log loss on n rows, a rule's share of its family goes as exp(−nL/2). Families
err in different ways, so it pays to mix them more evenly: a family's share goes as
prior · exp(−nL/6), with L its rules' mean loss.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from .._data import Labels
from .._fitting import PlattLoss
from .._linalg import Targets
from .._utils import Array
from .design import Design

_WITHIN_FAMILY, _AMONG_FAMILIES = 1 / 2, 1 / 6
# A rule with a smaller share than this is not worth fitting to all the rows.
_LEAST_SHARE = 1e-9
# Scores are about 1 at the training rows, so a spread below this is rounding error.
_ROUNDING = 1e-9
# From the temperatures of all rows, this many Newton steps reach those of most of them.
_FOLD_STEPS = 2
# The rows a class at which the decoder trusts the scores as much as it trusts symmetry.
_DECODER_ROWS = 10


@dataclass(frozen=True)
class Mixture:
    """The scores `decoder @ (Σ factor · B(x − x̄) + slope · t̄) + offsets`.

    `shares`, `losses` and `factors` have one entry a rule.
    """

    shares: Array
    losses: Array
    factors: Array
    slope: float
    decoder: Array
    offsets: Array

    def intercepts(self, targets: Targets) -> Array:
        """Return what the scores are at each x̄, (n_scores, n_batches + 1)."""
        return self.decoder @ (self.slope * targets.means) + self.offsets[:, None]

    def blend(self, scores: Array, targets: Targets, rows: Array) -> Array:
        """Add up the rules' B(x − x̄) for some rows, to (n_scores, n_rows)."""
        summed = self.decoder @ np.tensordot(self.factors, scores, 3)
        return summed + self.intercepts(targets)[:, targets.batches_of(rows)]


@dataclass(frozen=True)
class Merits:
    """How well the rules predict a fit's own training rows, when those are held out.

    Attributes
    ----------
    labels, scores : those rows' labels, and every rule's scores of them.
    n_rows : their number, with replicates counted once.
    temperatures, slopes, losses : each rule's temperature, κ and L.
    within : each rule's share of its family.
    family_losses, standard_errors : (n_views, n_families), the mean loss of a family's
        rules by those shares, and its standard error.
    """

    labels: Labels
    scores: Array
    n_rows: float
    temperatures: Array
    slopes: Array
    losses: Array
    within: Array
    family_losses: Array
    standard_errors: Array

    def mixture(self, log_priors: Array) -> Mixture:
        """Mix the families, whose priors broadcast to (n_views, n_families)."""
        among = softmax(log_priors - self.n_rows * _AMONG_FAMILIES * self.family_losses)
        shares = self.within * among[..., None]
        factors = shares * self.temperatures * (shares > _LEAST_SHARE)
        slope = np.vdot(factors, self.slopes)
        decoder = _decoder(np.tensordot(factors, self.scores, 3), self.labels)
        return Mixture(shares, self.losses, factors, slope, *decoder)


def judge_rules(
    scores: list[Array], shape: tuple[int, ...], design: Design, is_judged: Array
) -> list[Merits]:
    """Judge the rules for the full fit, and for each fold without its test rows.

    `scores` is as in `Trial`, and `shape` is (n_views, n_families, n_ridges).
    """
    labels = design.labels.take(is_judged)
    independence = design.labels.independent_shares
    fits = [labels.reweighted(each) for each in design.folds.weights[:, is_judged]]
    pooled = np.zeros((*shape, labels.n_scores, len(labels.codes)))
    # Rules that no held-out rows can judge are all alike.
    ones, zeros = np.ones(shape), np.zeros(shape[:2])
    alike = ones, ones, np.nan * ones, ones / shape[2], zeros, zeros
    untried = Merits(labels, pooled * 0, 0.0, *alike)
    if np.count_nonzero(labels.counts) < 2:
        return [untried] * len(fits)

    tested = design.folds.tested[1:, is_judged]
    parts = tested / tested.sum(axis=0)  # A row of several folds gets their average.
    for found, part in zip(scores, parts, strict=True):
        pooled[..., part > 0] += found * part[part > 0]
    slopes = _slopes(pooled, design.targets[0].values[:, is_judged], fits)
    means = (each.means[:, design.batches[is_judged]] for each in design.targets[1:])
    mean_targets = sum(map(np.multiply, means, parts, strict=True))
    pooled += slopes[0][..., None, None] * mean_targets

    flat = pooled.reshape(-1, *pooled.shape[3:])
    sizes = np.sqrt(np.einsum("rcn,rcn,n->r", flat, flat, labels.balanced))
    units = 1 / np.where(sizes > _ROUNDING, sizes, np.inf)
    loss = PlattLoss(flat * units[:, None, None], labels, labels.counts * independence)
    best = loss.minimise(labels.balanced)

    def judge(fold: int) -> Merits:
        if np.count_nonzero(fits[fold].counts) < 2:
            return untried
        weights, n_rows = fits[fold].balanced, fits[fold].counts @ independence
        found = loss.minimise(weights, best, _FOLD_STEPS) if fold else best
        row_losses = loss.by_row(found).reshape(*shape, -1)
        losses = row_losses @ weights
        within = softmax(-n_rows * _WITHIN_FAMILY * losses, axis=-1)
        by_row = (within[..., None, :] @ row_losses)[..., 0, :]
        means = by_row @ weights
        errors = np.sqrt((by_row - means[..., None]) ** 2 @ weights / n_rows)
        by_rule = (found * units).reshape(shape), slopes[fold], losses, within
        return Merits(fits[fold], pooled, float(n_rows), *by_rule, means, errors)

    return design.run(judge, [(fold,) for fold in range(len(fits))])


def _slopes(scores: Array, indicators: Array, fits: list[Labels]) -> list[Array]:
    """Return each rule's κ ≥ 0, by least squares on each fit's rows."""
    products = np.einsum("...cn,cn->...n", scores, indicators)
    squares = (indicators**2).sum(axis=0)
    weights = (fit.balanced for fit in fits)
    return [np.maximum(products @ each, 0) / (squares @ each or 1) for each in weights]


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
    covariance = residuals * labels.balanced @ residuals.T
    lead, variance = np.array([means.trace(), covariance.trace()]) / (n_classes - 1)
    if not (lead > 0 and variance > 1e-12 * lead**2):
        return nothing
    trust = 1 / (1 + _DECODER_ROWS / labels.counts.mean())
    means = trust * means + (1 - trust) * lead * (np.eye(n_classes) - 1 / n_classes)
    covariance = trust * covariance + (1 - trust) * variance * np.eye(n_classes)
    decoder = np.linalg.solve(covariance, means).T * (variance / lead)
    return decoder, -np.vecdot(decoder, means.T) / 2
