import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.cbook import is_math_text
from matplotlib.text import Text
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from skhdlss import DWD, HDLSSGeometricGenerator, MaximalDataPiling, MeanDifference
from skhdlss.inspection import diproperm, rank_features
from skhdlss.plot import (
    FeatureRankingDisplay,
    GeometryDisplay,
    PermutationDisplay,
    ProjectionDisplay,
)


def drawn(display, name, y, panel=0):
    """Return the points of one set, in the order of the rows."""
    points = np.empty((len(y), 2))
    for label in np.unique(y):
        points[y == label] = display.points_[panel, name, label].get_offsets()
    return points


def test_training_scores_pile_and_held_out_scores_do_not(wide):
    X, y = wide
    model = MaximalDataPiling().fit(X, y)
    display = ProjectionDisplay.from_estimator(model, X, y)
    training, held_out = drawn(display, "Training", y), drawn(display, "Held out", y)
    assert_allclose(training[:, 0], 2 * y - 1)
    assert_allclose(held_out[:, 0], model.held_out_scores_)
    assert training[:, 1].min() > held_out[:, 1].max()


def test_each_of_several_classes_gets_a_panel_of_its_scores(wide):
    X, y = wide[0], np.arange(20) % 5
    model = DWD().fit(X[:15], y[:15])
    display = ProjectionDisplay.from_estimator(
        model, X[:15], y[:15], X_test=X[16:], y_test=y[16:].tolist()
    )
    assert list(display.scores) == ["Training", "Test"]
    for panel, scores in enumerate(model.decision_function(X[16:]).T):
        assert_allclose(drawn(display, "Test", y[16:], panel)[:, 0], scores)


@pytest.mark.parametrize(
    "model", [make_pipeline(SelectKBest(), DWD()), RidgeClassifier(), SVC()], ids=str
)
def test_other_models_are_held_out_on_five_folds(wide, model):
    X, y = wide
    folds = PredefinedSplit(np.arange(20) // 2 % 5)
    expected = cross_val_predict(model, X, y, cv=folds, method="decision_function")
    display = ProjectionDisplay.from_estimator(model.fit(X, y), X, y)
    assert_allclose(drawn(display, "Held out", y)[:, 0], expected)


@pytest.mark.parametrize("model", [DWD(), RidgeClassifier()], ids=str)
def test_replicates_are_held_out_together(model):
    rng, groups = np.random.default_rng(0), np.arange(90) // 3
    X = rng.normal(size=(30, 300))[groups] + 0.1 * rng.normal(size=(90, 300))
    y = groups % 2
    model.fit(X, y)
    apart = ProjectionDisplay.from_estimator(model, X, y)
    together = ProjectionDisplay.from_estimator(model, X, y, groups=groups)
    assert roc_auc_score(y, apart.scores["Held out"]) > 0.95
    assert roc_auc_score(y, together.scores["Held out"]) < 0.75


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n_features", [4, 200])
def test_the_plane_holds_the_first_orthogonal_component(wide, n_features, store):
    X, y = wide[0][:, :n_features] + 3, wide[1]
    model = make_pipeline(StandardScaler(with_mean=False), DWD()).fit(X[:14], y[:14])
    normal = model[-1].coef_[0] / np.linalg.norm(model[-1].coef_)
    rest = model[0].transform(X) @ (np.eye(n_features) - np.outer(normal, normal))
    component = PCA(1, svd_solver="full").fit(rest[:14]).transform(rest)[:, 0]
    test = {"X_test": store(X[14:]), "y_test": y[14:]}
    display = ProjectionDisplay.from_estimator(
        model, store(X[:14]), y[:14], kind="plane", **test
    )
    points = [drawn(display, "Training", y[:14]), drawn(display, "Test", y[14:])]
    assert_allclose(np.vstack(points).T, [model.decision_function(X), component])


@pytest.mark.parametrize("kind", ["density", "plane"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda X, y: (0 * X, y),
        lambda X, y: (X[:2], y[:2]),
        lambda X, y: (X[:, :1], y),
        lambda X, y: (np.outer(y, X[0]), y),
    ],
)
def test_degenerate_data_is_drawn(wide, damage, kind):
    X, y = damage(*wide)
    model = MeanDifference().fit(X, y)
    display = ProjectionDisplay.from_estimator(model, X, y, kind=kind)
    display.figure_.draw_without_rendering()
    assert_allclose(drawn(display, "Training", y)[:, 0], model.decision_function(X))
    assert np.isfinite(display.ax_.viewLim.extents).all()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"kind": "pie"}, "`kind` must be"),
        ({"X_test": np.eye(2, 200)}, "both `X_test` and `y_test`"),
        ({"X_test": np.eye(2, 200), "y_test": [0, 7]}, "holds 7"),
        ({"X_test": np.eye(2, 200), "y_test": [0]}, "inconsistent"),
        ({"kind": "plane", "held_out": True}, "share no plane"),
        ({"kind": "plane"}, "linear kernel"),
        ({"y": np.arange(20) % 3}, r"fitted on the classes \[0, 1\]"),
    ],
)
def test_projection_errors_name_their_cause(wide, changes, message):
    arguments = {"X": wide[0], "y": wide[1]} | changes
    with pytest.raises(ValueError, match=message):
        ProjectionDisplay.from_estimator(DWD(kernel="rbf").fit(*wide), **arguments)


