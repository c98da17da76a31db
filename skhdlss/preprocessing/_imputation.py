"""Infer unmeasured columns from measured ones, by ridge regression on complete rows.

Columns are standardised. With P the measured part of the complete rows and t one of
their other columns, a new row's measured part p gives the value pᵀPᵀ(PPᵀ + ρI)⁻¹t.
"""

import numpy as np

from .._data import wrap
from .._linalg import eigenpairs
from .._utils import Array

# Multiples of the mean eigenvalue: from a spectrum's exact fit to the column's mean.
_RIDGES = np.logspace(-8, 4, 13)


def infer_columns(measured: Array, targets: Array, new: Array) -> Array:
    """Return the new rows' targets, each by the ridge of least leave-one-out error."""
    if measured.shape[1] < len(measured):
        vectors, roots, _ = np.linalg.svd(measured, full_matrices=False)
        values = roots**2
    else:
        values, transposed = eigenpairs(wrap(measured).gram())
        values, vectors = values.clip(0), transposed.T
    ridges, rotated = _RIDGES * values.mean(), vectors.T @ targets
    errors = []
    for ridge in ridges:
        kept = vectors * (values / (values + ridge))
        leverages = 1 / len(measured) + np.vecdot(kept, vectors)
        deleted = (targets - kept @ rotated) / (1 - leverages[:, None])
        errors.append(np.einsum("ij,ij->j", deleted, deleted))
    rotated /= values[:, None] + ridges[np.argmin(errors, axis=0)]
    return np.linalg.multi_dot([new, measured.T, vectors, rotated])
