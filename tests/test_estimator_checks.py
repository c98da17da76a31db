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

# The checks fit fewer rows than the detector's default `alpha` needs.
pytestmark = pytest.mark.filterwarnings(INSEPARABLE, "ignore:`alpha=0.05` needs 19")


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
SLOW, KERNELS = (HardMarginSVM, DWD), ("poly", "precomputed", "rbf", inner_products)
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
    # The engine applies these options alike to every rule, so the two slow solvers
    # take one value of each.
    *(kind(intercept_rule="held_out") for kind in SIX),
    *(
        kind(selection=selection)
        for kind in SIX
        for selection in (2, "higher_criticism", "bound")[: 1 if kind in SLOW else 3]
    ),
    *(
        kind(kernel=kernel, coef0=1.0)
        for kind in GEOMETRIC
        for kernel in KERNELS[: 1 if kind in SLOW else 4]
    ),
    DWDCV(Cs=3, kernel="precomputed"),
    DWDCV(Cs=3, kernel="rbf", intercept_rule="held_out"),
    DWDCV(Cs=[0.1, 10], cv=3, selection=2),
]


# These two repeat one fit in twenty sparse formats. The reader makes them all CSR or
# CSC before any option matters, so the variants of a class need not repeat them. Other
# checks still fit each variant to sparse rows.
FORMAT_CHECKS = "check_estimator_sparse_matrix", "check_estimator_sparse_array"


@pytest.mark.parametrize("estimator", DEFAULTS + OPTIONS + SELECTORS, ids=name)
def test_every_check_passes_and_none_is_skipped(estimator):
    is_variant = estimator in OPTIONS or isinstance(estimator, DWDCV)
    checks, others = list(estimator_checks.estimator_checks_generator(estimator)), {}
    for instance, check in checks:
        check_name = getattr(check, "func", check).__name__
        try:
            if not (is_variant and check_name in FORMAT_CHECKS):
                check(instance)
        except Exception as error:  # A check that skips raises one too.
            others[check_name] = error
    assert len(checks) > 40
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
