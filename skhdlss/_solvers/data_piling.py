"""Maximal data piling: the least-squares fit of the labels that has least norm.

w ∝ (Σ sᵢ (xᵢ − x̄)(xᵢ − x̄)ᵀ)⁺ Δ
"""

import numpy as np

from .._data import Labels
from .._linalg import Space, fit_least_squares
from .._utils import Array
from .leave_out import net_change, typical_sides
from .solution import Solution

# The fit puts the class means 2R² apart, so a gap this small means that they coincide.
_NO_GAP = 1e-14


def solve_data_piling(space: Space, labels: Labels) -> Solution:
    """Fit ±1 for each score column; for two classes, put the class means at ±1."""
    signs = labels.signs
    fit = fit_least_squares(space, signs, labels)

    def leave_out(labels: Labels) -> Array:
        changes = (
            fit.leave_out(forces, typical_sides(space, side, labels), labels.groups)
            for forces, side in zip(fit.forces, signs, strict=True)
        )
        return fit.fitted + np.array([net_change(each, labels) for each in changes])

    def information() -> float:
        # With about as many features as rows, one direction that happens to have almost
        # no variance decides the rule and every deleted residual.
        return min(1.0, 2 * max(fit.system.freedom, 0.0) / space.n_rows)

    found = fit.normals, fit.intercepts, fit.fitted, fit.duals
    solution = Solution(*found, leave_out, information=information)
    if labels.n_classes > 2:
        return solution
    low, high = labels.class_means(fit.fitted)[0]
    factor = 2 / (high - low) if high - low > _NO_GAP else 0.0
    return solution.moved(-(low + high) / 2, factor)
