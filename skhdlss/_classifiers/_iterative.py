"""The base of the classifiers that have a choice of solvers."""

import warnings

from sklearn.exceptions import ConvergenceWarning

from .._arguments import check_parameter
from .._sample import Sample
from .._solvers.spaces import Space
from ._geometric import GeometricClassifier, Rule


class IterativeClassifier(GeometricClassifier):
    """A geometric classifier whose solver is judged by its duality gap."""

    solver: str
    tol: float
    max_iter: int

    _solvers: tuple[str, ...] = ("auto", "clarabel")

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_parameter("solver", self.solver, self._solvers)
        check_parameter("tol", self.tol, real_above=0)
        check_parameter("max_iter", self.max_iter, integer_from=1)

    def _record(self, rule: Rule, space: Space, sample: Sample) -> None:
        self.duality_gap_ = float(max(solution.gap for solution in rule))
        self.n_iter_ = max(solution.n_iter for solution in rule)
        used = {solution.solver for solution in rule}
        self.solver_ = "clarabel" if "clarabel" in used else used.pop()
        if self.duality_gap_ > self.tol:
            warnings.warn(
                f"The relative duality gap is {self.duality_gap_:.1e}, above "
                f"tol={self.tol:g}, with every solver that was tried. Standardise "
                "columns of very different scales, or raise `max_iter` or `tol`.",
                ConvergenceWarning,
                stacklevel=5,
            )
