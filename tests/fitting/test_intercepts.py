"""The intercept rules where the textbook rule sends every row to the larger class."""

import numpy as np
import pytest

from skhdlss import HDLSSGeometricGenerator, MeanDifference
from skhdlss.metrics import angle_to_truth, expected_error
from tests.helpers import GEOMETRIC, SIX, recalls, rules


def mean_errors(model, c, n_small, n_large):
    """Return the exact error of each class, averaged over samples."""
    population = HDLSSGeometricGenerator(n_features=20_000, c=c, random_state=0)
    fits = (model.fit(*population.sample(n_small, n_large)) for _ in range(5))
    return np.mean([expected_error(fit, population) for fit in fits], axis=0)


@pytest.mark.parametrize(
    ("kind", "case"),
    [
        *((kind, (0.25, 5, 45)) for kind in SIX),
        *((kind, (0.2, 3, 30)) for kind in GEOMETRIC),
    ],
)
def test_new_intercepts_find_the_small_class(kind, case):
    assert mean_errors(kind(), *case).max() > 0.99
    for rule in rules(kind)[1:]:
        assert mean_errors(kind(intercept_rule=rule), *case).max() < 0.05


@pytest.mark.parametrize("kind", SIX)
def test_new_intercepts_serve_three_unequal_classes(kind):
    rng = np.random.default_rng(0)
    means = rng.normal(0, 0.25 / 2**0.5, (3, 20_000))
    y, new_y = np.repeat([0, 1, 2], [5, 15, 45]), np.arange(120) % 3
    X, new = (means[v] + rng.normal(size=(len(v), 20_000)) for v in (y, new_y))
    for rule in rules(kind)[1:]:
        assert recalls(kind(intercept_rule=rule).fit(X, y), new, new_y).min() > 0.95


def test_corrected_error_vanishes_while_the_angle_grows():
    errors, angles = [], []
    for n_features in 100, 3000, 100_000:
        population = HDLSSGeometricGenerator(
            n_features=n_features, c=1.0, delta=0.4, random_state=0
        )
        fits = [
            MeanDifference(intercept_rule="corrected").fit(*population.sample(2, 4))
            for _ in range(10)
        ]
        errors.append(np.mean([expected_error(fit, population) for fit in fits]))
        angles.append(
            np.mean([angle_to_truth(fit, population.mean_difference) for fit in fits])
        )
    assert errors[0] > errors[1] > errors[2]
    assert errors[2] < 1e-6
    assert angles[0] < angles[1] < angles[2]
    assert angles[2] == pytest.approx(np.arctan(0.75**0.5 * 100_000**0.1), abs=0.01)
