"""Checks of constructor arguments, with errors that list what is allowed."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any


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
