"""The rules of `SignatureClassifier`: recursive elimination, and then a blend."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from .._data import Matrix
from .._fitting import by_row, predicted_codes
from .._linalg import ridge_problem
from .._solvers import top_columns
from .._utils import Array
from .design import Design
from .model import BlendFit
from .prepared import prepare
from .relevance import Table
from .rules import Family, Trial, blend_folds, sum_rules, try_rules
from .shares import Merits, Mixture
from .views import View

# The sizes that are judged, besides the one asked for.
_SIZES = 1, 2, 3, 5, 10, 20, 50, 100
# Elimination starts from the most relevant columns: this many, or four times the
# largest size. It drops half at a time down to the second number, and then a third.
_CANDIDATES, _CAREFUL_FROM, _KEPT = 1000, 160, 2 / 3
# Multiples of the mean eigenvalue of the chosen columns.
_RIDGES = np.array([1e-5, 1e-3, 0.03, 0.3, 3])
# Even the least relevant of the chosen columns has a little weight.
_LEAST_RELEVANCE = 1e-6
# A normalised signature gives one column in five to references, but no more than four.
_REFERENCE_SHARE, _MOST_REFERENCES = 0.2, 4


class _Search(NamedTuple):
    """A way to eliminate. Without its own view, it uses the values."""

    view: str
    relevance_power: float
    ridge: float


# The first suits markers that each tell the classes apart. The second also keeps
# columns that only cancel the noise of others, as in spectra. It fits noise more
# readily, so it must win by a standard error.
_SEARCHES = _Search("ranks", 1.0, 3.0), _Search("values", 0.5, 0.003)


class Choice(NamedTuple):
    """How a signature was chosen. `SignatureClassifier` documents each field."""

    is_reference: Array
    fold_shares: Array
    profiles: Array
    sizes: Array
    errors: Array
    error_bars: Array
    losses: Array
    standard_errors: Array


def fit_signature(
    rows: Matrix,
    views: Sequence[View],
    design: Design,
    normalize: bool | str,
    size: int | None,
) -> tuple[BlendFit, Choice]:
    """Choose `size` columns; or with None, the fewest that do about as well as any."""
    room = min(size or _SIZES[-1], rows.shape[1])
    count = min(int(_REFERENCE_SHARE * room), _MOST_REFERENCES)
    count = max(count, normalize is True and room > 1)
    prepared = prepare(rows, design.labels, normalize, count)
    levels, tables = prepared.levels, design.tables(prepared.rows, views)
    references = np.empty(0, dtype=np.intp) if levels is None else levels.references
    for table in tables.values():
        table.relevance[:, references] = -1  # They are no candidates.
    all_sizes = np.unique(np.minimum([*_SIZES, size or 1], rows.shape[1]))
    all_sizes = all_sizes[all_sizes > len(references)]
    sizes = all_sizes - len(references)
    searches = [s if s.view in tables else s._replace(view="values") for s in _SEARCHES]
    count = min(max(_CANDIDATES, 4 * int(sizes[-1])), rows.shape[1] - len(references))
    pools = [tables[search.view].pool(count) for search in searches]
    pooled = np.union1d(np.concatenate(pools), references)
    # From here on, columns are places among these.
    tables = {view: table.take(pooled) for view, table in tables.items()}
    references = pooled.searchsorted(references)

    def eliminate(fold: int, search: _Search) -> list[Array]:
        columns = (table := tables[search.view]).candidates(count, fold)
        return _eliminate(table, design, fold, search, columns, sizes)

    tasks = list(product(range(len(design.targets)), searches))
    chosen = dict(zip(tasks, design.run(eliminate, tasks, "Searches"), strict=True))

    def families(view: str, fold: int) -> Iterator[Family]:
        table, targets = tables[view], design.targets[fold]
        for search in searches:
            largest = chosen[fold, search][-1]
            problem = ridge_problem(table.take(largest).rows, targets)
            for columns in chosen[fold, search]:
                weights = _weights(table, fold, columns, 1, True)
                ridges = _RIDGES * max(1, problem.n_rows / len(columns))
                part = problem.take(largest.searchsorted(columns))
                yield Family(part, columns, weights, ridges)

    n_families = len(searches) * len(sizes)
    trial = try_rules(families, tables, design, n_families, len(_RIDGES))
    curves = [_size_curve(merits, len(sizes)) for merits in trial.merits]
    asked = None if size is None else int(np.sum(all_sizes <= size)) - 1
    places = [_choose_size(curve) if asked is None else asked for curve in curves]
    mixtures = list(map(_mixture, trial.merits, curves, places, strict=True))
    kept, *choices = (
        np.union1d(chosen[fold, searches[curves[fold].searches[at]]][at], references)
        for fold, at in enumerate(places)
    )
    coefs, intercepts = sum_rules(trial, 0, mixtures[0])
    coefs = {view: coef[:, kept] for view, coef in coefs.items()}
    panel = {view: table.take(kept) for view, table in tables.items()}
    prepared, held_out = prepared.take(pooled[kept]), blend_folds(trial, mixtures)
    fit = BlendFit(prepared, panel, mixtures[0], coefs, intercepts, held_out)

    is_chosen = [np.isin(kept, each) for each in choices] or [kept * np.nan]
    errors, bars = _size_errors(trial, curves)
    losses, standard_errors = np.where(trial.merits[0].n_rows, curves[0][1:], np.nan)
    return fit, Choice(
        is_reference=np.isin(kept, references),
        fold_shares=np.mean(is_chosen, axis=0),
        profiles=_profiles(fit, design),
        sizes=all_sizes,
        errors=errors,
        error_bars=bars,
        losses=losses,
        standard_errors=standard_errors,
    )


def _profiles(fit: BlendFit, design: Design) -> Array:
    """Return the standardised class means, in the view where a column weighs most."""
    shares, profiles, weights = design.labels.shares, [], []
    for view, table in fit.tables.items():
        values = table.rows.dense() + table.rows.origin - table.means[design.batches]
        means, scales = shares @ values, table.deviations[0]
        profiles.append((means - means.mean(axis=0)) / np.where(scales, scales, np.inf))
        weights.append(np.linalg.norm(fit.coefs[view], axis=0) * scales)
    return np.choose(np.argmax(weights, axis=0), profiles)


class _Curve(NamedTuple):
    """For each size: the better search, its held-out loss, and the standard error."""

    searches: Array
    losses: Array
    standard_errors: Array


def _size_curve(merits: Merits, n_sizes: int) -> _Curve:
    shape = len(merits.family_losses), -1, n_sizes  # By view, search and size.
    losses = merits.family_losses.reshape(shape)
    errors = merits.standard_errors.reshape(shape)
    handicapped = losses + errors * (np.arange(losses.shape[1]) > 0)[:, None]
    # In float32, losses that tie but for rounding do tie.
    best = handicapped.astype(np.float32).swapaxes(0, 1).reshape(-1, n_sizes).argmin(0)
    searches, views = np.divmod(best, len(losses))
    places = views, searches, np.arange(n_sizes)
    return _Curve(searches, losses[places], errors[places])


def _choose_size(curve: _Curve) -> int:
    """Return the place of the least size within a standard error of the best."""
    best = curve.losses.argmin()
    return int(np.argmax(curve.losses <= (curve.losses + curve.standard_errors)[best]))


def _mixture(merits: Merits, curve: _Curve, place: int) -> Mixture:
    """Mix the views' families for one size, from its better search."""
    family = curve.searches[place] * len(curve.searches) + place
    is_mixed = np.arange(merits.family_losses.shape[1]) == family
    return merits.mixture(np.where(is_mixed, 0, -np.inf))


