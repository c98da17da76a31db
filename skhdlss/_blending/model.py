"""A fitted blend, and how it scores new rows."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .._data import COLUMNS, Matrix, wrap
from .._utils import Array, evenly
from .gaps import Gaps
from .levels import N_PROBES, Levels
from .prepared import Prepared
from .relevance import Table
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
    """A blend of the columns of `tables`, with each fold's scores of its test rows."""

    prepared: Prepared
    tables: dict[str, Table]
    mixture: Mixture
    coefs: dict[str, Array]
    intercepts: Array
    held_out: list[Array]
    softening: Softening | None = None

    def blend(self) -> Blend:
        """Keep what scores new rows."""
        views = {name: table.view for name, table in self.tables.items()}
        means = {name: table.means[-1] for name, table in self.tables.items()}
        steps = self.prepared.gaps, self.prepared.levels, self.softening
        return Blend(views, self.coefs, means, self.intercepts, *steps)

    def weights_per_sd(self) -> Array:
        """Return what one standard deviation in every view adds to each score."""
        tables = self.tables.items()
        return np.sum([self.coefs[k] * table.deviations[0] for k, table in tables], 0)

    def scaled(self, factors: Array) -> Self:
        """Multiply the scores of the full fit and of each fold by its own factor."""
        coefs = {name: factors[0] * coef for name, coef in self.coefs.items()}
        held_out = list(map(np.multiply, factors[1:], self.held_out, strict=True))
        intercepts = factors[0] * self.intercepts
        return replace(self, coefs=coefs, intercepts=intercepts, held_out=held_out)

    def softened(self, weights: Array, tested: Array) -> Self:
        """Soften the blend and its held-out scores."""
        table = self.tables["values"]
        if not (places := evenly(np.flatnonzero(table.deviations[0]), N_PROBES)).size:
            return self
        probes = self.prepared.rows.take(table.columns[places], COLUMNS).cached()
        softening, divisors = fit_softening(probes, places, weights)
        pairs = zip(self.held_out, tested[1:], strict=True)
        held_out = [scores / divisors[is_tested] for scores, is_tested in pairs]
        return replace(self, softening=softening, held_out=held_out)
