"""Reading the covariances that users give."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import linalg

from .._utils import Array, check_finite, check_vector
from ._covariance import Covariance, Dense, Diagonal, Factor


def check_variances(values: Any, name: str, n_features: int) -> Array:
    """Return one positive variance a feature; a single number stands for all."""
    if np.ndim(values) == 0:
        values = np.full(n_features, check_finite(values, name))
    variances = check_vector(values, name, n_features)
    if variances.min() <= 0:
        raise ValueError(
            f"The covariance is not positive definite: `{name}` holds the variance "
            f"{variances.min():g}. Give positive variances."
        )
    return variances


def check_covariance(value: Any, name: str, n_features: int) -> Covariance:
    """Read a population's covariance, variances, a matrix or a factor model."""
    if isinstance(value, Mapping):
        if set(value) != {"loadings", "specific_variances"}:
            raise ValueError(
                f"As a dict, `{name}` needs the keys 'loadings' and "
                f"'specific_variances'; got {list(value)}."
            )
        loadings = check_finite(value["loadings"], "loadings")
        if loadings.ndim not in (1, 2) or len(loadings) != n_features:
            raise ValueError(
                f"`loadings` must have shape ({n_features}, n_factors), one row a "
                f"feature; got {loadings.shape}."
            )
        key = "specific_variances"
        variances = check_variances(value[key], key, n_features)
        return Factor(loadings.reshape(n_features, -1), variances)
    given = value if isinstance(value, Covariance) else check_finite(value, name)
    if len(given.shape) < 2:
        return Diagonal(check_variances(given, name, n_features))
    if given.shape != (n_features, n_features):
        raise ValueError(
            f"`{name}` must have shape ({n_features}, {n_features}), one row and "
            f"column a feature; got {given.shape}."
        )
    if isinstance(given, Covariance):
        return given
    deviations = np.sqrt(check_variances(given.diagonal(), name, n_features))
    # Loose enough for a matrix that was computed in single precision.
    if np.any(np.abs(given - given.T) > 1e-5 * np.outer(deviations, deviations)):
        raise ValueError(f"`{name}` is not symmetric, so it is not a covariance.")
    try:
        return Dense((given + given.T) / 2)
    except linalg.LinAlgError as error:
        raise ValueError(
            f"`{name}` is not positive definite: its smallest eigenvalue is "
            f"{linalg.eigvalsh(given)[0]:.3g}. Add to its diagonal."
        ) from error