def _size_errors(trial: Trial, curves: list[_Curve]) -> Array:
    """Return each size's balanced error, when no choice has seen the rows it tests."""
    design, is_judged, merits = trial.design, trial.is_judged, trial.merits
    n_sizes, tested = len(curves[0].searches), design.folds.tested & is_judged
    if not merits[0].n_rows:
        return np.full((2, n_sizes), np.nan)
    wrong = np.zeros((n_sizes, len(is_judged)))
    for (fold, found), place in product(enumerate(trial.scores, 1), range(n_sizes)):
        mixture, rows = _mixture(merits[fold], curves[fold], place), tested[fold]
        blended = by_row(mixture.blend(found, design.targets[fold], rows))
        wrong[place, rows] += predicted_codes(blended) != design.labels.codes[rows]
    labels = design.labels.take(is_judged)
    rates = labels.class_means(wrong[:, is_judged] / tested.sum(axis=0)[is_judged])
    counts = labels.counts * design.labels.independent_shares
    rates, counts = rates[:, counts > 0], counts[counts > 0]
    # Half a row is added to either side, so that no bar has length 0.
    smoothed = (rates * counts + 0.5) / (counts + 1)
    bars = np.sqrt(smoothed * (1 - smoothed) @ (1 / counts)) / len(counts)
    return np.array([rates.mean(axis=1), bars])


def _eliminate(
    table: Table,
    design: Design,
    fold: int,
    search: _Search,
    columns: Array,
    sizes: Array,
) -> list[Array]:
    """Drop the columns of least effect, and return those that are left at each size."""
    problem = ridge_problem(table.take(columns).rows, design.targets[fold])
    power, ridge, chosen = search.relevance_power, np.array([search.ridge]), []
    for size in sizes[::-1]:
        while (count := len(columns)) > size:
            weights = _weights(table, fold, columns, power, table.view.has_units)
            coef = problem.coefficients(ridge, weights, np.ones(1))
            effects = np.linalg.norm(coef, axis=0) * table.deviations[fold, columns]
            count = count // 2 if count > _CAREFUL_FROM else int(count * _KEPT)
            kept = np.sort(top_columns(effects.astype(np.float32), max(count, size)))
            columns, problem = columns[kept], problem.take(kept)
        chosen.append(columns)
    return chosen[::-1]


def _weights(
    table: Table, fold: int, columns: Array, power: float, standardise: bool
) -> Array:
    """Return a power of each column's relevance, over its variance if asked."""
    relevance = table.relevance[fold, columns].astype(float).clip(_LEAST_RELEVANCE)
    if not standardise:
        return relevance**power
    scales = table.deviations[fold, columns]
    return relevance**power / np.where(scales > 0, scales, np.inf) ** 2
