"""The second-kind error bound, and the number of columns that minimises it.

For the top m columns the bound needs s = ΔᵀΣ_R⁻¹Δ, and the trace γ and the largest
eigenvalue of the whitened residuals' covariance. A factor model is fitted once, to all
columns; its rows for the top m are then their working covariance Σ_R.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.linalg import eigvalsh

from .._data import Labels, Matrix
from .._linalg import ColumnSummary, Residuals, eigenpairs, whiten
from .._utils import Array
from .factor_model import FactorModel, find_components, fit_factor_model
from .ranking import top_columns

_EVERY_COUNT_UP_TO = 50
_GRID_RATIO = 1.5
# The relative error in a correlation. Dividing by a specific variance magnifies it.
_ROUNDING = 1e-11


def second_kind_argument(
    separation: Array | float,
    trace: Array | float,
    largest_eigenvalue: Array | float,
    n_own: Array | float,
    n_other: Array | float,
) -> Array:
    """Return z such that 1 − Φ(z) bounds the error for a row of one class.

    z = (s + γ(1/n_other − 1/n_own)) / (2 √(λmax (s + γ(1/n_own + 1/n_other))))

    The rule is linear discriminant analysis with sample means and a working covariance
    Σ_R. The separation s is ΔᵀΣ_R⁻¹Δ; the trace γ and λmax are those of Σ_R⁻¹Σ. The
    bound is asymptotic, and an upper bound only while z is positive.
    """
    shift = trace * (1 / n_other - 1 / n_own)
    noise = trace * (1 / n_other + 1 / n_own)
    spread = np.sqrt(largest_eigenvalue * (separation + noise))
    return np.asarray((separation + shift) / (2 * spread))


def counts_by_bound(
    matrix: Matrix, labels: Labels, summary: ColumnSummary, n_factors: int | None
) -> list[int]:
    """Return the best number of columns for each score's class against the rest.

    The classes share one pass over the matrix, and one fetch of their best columns.
    """
    orders = [top_columns(ratios, matrix.shape[1]) for ratios in summary.ratios[0]]
    matrix = matrix.prefetched_among(np.transpose(orders).ravel())
    searches, components = [], []
    for code, (signs, order) in enumerate(zip(labels.signs, orders, strict=True)):
        moments = summary if labels.n_classes == 2 else summary.against_rest(code)
        sides = Labels(1 * (signs > 0), labels.weights, np.arange(2))
        residuals = Residuals.standardised(matrix, sides, moments)
        searches.append((n_factors, residuals, moments, order))
        components.append(_leading_component(residuals, order))
    alongs = matrix.combine(np.array(components))
    return [_best_count(*search, alongs[code]) for code, search in enumerate(searches)]


def _best_count(
    n_factors: int | None,
    residuals: Residuals,
    summary: ColumnSummary,
    order: Array,
    along: Array,
) -> int:
    """Search the counts of a two-class problem. Of equal ones, the smallest wins."""
    sizes = sorted(summary.counts)
    grid = candidate_counts(int(np.count_nonzero(summary.precisions)))
    model = fit_factor_model(find_components(residuals, n_factors))
    differences = (summary.means[1] - summary.means[0]) * np.sqrt(summary.precisions)
    separations = _separations(model, differences, order, grid)

    def merits(largest: Array) -> Array:
        """Return the argument of Φ for the class that fares worse, the smaller one."""
        return second_kind_argument(separations, traces, largest, *sizes)

    traces, largest = grid.astype(np.float64), np.ones(len(grid))
    if is_diagonal := not len(model.loadings):
        largest = _eigenvalue_floors(residuals, along, order, grid)
    for i, spectrum in enumerate(_spectra(residuals, model, order, grid), 1):
        traces[i - 1], largest[i - 1] = spectrum
        if is_diagonal and _EVERY_COUNT_UP_TO <= i < len(grid):
            # Stop when no larger count could win even at its least eigenvalue.
            ceilings = merits(np.maximum.accumulate(largest))
            if max(ceilings[i:].max(), 0.0) < ceilings[:i].max():
                break
    found = merits(largest)[:i]
    slack = abs(found.max()) * _ROUNDING / model.specific.min()
    return int(grid[np.argmax(found >= found.max() - slack)])


def candidate_counts(n_columns: int) -> Array:
    """Return every count up to 50, then a geometric grid that ends at `n_columns`."""
    counts = list(range(1, max(1, min(n_columns, _EVERY_COUNT_UP_TO)) + 1))
    while counts[-1] < n_columns:
        counts.append(min(n_columns, int(counts[-1] * _GRID_RATIO)))
    return np.array(counts)


def _separations(
    model: FactorModel, differences: Array, order: Array, grid: Array
) -> Array:
    """Return ΔᵀΣ_R⁻¹Δ on the top columns for each count, by Woodbury's identity."""
    roots = np.sqrt(model.specific[order])
    whitened = differences[order] / roots
    totals = np.cumsum(whitened**2)[grid - 1]
    if len(model.loadings):
        core, overlap = np.eye(len(model.loadings)), np.zeros(len(model.loadings))
        for i, cut in enumerate(map(slice, np.r_[0, grid[:-1]], grid, strict=True)):
            loadings = model.loadings[:, order[cut]] / roots[cut]
            core += loadings @ loadings.T
            overlap += loadings @ whitened[cut]
            totals[i] -= overlap @ np.linalg.solve(core, overlap)
    return totals


