"""The one number t that turns scores into probabilities, softmax(t · scores).

It minimises the log loss against Platt's targets. With m rows in its class, a row's
target for that class is (m + 1)/(m + 2), and its rivals share the rest. So t is finite
even if no row is wrong.
"""

import numpy as np

from .._data import Labels
from .._utils import TINY, Array, row_blocks

# In units of one over the scores' root mean square. On noise the best t is often
# negative; a positive floor keeps probabilities in the order of the scores.
LEAST_TEMPERATURE = 1e-3
# A class is no rival if it is this many times further behind than the nearest one.
_FAR_BEHIND = 3
# Newton's method squares its error, so a step this small leaves next to none.
_LAST_STEP, _MAX_STEPS = 1e-6, 100


class PlattLoss:
    """The log loss of each of some rules, as a function of its temperature.

    `scores` has shape (n_rules, 1 or n_classes, n_rows), and is overwritten. `sizes` is
    the m of each class.
    """

    def __init__(self, scores: Array, labels: Labels, sizes: Array) -> None:
        codes, weights = labels.codes, labels.weights
        own = 1 - 1 / (sizes[codes] + 2)
        if scores.shape[1] == 1:
            scores = np.concatenate([np.zeros_like(scores), scores], axis=1)
        top = scores.max(axis=1, keepdims=True)
        self.deficits = np.subtract(top, scores, out=scores)
        own_deficits = scores[:, codes, np.arange(len(codes))]
        self.target_deficits = own * own_deficits
        if scores.shape[1] == 2:
            self.target_deficits += (1 - own) * (scores.sum(axis=1) - own_deficits)
            return
        for code in np.flatnonzero(np.bincount(codes)).tolist():
            rows = np.flatnonzero(codes == code)
            shares = _rival_shares(scores[..., rows] @ weights[rows], code)
            at_rivals = (shares[:, None] @ scores[..., rows])[:, 0]
            self.target_deficits[:, rows] += (1 - own[rows]) * at_rivals

    def by_row(self, temperatures: Array) -> Array:
        """Return each row's loss, (n_rules, n_rows)."""
        totals = np.exp(-temperatures[:, None, None] * self.deficits).sum(axis=1)
        return np.log(totals) + temperatures[:, None] * self.target_deficits

    def minimise(
        self, weights: Array, start: Array | None = None, max_steps: int = _MAX_STEPS
    ) -> Array:
        """Return each rule's temperature, for scores of about unit size.

        At the optimum, the mean deficit below the top score is the same under the
        probabilities as under the targets. Its logarithm is nearly linear in t.
        """
        aim = np.maximum(self.target_deficits @ weights, TINY)
        low, high = np.zeros(len(aim)), np.full(len(aim), np.inf)
        found = np.ones(len(aim)) if start is None else start
        for _ in range(max_steps):
            mean, variance = self._moments(found, weights)
            low, high = np.where(mean > aim, (found, high), (low, found))
            step = np.minimum(mean / variance * np.log(mean / aim), 16 * (1 + found))
            trial = np.maximum(found + step, LEAST_TEMPERATURE)
            is_done = (abs(trial - found) <= _LAST_STEP * found).all()
            found = np.where((low <= trial) & (trial <= high), trial, (low + high) / 2)
            if is_done:
                break
        return found

    def _moments(self, temperatures: Array, weights: Array) -> Array:
        """Return the mean and the variance of the deficit, averaged over the rows."""
        n_rules, n_classes, n_rows = self.deficits.shape
        total = np.full((2, n_rules), TINY)
        for cut in row_blocks(n_rows, n_rules * n_classes, size=2**18):
            deficits = self.deficits[..., cut]
            terms = np.exp(deficits * -temperatures[:, None, None])
            odds = terms.sum(axis=1)
            terms *= deficits
            mean = terms.sum(axis=1) / odds
            terms *= deficits
            variance = terms.sum(axis=1) / odds - mean * mean
            total += np.array([mean, variance]) @ weights[cut]
        return np.maximum(total, TINY)


def _rival_shares(deficits: Array, code: int) -> Array:
    """Share a class's mistakes equally among the classes that it could be taken for.

    Even a slight target on a class that is far behind would flatten all probabilities.
    """
    leads = deficits - deficits[:, code, None]
    leads[:, code] = np.inf
    nearest = leads.min(axis=1, keepdims=True)
    is_rival = np.where(nearest > 0, leads <= _FAR_BEHIND * nearest, leads < np.inf)
    return is_rival / is_rival.sum(axis=1, keepdims=True)
