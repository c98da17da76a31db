import numpy as np
import pytest
from sklearn.model_selection import PredefinedSplit

from skhdlss import AutoDiscriminant
from skhdlss._blending import design
from tests.blending import statement
from tests.helpers import BLENDS, assert_close, classes


@pytest.mark.parametrize(
    ("sizes", "n_columns"), [([14, 31], 60), ([12, 15, 24], 70), ([25, 50], 12)]
)
def test_the_blend_is_what_the_manual_states(sizes, n_columns):
    X, y = classes(sizes, n_columns, signal=5 / n_columns**0.5, n_factors=1)
    X, new = np.sinh(X / 2), np.sinh(X[:9] / 3 + X[9:18] / 2)
    turns = np.argsort(np.argsort(y, kind="stable")) % 3
    model = AutoDiscriminant(cv=PredefinedSplit(turns)).fit(X, y)
    shares, *expected = statement.blend(X, y, new, turns)
    assert_close(model.rule_shares_, shares, 1e-4)
    found = model.held_out_scores_, model.decision_function(new)
    for scores, log_odds in zip(found, expected, strict=True):
        log_odds = np.diff(log_odds)[:, 0] if len(sizes) == 2 else log_odds
        # The folds' temperatures take two Newton steps, and are not exact.
        assert_close(model.temperature_ * scores, log_odds, 1e-3)


@pytest.mark.parametrize("kind", BLENDS)
def test_rows_that_are_too_many_to_judge_still_get_held_out_scores(kind, monkeypatch):
    X, y = classes([200, 100, 100], 10, signal=1.5)
    expected = kind().fit(X + 1000, y)
    monkeypatch.setattr(design, "_MOST_SCORES", 1)
    found = kind().fit(X + 1000, y).held_out_scores_
    assert np.corrcoef(found.ravel(), expected.held_out_scores_.ravel())[0, 1] > 0.97
    assert np.mean(found.argmax(1) == expected.held_out_scores_.argmax(1)) > 0.97
