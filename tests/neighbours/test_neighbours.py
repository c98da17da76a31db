"""Work with libraries that do not run on the newest scikit-learn yet."""

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from numpy.testing import assert_allclose, assert_array_equal
from onnxruntime import InferenceSession
from skl2onnx import to_onnx
from sklearn.base import clone
from sklearn.preprocessing import StandardScaler

from skhdlss import DWD
from skhdlss.export import to_logistic_regression
from skhdlss.metrics import linear_direction
from tests.helpers import INSEPARABLE, assert_close, classes, name
from tests.test_export import LINEAR, table

pytestmark = pytest.mark.filterwarnings(INSEPARABLE)


def test_a_sampler_has_no_part_in_the_direction():
    model = make_pipeline(StandardScaler(), SMOTE(random_state=0), DWD())
    model.fit(*classes([32, 8], 100))
    assert_close(linear_direction(model), model[-1].coef_[0] / model[0].scale_)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("model", LINEAR, ids=name)
def test_an_exported_model_agrees_in_onnx(model, n_classes):
    X, y, new = table(n_classes, 200)
    model = clone(model).fit(X, y)
    exported, values = to_logistic_regression(model), new.to_numpy(np.float32)
    graph = to_onnx(exported, values, options={"zipmap": False})
    session = InferenceSession(graph.SerializeToString())
    labels, probabilities = session.run(None, {"X": values})
    assert_array_equal(labels, model.predict(new))
    assert_allclose(probabilities, exported.predict_proba(new), atol=1e-4)
