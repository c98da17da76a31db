"""The manual's recipes for a study's last questions do what it says."""

import numpy as np
from mapie.classification import CrossConformalClassifier
from sklearn.model_selection import StratifiedKFold

from skhdlss import AutoDiscriminant
from tests.helpers import classes


def test_conformal_sets_hold_the_true_class_within_a_study():
    held, called = [], []
    for seed in range(6):
        X, y = classes([230, 230], 100, signal=0.4, seed=seed)
        folds = StratifiedKFold(5, shuffle=True, random_state=0)
        model = CrossConformalClassifier(
            AutoDiscriminant(), confidence_level=0.95, cv=folds
        )
        sets = model.fit_conformalize(X[:60], y[:60]).predict_set(X[60:])[1][:, :, 0]
        held.append(sets[np.arange(400), y[60:]])
        called.append(sets.sum(axis=1) == 1)
    # One training set of 60 rows moves the rate by about 0.03, and so six by 0.012.
    assert np.mean(held) > 0.925
    assert 0.3 < np.mean(called) < 0.9
