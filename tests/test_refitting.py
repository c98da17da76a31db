"""What the tools that refit other people's models refuse, and what they pass on."""

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import VotingClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skhdlss import DWD
from skhdlss._models import without_names
from skhdlss.inspection import compare_classifiers, diproperm, rank_features

PLACES = {
    "calibrator": lambda step, rule: CalibratedClassifierCV(rule),
    "earlier step": lambda step, rule: make_pipeline(step, DWD()),
    "some columns": lambda step, rule: make_pipeline(
        make_column_transformer((step, slice(None))), DWD()
    ),
    "ensemble": lambda step, rule: VotingClassifier([("a", DWD()), ("b", rule)]),
    "candidate": lambda step, rule: GridSearchCV(
        make_pipeline(DWD()), [{"dwd": [DWD(), rule]}]
    ),
}


@pytest.mark.parametrize("tool", [compare_classifiers, diproperm, rank_features])
@pytest.mark.parametrize("place", PLACES)
def test_a_frozen_part_is_refused_wherever_it_is(place, tool, wide):
    frozen = (FrozenEstimator(each.fit(*wide)) for each in (SelectKBest(), DWD()))
    with pytest.raises(ValueError, match="FrozenEstimator never is"):
        tool(PLACES[place](*frozen), *wide)


def test_a_frame_is_converted_only_if_it_holds_numbers_alone(wide):
    frame = pd.DataFrame(wide[0]).add_prefix("gene")
    assert isinstance(without_names(DWD(), frame), np.ndarray)
    frame["site"] = "Oslo"
    assert without_names(DWD(), frame) is frame
