"""Whether batches differ by more than their classes and chance explain.

A contrast c of the rows, such as a batch's mean less the reference's, has the squared
length cᵀKc for their Gram matrix K. Without K's diagonal that averages 0 where there is
no effect (Chen and Qin 2010). K is softly whitened, or a few strong factors would hide
an effect in all the other directions.
"""

import numpy as np

from .._linalg import column_moments, is_spread
from .._utils import TINY, Array, evenly

# An effect is ignored below the first number of standard errors, and is removed in
# full from the second.
_DOUBTFUL, _CERTAIN = 3.0, 6.0
# So many rows of a set, and so many columns, show any effect that most columns share.
MOST_ROWS, _MOST_COLUMNS = 250, 2000


def contrast_sizes(rows: Array, contrasts: Array) -> tuple[Array, Array]:
    """Return the contrasts' squared lengths and standard errors, each shape (2, m).

    The first row is for a shift. The second, of absolute deviations, is for a scale.
    """
    n_rows, sizes, errors = len(rows), [], []
    rows = evenly(rows.T, _MOST_COLUMNS).T
    for _ in range(2):
        counts, means, squares = column_moments(rows)
        deviations = np.sqrt(squares / counts.clip(1))
        deviations[~is_spread(deviations, means)] = np.inf
        scores = (rows - means) / deviations
        rows, scores = np.abs(scores), np.nan_to_num(scores)
        values, vectors = np.linalg.eigh(scores @ scores.T)
        ridge = values.sum() / min(scores.shape) + TINY
        kernel = vectors * (values / (values + ridge)) @ vectors.T
        # Centre the other entries again, once the diagonal is left out.
        own = kernel.diagonal().copy()
        kernel += (own[:, None] + own - own.sum() / (n_rows - 1)) / max(1, n_rows - 2)
        np.fill_diagonal(kernel, 0.0)
        sizes.append(np.vecdot(contrasts @ kernel, contrasts))
        errors.append(2**0.5 * kernel.std() * np.vecdot(contrasts, contrasts) + TINY)
    return np.array(sizes), np.array(errors)


def strengths(overall: float, by_column: Array) -> Array:
    """Return how much of each column's effect to remove, from 0 to 1.

    Both are in standard errors. A column by itself is one of many, so it needs more.
    """
    evidence = np.maximum(overall, by_column - _DOUBTFUL)
    return np.interp(evidence, [_DOUBTFUL, _CERTAIN], [0.0, 1.0])
