import pickle

import numpy as np
import pytest
from scipy import sparse

from skhdlss import AutoDiscriminant
from skhdlss._blending import View
from skhdlss._classifiers._blended import BlendedClassifier
from skhdlss.plot import BlendDisplay
from tests.helpers import BLENDS, assert_close


class Squares(View):
    name = "squares"

    def fit(self, rows, weights):
        self.scales = rows.combine_squares(weights)
        return self

    def transform(self, rows):
        return rows.mapped(lambda x, scales: x**2 / scales, by_column=[self.scales])


@pytest.mark.parametrize("kind", BLENDS)
def test_a_third_view_is_one_class(kind, monkeypatch):
    X, y = np.random.default_rng(0).normal(size=(400, 10)), np.arange(400) % 2
    X[y == 1] *= 3  # Only the spread differs, which values and ranks cannot see.
    assert kind().fit(X[:100], y[:100]).score(X[100:], y[100:]) < 0.7

    usual = BlendedClassifier._views
    monkeypatch.setattr(kind, "_views", lambda self: [*usual(self), Squares()])
    model = pickle.loads(pickle.dumps(kind().fit(X[:100], y[:100])))
    assert model.score(X[100:], y[100:]) > 0.85
    assert_close(model.predict_proba(sparse.csr_array(X)), model.predict_proba(X))
    if kind is AutoDiscriminant:
        assert model.rule_table().groupby("view")["share"].sum()["squares"] > 0.9
        drawn = BlendDisplay.from_estimator(model).lines_
        assert list(drawn) == ["values", "ranks", "squares"]
