"""Families of ridge rules: their held-out scores, and their sum.

Fold 0 is the full fit. Arrays about rules have the leading axes (view, family, ridge).
"""

from collections.abc import Callable, Iterable
from itertools import product
from typing import NamedTuple

import numpy as np

from .._data import ROWS
from .._linalg import RidgeProblem
from .._utils import Array
from .design import Design
from .relevance import Table
from .shares import Merits, Mixture, judge_rules


class Family(NamedTuple):
    """Rules that differ only in their ridge. `columns` are those of the problem."""

    problem: RidgeProblem
    columns: Array | slice
    weights: Array | None
    ridges: Array


# Given a view's name and a fold, it yields the families that the fold fits in the view.
Families = Callable[[str, int], Iterable[Family]]


class Trial(NamedTuple):
    """Some families, and how they fared in the folds.

    `scores` has each fold's scores of the judged rows that it tests, in the shape
    (n_views, n_families, n_ridges, n_scores, n_rows).
    """

    families: Families
    tables: dict[str, Table]
    design: Design
    is_judged: Array
    scores: list[Array]
    merits: list[Merits]


def try_rules(
    families: Families,
    tables: dict[str, Table],
    design: Design,
    n_families: int,
    n_ridges: int,
) -> Trial:
    """Score and judge the rules. Each view has `n_families` families."""
    shape, folds = (len(tables), n_families, n_ridges), range(1, len(design.targets))
    is_judged = design.judged_rows(int(np.prod(shape)))

    def score(fold: int, view: str) -> Array:
        rows = np.flatnonzero(design.folds.tested[fold] & is_judged)
        return np.array(
            [f.problem.scores(f.ridges, f.weights, rows) for f in families(view, fold)]
        )

    found = design.run(score, list(product(folds, tables)), "Folds")
    scores = [np.array([found.pop(0) for _ in tables]) for _ in folds]
    merits = judge_rules(scores, shape, design, is_judged)
    return Trial(families, tables, design, is_judged, scores, merits)


def sum_rules(
    trial: Trial, fold: int, mixture: Mixture
) -> tuple[dict[str, Array], Array]:
    """Fit and add up a fold's rules: each view's coefficients, and the intercepts."""
    tables, targets = trial.tables, trial.design.targets[fold]

    def add_up(view: str, factors: Array) -> Array:
        coef = np.zeros((len(targets.values), tables[view].rows.shape[1]))
        for family, mix in zip(trial.families(view, fold), factors, strict=True):
            if (used := np.flatnonzero(mix)).size:
                options = family.ridges[used], family.weights, mix[used]
                coef[:, family.columns] += family.problem.coefficients(*options)
        return mixture.decoder @ coef

    tasks = list(zip(tables, mixture.factors, strict=True))
    coefs = dict(zip(tables, trial.design.run(add_up, tasks), strict=True))
    intercepts = mixture.intercepts(targets)
    for view, table in tables.items():
        means = table.means
        if fold:
            means = table.rows.combine(targets.averaging) + table.rows.origin
        intercepts -= coefs[view] @ means.T
    return coefs, intercepts


def blend_folds(trial: Trial, mixtures: list[Mixture]) -> list[Array]:
    """Score the rows that each fold tests by its own mixture, (n_scores, n_rows)."""
    blended, design = [], trial.design
    for fold, kept in enumerate(trial.scores, 1):
        rows, mixture = np.flatnonzero(design.folds.tested[fold]), mixtures[fold]
        if kept.shape[-1] == len(rows):
            blended.append(mixture.blend(kept, design.targets[fold], rows))
            continue
        # There were too many scores to keep them all.
        coefs, total = sum_rules(trial, fold, mixture)
        total = total[:, design.batches[rows]]
        for view, coef in coefs.items():
            tested = trial.tables[view].rows.take(rows, ROWS)
            total = total + tested.project(coef) + (coef @ tested.origin)[:, None]
        blended.append(total)
    return blended
