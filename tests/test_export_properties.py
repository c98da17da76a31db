"""No random Pipeline differs from its panel or its export without a refusal."""

import os
import warnings
from collections import Counter

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import decomposition, feature_selection, impute, preprocessing
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer
from sklearn.random_projection import SparseRandomProjection

from skhdlss import AutoDiscriminant, MeanDifference, NaiveBayesLDA, SignatureClassifier
from skhdlss.export import to_logistic_regression, to_panel
from skhdlss.feature_selection import SelectFAIR
from skhdlss.preprocessing import AlignFeatures

N_PIPELINES = 15 * int(os.environ.get("SKHDLSS_EXAMPLES", 10))
N_COLUMNS = 14
IMPUTERS = [
    impute.SimpleImputer(),
    impute.SimpleImputer(strategy="median", add_indicator=True),
    impute.SimpleImputer(strategy="most_frequent", keep_empty_features=True),
    impute.SimpleImputer(strategy="constant", fill_value=-1, copy=False),
    impute.KNNImputer(n_neighbors=2),
]
BY_COLUMN = [
    *IMPUTERS,
    "passthrough",
    AlignFeatures(),
    impute.SimpleImputer(missing_values=0),
    impute.SimpleImputer(missing_values=-1, add_indicator=True),
    preprocessing.StandardScaler(),
    preprocessing.StandardScaler(with_mean=False, copy=False),
    preprocessing.StandardScaler(with_std=False),
    preprocessing.RobustScaler(unit_variance=True, quantile_range=(10, 60)),
    preprocessing.RobustScaler(with_centering=False, with_scaling=False),
    preprocessing.MinMaxScaler((-2, 5)),
    preprocessing.MinMaxScaler(clip=True),
    preprocessing.MaxAbsScaler(),
    preprocessing.MaxAbsScaler(clip=True),
    preprocessing.QuantileTransformer(n_quantiles=N_COLUMNS),
    preprocessing.QuantileTransformer(n_quantiles=5, output_distribution="normal"),
    preprocessing.Binarizer(threshold=0.5),
    FunctionTransformer(),
    FunctionTransformer(np.negative, validate=True),
    FunctionTransformer(np.arcsinh, feature_names_out="one-to-one"),
    feature_selection.VarianceThreshold(),
    feature_selection.SelectKBest(k=8),
    feature_selection.SelectPercentile(percentile=70),
    feature_selection.SelectFromModel(RidgeClassifier(), threshold="0.5*mean"),
    feature_selection.RFE(RidgeClassifier(), n_features_to_select=0.7, step=9),
    SelectFAIR(k=8),
]
OTHERS = [
    impute.KNNImputer(missing_values=-1),
    preprocessing.Normalizer(),
    preprocessing.PowerTransformer(),
    preprocessing.PolynomialFeatures(1),
    preprocessing.KBinsDiscretizer(3, encode="ordinal", strategy="uniform"),
    FunctionTransformer(np.clip, kw_args={"a_min": -5, "a_max": 50}),
    FunctionTransformer(np.cumsum, kw_args={"axis": 1}),
    FunctionTransformer(lambda X: X - X.mean(axis=0)),
    decomposition.PCA(4, whiten=True),
    decomposition.TruncatedSVD(4, random_state=0),
    decomposition.KernelPCA(4),
    SparseRandomProjection(5, random_state=0),
]
RULES = [
    *[MeanDifference(selection=3), NaiveBayesLDA(selection=2, priors="empirical")] * 4,
    MeanDifference(),
    LogisticRegression(),
    RidgeClassifier(fit_intercept=False),
    AutoDiscriminant(ranks=False, cv=2),
    SignatureClassifier(n_features=3, ranks=False, cv=2),
    SignatureClassifier(n_features=3, cv=2),
]


def pick(rng, options):
    return clone(options[rng.integers(len(options))], safe=False)


def random_step(rng):
    first, second = pick(rng, BY_COLUMN), pick(rng, BY_COLUMN + OTHERS)
    kind = rng.integers(12)
    if kind == 0:
        return make_pipeline(first, second, FunctionTransformer())
    if kind == 1:
        return make_union(first, second)
    if kind == 2:
        return make_column_transformer((second, [4, 0, 1, 2, 3]), remainder=first)
    return second if kind < 6 else first


