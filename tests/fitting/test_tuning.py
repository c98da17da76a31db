import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import accuracy_score, log_loss, roc_auc_score
from sklearn.model_selection import KFold, cross_val_predict

from skhdlss import DWD, DWDCV
from tests.helpers import assert_close, classes


@pytest.mark.parametrize("q", [1, 2])
def test_knees_run_from_the_median_distance_to_a_thousandth_of_it(q):
    X, y = classes([12, 18], 100)
    knees = np.median(cdist(X[y == 0], X[y == 1])) * np.array([1, 0.1, 0.01, 0.001])
    np.testing.assert_allclose(DWDCV(Cs=4, q=q).fit(X, y).Cs_, q / knees ** (q + 1))


@pytest.mark.parametrize("sizes", [[12, 18], [7, 9, 14]])
@pytest.mark.parametrize("n_columns", [4, 200])
@pytest.mark.parametrize("rule", ["standard", "held_out"])
def test_the_path_scores_and_ends_as_separate_fits_do(sizes, n_columns, rule):
    X, y = classes(sizes, n_columns, signal=0.5, n_factors=2)
    model = DWDCV(Cs=5, intercept_rule=rule).fit(X, y)
    singles = [DWD(C=C, intercept_rule=rule).fit(X, y) for C in model.Cs_]
    losses = []
    for single in singles:
        logits = single.temperature_ * single.held_out_scores_
        odds = np.exp(np.c_[0 * logits, logits] if len(sizes) == 2 else logits)
        losses.append(log_loss(y, odds / odds.sum(axis=1, keepdims=True)))
    assert_close(model.scores_, -np.array(losses), 1e-6)
    best = np.argmax(np.array(losses) <= min(losses) + 1e-8)
    assert model.Cs_[best] == model.C_
    assert_close(model.predict_proba(X), singles[best].predict_proba(X), 1e-6)


@pytest.mark.parametrize("n_jobs", [None, 2])
@pytest.mark.parametrize(
    ("scoring", "metric"),
    [
        ("roc_auc", roc_auc_score),
        ("accuracy", lambda y, f: accuracy_score(y, np.where(f > 0, "b", "a"))),
    ],
)
def test_given_folds_and_scorers_judge_real_refits(n_jobs, scoring, metric):
    X, y = classes([12, 18], 100, n_factors=2)
    y, cv = np.array(["a", "b"])[y], KFold(3)
    model = DWDCV(Cs=[10, 0.01, 1], cv=cv, scoring=scoring, n_jobs=n_jobs).fit(X, y)
    refits = [
        cross_val_predict(DWD(C=C), X, y, cv=cv, method="decision_function")
        for C in (0.01, 1, 10)
    ]
    np.testing.assert_array_equal(model.Cs_, [0.01, 1, 10])
    assert_close(model.scores_, [metric(y, scores) for scores in refits])
