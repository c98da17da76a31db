"""Settings under which the outside solvers are accurate on normalised data."""

from typing import Any

SETTINGS: dict[str, dict[str, Any]] = {
    "clarabel": {
        "verbose": False,
        "max_threads": 1,
        "tol_gap_abs": 1e-12,
        "tol_gap_rel": 1e-12,
        "tol_feas": 1e-12,
    },
    "osqp": {
        "eps_abs": 1e-9,
        "eps_rel": 1e-9,
        "polishing": True,
        "raise_error": False,
        "max_iter": 20_000,
    },
}
