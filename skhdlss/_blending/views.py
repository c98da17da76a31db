"""The forms in which the rules see the table. No view looks at the labels.

Fitted views are stored in pickles, so their module and their fields must not change.
"""

from abc import ABC, abstractmethod
from copy import copy
from typing import Self

from .._data import Matrix, quantile_knots, rank_codes
from .._utils import Array


class View(ABC):
    """A function of each column. Its state is arrays with one entry a column, last."""

    name: str
    # Whether a column's spread depends on its units, and says nothing by itself.
    has_units = True

    def fit(self, rows: Matrix, weights: Array) -> Self:
        """Learn the view's state from the training rows, which have these weights."""
        return self

    @abstractmethod
    def transform(self, rows: Matrix) -> Matrix:
        """Return any rows in this view."""

    def fit_transform(self, rows: Matrix, weights: Array) -> Matrix:
        """Return the training rows about an origin that keeps their products exact."""
        return self.fit(rows, weights).transform(rows).centred(by_column=True)

    def take(self, columns: Array) -> Self:
        """Return the fitted view of some of the columns."""
        part = copy(self)
        vars(part).update({key: each[..., columns] for key, each in vars(self).items()})
        return part


class Values(View):
    """The values as they are."""

    name = "values"

    def transform(self, rows: Matrix) -> Matrix:
        return rows


class Ranks(View):
    """The place of each value among `knots`, at sixteen quantiles of its column."""

    name, has_units = "ranks", False

    def fit(self, rows: Matrix, weights: Array) -> Self:
        self.knots = rows.by_column(quantile_knots, weights)
        return self

    def transform(self, rows: Matrix) -> Matrix:
        return rows.mapped(rank_codes, by_column=[self.knots])

    def fit_transform(self, rows: Matrix, weights: Array) -> Matrix:
        return self.fit(rows, weights).transform(rows).stored()
