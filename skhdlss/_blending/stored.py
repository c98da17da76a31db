"""Open the blends that version 0.2.0 pickled, so that they predict as they did."""

from typing import Any

import numpy as np

from .model import Blend
from .views import Ranks, Values, View

_NEW_PARAMETERS = {"normalize": "auto", "covariates": None, "batch_column": None}


def migrated(state: dict[str, Any]) -> dict[str, Any]:
    """Return the attributes of a pickled blend in today's form."""
    state = _NEW_PARAMETERS | state
    if "intercept_" not in state or "batches_" in state:
        return state
    columns = state.get("selected_features_", slice(None))
    views: dict[str, View] = {"values": Values()}
    coefs = {"values": state.pop("coef_" if "coef_" in state else "value_coef_")}
    if "knots_" in state:
        views["ranks"], coefs["ranks"] = Ranks(), state.pop("rank_coef_")
        # A code counted the knots below a value, and again those not above it.
        knots = state.pop("knots_")
        vars(views["ranks"])["knots"] = np.r_[knots, np.nextafter(knots, -np.inf)]
    if "rule_shares_" in state:
        state["weightings_"] = np.array(["equal", "F", "F²", "F⁴", "joint"])
    else:
        state["is_reference_"] = np.zeros(len(columns), dtype=bool)
    coefs = {view: coef[:, columns] for view, coef in coefs.items()}
    intercept = state["intercept_"] - state["log_priors_"] / state["temperature_"]
    # These models kept no means, so they cannot fill gaps.
    blend = Blend(views, coefs, {}, intercept[:, None], None)
    none = np.empty(0, dtype=np.intp)
    return state | {
        "blend_": blend,
        "normalized_": False,
        "source_weights_": np.array([1.0, 0.0]),
        "covariate_features_": none,
        "batch_feature_": none,
        "batches_": none,
    }
