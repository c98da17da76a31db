import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.neighbors import NearestCentroid

from skhdlss import DWD, DWDCV
from tests.helpers import BLENDS, SIX, assert_close, classes

every_model = pytest.mark.parametrize(
    "model",
    [*(kind() for kind in SIX + BLENDS), DWDCV(Cs=2), DWD(kernel="rbf")],
    ids=repr,
)


@every_model
def test_two_classes_have_the_score_as_their_one_coordinate(model, wide):
    found = model.fit(*wide).transform(wide[0])
    assert_close(found, model.decision_function(wide[0])[:, None])


@every_model
def test_coordinates_keep_the_distances_between_centred_scores(model):
    X, y = classes([8, 9, 10, 11], 100, signal=0.8)
    scores = model.fit(X, y).decision_function(X)
    assert model.transform(X).shape == (38, 3)
    assert len(model.get_feature_names_out()) == 3
    assert_close(
        pdist(model.transform(X)), pdist(scores - scores.mean(axis=1)[:, None])
    )


@pytest.mark.parametrize("kind", [SIX[0], BLENDS[0]])
def test_the_first_coordinate_parts_the_classes_that_differ_most(kind):
    rng, y = np.random.default_rng(0), np.arange(240) % 4
    X = rng.normal(size=(240, 100)) + 0.8 * (y[:, None] % 2)
    first = kind().fit(X[:80], y[:80]).transform(X[80:])[:, :1]
    assert NearestCentroid().fit(first, y[80:] % 2).score(first, y[80:] % 2) > 0.98
