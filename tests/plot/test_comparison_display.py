import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import RidgeClassifier

from skhdlss import DWD
from skhdlss.inspection import compare_classifiers, evaluate_classifiers
from skhdlss.plot import ComparisonDisplay
from tests.helpers import classes


def drawn(errorbar):
    point, _, (bar,) = errorbar
    return [point.get_xdata()[0], *bar.get_segments()[0][:, 0]]


def test_the_forest_plot_draws_every_study_below_its_models_mean():
    X, y = classes([30, 30], 300, signal=0.5)
    study = np.array(["$a$", "b", "c"]).repeat(20)
    models = {"all": DWD(), "one": DWD(selection=1)}
    scoring = ["accuracy", "balanced_accuracy"]
    result = compare_classifiers(models, X, y, groups=study, scoring=scoring)
    display = ComparisonDisplay.from_result(result)
    display.figure_.draw_without_rendering()
    names = [label.get_text() for label in display.ax_.get_yticklabels()]
    assert names[:5] == [
        "all: mean of the groups",
        r"\$a\$",
        "b",
        "c",
        "one: mean of the groups",
    ]
    overall, each = result.table, result.by_group
    assert len(display.errorbars_) == 2 * 2 * 4
    for (metric, model, *group), errorbar in display.errorbars_.items():
        row = each.loc[group[0], model] if group else overall.loc[model]
        expected = row[[metric, f"{metric}_low", f"{metric}_high"]]
        assert_allclose(drawn(errorbar), expected, atol=1e-12)


def test_a_model_is_marked_better_than_the_reference_in_every_figure():
    X, y = classes([40, 40, 40], 300, signal=0.7)
    models = {"all": DWD(), "one": DWD(selection=1)}
    fitted = {name: model.fit(X[::2], y[::2]) for name, model in models.items()}
    scoring = ["roc_auc", "log_loss", "sensitivity"]
    result = evaluate_classifiers(
        fitted, X[1::2], y[1::2], scoring=scoring, reference="one"
    )
    display = ComparisonDisplay.from_result(result)
    titles = [panel.get_xlabel() for panel in display.axes_]
    assert titles[2:] == [f"Sensitivity for {label}" for label in range(3)]
    handles, texts = display.legend_.legend_handles, display.legend_.get_texts()
    meanings = {
        handle.get_marker(): text.get_text()
        for handle, text in zip(handles, texts, strict=True)
    }
    for metric in scoring[:2]:
        markers = [display.errorbars_[metric, name][0].get_marker() for name in models]
        assert [*map(meanings.get, markers)] == [
            "Better than one",
            "one (the reference)",
        ]


def test_a_result_with_nothing_to_draw_is_refused(wide):
    result = evaluate_classifiers(
        RidgeClassifier().fit(*wide), *wide, scoring="log_loss"
    )
    with pytest.raises(ValueError, match=r"No model has any of \['log_loss'\]"):
        ComparisonDisplay.from_result(result)
