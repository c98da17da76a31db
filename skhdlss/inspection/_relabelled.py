"""The scores of a model under many labellings, by the cheapest exact route.

A route takes the estimator, its data, the rows, whether held-out scores are wanted,
and the labellings. It returns one row of scores for each labelling: held-out scores,
or the training rows' projections on the unit normal.
"""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from .._classifiers._dwd_cv import DWDCV
from .._classifiers._mean_difference import MeanDifference
from .._data import read_matrix
from .._sample import Labels
from .._solvers.leave_out import has_closed_form, leave_one_out
from .._solvers.spaces import GramSpace, Space
from .._threads import small_algebra
from .._typing import Array
from ._models import refit, rule_input, rule_scores
from ._rows import Rows
from ._scores import held_out_scores
from ._spaces import as_precomputed, shared_geometry
from ._statistics import contrasts

_PRODUCT_SIZE = 2**20  # Entries in the largest result of one matrix product.


class Route(NamedTuple):
    """A route, its first two arguments, and how many labellings make a task."""

    function: Callable[[Any, Any, Rows, bool, Array], Array]
    estimator: Any
    data: Any
    batch_size: int


def choose_route(estimator: Any, X: Any, rows: Rows, held_out: bool) -> Route:
    """Pick the route for a clone that has passed a real fit, and may be changed."""
    geometry = shared_geometry(estimator, X)
    if geometry is None:
        return Route(_by_refits, estimator, X, 5)
    space = geometry.space
    if type(estimator) is MeanDifference and not held_out:
        is_gram = isinstance(space, GramSpace)
        width = space.n_rows if is_gram else max(geometry.matrix.shape)
        return Route(_by_product, estimator, space, max(1, _PRODUCT_SIZE // width))
    if not _needs_folds(estimator, rows, held_out):
        estimator.classes_ = rows.classes  # A dict of class weights is read by label.
        return Route(_by_solves, estimator, space, 25)
    if isinstance(space, GramSpace):
        return Route(_by_refits, *as_precomputed(estimator, space, rows), 5)
    return Route(_by_refits, estimator, X, 5)


def _needs_folds(estimator: Any, rows: Rows, held_out: bool) -> bool:
    """Say whether the scores may depend on more than one solve."""
    if type(estimator) is DWDCV or estimator.cv is not None:
        return True
    # Under some labelling, copies could tie, or join groups too large to leave out.
    return held_out and (
        rows.has_copies or not has_closed_form(rows.sample(rows.codes).distinct)
    )


def _by_product(
    estimator: Any, space: Space, rows: Rows, held_out: bool, labellings: Array
) -> Array:
    duals = contrasts(labellings == 1)
    scores = space.project(space.combine(duals))
    return _per_unit_length(scores, np.vecdot(scores, duals), duals, space.resolution)


def _by_solves(
    estimator: Any, space: Space, rows: Rows, held_out: bool, labellings: Array
) -> Array:
    scores = np.empty(labellings.shape)
    has_copies, ones = rows.has_copies, np.ones(space.n_rows)
    with small_algebra(space.n_rows):
        for row, codes in zip(scores, labellings.astype(np.intp), strict=True):
            distinct, labels = space, Labels(codes, ones, 2, rows.groups)
            positions: Array | slice = slice(None)
            if has_copies:
                sample = rows.sample(codes)
                distinct, labels = space.take(sample.rows), sample.distinct
                positions = sample.positions
            (solution,) = estimator._solve(distinct, labels)
            if solution.gap > getattr(estimator, "tol", np.inf):
                warnings.warn(
                    f"A refit left a relative duality gap above tol={estimator.tol:g}. "
                    "Standardise the columns, or raise `max_iter` or `tol`.",
                    ConvergenceWarning,
                    stacklevel=1,
                )
            if held_out:
                row[:] = leave_one_out([solution], labels)[0, positions]
            else:
                row[:] = _per_unit_length(
                    distinct.project(solution.normal)[positions],
                    distinct.inner(solution.normal, solution.normal),
                    solution.dual,
                    space.resolution,
                )
    return scores


def _by_refits(
    estimator: Any, X: Any, rows: Rows, held_out: bool, labellings: Array
) -> Array:
    if held_out:
        return np.vstack(
            [held_out_scores(estimator, X, rows, codes) for codes in labellings]
        )
    fits = (refit(estimator, X, rows.classes[each], rows.groups) for each in labellings)
    return np.array([_unit_projections(fitted, X) for fitted in fits])


def _unit_projections(fitted: Any, X: Any) -> Array:
    if getattr(fitted, "kernel", None) == "precomputed":
        dual = fitted.dual_coef_[0]
        scores = dual @ X
        return _per_unit_length(scores, scores @ dual, dual, 1e-15 * X.trace())
    weights = rule_scores(fitted)[0].weights
    scores = read_matrix(rule_input(fitted, X)).centred().project(weights)
    return scores / (np.linalg.norm(weights) or np.inf)


def _per_unit_length(
    scores: Array, squared_lengths: Array, duals: Array, resolution: float
) -> Array:
    """Divide scores by their normal's length; a normal of rounding error gives 0."""
    is_real = squared_lengths > resolution * np.vecdot(duals, duals)
    return scores / np.sqrt(np.where(is_real, squared_lengths, np.inf))[..., None]