def test_a_projection_needs_a_fitted_model(wide):
    with pytest.raises(NotFittedError):
        ProjectionDisplay.from_estimator(DWD(), *wide)


@pytest.mark.parametrize("scale", [1, 0])
def test_the_histogram_counts_every_permutation(wide, scale):
    X, y = scale * wide[0], wide[1]
    result = diproperm(MeanDifference(), X, y, n_permutations=99, random_state=0)
    display = PermutationDisplay.from_result(result)
    assert sum(bar.get_height() for bar in display.bars_) == 99
    gap = np.linalg.norm(X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0))
    assert_allclose(display.line_.get_xdata(), gap)
    assert f"p = {0.01 if scale else 1}," in display.legend_.get_texts()[1].get_text()


def test_bars_are_the_leading_weights_coloured_by_the_class_they_point_to(wide):
    X, y = wide[0] * np.tile([1, -1], 100), np.array(["low", "high"])[wide[1]]
    ranking = rank_features(DWD(), X, y, top_k=8, n_subsamples=4, random_state=0)
    display, top = FeatureRankingDisplay.from_result(ranking), ranking[:8]
    assert_allclose([bar.get_width() for bar in display.bars_[0]], top["weight_per_sd"])
    assert [text.get_text() for text in display.ax_.get_yticklabels()] == [*top.index]
    shares = [text.get_text() for text in display.ax_.child_axes[0].get_yticklabels()]
    assert_array_equal([int(s[:-1]) / 100 for s in shares], top["top_k_frequency"])
    legend = zip(display.legend_.legend_handles, display.legend_.texts, strict=True)
    meanings = {patch.get_facecolor(): text.get_text() for patch, text in legend}
    for bar, name in zip(display.bars_[0], top.index, strict=True):
        larger = pd.Series(X[:, int(name[1:])]).groupby(y).mean().idxmax()
        assert meanings[bar.get_facecolor()] == f"Towards {larger}"
    with pytest.raises(ValueError, match="at least one row"):
        FeatureRankingDisplay.from_result(ranking[:0])


def test_geometry_panels_hold_the_theory():
    X, y = HDLSSGeometricGenerator(5000, c=0.5, random_state=0).sample(10, 40)
    distances, spectrum, angle = GeometryDisplay.from_data(X, y).axes_
    assert_allclose(distances.lines[0].get_xdata(), 2**0.5, rtol=0.01)
    shares, band = spectrum.lines[0].get_ydata(), spectrum.patches[0].get_bbox()
    assert_allclose([band.y0, band.y1], [shares.min(), shares.max()], rtol=0.03)
    _, point, low, high = angle.lines
    expected = np.degrees(np.arccos(0.5 / np.sqrt(0.25 + 1 / 10 + 1 / 40)))
    assert_allclose(point.get_xydata()[0], [0.5, expected], rtol=0.03)
    assert_allclose(
        [low.get_xdata()[0], high.get_xdata()[0]], [0.274, 0.418], rtol=0.01
    )
    with pytest.raises(ValueError, match="`panels` must be"):
        GeometryDisplay.from_data(X, y, panels=["angle", "pie"])


def draw(name, X, y, **options):
    if name == "geometry":
        return GeometryDisplay.from_data(X, y, **options)
    if name == "permutation":
        return PermutationDisplay.from_estimator(MeanDifference(), X, y, **options)
    if name == "ranking":
        options |= {"top_k": 5, "n_subsamples": 2, "random_state": 0}
        return FeatureRankingDisplay.from_estimator(DWD(), X, y, **options)
    return ProjectionDisplay.from_estimator(DWD().fit(X, y), X, y, kind=name, **options)


@pytest.mark.parametrize(
    "name", ["density", "plane", "permutation", "ranking", "geometry"]
)
def test_given_axes_are_used_and_their_figure_is_left_alone(wide, name):
    figure, ax = plt.subplots(figsize=(5, 4))
    options = {"panels": "angle"} if name == "geometry" else {}
    display = draw(name, *wide, ax=ax, **options)
    assert (display.ax_, display.figure_) == (ax, figure)
    assert ax.has_data()
    assert plt.get_fignums() == [figure.number]
    assert (figure.legends, figure.get_size_inches().tolist()) == ([], [5, 4])


@pytest.mark.parametrize(
    ("name", "n_classes"),
    [("density", 2), ("plane", 5), ("ranking", 2), ("ranking", 5), ("geometry", 2)],
)
def test_long_names_with_dollars_are_plain_and_inside_the_figure(wide, name, n_classes):
    tail = r" from $\bad{ to $9, with a description that runs on for a long while"
    X = pd.DataFrame(wide[0]).add_suffix(tail)
    y = np.array([f"_{k % n_classes}{tail}" for k in range(20)])
    figure = draw(name, X, y).figure_
    figure.draw_without_rendering()
    texts = [text for text in figure.findobj(Text) if "$" in text.get_text()]
    assert len(texts) >= n_classes
    for text in texts:
        assert not is_math_text(text.get_text())
        assert " ".join(text.get_text().replace(r"\$", "$").split()).endswith(tail)
        assert all(
            figure.bbox.contains(*xy) for xy in text.get_window_extent().corners()
        )
