"""Linear discriminant analysis, with a diagonal or a factor-model covariance."""

from dataclasses import dataclass

import numpy as np

from .. import _solvers
from .._data import Labels, Matrix
from .._linalg import Residuals, RowParts, summarise
from .._solvers import Components, Discriminant, FactorModel
from .._utils import Array
from .problem import Fit, Problem, Refit, Rule


@dataclass(frozen=True)
class DiscriminantFit(Fit):
    """A discriminant of `rows`, with its factors."""

    rows: Matrix
    rule: Discriminant
    refits: list[Refit] | None = None
    model: FactorModel | None = None

    def scores(self) -> Array:
        return self.rows.project(self.rule.coef) + self.rule.intercept[:, None]

    def at_means(self) -> Array:
        return self.rule.coef @ self.rule.means.T + self.rule.intercept[:, None]

    def hyperplanes(self) -> tuple[Array, Array]:
        return self.rule.coef, self.rule.intercept - self.rule.coef @ self.rows.origin


class DiagonalDiscriminant(Rule):
    """Naive Bayes LDA. The pass over X that fits it fits its folds too."""

    needs_square, needs_variances = False, True

    def solve(self, problem: Problem, fold: int = 0) -> DiscriminantFit:
        sample = problem.centred, problem.labels, problem.folds
        rule = _solvers.solve_diagonal(*sample, problem.masks)
        refits = [Refit(*each) for each in rule.folds]
        return DiscriminantFit(problem.kept(problem.centred, 0), rule, refits)


@dataclass(frozen=True)
class FactorDiscriminant(Rule):
    """Factor-model LDA.

    A fold keeps the number of factors and takes its own rows' principal components,
    with no further steps unless the columns are few: starting from the full fit's
    loadings would leak. If all folds have the same wide columns, it finds them in the
    full fit's Gram matrix, whose column scales are all that it learns of other rows.
    """

    n_factors: int | str
    needs_variances = True

    def bound_factors(self, labels: Labels) -> int | None:
        return _solvers.read_n_factors(self.n_factors, labels)

    def solve(self, problem: Problem, fold: int = 0) -> DiscriminantFit:
        rows, labels = problem.kept(problem.centred, fold), problem.labels_of(fold)
        n_factors = int(self.n_factors) if fold else self.bound_factors(labels)
        summary = summarise(rows, RowParts.whole(labels))
        residuals = Residuals.standardised(rows, labels, summary)
        start = _solvers.find_components(residuals, n_factors, is_fold=fold > 0)
        # The folds go first, so that only one fit's loadings are ever in memory.
        refits = None if fold else _refits(problem, start)
        model = _solvers.fit_factor_model(start, is_fold=fold > 0)
        rule = _solvers.factor_discriminant(summary, model)
        return DiscriminantFit(rows, rule, refits, model)


def _refits(problem: Problem, start: Components) -> list[Refit] | None:
    n_fits, n_factors = len(problem.folds.weights), start.n_factors
    if n_fits == 1:
        return None
    if not n_factors:
        return DiagonalDiscriminant().solve(problem).refits
    if problem.plan.selection or start.correlations is not None:
        return list(FactorDiscriminant(n_factors).refits(problem))
    combinations = np.zeros((n_fits, n_factors, len(start.vectors.T)))
    for fold in range(1, n_fits):
        residuals = start.residuals.reweighted(problem.labels_of(fold))
        components = _solvers.find_components(residuals, n_factors, is_fold=True)
        combinations[fold] = components.combinations(n_factors)
    sample = problem.centred, problem.labels, problem.folds
    return [Refit(*each) for each in _solvers.score_factor_folds(*sample, combinations)]
