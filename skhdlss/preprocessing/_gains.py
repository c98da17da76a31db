"""Refine the scales of a new batch whose columns move together, as a spectrum's do.

Matching variances errs by the sampling error of a few common factors. Where those are
nearly all of the variance, that error is far larger than the noise, and hides a faint
signal. So the gains g of the standardised rows z maximise the likelihood of g∘z under
the reference's covariance Σ:

    min ½ gᵀQg − Σ log gⱼ,  with Q = Σ⁻¹ ∘ mean(zzᵀ)

For independent columns that gives g = 1.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from sklearn.utils.extmath import randomized_svd

from .._solvers import FactorModel, specific_variances
from .._utils import Array, single_thread_blas

# Σ has a factor for every three rows or columns, and at most this many.
_ROWS_PER_FACTOR, _MOST_FACTORS = 3, 40
# Unless the factors leave less than this share of a typical column's variance, the
# noise is as large as the error that could be mended.
_LITTLE_NOISE = 0.01
_TOLERANCE, _NEWTON_STEPS, _INNER_STEPS, _LONGEST_STEP = 1e-4, 20, 300, 0.5


def is_nearly_noiseless(reference: Array) -> bool:
    """Say whether a few factors explain nearly all of these standardised columns."""
    if min(reference.shape) < 2 * _ROWS_PER_FACTOR:
        return False
    return bool(np.median(_principal_model(reference).specific) < _LITTLE_NOISE)


def likeliest_gains(reference: Array, rows: Array) -> Array:
    """Return the gains, with a geometric mean of 1, by Newton's method."""
    model, gains = _principal_model(reference), np.ones(rows.shape[1])

    def times_q(vector: Array) -> Array:
        model.solve(scaled := rows * vector)
        return np.einsum("ij,ij->j", rows, scaled) / len(rows)

    def times_hessian(vector: Array) -> Array:
        return times_q(vector) + vector / gains**2

    hessian = LinearOperator((len(gains),) * 2, times_hessian, dtype=float)
    options = {"M": sparse.diags_array(model.specific), "maxiter": _INNER_STEPS}
    with single_thread_blas(len(rows)):
        for _ in range(_NEWTON_STEPS):
            downhill = 1 / gains - times_q(gains)
            step = cg(hessian, downhill, rtol=_TOLERANCE, **options)[0] / gains
            gains *= np.exp(step.clip(-_LONGEST_STEP, _LONGEST_STEP))
            if np.abs(step).max() < _TOLERANCE:
                break
    return gains / np.exp(np.log(gains).mean())


def _principal_model(reference: Array) -> FactorModel:
    count = min(min(reference.shape) // _ROWS_PER_FACTOR, _MOST_FACTORS)
    with single_thread_blas(min(reference.shape)):
        _, sizes, axes = randomized_svd(reference, count, n_iter=3, random_state=0)
    loadings = axes * sizes[:, None] / len(reference) ** 0.5
    return FactorModel(loadings, specific_variances(loadings))