def random_case(rng):
    """Return a Pipeline, training rows and labels, and complete and gappy new rows."""
    y = np.arange(48) % rng.integers(2, 4)
    # Whole numbers, so that the codes 0 and -1 occur, and so do ties.
    X = np.round(2 * rng.normal(size=(48, N_COLUMNS)) + 2 * rng.normal(size=(3, 14))[y])
    X[42:] *= 40
    steps = [random_step(rng) for _ in range(rng.integers(4))]
    gappy = X.copy()
    if rng.random() < 0.3:
        gappy[rng.random(X.shape) < 0.1] = gappy[:30, 1] = np.nan
        steps.insert(0, pick(rng, IMPUTERS))
    model = make_pipeline(*steps, pick(rng, RULES))
    tables = gappy[:30], X[30:], gappy[30:]
    names = [f"gene{column}" for column in range(N_COLUMNS)]
    if labels := pick(rng, [[], names, names, list(range(400, 400 + N_COLUMNS))]):
        tables = [pd.DataFrame(each, columns=labels) for each in tables]
    if rng.random() < 0.3:
        with warnings.catch_warnings(action="ignore"):
            model.set_output(transform="pandas")
    return model, y[:30], *tables


def columns_of(X, columns):
    return X.iloc[:, columns].copy() if hasattr(X, "iloc") else X[:, columns]


def used_columns(model):
    """Follow the chosen columns back through the steps, by their names."""
    places, steps = np.arange(N_COLUMNS), [step for _, step in model.steps]
    while steps:
        step = steps.pop(0)
        if hasattr(step, "steps"):
            steps[:0] = [each for _, each in step.steps]
        elif isinstance(step, impute.SimpleImputer):
            given = [f"x{column}" for column in range(step.n_features_in_)]
            given = getattr(step, "feature_names_in_", given)
            places = np.resize(places, len(given))
            places = places[np.isin(given, step.get_feature_names_out(given))]
        elif hasattr(step, "get_support"):
            chosen = step.get_support(indices=True)
            places = places[chosen[chosen < len(places)]]
    return places


def check_panel(model, new):
    try:
        panel = to_panel(model)
    except ValueError:
        return "no panel"
    with warnings.catch_warnings(record=True, action="always") as raised:
        expected = model.decision_function(new.copy())
    assayed = columns_of(new, used_columns(model))
    with warnings.catch_warnings(action="ignore" if raised else "error"):
        found = panel.decision_function(assayed.copy())
    assert_allclose(found, expected, atol=1e-9 * np.abs(expected).max())
    if hasattr(new, "iloc") and assayed.shape[1] > 1:
        assert_reversal_is_caught(model, new, panel, assayed)
    return "panel"


def check_export(model, new):
    try:
        exported = to_logistic_regression(model)
    except ValueError:
        return "no export"
    expected = model.decision_function(new.copy())
    expected *= getattr(model[-1], "temperature_", 1)
    found = exported.decision_function(new)
    assert_allclose(found, expected, atol=1e-7 * np.abs(expected).max())
    # Whole numbers can put a row exactly on a boundary, where rounding decides.
    best = np.sort(np.c_[expected, -expected] if expected.ndim == 1 else expected)
    is_clear = best[:, -1] - best[:, -2] > 1e-7 * np.abs(expected).max()
    labels = model.predict(new.copy())
    assert_array_equal(exported.predict(new)[is_clear], labels[is_clear])
    if hasattr(new, "iloc"):
        assert_reversal_is_caught(model, new, exported, new)
    return "export"


def assert_reversal_is_caught(model, new, copy, inputs):
    """If the model refuses or mends a frame in another order, so must its copy."""

    def is_safe(fitted, frame):
        try:
            found = fitted.decision_function(frame.iloc[:, ::-1].copy())
        except ValueError:
            return True
        return np.allclose(found, fitted.decision_function(frame.copy()))

    assert is_safe(copy, inputs) or not is_safe(model, new)


def test_a_panel_or_an_export_equals_its_pipeline_or_is_refused():
    outcomes = Counter()
    for seed in range(N_PIPELINES):
        model, y, X, complete, gappy = random_case(np.random.default_rng(seed))
        with warnings.catch_warnings(action="ignore"):
            try:
                model.fit(X, y).predict(gappy.copy())
            except TypeError, ValueError:  # The steps do not suit each other.
                continue
            try:
                outcomes.update(
                    [check_panel(model, gappy), check_export(model, complete)]
                )
            except Exception as error:
                error.add_note(f"Seed {seed}: {model}")
                raise
    assert min(outcomes["panel"], outcomes["export"]) > N_PIPELINES / 4
