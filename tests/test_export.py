import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import preprocessing
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectKBest, VarianceThreshold
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from skhdlss import DWD, DWDCV, AutoDiscriminant, SignatureClassifier
from skhdlss.export import to_logistic_regression, to_panel
from skhdlss.feature_selection import SelectFAIR
from skhdlss.preprocessing import AlignFeatures
from tests.helpers import INSEPARABLE, SIX, assert_close, classes, name

pytestmark = pytest.mark.filterwarnings(INSEPARABLE)
SCALERS = "StandardScaler", "RobustScaler", "MaxAbsScaler", "MinMaxScaler"
SELECTING = [
    SignatureClassifier(),
    SignatureClassifier(n_features="auto", ranks=False, priors="empirical"),
    *(kind(selection=20) for kind in SIX),
    DWDCV(Cs=2, selection=20),
    DWD(selection=20, kernel="rbf"),
    *(
        make_pipeline(getattr(preprocessing, each)(), DWD(selection=20))
        for each in SCALERS
    ),
    make_pipeline(AlignFeatures(), SimpleImputer(), SignatureClassifier()),
    make_pipeline(FunctionTransformer(np.arcsinh), SignatureClassifier()),
    make_pipeline(
        VarianceThreshold(), FunctionTransformer(np.arcsinh), DWD(selection=9)
    ),
    make_pipeline(StandardScaler(), SelectKBest(k=20), AutoDiscriminant()),
    make_pipeline(SelectKBest(k=99), StandardScaler(), DWD(selection=9)).set_output(
        transform="pandas"
    ),
    GridSearchCV(SignatureClassifier(), {"n_features": [3, 5]}, cv=2),
]
LINEAR = [
    *(kind(intercept_rule="held_out") for kind in SIX),
    AutoDiscriminant(ranks=False),
    SignatureClassifier(ranks=False, priors="empirical"),
    make_pipeline(StandardScaler(), SelectKBest(k=50), PCA(8), DWD()),
    make_pipeline(StandardScaler(), LogisticRegression()),
]


def table(n_classes, n_columns):
    X, y = classes([30, 40, 50][:n_classes], n_columns, signal=0.5)
    X, y = pd.DataFrame(3 * X + 5).add_prefix("gene"), np.array(list("abc"))[y]
    return X[::2], y[::2], X[1::2]


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("model", SELECTING, ids=name)
def test_a_panel_is_small_and_equals_the_full_model(model, n_classes):
    X, y, new = table(n_classes, 1000)
    model = clone(model).fit(X, y)
    expected = model.predict_proba(new)
    stored = pickle.dumps(to_panel(model))
    panel = pickle.loads(stored)
    assert len(stored) < 50_000
    assert panel.n_features_in_ <= 100
    assert_close(panel.predict_proba(new[panel.feature_names_in_]), expected, 1e-12)
    assert_array_equal(model.predict_proba(new), expected)


def test_a_panel_of_many_rows_and_columns_is_small_and_checks_its_input():
    X, y, new = table(3, 20_000)
    model = SignatureClassifier().fit(X, y)
    panel, assayed = to_panel(model), new[model.selected_names_]
    assert len(pickle.dumps(panel)) < 50_000
    pd.testing.assert_frame_equal(panel.signature_table(), model.signature_table())
    for wrong in new, assayed.iloc[:, ::-1]:
        with pytest.raises(ValueError, match="feature names"):
            panel.predict(wrong)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (DWD(), "uses every feature"),
        (LogisticRegression(), "skhdlss's classifiers"),
        (make_pipeline(PCA(9), DWD(selection=3)), "'pca'.*all the columns"),
        (make_pipeline(preprocessing.Normalizer(), DWD(selection=3)), "'normalizer'"),
    ],
)
def test_a_model_without_a_panel_says_why(model, message, wide):
    with pytest.raises(ValueError, match=message):
        to_panel(model.fit(*wide))


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("model", LINEAR, ids=name)
def test_an_exported_model_agrees_in_scikit_learn(model, n_classes):
    X, y, new = table(n_classes, 200)
    model = clone(model).fit(X, y)
    stored = pickle.dumps(exported := to_logistic_regression(model))
    assert b"skhdlss" not in stored
    assert_array_equal(exported.predict(new), model.predict(new))
    near = X.mean() + 0.3 * (new - X.mean())
    assert_allclose(exported.predict_proba(near), model.predict_proba(near))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (AutoDiscriminant(), "AutoDiscriminant is not linear.*`ranks=False`"),
        (DWD(kernel="rbf"), "linear kernel"),
        (make_pipeline(FunctionTransformer(np.tanh), DWD()), "'functiontransformer'"),
        (make_pipeline(SimpleImputer(missing_values=0), DWD()), "the value 0"),
        (make_pipeline(KNNImputer(missing_values=-999), DWD()), "the value -999"),
        (make_pipeline(make_union(PCA(3, copy=False), PCA(2)), DWD()), "`copy=True`"),
    ],
)
def test_the_part_that_is_not_linear_is_named(model, message, wide):
    with pytest.raises(ValueError, match=message):
        to_logistic_regression(model.fit(*wide))


@pytest.mark.filterwarnings("ignore:Skipping features without any observed values")
def test_a_panel_follows_its_columns_past_one_that_the_imputer_dropped(wide):
    X, y = wide
    X[:, 0] = X[3, 1:] = np.nan
    model = make_pipeline(SimpleImputer(), DWD(selection=4)).fit(X, y)
    assayed = X[:, 1 + model[-1].selected_features_]
    assert_close(to_panel(model).predict_proba(assayed), model.predict_proba(X))


@pytest.mark.parametrize(
    "model",
    [DWD(selection=9), make_pipeline(SelectFAIR(k=9), StandardScaler(), DWD())],
    ids=name,
)
def test_numbers_as_column_labels_are_checked_by_a_panel_and_not_exported(model, wide):
    X = pd.DataFrame(wide[0], columns=np.arange(400.0, 600))
    model = clone(model).fit(X, wide[1])
    assayed = X.loc[:, (model[0] if hasattr(model, "steps") else model).get_support()]
    assert_close(to_panel(model).predict_proba(assayed), model.predict_proba(X))
    with pytest.raises(ValueError, match="same order"):
        to_panel(model).predict(assayed.iloc[:, ::-1])
    with pytest.raises(ValueError, match=r"rename\(columns=str\)"):
        to_logistic_regression(model)


@pytest.mark.parametrize(
    "model",
    [
        DWD(),
        make_pipeline(StandardScaler(), DWD()),
        make_pipeline(preprocessing.MinMaxScaler(), PCA(5), LogisticRegression()),
    ],
    ids=name,
)
def test_columns_far_from_zero_are_exported_for_double_precision_alone(model):
    X, y, new = table(2, 1000)
    model = clone(model).fit(X + 3e5, y)
    with pytest.raises(ValueError, match="Keep the scaler apart"):
        to_logistic_regression(model)
    exported = to_logistic_regression(model, dtype=np.float64)
    assert_array_equal(exported.predict(new + 3e5), model.predict(new + 3e5))


@pytest.mark.parametrize("export", [to_panel, to_logistic_regression])
def test_a_model_must_be_fitted(export):
    with pytest.raises(NotFittedError):
        export(SignatureClassifier())
