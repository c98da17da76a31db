"""The base of the classifiers that depend on the rows only through inner products."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import Tags

from .._arguments import check_number, check_parameter
from .._data import Matrix, widen
from .._folds import Folds, make_folds
from .._sample import Labels, Sample
from .._selection import select_columns
from .._solvers.leave_out import has_closed_form, leave_one_out
from .._solvers.solution import Solution
from .._solvers.spaces import CoordinateSpace, GramSpace, Space
from .._typing import Array
from ._base import BaseClassifier
from ._calibration import Scores
from ._geometry import Geometry, linear_geometry
from ._kernels import kernel_products, kernel_space, resolve_gamma

# One solution a score column.
Rule = list[Solution]


class GeometricClassifier(BaseClassifier):
    """A subclass solves its problem on a `Space`; kernels and folds happen here."""

    def __init__(
        self,
        *,
        intercept_rule: str = "standard",
        priors: str | ArrayLike = "uniform",
        selection: int | str | None = None,
        cv: Any = None,
        kernel: str | Callable[..., Any] = "linear",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
    ) -> None:
        self.intercept_rule = intercept_rule
        self.priors = priors
        self.selection = selection
        self.cv = cv
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0

    def _solve(self, space: Space, labels: Labels) -> Rule:
        """Solve the method's problem. This must not change the estimator."""
        raise NotImplementedError

    def _solve_candidates(self, space: Space, labels: Labels) -> list[Rule]:
        """Return the rules among which `_choose` picks."""
        return [self._solve(space, labels)]

    def _choose(self, rules: list[Rule], scores: list[Scores], sample: Sample) -> int:
        return 0

    def _record(self, rule: Rule, space: Space, sample: Sample) -> None:
        """Set the method's own attributes from the chosen rule."""

    def _map(self, function: Callable[[int], Any], tasks: Iterable[int]) -> list[Any]:
        return [function(task) for task in tasks]

    def _linear_geometry(self, rows: Matrix, weights: Array) -> Geometry:
        return linear_geometry(rows, weights)

    def _square_side(self, n_rows: int, n_columns: int) -> int:
        if self.kernel != "linear":
            return n_rows
        return super()._square_side(n_rows, n_columns)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if not callable(self.kernel):
            check_parameter(
                "kernel", self.kernel, ["linear", "precomputed", "rbf", "poly"]
            )
        check_parameter("gamma", self.gamma, ["scale", "auto"], real_above=0)
        check_parameter("degree", self.degree, integer_from=1)
        check_number(self.coef0, "coef0")
        if self.kernel == "precomputed" and self.selection is not None:
            raise ValueError(
                "`selection` needs the features, which a precomputed kernel does not "
                "have. Use selection=None, or pass the features with another kernel."
            )

    def _fit_rule(self, matrix: Matrix, sample: Sample) -> tuple[Array, Scores]:
        labels, rows = sample.distinct, self._distinct_rows(matrix, sample)
        folds, masks, columns = None, None, None
        if (
            self.cv is not None
            or self.selection is not None
            or not has_closed_form(labels)
        ):
            folds = make_folds(
                self.cv, sample, needs_variances=self.selection is not None
            )
            if self.selection is not None:
                centred = rows.centred(by_column=True)
                masks = select_columns(centred, labels, folds, self.selection)[0]
                self.selected_features_ = columns = np.flatnonzero(masks[0])

        geometry = self._geometry(rows, labels, columns)
        with geometry.space.threads():
            candidates = self._rules(geometry.space, labels)
            if folds is None:
                held_out = [
                    sample.spread(leave_one_out(rule, labels), np.nan)
                    for rule in candidates
                ]
        if folds is not None:
            shape = (len(candidates), len(candidates[0]), len(labels.codes))
            refits = self._refit(geometry, rows, labels, folds, masks)
            held_out = list(
                folds.held_out(np.array([np.zeros(shape), *refits]), sample)
            )
        scores = [
            Scores(
                held,
                np.array([solution.scores for solution in rule]) @ labels.shares.T,
                folds.training_share if folds else 1.0,
            )
            for held, rule in zip(held_out, candidates, strict=True)
        ]
        best = self._choose(candidates, scores, sample)
        intercept = self._store(candidates[best], geometry, matrix, sample, columns)
        self._record(candidates[best], geometry.space, sample)
        return intercept, scores[best]

    def _rules(self, space: Space, labels: Labels) -> list[Rule]:
        rules = self._solve_candidates(space, labels)
        if space.is_point:  # Whatever the solver found is rounding error.
            return [[each.moved(0, 0) for each in rule] for rule in rules]
        return rules

    def _distinct_rows(self, matrix: Matrix, sample: Sample) -> Matrix:
        rows = sample.distinct_rows(matrix)
        if self.kernel != "precomputed":
            return rows
        matrix.check_finite()
        if matrix.shape[0] != matrix.shape[1]:
            raise ValueError(
                f"A precomputed kernel must be square; got shape {matrix.shape}."
            )
        return rows if rows is matrix else rows.take(sample.rows, 1)

    def _geometry(
        self, rows: Matrix, labels: Labels, columns: Array | None = None
    ) -> Geometry:
        """Make the space of the rows. One of weight 0 is in it but shapes nothing."""
        if columns is not None:
            rows = rows.take(columns, 1).cached()
        if self.kernel == "linear":
            return self._linear_geometry(rows, labels.weights)

        gamma = 1.0
        if self.kernel == "precomputed":
            products = rows.dense()
        else:
            rows.check_finite()
            gamma, values = (
                resolve_gamma(self.gamma, rows, labels.weights),
                rows.array(),
            )
            products = self._products(gamma, values, values)
            rows.require_finite(products)
        gram, dropped = kernel_space(products, labels.weights)
        return Geometry(gram, rows, products, gamma, dropped)

    def _products(self, gamma: float, new: Any, training: Any) -> Array:
        return kernel_products(
            self.kernel, gamma, self.degree, self.coef0, new, training
        )

    def _refit(
        self,
        full: Geometry,
        rows: Matrix,
        labels: Labels,
        folds: Folds,
        masks: Array | None,
    ) -> list[Array]:
        """Return each fold's scores, shape (n_candidates, n_columns, n_rows)."""
        # A fold needs a space of its own only if its columns or its kernel differ.
        shares_space = masks is None and (
            self.kernel not in ("rbf", "poly") or self.gamma != "scale"
        )

        def refit(fit: int) -> Array:
            space, fold = full.space, labels.reweighted(folds.weights[fit])
            if not shares_space:
                columns = None if masks is None else np.flatnonzero(masks[fit])
                space = self._geometry(rows, fold, columns).space
            return self._fold_scores(space, fold)

        return self._map(refit, range(1, len(folds.weights)))

    def _fold_scores(self, space: Space, fold: Labels) -> Array:
        """Solve on the rows of positive weight, and score all rows."""
        training = np.flatnonzero(fold.weights)
        with space.threads():
            rules = self._rules(space.take(training), fold.take(training))
        normals = np.array([each.normal for rule in rules for each in rule])
        intercepts = np.array([[each.intercept for each in rule] for rule in rules])
        projections = space.project(space.embed(normals, training))
        return projections.reshape(*intercepts.shape, -1) + intercepts[..., None]

    def _store(
        self,
        rule: Rule,
        geometry: Geometry,
        matrix: Matrix,
        sample: Sample,
        columns: Array | None,
    ) -> Array:
        """Set the attributes that score new rows, and return the intercepts."""
        space, rows = geometry.space, geometry.matrix
        normals = np.array([solution.normal for solution in rule])
        intercepts = np.array([solution.intercept for solution in rule])
        duals = np.array([solution.dual for solution in rule])
        if geometry.dropped is not None:
            duals -= duals @ geometry.dropped @ geometry.dropped.T
        # Copies of a row share its dual weight in proportion to their own weights.
        self.dual_coef_ = sample.spread(duals / sample.distinct.weights, 0.0)
        self.dual_coef_ *= sample.given.weights
        if isinstance(space, CoordinateSpace):
            self.coef_ = widen(normals, columns, matrix.shape[1])
            return intercepts - normals @ rows.origin

        # The intercepts are whatever gives one ordinary row the score that it has here.
        assert isinstance(space, GramSpace)
        anchor = int(np.argmin(space.outliers))
        anchor_scores = normals @ space.matrix[anchor] + intercepts
        if geometry.products is None:
            coef = rows.combine(duals)
            self.coef_ = widen(coef, columns, matrix.shape[1])
            return anchor_scores - coef @ rows.row(anchor)
        if self.kernel != "precomputed":
            values = (matrix if columns is None else matrix.take(columns, 1)).array()
            self.X_fit_ = (
                values.tocsr(copy=True) if sparse.issparse(values) else values.copy()
            )
            self.gamma_ = geometry.gamma
        return anchor_scores - duals @ geometry.products[anchor]

    def _project(self, matrix: Matrix) -> Array:
        if hasattr(self, "coef_"):
            return super()._project(matrix)
        if not hasattr(self, "X_fit_"):
            return matrix.project(self.dual_coef_)
        matrix.check_finite()
        if hasattr(self, "selected_features_"):
            matrix = matrix.take(self.selected_features_, 1)
        return (
            self.dual_coef_ @ self._products(self.gamma_, matrix.array(), self.X_fit_).T
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags
