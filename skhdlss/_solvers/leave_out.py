"""Leave-one-out scores from a solver's final linear system.

Near its optimum each rule is a ridge regression, whose deleted residuals have a closed
form. That is exact for least squares, and one Newton step for the SVM and DWD.

Leaving a row out shrinks its class, which moves the boundary against it. A new row
would see that shift too, and the full fit does not have it, so it is removed.
"""

from collections.abc import Callable

import numpy as np

from .._data import Labels
from .._linalg import Changes, Space, is_outlying
from .._utils import Array
from .solution import shares_by_side


def ridge_leave_out(
    space: Space,
    signs: Array,
    scores: Array,
    ridge: Array,
    forces: Array,
    saturated: Array | bool = False,
) -> Callable[[Labels], Array]:
    """Return `Solution.leave_out` for a rule with this ridge and these forces."""

    def leave_out(labels: Labels) -> Array:
        sides = typical_sides(space, signs, labels)
        changes = space.leave_out(ridge, forces, sides, labels.groups)
        return scores + net_change(changes, labels, saturated)

    return leave_out


def typical_sides(space: Space, signs: Array, labels: Labels) -> Array:
    """Weight each side's rows to stand for its new ones, which outliers do not."""
    return shares_by_side(signs, labels.weights * np.where(space.outliers, 1e-30, 1.0))


def net_change(
    changes: Changes, labels: Labels, saturated: Array | bool = False
) -> Array:
    """Take from each row's change the mean shift of its class, or its own if erratic.

    In DWD a saturated row, below the knee, pulls with a fixed force that nothing may
    oppose. Its shift can be of any size, as can an outlier's.
    """
    shifts, erratic = changes.typical, np.zeros(len(labels.codes), dtype=bool)
    # A shift is a product of two terms that each grow with the row's distance.
    erratic[shifts != 0] = is_outlying(np.sqrt(np.abs(shifts[shifts != 0])))
    erratic |= saturated
    means = labels.reweighted(labels.weights * ~erratic).class_means(shifts[None])[0]
    return changes.own - np.where(erratic, shifts, means[labels.codes])
