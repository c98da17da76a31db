"""Standard scores within batches, for rows that may be sparse and have gaps.

The standards are a dict of arrays, so that a fitted estimator can store them. Each has
one row a batch, and a last row for any other batch.
"""

import numpy as np
from scipy import sparse
from sklearn.utils.sparsefuncs import mean_variance_axis

from .._utils import Array, row_blocks

Standards = dict[str, Array]

# A deviation below this share of a column's values is rounding error.
_ROUNDING = 1e-13
# A batch with fewer degrees of freedom takes the variances of all batches. A larger
# one borrows nothing, so that no earlier scaling of it can change its scores.
_LEAST_FREEDOM = 4
# A column that did not vary has no scale. A row that departs from its value by this
# share of the typical deviation counts as one deviation, and as three at the most.
_DEPARTURE, _MOST_DEPARTURES = 1e-3, 3.0


def is_spread(deviations: Array, means: Array) -> Array:
    """Say which columns vary by more than rounding."""
    return deviations > _ROUNDING * np.abs(means)


def column_moments(values: Array, members: Array | None = None) -> Array:
    """Return the columns' counts, means and centred sums of squares, without gaps.

    With `members`, shape (n_sets, n_rows), each of the three has a row for each set. A
    column with no value has the mean 0.
    """
    if members is not None:
        return np.stack([column_moments(values[each]) for each in members], axis=1)
    if sparse.issparse(values) and values.shape[0]:
        means, variances, counts = mean_variance_axis(
            values, 0, return_sum_weights=True
        )
        return np.nan_to_num([counts, means, variances * counts])
    moments = np.zeros((3, values.shape[1]))
    for cut in row_blocks(*values.shape[::-1]) if values.shape[0] else ():
        part, counts = values[:, cut], np.full_like(moments[0, cut], len(values))
        if np.isnan(means := part.mean(axis=0)).any():
            counts -= (is_gap := np.isnan(part)).sum(axis=0)
            means = np.nansum(part, axis=0) / counts.clip(1)
            part = np.where(is_gap, means, part)
        part = part - means
        moments[:, cut] = counts, means, np.einsum("ij,ij->j", part, part)
    return moments


def pooled_moments(moments: Array, sets: Array) -> Array:
    """Join the moments of parts, shape (3, n_parts, d), by each part's set number."""
    counts, means, squares = moments
    members = 1.0 * (sets == np.arange(sets.max() + 1)[:, None])
    totals = members @ counts
    centres = members @ (counts * means) / totals.clip(1)
    squares = members @ (squares + counts * (means - centres[sets]) ** 2)
    return np.array([totals, centres, squares])


def fit_standards(values: Array, members: Array, is_centred: Array) -> Standards:
    """Estimate them from the `members` of each batch, shape (n_batches, n_rows)."""
    counts, means, squares = column_moments(values, members)
    overall = (counts * means).sum(axis=0) / counts.sum(axis=0).clip(1)
    centres = np.vstack([np.where(counts, means, overall), overall])
    freedom = (counts - 1).clip(0)
    freedom, squares = (np.vstack([a, a.sum(axis=0)]) for a in (freedom, squares))
    # Dividing by two fewer gives a new row's score the same variance in every batch.
    variances = squares / (freedom - 2).clip(1)
    scales = np.sqrt(np.where(freedom < _LEAST_FREEDOM, variances[-1], variances))
    varies = is_spread(scales, centres)
    typical = np.median(scales[-1, varies[-1]]) if varies[-1].any() else 1.0
    return {
        "centres": centres * is_centred,
        "scales": np.where(varies, scales, _DEPARTURE * typical),
        "limits": np.where(varies, np.inf, _MOST_DEPARTURES),
    }


def standardised(values: Array, batches: Array, standards: Standards) -> Array:
    """Return the standard scores, in which a gap is 0. `values` may be overwritten."""
    centres, scales, limits = (standards[k] for k in ("centres", "scales", "limits"))
    if sparse.issparse(values):
        found = (values - sparse.csr_array(centres)[batches]).tocoo()
        places = batches[found.row], found.col
        scores = (found.data / scales[places]).clip(-limits[places], limits[places])
        return sparse.csr_array((np.nan_to_num(scores), found.coords), found.shape)
    is_limited = np.isfinite(limits).any()
    for cut in row_blocks(*values.shape):
        part, at = values[cut], batches[cut] if np.ptp(batches) else batches[0]
        part -= centres[at]
        part /= scales[at]
        if is_limited:
            part.clip(-limits[at], limits[at], out=part)
        np.copyto(part, 0.0, where=np.isnan(part))
    return values
