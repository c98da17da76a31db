import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from skhdlss._data import Labels
from skhdlss._fitting import PlattLoss


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_temperature_minimises_the_log_loss_against_platts_targets(n_classes):
    rng, y = np.random.default_rng(0), np.arange(80) % n_classes
    members, sizes = np.eye(n_classes)[y], 3.0 + np.arange(n_classes)
    scores = rng.normal(size=members.shape) + 2 * members
    own = ((sizes + 1) / (sizes + 2))[y, None]
    targets = members * own + (1 - members) * (1 - own) / (n_classes - 1)

    def loss(t):
        return -np.mean(np.sum(targets * log_softmax(t * scores, axis=1), axis=1))

    best = minimize_scalar(loss, (0.1, 2))
    given = np.diff(scores).T if n_classes == 2 else scores.T.copy()
    ours = PlattLoss(given[None], Labels(y, np.ones(80), np.arange(n_classes)), sizes)
    found = ours.minimise(np.full(80, 1 / 80))
    assert found[0] == pytest.approx(best.x, rel=1e-6)
    assert ours.by_row(found).mean() == pytest.approx(best.fun)
