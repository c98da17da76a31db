"""The blend, the signature, the comparison and the map."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist
from scipy.stats import zscore
from sklearn.compose import make_column_transformer
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skhdlss import DWD, AutoDiscriminant, SignatureClassifier
from skhdlss.inspection import compare_classifiers
from skhdlss.plot import (
    BlendDisplay,
    ComparisonDisplay,
    ProjectionDisplay,
    SignatureDisplay,
)
from tests.helpers import BLENDS, classes
from tests.plot.test_inspection_displays import drawn


def texts(legend):
    return [text.get_text() for text in legend.get_texts()]


@pytest.mark.parametrize("ranks", [True, False])
def test_the_blends_bars_are_its_shares_and_its_lines_its_losses(wide, ranks):
    model = make_pipeline(StandardScaler(), AutoDiscriminant(ranks=ranks)).fit(*wide)
    display, rule = BlendDisplay.from_estimator(model), model[-1]
    for number, view in enumerate(["values", "ranks"][: 1 + ranks]):
        shares = rule.rule_shares_[number]
        assert_allclose(display.bars_["weighting", view].datavalues, shares.sum(1))
        assert_allclose(display.bars_["ridge", view].datavalues, shares.sum(0))
        assert_allclose(
            display.lines_[view].get_ydata(), rule.rule_losses_[number].min(1)
        )
    last = display.bars_["ridge", view]
    assert sum(bar.get_y() + bar.get_height() for bar in last) == pytest.approx(1)


def test_the_legend_gives_the_share_of_the_covariates(wide):
    X, y = pd.DataFrame(wide[0]).add_prefix("g").assign(sex=list("ffmm") * 5), wide[1]
    model = AutoDiscriminant(covariates=["sex"]).fit(X, y)
    title = BlendDisplay.from_estimator(model).legend_.get_title().get_text()
    assert title.endswith(f"covariates: {model.source_weights_[1]:.0%}")


def test_the_curve_has_bars_and_a_star_that_the_choice_of_size_does_not_flatter():
    stars, least = [], []
    for seed in range(12):
        X, y = classes([20, 20], 200, signal=0, seed=seed)
        model = SignatureClassifier(n_features="auto").fit(X, y)
        display = SignatureDisplay.from_estimator(model)
        stars.append(display.star_.get_ydata()[0])
        least.append(display.line_.get_ydata().min())
        plt.close(display.figure_)
    # On noise the truth is 50%, and the mean of twelve has a standard error of 2.5.
    assert np.mean(least) < 45 < np.mean(stars) < 55
    ends = np.array(display.ax_.collections[0].get_segments())[:, :, 1] / 100
    expected = model.size_errors_ + np.outer([-1, 1], model.size_error_bars_)
    assert_allclose(ends, expected.T)
    assert display.star_.get_xdata() == [len(model.selected_features_)]


def row_names(display):
    return [label.get_text() for label in display.axes_[1].get_yticklabels()]


def samples_display(values, y):
    """Draw some columns as they are, in their own order."""
    size = len(values.T)
    return SignatureDisplay(
        sizes=np.array([size]),
        errors=np.zeros(1),
        profiles=np.zeros((2, size)),
        classes=[0, 1],
        names=range(size),
        fold_shares=np.ones(size),
        values=values,
        y=y,
    ).plot()


def test_the_samples_are_grouped_by_class_and_gaps_stay_gaps():
    values = np.array([[5, 1, np.nan, 3, 2, 4], [np.nan] * 6, [7] * 6]).T
    display = samples_display(values, list("bab$ba"))
    display.figure_.draw_without_rendering()
    # The median is 3, and the other values lie a median of 1.5 from it.
    offsets = np.array([0, -2, 1, 2, np.nan, -1])
    expected = zscore(np.arcsinh(offsets / 1.5), nan_policy="omit")
    image = display.image_.get_array().filled(np.nan)
    assert_allclose(image, [expected, [np.nan] * 6, [0] * 6], atol=1e-12)
    assert_allclose(display.axes_[1].get_xticks(), [0, 1.5, 4])
    ticks = display.axes_[1].get_xticklabels()
    assert [tick.get_text() for tick in ticks] == [r"\$", "a", "b"]


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_one_huge_count_does_not_hide_a_marker_in_the_heat_map(unit):
    y = np.arange(60) >= 40
    counts = np.random.default_rng(0).poisson([[0.05, 10], [4, 40]], (60, 2, 2))
    counts = counts[np.arange(60), y.astype(int)]
    counts[-1] = 10_000
    colors = samples_display(unit * counts, y).image_.get_array()
    # Plain z-scores would leave the two classes under 0.03 apart.
    gaps = np.median(colors.data[:, y], axis=1) - np.median(colors.data[:, ~y], axis=1)
    assert (gaps > 0.5).all()


def test_a_samples_depth_leaves_its_colours_alone_and_references_come_last():
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    rates = rng.lognormal(3, 1, 200) * (1 + 3 * np.outer(y, np.arange(200) < 8))
    X = rng.poisson(rates * rng.lognormal(0, 1, (40, 1))).astype(float)
    model = SignatureClassifier(n_features=10, normalize=True).fit(X, y)
    X[0, model.selected_features_[~model.is_reference_][0]] = np.nan
    plain, deeper = (
        SignatureDisplay.from_estimator(model, X * depths, y)
        for depths in (1, rng.uniform(1, 50, (40, 1)))
    )
    colors = plain.image_.get_array()
    assert_allclose(deeper.image_.get_array(), colors, atol=1e-9)
    assert colors.mask.sum() == 1
    marks = [name.endswith("(reference)") for name in row_names(plain)]
    assert any(marks)
    assert marks == sorted(model.is_reference_)


@pytest.mark.parametrize("library", [pd, pl])
def test_the_samples_come_through_a_pipeline_from_a_frame_with_text(library):
    X, y = classes([12, 12], 40, signal=2)
    columns = {"id": list("ab") * 12, "sex": list("ffmm") * 6}
    table = library.DataFrame(columns | {f"g{j}": X[:, j] for j in range(40)})
    model = make_pipeline(
        make_column_transformer(
            ("drop", ["id"]),
            remainder="passthrough",
            verbose_feature_names_out=False,
        ).set_output(transform=library.__name__),
        SignatureClassifier(n_features=3, covariates=["sex"], normalize=False),
    ).fit(table, y)
    display = SignatureDisplay.from_estimator(model, table, y)
    shown = X[np.argsort(y, kind="stable")].T
    shown = shown[[int(name[1:]) for name in row_names(display)]]
    assert_array_equal(display.image_.get_array().data.argsort(), shown.argsort())
    with pytest.raises(ValueError, match="both X and y"):
        SignatureDisplay.from_estimator(model, table)
    reordered = model[0].transform(table)
    with pytest.raises(ValueError, match="feature names"):
        SignatureDisplay.from_estimator(model[1], reordered[reordered.columns[::-1]], y)


def test_the_heat_map_holds_the_standardised_class_means_by_name():
    X, y = classes([15, 15, 15], 100, signal=1)
    X = pd.DataFrame(X).add_prefix("$_")
    model = SignatureClassifier(n_features=7, ranks=False).fit(X, y)
    display = SignatureDisplay.from_estimator(model)
    display.figure_.draw_without_rendering()
    names = [each.get_text()[1:] for each in display.axes_[1].get_yticklabels()]
    expected = ((X - X.mean()) / X.std(ddof=0)).groupby(y).mean()[names]
    assert_allclose(display.image_.get_array(), expected.T)
    assert_allclose(display.line_.get_data(), [model.sizes_, 100 * model.size_errors_])


@pytest.mark.parametrize(
    ("display", "kind"),
    list(zip([BlendDisplay, SignatureDisplay], BLENDS, strict=True)),
)
def test_a_display_draws_a_tiny_fit_and_refuses_another_model(display, kind, wide):
    display.from_estimator(
        kind().fit(np.eye(2), [0, 1])
    ).figure_.draw_without_rendering()
    with pytest.raises(ValueError, match=f"{kind.__name__}.*got DWD"):
        display.from_estimator(DWD().fit(*wide))


@pytest.mark.parametrize("differences", [False, True])
def test_the_comparison_draws_each_interval_and_marks_the_worse_model(differences):
    X, y = classes([40, 40], 1000, signal=0.3)
    models = {"$all": DWD(), "one": DWD(selection=1), "ridge": RidgeClassifier()}
    result = compare_classifiers(models, X, y, random_state=0)
    display = ComparisonDisplay.from_result(result, differences=differences)
    display.figure_.draw_without_rendering()
    table = result.differences if differences else result.table
    assert len(display.errorbars_) == 8
    for (metric, name), (point, _, (bar,)) in display.errorbars_.items():
        found = [point.get_xdata()[0], *bar.get_segments()[0][:, 0]]
        assert_allclose(found, table.filter(like=metric).loc[name], atol=1e-12)
        assert (point.get_marker() == "s") == (name == "one")


def test_a_comparison_without_probabilities_has_two_panels(wide):
    axes = plt.subplots(1, 2)[1]
    display = ComparisonDisplay.from_estimator(RidgeClassifier(), *wide, ax=axes)
    assert display.axes_ == list(axes)


@pytest.mark.parametrize("kind", [DWD, *BLENDS])
def test_the_map_has_the_coordinates_of_transform(kind):
    X, y = classes([12, 12, 12, 12], 100, signal=1)
    model, names = kind().fit(X[:40], y[:40]), np.where(y[40:] == 0, 9, y[40:])
    display = ProjectionDisplay.from_estimator(
        model, X[:40], y[:40], X_test=X[40:], y_test=names, kind="map", held_out=True
    )
    assert_allclose(drawn(display, "Test", names), model.transform(X[40:])[:, :2])
    held_out = model.held_out_scores_ @ model.axes_[:2].T
    assert_allclose(drawn(display, "Held out", y[:40]), held_out)
    assert texts(display.legend_) == ["0", "1", "2", "3", "9", "Held out", "Test"]


def test_the_map_of_any_model_of_three_classes_keeps_its_scores_distances():
    X, y = classes([12, 12, 12], 100, signal=1)
    model = RidgeClassifier().fit(X, y)
    display = ProjectionDisplay.from_estimator(model, X, y, X_test=X + 1, kind="map")
    points = display.points_[0, "Test", "Unlabelled"].get_offsets()
    assert_allclose(pdist(points.data), pdist(model.decision_function(X + 1)))


@pytest.mark.parametrize("kind", [DWD, AutoDiscriminant])
def test_a_map_may_be_coloured_by_batch_or_by_age(kind, wide):
    X, y = wide
    model, batch = kind().fit(X, y), np.repeat(["_a", "b"], 10)
    display = ProjectionDisplay.from_estimator(model, X, y, kind="map", color=batch)
    assert_allclose(drawn(display, "Held out", y)[:, 0], model.held_out_scores_)
    paints = display.points_[0, "Held out", 1].get_facecolors()
    assert_array_equal((paints == paints[0]).all(axis=1), batch[y == 1] == "_a")
    assert texts(display.legend_) == ["0", "1", "_a", "b"]
    age = pd.Series(np.arange(20.0), name="age")
    display = ProjectionDisplay.from_estimator(model, X, y, kind="map", color=age)
    assert display.figure_.axes[1].get_ylabel() == "age"
    assert display.figure_.axes[1].get_ylim() == (0, 19)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"held_out": False}, "held-out scores or `X_test`"),
        ({"color": [1, 2]}, "`color` needs one value a row"),
        ({"color": range(20), "X_test": np.eye(2, 200)}, "`color_test`"),
        ({"color": range(20), "kind": "density"}, "kind='map'"),
    ],
)
def test_map_errors_name_their_cause(wide, options, message):
    with pytest.raises(ValueError, match=message):
        ProjectionDisplay.from_estimator(
            DWD().fit(*wide), *wide, **{"kind": "map"} | options
        )
