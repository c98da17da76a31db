"""Pickles hold each class's module and its attributes, so neither may change."""

import numpy as np
import pytest

import skhdlss
from skhdlss import feature_selection

SHARED = "classes_ coef_ held_out_scores_ intercept_ n_features_in_ temperature_"
SOLVED = f"{SHARED} dual_coef_ duality_gap_ n_iter_ solver_"
LDA = f"{SHARED} means_ pooled_variances_"
FACTORS = f"{LDA} loadings_ n_factors_ n_iter_ specific_variances_"
SELECTOR = "n_features_in_ scores_ selected_features_"
FORMAT = {
    "_classifiers._mean_difference.MeanDifference": f"{SHARED} dual_coef_",
    "_classifiers._data_piling.MaximalDataPiling": f"{SHARED} dual_coef_",
    "_classifiers._svm.HardMarginSVM": f"{SOLVED} margin_ separable_ support_",
    "_classifiers._dwd.DWD": f"{SOLVED} C_",
    "_classifiers._dwd_cv.DWDCV": f"{SOLVED} C_ Cs_ scores_",
    "_classifiers._naive_bayes.NaiveBayesLDA": LDA,
    "_classifiers._factor_model.FactorModelLDA": FACTORS,
    "feature_selection.SelectFAIR": SELECTOR,
    "feature_selection.SelectHigherCriticism": SELECTOR,
}


@pytest.mark.parametrize(("path", "names"), FORMAT.items())
def test_fitted_state_is_these_arrays_numbers_and_strings(path, names, wide):
    module, _, name = path.rpartition(".")
    model = getattr(feature_selection if "Select" in name else skhdlss, name)().fit(
        *wide
    )
    state = {
        key: value
        for key, value in vars(model).items()
        if key not in model.get_params()
    }
    assert type(model).__module__ == f"skhdlss.{module}"
    assert set(state) == set(names.split())
    assert all(
        isinstance(value, np.ndarray | int | float | str) for value in state.values()
    )