def _leading_component(residuals: Residuals, order: Array) -> Array:
    """Return the first few columns' leading component, as a combination of rows."""
    head = residuals.take(order[:_EVERY_COUNT_UP_TO])
    component = head.project(eigenpairs(head.correlations(), 1)[1][0])
    return residuals.on_rows(component / (np.linalg.norm(component) or 1.0))


def _eigenvalue_floors(
    residuals: Residuals, along: Array, order: Array, grid: Array
) -> Array:
    """Bound the largest eigenvalue of the top columns' correlations from below.

    It is at least the mean eigenvalue, and at least the variance along any unit
    vector; `along` holds each column's product with one.
    """
    along = np.cumsum((along * residuals.scales)[order] ** 2)[grid - 1]
    mean = np.cumsum(residuals.scales[order] > 0)[grid - 1] / max(residuals.freedom, 1)
    return np.maximum(np.maximum(along, mean), 1.0)


def _spectra(
    residuals: Residuals, model: FactorModel, order: Array, grid: Array
) -> Iterator[tuple[float, float]]:
    """Yield γ and the largest eigenvalue for each count, on the smaller side."""
    n_rows = residuals.matrix.shape[0]
    few = grid[grid <= max(n_rows, _EVERY_COUNT_UP_TO)]
    # A column that is constant within classes counts as noise of its own.
    constant = np.r_[0, np.cumsum(residuals.scales[order] == 0)]

    def spectrum(products: Array, count: int) -> tuple[float, float]:
        trace = np.trace(products) + constant[count]
        is_small = count <= _EVERY_COUNT_UP_TO  # All its eigenvalues are then quicker.
        values = eigvalsh(products) if is_small else eigenpairs(products, 1)[0]
        return trace, max(values[-1], trace / count)

    head = order[: few[-1]]
    whitened, loadings = residuals.take(head).correlations(), model.loadings[:, head]
    if len(loadings):
        assumed = loadings.T @ loadings + np.diag(model.specific[head])
        whitened = whiten(whitened, assumed)
    for count in few:
        yield spectrum(whitened[:count, :count], count)
    if len(few) == len(grid):
        return

    gram, core = np.zeros((n_rows, n_rows)), np.eye(len(model.loadings))
    cross = np.zeros((len(model.loadings), n_rows))
    for start, count in pairwise([0, *grid[len(few) :]]):
        columns = np.sort(order[start:count])
        scales = model.specific[columns] ** -0.5
        added = residuals.take(columns, scales)
        gram += added.gram()
        if not len(core):
            yield spectrum(gram, count)
            continue
        loadings = model.loadings[:, columns] * scales
        core += loadings @ loadings.T
        cross += added.project(loadings)
        yield spectrum(gram - cross.T @ np.linalg.solve(core, cross), count)
