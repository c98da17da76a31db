"""Each column's weight, in the order of the columns."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.decomposition import PCA, KernelPCA
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

from skhdlss import DWD, AutoDiscriminant
from skhdlss.plot import WeightDisplay
from tests.helpers import classes

WAVELENGTHS = 1100 + 2.5 * np.arange(200)


def curve(model, X, y):
    return WeightDisplay.from_estimator(model, X, y).lines_[0].get_data()


@pytest.mark.parametrize("step", ["passthrough", StandardScaler(), PCA(5)])
def test_a_weight_is_what_one_deviation_of_its_column_adds_to_the_score(wide, step):
    X, y = wide[0] * np.linspace(1, 9, 200), wide[1]
    # Fitted on other rows than are drawn, so that a refit would show.
    model = make_pipeline(step, RidgeClassifier()).fit(X[:12], y[:12])
    moved = model.decision_function(np.diag(X.std(axis=0, ddof=1)))
    x, weights = curve(model, X, y)
    assert_array_equal(x, range(200))
    assert_allclose(weights, moved - model.decision_function(0 * X[:1]), atol=1e-12)


def test_each_class_has_a_panel_with_its_own_weights():
    X, codes = classes([8, 8, 8], 50, signal=1)
    y = np.array(["$z^", "a", "M"])[codes]
    model, axes = RidgeClassifier().fit(X, y), plt.subplots(3)[1]
    display = WeightDisplay.from_estimator(model, sparse.csr_array(X), y, ax=axes)
    display.figure_.draw_without_rendering()
    titles = [ax.get_title() for ax in axes]
    assert titles == [r"Towards \$z^", "Towards M", "Towards a"]
    found = [line.get_ydata() for line in display.lines_]
    assert_allclose(found, model.coef_ * X.std(axis=0, ddof=1))


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (WAVELENGTHS, WAVELENGTHS),
        (WAVELENGTHS.astype(str), WAVELENGTHS),
        (WAVELENGTHS[::-1], WAVELENGTHS[::-1]),
        ([*WAVELENGTHS[:199].astype(str), "age"], WAVELENGTHS[:199]),
        (np.random.default_rng(0).permutation(200), range(200)),
        ([f"gene{number}" for number in range(200)], range(200)),
    ],
)
def test_ordered_numbers_among_the_labels_form_the_axis(wide, labels, expected):
    X, y = pd.DataFrame(wide[0], columns=labels), wide[1]
    display = WeightDisplay.from_estimator(DWD().fit(X, y), X, y)
    x, weights = display.lines_[0].get_data()
    assert_array_equal(x, expected)
    assert_allclose(weights, curve(DWD().fit(*wide), *wide)[1][: len(x)])
    assert display.ax_.xaxis_inverted() == (expected[0] > expected[-1])


def test_weights_keep_their_columns_through_a_selector_and_a_nonlinear_step(wide):
    X, y = wide[0][:, ::-1], wide[1]
    model = make_pipeline(SelectKBest(k=7), Normalizer(), RidgeClassifier()).fit(X, y)
    expected, deviations = np.zeros(200), model[:-1].transform(X).std(axis=0, ddof=1)
    expected[model[0].get_support()] = np.ravel(model[-1].coef_) * deviations
    assert_allclose(curve(model, X, y)[1], expected)


def test_a_blend_with_gaps_and_a_covariate_peaks_at_its_band(wide):
    X, y = pd.DataFrame(wide[0], columns=WAVELENGTHS.astype(str)), wide[1]
    X.iloc[3, 50] = np.nan
    X.insert(0, "age", np.arange(20.0) // 2)
    x, weights = curve(AutoDiscriminant(covariates=["age"]).fit(X, y), X, y)
    assert_array_equal(x, WAVELENGTHS)
    assert weights.argmax() < 10


def test_a_step_that_makes_new_columns_is_named(wide):
    with pytest.raises(ValueError, match="'kernelpca' makes new columns"):
        curve(make_pipeline(KernelPCA(3, kernel="rbf"), DWD()).fit(*wide), *wide)
