import pytest
from sklearn.utils import estimator_checks

from skhdlss import (
    DWD,
    DWDCV,
    AutoDiscriminant,
    FactorModelLDA,
    HardMarginSVM,
    MeanDifference,
    NoveltyDetector,
    SignatureClassifier,
)
from skhdlss.feature_selection import SelectFAIR, SelectHigherCriticism
from skhdlss.preprocessing import AlignFeatures, BatchAdjuster
from tests.helpers import BLENDS, GEOMETRIC, INSEPARABLE, SIX, name

pytestmark = pytest.mark.filterwarnings(INSEPARABLE)


def inner_products(left, right):
    return left @ right.T


SELECTORS = [
    SelectFAIR(),
    SelectFAIR(k=2),
    SelectFAIR(n_factors="auto"),
    SelectHigherCriticism(),
]
STEPS = [AlignFeatures(), BatchAdjuster()]
DEFAULTS = [*(kind() for kind in SIX + BLENDS), DWDCV(), NoveltyDetector(), *STEPS]
OPTIONS = [
    AutoDiscriminant(ranks=False),
    SignatureClassifier(n_features="auto", ranks=False),
    BatchAdjuster(method="dwd"),
    HardMarginSVM(solver="osqp"),
    HardMarginSVM(solver="clarabel"),
    DWD(solver="clarabel"),
    DWD(q=2.5, C="marron", class_weight="balanced", priors="empirical"),
    FactorModelLDA(n_factors=1),
    MeanDifference(intercept_rule="corrected"),
    HardMarginSVM(intercept_rule="corrected"),
    *(kind(intercept_rule="held_out") for kind in SIX),
    *(
        kind(selection=selection)
        for kind in SIX
        for selection in (2, "higher_criticism", "bound")
    ),
    *(
        kind(kernel=kernel, coef0=1.0)
        for kind in GEOMETRIC
        for kernel in ("precomputed", "rbf", "poly", inner_products)
    ),
    DWDCV(Cs=3, kernel="precomputed"),
    DWDCV(Cs=3, kernel="rbf", intercept_rule="held_out"),
    DWDCV(Cs=[0.1, 10], cv=3, selection=2),
]


@pytest.mark.parametrize("estimator", DEFAULTS + OPTIONS + SELECTORS, ids=name)
def test_every_check_passes_and_none_is_skipped(estimator):
    results = estimator_checks.check_estimator(estimator, on_skip=None, on_fail=None)
    others = {
        result["check_name"]: result["exception"]
        for result in results
        if result["status"] != "passed"
    }
    assert len(results) > 40
    if getattr(estimator, "kernel", None) == "precomputed":
        # This check passes 80 x 2 features as the kernel, which check_nonsquare_error
        # demands be refused, so no estimator can pass both. test_kernels.py checks on
        # a real kernel what it means to check.
        refusal = others.pop("check_decision_proba_consistency", "must be square")
        assert "must be square" in str(refusal)
    assert not others


# Mending the columns is what AlignFeatures is for.
@pytest.mark.parametrize(
    "estimator",
    [each for each in DEFAULTS + SELECTORS if each is not STEPS[0]],
    ids=name,
)
def test_column_names_are_checked(estimator):
    estimator_checks.check_dataframe_column_names_consistency(
        name(estimator), estimator
    )


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "step", [*SELECTORS, *STEPS, DWD(), AutoDiscriminant()], ids=name
)
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
        estimator_checks.check_global_output_transform_pandas,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
    ],
)
def test_transformers_name_their_output(step, check):
    check(name(step), step)
