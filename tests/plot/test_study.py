import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import NearestCentroid

from skhdlss.datasets import HDLSSGeometricGenerator
from skhdlss.plot import StudyDisplay
from skhdlss.simulation import run_study

ESTIMATORS = {"ridge": RidgeClassifier(), "centroid": NearestCentroid()}
OPTIONS = {"n_repeats": 4, "random_state": 0, "progress": False}


@pytest.fixture(scope="module")
def results():
    populations = {
        name: [
            HDLSSGeometricGenerator(d, delta=delta, noise="quadratic") for d in (90, 10)
        ]
        for name, delta in [("steady", 0.5), ("fading", 0.2)]
    }
    return run_study(ESTIMATORS, populations, **OPTIONS)


def legend(display):
    return [text.get_text() for text in display.legend_.get_texts()]


@pytest.mark.parametrize("dtype", [object, "category"])
def test_lines_are_means_and_bands_are_t_intervals(results, dtype):
    results = results.astype({"population": dtype, "estimator": dtype})
    display = StudyDisplay.from_results(results, confidence=0.9)
    assert [ax.get_title() for ax in display.axes_] == ["steady", "fading"]
    rows = results.query("population == 'fading' and estimator == 'centroid'")
    samples = [rows.loc[rows["n_features"] == d, "angle"] for d in (10, 90)]
    ax = display.axes_[1]
    assert ax.get_xscale() == "log"
    assert_allclose(ax.lines[1].get_data(), [[10, 90], np.mean(samples, axis=1)])
    outline = ax.collections[1].get_paths()[0].vertices
    for d, sample in zip((10, 90), samples, strict=True):
        interval = stats.ttest_1samp(sample, 0).confidence_interval(0.9)
        assert_allclose(np.unique(outline[outline[:, 0] == d, 1]), interval)


def test_theory_is_drawn_beside_angles_only(results):
    display = StudyDisplay.from_results(results)
    assert legend(display) == [*ESTIMATORS, "Limit", "Formula at this dimension"]
    (limit,) = display.axes_[0].lines[2:]
    assert_allclose(limit.get_ydata(), 0.4205, atol=5e-5)
    limit, formula = display.axes_[1].lines[2:]
    assert_allclose(limit.get_ydata(), np.pi / 2)
    c = np.array([10, 90]) ** -0.3
    assert_allclose(formula.get_ydata(), np.arccos(c / np.sqrt(0.2 + c**2)))
    assert legend(display.plot(metric="balanced_error")) == list(ESTIMATORS)


def test_a_study_over_the_signal_draws_the_limit_as_a_curve():
    populations = [HDLSSGeometricGenerator(30, c=c) for c in (0.1, 1)]
    _, ax = plt.subplots()
    display = StudyDisplay.from_estimators(
        RidgeClassifier(), populations, x="c", ax=ax, **OPTIONS
    )
    assert display.legend_ is ax.get_legend()
    assert ax.get_title() == "dense, δ=0.5, gaussian noise"
    assert_allclose(ax.lines[1].get_ydata(), np.arctan([10**0.5, 0.1**0.5]))


def test_different_class_sizes_are_never_averaged_together(results):
    steady = results[results["population"] == "steady"]
    display = StudyDisplay.from_results(
        pd.concat([steady, steady.assign(n_positive=5)])
    )
    titles = [ax.get_title() for ax in display.axes_]
    assert titles == ["steady\nn_positive=20", "steady\nn_positive=5"]


def test_a_single_repeat_has_no_band(results):
    summary = StudyDisplay.from_results(results[results["repeat"] == 0]).summary_
    assert summary["mean"].notna().all()
    assert summary["lower"].isna().all()


def test_names_are_drawn_as_written(results):
    # As mathematics this name is a syntax error.
    name = r"$\frac$"
    renamed = results.replace({"ridge": name, "centroid": "_hidden", "steady": name})
    display = StudyDisplay.from_results(renamed)
    display.figure_.canvas.draw()
    assert legend(display)[:2] == [r"\$\frac\$", "_hidden"]


def test_impossible_arguments_are_named(results):
    with pytest.raises(ValueError, match="no column 'accuracy'"):
        StudyDisplay.from_results(results, metric="accuracy")
    with pytest.raises(ValueError, match="no value of 'angle'"):
        StudyDisplay.from_results(results.assign(angle=np.nan))
    with pytest.raises(ValueError, match="`confidence` must be a number in"):
        StudyDisplay.from_results(results, confidence=95)
    with pytest.raises(ValueError, match="needs 2 axes, one a panel; `ax` holds 1"):
        StudyDisplay.from_results(results, ax=plt.gca())
