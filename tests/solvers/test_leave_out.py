"""Closed-form deletions on plain arrays, against real refits."""

import numpy as np
import pytest

from skhdlss import HardMarginSVM
from skhdlss._data import wrap
from skhdlss._linalg import row_space
from skhdlss._solvers import (
    Loss,
    Settings,
    leave_out,
    solve_dwd,
    solve_hard_margin,
    solve_mean_difference,
    solve_soft_margin,
)
from skhdlss._solvers.solution import shares_by_side
from tests.helpers import assert_close, classes
from tests.linalg.test_deletion import groupings, plain_labels, splits
from tests.populations import population


@groupings
@pytest.mark.parametrize("sizes", [[12, 18], [7, 9, 14]])
@pytest.mark.parametrize("n_columns", [5, 200])
def test_the_mean_difference_is_refitted_less_its_extra_noise(sizes, n_columns, groups):
    X, y = classes(sizes, n_columns, n_factors=2)
    units = np.arange(30) if groups is None else groups

    def distances(members):
        """To the mean without each row's group, less that mean's added variance."""
        own, inverse = np.unique(units[members], return_inverse=True)
        shares = np.bincount(inverse) / members.sum()
        centres = np.array([X[members & (units == g)].mean(axis=0) for g in own])
        scatter = shares @ ((centres - X[members].mean(axis=0)) ** 2).sum(axis=1)
        trace, found = scatter / (1 - shares @ shares), []
        for row, unit in zip(X, units, strict=True):
            rest = shares[own != unit] / shares[own != unit].sum()
            squared = ((row - X[members & (units != unit)].mean(axis=0)) ** 2).sum()
            found.append(squared - trace * (rest @ rest - shares @ shares))
        return np.array(found)

    sets = [y == code for code in range(len(sizes))]
    reference, *others = map(distances, sets if len(sizes) == 2 else [y >= 0, *sets])
    labels = plain_labels(y, groups)
    solution = solve_mean_difference(row_space(wrap(X)), labels, corrected=False)
    assert_close(solution.leave_out(labels), (reference - np.array(others)) / 2)


def svm(space, signs):
    return solve_hard_margin(space, signs, Settings(tol=1e-7))


def dwd(knee):
    return lambda space, signs: solve_dwd(
        space, Loss(signs, np.ones(len(signs)), knee, 1.0), Settings()
    )


def soft(space, signs):
    return solve_soft_margin(space, signs, np.full(len(signs), 5.0), Settings())


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize(
    ("solve", "n_rows", "n_columns"),
    [
        (svm, 40, 1000),
        (dwd(0.45), 40, 1000),
        (dwd(7.0), 40, 1000),
        (soft, 120, 4),
        (dwd(1000**-0.5), 120, 4),
    ],
)
def test_one_newton_step_tracks_refits(solve, n_rows, n_columns, grouped, monkeypatch):
    # Refits keep the shift against the class that has lost a row.
    monkeypatch.setattr(leave_out, "net_change", lambda changes, *_: changes.own)
    signal = 0.3 if n_columns > 4 else 1
    X, y = classes([n_rows // 2] * 2, n_columns, n_factors=2, signal=signal)
    groups, signs = np.arange(n_rows) // 2 if grouped else None, 2.0 * y - 1
    real = np.empty(n_rows)
    for train, test in splits(n_rows, groups):
        refit = solve(space := row_space(wrap(X[train])), signs[train])
        coef, intercept = space.in_features(refit.normal, refit.intercept)
        real[test] = X[test] @ coef + intercept
    solution = solve(row_space(wrap(X)), signs)
    estimated = solution.leave_out(plain_labels(y, groups))
    if solve not in (svm, soft):  # DWD's stay within the range of its training scores.
        real = real.clip(solution.scores.min(), solution.scores.max())
    assert np.corrcoef(estimated, real)[0, 1] > 0.995
    assert np.std(estimated - real) < 0.25 * np.std(solution.scores - real)


def test_only_support_vectors_of_tall_data_move():
    X, y = classes([150, 150], 12, signal=2)
    space, signs = row_space(wrap(X)), 2.0 * y - 1
    dual = svm(space, signs).dual
    ridge, sides = np.where(dual, 0.0, np.inf), shares_by_side(signs, np.ones(300))
    moved = space.leave_out(ridge, dual, sides, None).own
    np.testing.assert_array_equal(np.abs(moved) > 1e-9, dual != 0)
    assert (signs * moved)[dual != 0].max() < 0


def test_a_weight_that_is_only_rounding_error_moves_no_held_out_score():
    X = population("mostly zero", 2, 12, 3.0, 16503)(y := np.array([1, 0, 0, 1, 1, 1]))
    expected, rng = HardMarginSVM().fit(10 * X, y), np.random.default_rng(0)
    for _ in range(8):
        found = HardMarginSVM().fit(10 * X[:, rng.permutation(12)], y)
        assert_close(found.held_out_scores_, expected.held_out_scores_)
