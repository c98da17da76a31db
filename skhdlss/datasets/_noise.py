"""The kinds of noise: their parameters, their covariance and how rows are drawn."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from inspect import signature
from typing import Any

import numpy as np

from .._utils import Array, check_count, check_number, check_vector, row_blocks
from ._covariance import (
    Autoregressive,
    Banded,
    Block,
    Covariance,
    Diagonal,
    Factor,
    Paired,
)
from ._given import check_covariance, check_variances


@dataclass(frozen=True)
class Noise:
    """A distribution of rows with mean zero."""

    covariance: Covariance
    draw: Callable[[np.random.Generator, int], Array]
    is_gaussian: bool = False


def _normal(covariance: Covariance) -> Noise:
    return Noise(covariance, covariance.draw, is_gaussian=True)


def _gaussian(n_features: int, variance: float = 1.0) -> Noise:
    variance = check_number(variance, "variance", 0)
    return _normal(Diagonal(np.full(n_features, variance)))


def _diagonal(n_features: int, variances: Any = None) -> Noise:
    if variances is None:
        variances = 0.5 + (np.arange(n_features) + 0.5) / n_features
    return _normal(Diagonal(check_variances(variances, "variances", n_features)))


def _block(n_features: int, block_size: int = 10, rho: float = 0.5) -> Noise:
    block_size = min(check_count(block_size, "block_size"), n_features)
    rho = _check_correlation(rho, lowest=-1 / max(block_size - 1, 1))
    return _normal(Block(n_features, block_size, rho))


def _banded(n_features: int, correlations: Any = (0.5, 0.25)) -> Noise:
    correlations = check_vector(np.atleast_1d(correlations), "correlations")
    try:
        return _normal(Banded(n_features, correlations))
    except np.linalg.LinAlgError as error:
        raise ValueError(
            f"The covariance is not positive definite with `correlations="
            f"{correlations.tolist()}` and {n_features} features. Use weaker "
            "correlations: absolute values that sum to at most 0.5 always work."
        ) from error


def _ar1(n_features: int, rho: float = 0.5) -> Noise:
    return _normal(Autoregressive(n_features, _check_correlation(rho, lowest=-1)))


def _check_correlation(rho: float, lowest: float) -> float:
    rho = check_number(rho, "rho")
    if not lowest < rho < 1:
        raise ValueError(
            f"The covariance is not positive definite with `rho={rho:g}`. Use a "
            f"correlation strictly between {lowest:.4g} and 1."
        )
    return rho


def _factor(n_features: int, n_factors: int = 3, communality: float = 0.5) -> Noise:
    n_factors = check_count(n_factors, "n_factors")
    communality = check_number(communality, "communality", 0, 1, "[)")
    # The loadings are part of the population, so no seed may change them, and
    # RandomState's stream is the same in every version of NumPy.
    loadings = np.random.RandomState(0).standard_normal((n_features, n_factors))
    loadings *= np.sqrt(communality) / np.linalg.norm(loadings, axis=1, keepdims=True)
    return _normal(Factor(loadings, np.full(n_features, 1 - communality)))


def _quadratic(n_features: int) -> Noise:
    if n_features % 2:
        raise ValueError(
            "Quadratic noise pairs the features, so `n_features` must be even; got "
            f"{n_features}. Use {n_features + 1}."
        )
    return Noise(Paired(n_features), partial(_draw_quadratic, n_features))


def _draw_quadratic(n_features: int, rng: np.random.Generator, n_rows: int) -> Array:
    rows = np.empty((n_rows, n_features))
    half = n_features // 2
    for block in row_blocks(n_rows, n_features):
        normal = rng.standard_normal((block.stop - block.start, half))
        rows[block, :half] = normal
        normal *= normal + 1
        np.subtract(normal, 1, out=rows[block, half:])
    return rows


def _student_t(n_features: int, df: float = 5.0) -> Noise:
    df = check_number(df, "df", 2)
    draw = partial(_draw_student_t, n_features, df)
    return Noise(Diagonal(np.ones(n_features)), draw)


def _draw_student_t(
    n_features: int, df: float, rng: np.random.Generator, n_rows: int
) -> Array:
    rows = rng.standard_t(df, size=(n_rows, n_features))
    rows *= np.sqrt((df - 2) / df)
    return rows


_KINDS: dict[str, Callable[..., Noise]] = {
    "gaussian": _gaussian,
    "quadratic": _quadratic,
    "diagonal": _diagonal,
    "block": _block,
    "banded": _banded,
    "ar1": _ar1,
    "student_t": _student_t,
    "factor": _factor,
}


def make_noise(kind: Any, params: Mapping[str, Any] | None, n_features: int) -> Noise:
    """Build the noise that a name and its parameters, or a covariance, stand for."""
    params = {} if params is None else params
    if not isinstance(params, Mapping):
        raise ValueError(f"`noise_params` must be a dict or None; got {params!r}.")
    if not isinstance(kind, str):
        if params:
            raise ValueError(
                f"A given covariance takes no `noise_params`; got {list(params)}."
            )
        return _normal(check_covariance(kind, "noise", n_features))
    if kind not in _KINDS:
        raise ValueError(
            f"`noise` must be one of {list(_KINDS)} or a covariance; got {kind!r}."
        )
    known = list(signature(_KINDS[kind]).parameters)[1:]
    if unknown := [name for name in params if name not in known]:
        raise ValueError(
            f"`noise_params` holds {unknown}, but {kind!r} noise takes "
            f"{known or 'no parameters'}."
        )
    return _KINDS[kind](n_features, **params)
