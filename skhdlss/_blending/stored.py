"""Open the blends that version 0.2.0 pickled, so that they predict as they did."""

from typing import Any

import numpy as np

from .rules import Blend
from .views import Ranks, Values, View


def migrated(state: dict[str, Any]) -> dict[str, Any]:
    """Return the attributes of a pickled blend in today's form."""
    if "intercept_" not in state or "blend_" in state:
        return state
    state, columns = dict(state), state.get("selected_features_", slice(None))
    views: dict[str, View] = {"values": Values()}
    coefs = {"values": state.pop("coef_" if "coef_" in state else "value_coef_")}
    if "knots_" in state:
        views["ranks"], coefs["ranks"] = Ranks(), state.pop("rank_coef_")
        vars(views["ranks"])["knots"] = state.pop("knots_")
    if "rule_shares_" in state:
        state["weightings_"] = np.array(["equal", "F", "F²", "F⁴", "joint"])
    coefs = {view: coef[:, columns] for view, coef in coefs.items()}
    return state | {"blend_": Blend(views, coefs)}
