"""Choose among the candidates of a rule by their held-out scores."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .._solvers import Settings
from .._utils import Array
from .geometric import SpaceFit, SpaceRule
from .held_out import held_out_scores
from .problem import Problem, Rule

# Merits that agree to this share are equal but for the solvers' tolerance.
_TIE = 1e-7


@dataclass(frozen=True, kw_only=True)
class TunedFit(SpaceFit):
    """The best candidate, its place, and all knees and merits."""

    best: int
    knees: Array
    merits: Array


@dataclass(frozen=True)
class Tuned(Rule):
    """The first of the best candidates of a path.

    `merit` takes a candidate and its held-out scores. `longer_path` takes over if the
    last candidate is still held back by its penalty.
    """

    path: SpaceRule
    merit: Callable[[SpaceFit, Array], float]
    settings: Settings
    longer_path: SpaceRule | None = None
    has_closed_form = is_tuned = True

    def solve(self, problem: Problem, fold: int = 0) -> TunedFit:
        path = self.path.solve(problem)
        candidates = path.solution.parts
        if self.longer_path and candidates[-1].is_penalised:
            return replace(self, path=self.longer_path, longer_path=None).solve(problem)
        held_out = np.split(held_out_scores(problem, path, self.path), len(candidates))
        fits = [replace(path, solution=solution) for solution in candidates]
        merits = np.array(list(map(self.merit, fits, held_out, strict=True)))
        best = round(2 / 3 * (len(fits) - 1))  # If no candidate can be judged.
        if not np.isnan(merits).all():
            top = np.nanmax(merits)
            best = int(np.argmax(merits >= top - _TIE * abs(top)))
        knees = np.array([solution.knee for solution in candidates])
        fit = problem, path.space, path.labels, candidates[best], held_out[best]
        return TunedFit(*fit, best=best, knees=knees, merits=merits)
