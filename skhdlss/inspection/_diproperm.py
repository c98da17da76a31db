"""The direction-projection-permutation test."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import gen_batches

from .. import _models, _utils
from .._data import Sample, encode_labels
from .._fitting import WorseThanChanceWarning, one_against_rest
from .._models import read_rows, refit, resampler_for, rule_scores
from .._utils import Array, Seed, check_count, check_parameter, make_rng
from ._resampling import even_groups, permute_labels
from ._statistics import STATISTICS

# Statistics that agree to this share of the largest differ by rounding alone.
_TIE = 1e-9


@dataclass(frozen=True, eq=False)
class PermutationResult:
    """What :func:`diproperm` found.

    Examples
    --------
    >>> from skhdlss import MeanDifference
    >>> from skhdlss.datasets import make_hdlss_classification
    >>> from skhdlss.inspection import diproperm
    >>> X, y = make_hdlss_classification(random_state=0)
    >>> result = diproperm(MeanDifference(), X, y, n_permutations=99, random_state=0)
    >>> result.pvalue, result.null_distribution.shape
    (0.01, (99,))
    """

    #: The statistic for the true labels.
    statistic: float
    #: (1 + permutations whose statistic is at least as large) / (1 + permutations).
    pvalue: float
    #: How many standard deviations of the null distribution the statistic lies above
    #: its mean. It compares results whose p-values are all at their minimum.
    z_score: float
    #: The statistic for each permutation.
    null_distribution: Array = field(repr=False)
    #: "mean_difference", "t" or "auc".
    statistic_name: str


def diproperm(
    estimator: Any,
    X: ArrayLike,
    y: ArrayLike,
    *,
    statistic: str = "mean_difference",
    n_permutations: int = 1000,
    groups: ArrayLike | None = None,
    blocks: ArrayLike | None = None,
    random_state: Seed = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> PermutationResult:
    """Test whether classes differ, by refitting a direction to permuted labels.

    With more features than rows any two groups can be separated, so a gap between
    them proves nothing. This test compares the gap with those that the same method
    finds once the labels are shuffled [1]_. Its null hypothesis is that the classes
    have the same distribution.

    Parameters
    ----------
    estimator : estimator
        A linear model or one of this library's blends, or a pipeline or search that
        ends in one. It is cloned, and every step that reads the labels is refitted for
        each permutation. The normal has length 1 in the coordinates that the last step
        sees, or for a rule on ranks in standard deviations.
    X : array-like, sparse matrix or Dask array of shape (n_samples, n_features)
        The rows.
    y : array-like of shape (n_samples,)
        Labels of two or more classes. With more than two, the statistic is the mean of
        those of each class against the rest, along that class's own direction.
    statistic : {"mean_difference", "t", "auc"}, default="mean_difference"
        The difference of the classes' mean projections on the unit normal; Welch's t
        of those projections; or the area under the ROC curve of held-out scores.
        These are the ``held_out_scores_`` of this library's classifiers, and come
        from five folds for any other model.
    n_permutations : int, default=1000
        The least p-value is 1 / (1 + `n_permutations`).
    groups : array-like of shape (n_samples,), default=None
        Rows of one group, such as replicates or copies of a sample, share a label.
        They are permuted together and held out together. Groups of different sizes are
        not exchangeable, so each gives only as many rows, at random, as the smallest in
        its block.
    blocks : array-like of shape (n_samples,), default=None
        Labels are permuted only within a block, such as a matched pair or a batch.
    random_state : int, Generator or RandomState, default=None
        Seeds the permutations, and each `random_state` of the estimator that is None.
    n_jobs : int, default=None
        The number of workers; see :term:`n_jobs`. It does not affect the result.
    progress : bool, default=False
        Whether to show a progress bar, which needs tqdm.

    Returns
    -------
    PermutationResult
        With `pvalue`, `z_score`, `statistic` and `null_distribution`.

    Raises
    ------
    ValueError
        For a nonlinear model, rows that can be split in fewer
        than 20 ways, or ``statistic="t"`` where the training scores pile.

    See Also
    --------
    skhdlss.plot.PermutationDisplay : Draws the result.

    Notes
    -----
    Leading steps that cannot read the labels (scikit-learn's scalers, imputers and
    PCA, for example) are fitted once, on all rows. The geometric classifiers then
    share one Gram matrix between all permutations, unless they select features.

    References
    ----------
    .. [1] Wei, Lee, Wichers and Marron (2016), "Direction-projection-permutation for
       high-dimensional hypothesis tests".

    Examples
    --------
    >>> from skhdlss import DWD, HDLSSGeometricGenerator
    >>> from skhdlss.inspection import diproperm
    >>> X, y = HDLSSGeometricGenerator(c=0.2, random_state=0).sample(20, 20)
    >>> diproperm(DWD(), X, y, n_permutations=199, random_state=0).pvalue
    0.005

    Noise is separated perfectly too, but not significantly:

    >>> X, y = HDLSSGeometricGenerator(c=0, random_state=0).sample(20, 20)
    >>> DWD().fit(X, y).score(X, y)
    1.0
    >>> diproperm(DWD(), X, y, n_permutations=199, random_state=0).pvalue > 0.05
    True
    """
    check_parameter("statistic", statistic, STATISTICS)
    n_permutations = check_count(n_permutations, "n_permutations", 2)
    _models.require_refittable(estimator)
    rng = make_rng(random_state)
    estimator = _utils.seeded_clone(estimator, rng.integers(2**31 - 1))
    if blocks is not None:
        blocks = encode_labels(blocks, "blocks", np.shape(X)[0])[1]
    if groups is not None:
        sample = read_rows(X, y, groups)[1]
        if len(rows := even_groups(sample.given, blocks, rng)) < len(sample.y):
            X, y = _models.take_rows(X, rows), sample.y[rows]
            groups = sample.given.units[rows]
            blocks = None if blocks is None else blocks[rows]
    estimator, X = _models.apply_label_free_steps(estimator, X)
    matrix, sample = read_rows(X, y, groups)
    labellings = permute_labels(sample.given, blocks, n_permutations, rng)
    _require_class_sizes(sample, statistic)
    # One real fit gives the estimator's own errors and warnings, and shows it linear.
    with warnings.catch_warnings(action="ignore", category=WorseThanChanceWarning):
        rule_scores(refit(estimator, X, sample.y, sample.groups), on_average=True)

    with resampler_for(estimator, X, matrix, sample) as resampler:
        size = resampler.task_size(held_out=statistic == "auc")
        cuts = gen_batches(len(labellings), size)
        tasks = [(resampler, statistic, labellings[cut]) for cut in cuts]
        batches = _models.map_refits(
            _measure, tasks, estimator, X, n_jobs, progress, "Permuting"
        )
    return _summarise(np.concatenate(batches), statistic)


def _require_class_sizes(sample: Sample, statistic: str) -> None:
    rows = sample.given
    if statistic == "mean_difference":
        return
    # A row is held out with its copies, so they count as one.
    keys = [rows.units, sample.copies] if statistic == "auc" else [rows.units]
    for code, label in enumerate(rows.classes.tolist()):
        if not all(np.ptp(key[rows.codes == code]) for key in keys):
            raise ValueError(
                f"statistic={statistic!r} needs two distinct rows or groups in each "
                f"class; class {label!r} has one. Use statistic='mean_difference'."
            )


def _measure(resampler: Any, statistic: str, labellings: Array) -> Array:
    score = resampler.held_out if statistic == "auc" else resampler.projections
    scores = score(labellings)
    positive = one_against_rest(labellings, scores.shape[1])
    values = STATISTICS[statistic](scores.reshape(positive.shape), positive)
    return values.reshape(len(labellings), -1).mean(axis=1)


def _summarise(values: Array, statistic: str) -> PermutationResult:
    """Compare the first value, that of the true labels, with the rest."""
    observed, null = float(values[0]), values[1:]
    tie = _TIE * np.abs(values).max()
    pvalue = (1 + np.count_nonzero(null >= observed - tie)) / (1 + len(null))
    excess, spread = observed - null.mean(), null.std(ddof=1)
    if spread > tie:
        z_score = excess / spread
    else:
        z_score = np.copysign(np.inf, excess) if abs(excess) > tie else 0.0
    return PermutationResult(observed, float(pvalue), float(z_score), null, statistic)
