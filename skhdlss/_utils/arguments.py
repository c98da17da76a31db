"""Checks of options, counts, numbers, vectors and seeds."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from .arrays import Array

Seed = int | np.random.Generator | np.random.RandomState | None


def check_parameter(
    name: str,
    value: Any,
    options: Collection[str | None] = (),
    *,
    integer_from: int | None = None,
    real_above: float | None = None,
) -> None:
    """Accept one of `options`, an integer from a minimum, or a real above a bound."""
    allowed = [repr(option) for option in options]
    if (value is None or isinstance(value, str)) and value in options:
        return
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if integer_from is not None:
        if is_number and isinstance(value, Integral) and int(value) >= integer_from:
            return
        allowed.append(f"an integer of at least {integer_from}")
    if real_above is not None:
        if is_number and real_above < float(value) < float("inf"):
            return
        allowed.append(f"a finite number above {real_above:g}")
    raise ValueError(f"`{name}` must be {' or '.join(allowed)}; got {value!r}.")


def check_count(value: Any, name: str, minimum: int = 1) -> int:
    """Return a whole number of at least `minimum` as an int."""
    check_parameter(name, value, integer_from=minimum)
    return int(value)


def check_number(
    value: Any,
    name: str,
    low: float = -np.inf,
    high: float = np.inf,
    ends: str = "()",
) -> float:
    """Return a number in an interval as a float; `ends` holds its two brackets."""
    number = float(value) if isinstance(value, Real) else np.nan
    above = number >= low if ends[0] == "[" else number > low
    below = number <= high if ends[1] == "]" else number < high
    if not (above and below):
        raise ValueError(
            f"`{name}` must be a number in {ends[0]}{low:g}, {high:g}{ends[1]}; "
            f"got {value!r}."
        )
    return number


def check_finite(values: Any, name: str) -> Array:
    """Return a float64 copy of an array of finite real numbers."""
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"The dtype is {array.dtype}.")
        array = array.astype(np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"`{name}` must be a dense array of real numbers; got {values!r:.80}."
        ) from error
    if not np.isfinite(array).all():
        raise ValueError(f"`{name}` holds NaN or infinity. Give finite numbers.")
    return array


def check_vector(values: Any, name: str, n_features: int | None = None) -> Array:
    """Return a flat float64 copy of a vector, a single row or a single column."""
    array = check_finite(values, name)
    if array.size == 0:
        raise ValueError(f"`{name}` is empty. Give at least one number.")
    if array.size != max(array.shape, default=0):
        raise ValueError(f"`{name}` must be a vector; got shape {array.shape}.")
    if n_features is not None and array.size != n_features:
        raise ValueError(
            f"`{name}` has {array.size} entries, but there are {n_features} "
            "features. Give one entry a feature."
        )
    return array.ravel()


def unit_vector(vector: Array, name: str) -> Array:
    """Scale a vector to length 1, without overflow or underflow."""
    largest = np.abs(vector).max()
    if largest == 0:
        raise ValueError(
            f"`{name}` has zero length, so it has no direction. Give a nonzero vector."
        )
    scaled = vector / largest
    return scaled / np.linalg.norm(scaled)


def make_rng(random_state: Seed) -> np.random.Generator:
    """Return a NumPy generator for any seed that scikit-learn or NumPy users hold."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31 - 1, size=4))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return np.random.default_rng(random_state)
    return np.random.default_rng(check_count(random_state, "random_state", 0))
