"""A fitted blend, and how it scores new rows."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from .._data import COLUMNS, Matrix, wrap
from .._utils import Array
from .gaps import Gaps
from .levels import Levels
from .prepared import Prepared
from .shares import Mixture
from .softening import Softening, fit_softening
from .views import View


@dataclass(frozen=True)
class Blend:
    """One array of coefficients for each view. Pickles store it.

    Attributes
    ----------
    coefs : (n_scores, n_columns) for each view.
    means : (n_columns,) for each view, the mean of the training rows.
    intercepts : (n_scores, n_batches + 1). The last is for a row of no known batch.
    """

    views: dict[str, View]
    coefs: dict[str, Array]
    means: dict[str, Array]
    intercepts: Array
    gaps: Gaps | None
    levels: Levels | None = None
    softening: Softening | None = None

    def scores(self, rows: Matrix, batches: Array) -> Array:
        """Score rows as users give them, each by itself: (n_scores, n_rows)."""
        scores, given = self.intercepts[:, batches], rows
        has_gaps = not np.isfinite(rows.project(np.ones(rows.shape[1]))).all()
        if has_gaps:
            given.check_finite(allow_nan=self.gaps is not None)
        if self.levels is not None:
            rows = self.levels.remove(rows)
        if has_gaps and self.gaps is not None:
            rows, effects = self.gaps.fill(rows), self._scores_of(self.gaps.fills)
            scores -= self.gaps.absences(given).project(effects)
        for name, view in self.views.items():
            scores += view.transform(rows).project(self.coefs[name])
        given.require_finite(scores)
        return scores / self.softening.divisors(rows) if self.softening else scores

    def _scores_of(self, fills: Array) -> Array:
        """Return what each column's filling adds to the scores of an average row."""
        row = wrap(fills[None])
        terms = (
            self.coefs[name] * (view.transform(row).dense() - self.means[name])
            for name, view in self.views.items()
        )
        return sum(terms, np.zeros(1))


@dataclass(frozen=True)
class BlendFit:
    """A blend, and how it arose.

    Attributes
    ----------
    held_out : each fold's scores of the rows that it tests.
    deviations : the standard deviations of all the columns in each view.
    columns : those that the blend takes.
    """

    blend: Blend
    held_out: list[Array]
    mixture: Mixture
    deviations: dict[str, Array]
    prepared: Prepared
    columns: Any = field(default_factory=lambda: slice(None), kw_only=True)

    def weights_per_sd(self) -> Array:
        """Return what one standard deviation in every view adds to each score."""
        coefs = self.blend.coefs.items()
        return np.sum([coef * self.deviations[k][self.columns] for k, coef in coefs], 0)

    def scaled(self, factors: Array) -> Self:
        """Multiply the scores of the full fit and of each fold by its own factor."""
        coefs = {name: factors[0] * coef for name, coef in self.blend.coefs.items()}
        intercepts = factors[0] * self.blend.intercepts
        blend = replace(self.blend, coefs=coefs, intercepts=intercepts)
        held_out = list(map(np.multiply, factors[1:], self.held_out, strict=True))
        return replace(self, blend=blend, held_out=held_out)

    def spread(self) -> float:
        """Return the standard deviation of the held-out scores; 0 if there are none."""
        return float(np.hstack(self.held_out).std()) if self.held_out else 0.0

    def softened(self, weights: Array, tested: Array) -> Self:
        """Soften the blend and its held-out scores."""
        is_varying = self.deviations["values"][self.columns] > 0
        rows = self.prepared.rows.take(self.columns, COLUMNS)
        softening, divisors = fit_softening(rows, weights, is_varying)
        pairs = zip(self.held_out, tested[1:], strict=True)
        held_out = [scores / divisors[is_tested] for scores, is_tested in pairs]
        blend = replace(self.blend, softening=softening)
        return replace(self, blend=blend, held_out=held_out)
