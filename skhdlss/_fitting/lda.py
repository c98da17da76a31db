"""Linear discriminant analysis, with a diagonal or a factor-model covariance."""

from dataclasses import dataclass

from .. import _solvers
from .._data import Labels, Matrix
from .._linalg import Residuals, RowParts, summarise
from .._solvers import Components, Discriminant, FactorModel
from .._utils import Array, check_parameter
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
        n_factors, n_rows = self.n_factors, labels.weights.sum()
        check_parameter("n_factors", n_factors, ["auto"], integer_from=0)
        if isinstance(n_factors, str):
            return None
        needed = n_factors + labels.n_classes + 1
        if n_factors and n_rows < needed * (1 - 1e-9):
            raise ValueError(
                f"`n_factors={n_factors}` needs at least {needed} rows; got "
                f"{n_rows:g}. Use fewer factors or `n_factors='auto'`."
            )
        return n_factors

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
    if len(problem.folds.weights) == 1:
        return None
    if not start.n_factors:
        return DiagonalDiscriminant().solve(problem).refits
    if problem.plan.selection or start.correlations is not None:
        return list(FactorDiscriminant(start.n_factors).refits(problem))
    return [Refit(*each) for each in _solvers.score_factor_folds(start, problem.folds)]
