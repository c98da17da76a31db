"""The features that carry a linear model's direction, and how stably."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata
from sklearn.pipeline import Pipeline
from sklearn.utils import gen_batches

from .. import _models, _utils
from .._classifiers import BlendedClassifier
from .._data import (
    COLUMNS,
    Matrix,
    frame_labels,
    read_columns,
    read_matrix,
    wide_features,
    widen,
)
from .._linalg import column_moments, column_spreads, is_spread
from .._models import input_weights, map_refits, refit, resampler_for, without_names
from .._utils import Array, DataFrame, Seed, check_count, check_number, make_rng
from ._resampling import draw_subsamples

# The subsamples of a task share passes over X. Their weights are held all at once.
_MAX_BATCH, _MAX_BATCH_WEIGHTS = 25, 2**19


def rank_features(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    *,
    top_k: int = 20,
    n_subsamples: int = 100,
    subsample: float = 0.5,
    groups: ArrayLike | None = None,
    feature_names: ArrayLike | None = None,
    random_state: Seed = None,
    n_jobs: int | None = None,
    progress: bool = False,
) -> DataFrame:
    """Rank the features by their weight in a linear model, and say how stable that is.

    Parameters
    ----------
    estimator : estimator
        A linear model or one of this library's blends, or a pipeline or search that
        ends in one. A clone is fitted on all rows, and one on each subsample. If a step
        is not affine, as a logarithm is not, its outputs are ranked in place of the
        features; the steps up to it are then fitted once, on all rows.
    X : array-like, sparse matrix or Dask array of shape (n_samples, n_features)
        The rows.
    y : array-like of shape (n_samples,)
        Labels of two or more classes.
    top_k : int, default=20
        The length of the list whose stability is measured.
    n_subsamples : int, default=100
        With 0, the two columns on stability are left out.
    subsample : float, default=0.5
        The share of each class that a subsample holds, drawn without replacement.
    groups : array-like of shape (n_samples,), default=None
        Rows of one group, such as replicates of a patient, are drawn together.
    feature_names : array-like of shape (n_features,), default=None
        None means the columns of a data frame, or else "x0", "x1" and so on.
    random_state : int, Generator or RandomState, default=None
        Seeds the subsamples, and each `random_state` of the estimator that is None.
    n_jobs : int, default=None
        The number of workers; see :term:`n_jobs`. It does not affect the result.
    progress : bool, default=False
        Whether to show a progress bar, which needs tqdm.

    Returns
    -------
    pandas.DataFrame
        One row a feature of X, indexed by name and sorted by rank. With more than two
        classes there is one such table a class, under a first index level "class".

        - ``weight``: the change in the score for one unit of the feature. A positive
          weight points to the later of two sorted labels, or to the table's class.
        - ``weight_per_sd``: the change for one standard deviation of the feature.
        - ``rank``: by the size of ``weight_per_sd``, from 1. Ties share a rank.
        - ``sign_agreement``: the share of subsamples in which the weight has the same
          sign. A weight of 0 has no sign, and agrees with none.
        - ``top_k_frequency``: the share in which the feature is among the `top_k`.
        - ``pattern``: the feature's covariance with the score (Haufe et al. 2014). A
          large weight with a small pattern only cancels the noise of other features.

        Its ``attrs`` hold "classes", "top_k", and "after_step": the name of the step
        whose outputs were ranked, or None. For a rule on ranks, a weight is an average
        over the feature's range.

    See Also
    --------
    diproperm : Tests whether there is any difference to explain.
    skhdlss.plot.FeatureRankingDisplay : Draws the result.

    Notes
    -----
    The shares are not p-values. Subsamples overlap the data that chose the leading
    features, so on pure noise those still agree in sign nearly always.

    Examples
    --------
    >>> from skhdlss import DWD, HDLSSGeometricGenerator
    >>> from skhdlss.inspection import rank_features
    >>> population = HDLSSGeometricGenerator(
    ...     1000, signal="sparse", n_informative=3, c=0.2, random_state=0
    ... )
    >>> X, y = population.sample(20, 20)
    >>> ranking = rank_features(DWD(), X, y, top_k=3, random_state=0)
    >>> sorted(ranking.index[ranking["top_k_frequency"] > 0.9])
    ['x0', 'x1', 'x2']
    """
    pandas = _utils.import_extra("pandas")
    top_k = check_count(top_k, "top_k")
    n_subsamples = check_count(n_subsamples, "n_subsamples", 0)
    subsample = check_number(subsample, "subsample", 0, 1)
    rng = make_rng(random_state)
    estimator = _utils.seeded_clone(estimator, rng.integers(2**31 - 1))
    if feature_names is None:
        feature_names = X.columns if hasattr(X, "iloc") else frame_labels(X)
    inputs = without_names(estimator, X)
    sample = _models.read_rows(inputs, y, groups)[1]
    if n_subsamples:
        _models.require_refittable(estimator)
    fitted, after = refit(estimator, inputs, sample.y, sample.groups), None
    if count := _models.count_nonlinear_steps(fitted):
        steps, rule = _models.split_model(fitted)
        inputs, feature_names = _outputs(steps[:count], inputs, feature_names)
        rest, after = steps[count:], steps[count - 1][0]
        estimator = fitted = Pipeline([*rest, ("rule", rule)]) if rest else rule
    table = _Table.read(inputs, fitted)
    sample = _models.read_rows(inputs, y, groups)[1] if count else sample
    rows, names = sample.given, _read_names(feature_names, np.shape(inputs)[1])

    weights = input_weights(fitted)
    effects = weights * table.deviations(np.ones((1, len(rows.codes)), dtype=bool))
    columns = {
        "weight": weights,
        "weight_per_sd": effects,
        "rank": rankdata(-np.abs(effects), method="min", axis=1).astype(np.int64),
    }
    if n_subsamples:
        masks = draw_subsamples(rows, subsample, n_subsamples, rng)
        signs = np.sign(effects).astype(np.int8)
        with resampler_for(estimator, inputs, table.matrix, sample) as resampler:
            size = min(_MAX_BATCH, 1 + _MAX_BATCH_WEIGHTS // weights.size)
            cuts = gen_batches(n_subsamples, size if table.places is None else 1)
            tasks = [(resampler, table, masks[cut], signs, top_k) for cut in cuts]
            counts = map_refits(
                _count, tasks, estimator, inputs, n_jobs, progress, "Refitting"
            )
        shares = np.sum(counts, axis=0) / n_subsamples
        columns["sign_agreement"], columns["top_k_frequency"] = shares
    pattern = _covariances(table.matrix, _models.linear_scores(fitted, inputs)[0])
    columns["pattern"] = widen(pattern, table.places, len(names), np.nan)

    tables = [
        pandas.DataFrame(
            {name: values[k] for name, values in columns.items()}, index=names
        ).sort_values("rank", kind="stable")
        for k in range(len(weights))
    ]
    classes = rows.classes.tolist()
    ranking = tables[0]
    if len(tables) > 1:
        ranking = pandas.concat(tables, keys=classes, names=["class"])
    ranking.attrs = {"classes": classes, "top_k": top_k, "after_step": after}
    return ranking


class _Table(NamedTuple):
    """The input, less any of a blend's covariates and batches, which may be text."""

    matrix: Matrix
    places: Array | None = None
    scales: Any = None

    @classmethod
    def read(cls, X: Any, fitted: Any) -> _Table:
        steps, rule = _models.split_model(fitted)
        if isinstance(rule, BlendedClassifier) and not steps:
            places = wide_features(rule)
            return cls(read_columns(X, places, rule), places, rule.feature_scales_)
        return cls(read_matrix(X))

    def deviations(self, masks: Array) -> Array:
        """Return each column's standard deviation over the rows of each mask."""
        sizes, found = masks.sum(axis=1)[:, None], column_spreads(self.matrix, masks)[1]
        found *= np.sqrt(sizes / np.maximum(sizes - 1, 1))
        # A pipeline may impute missing values; such columns are measured without them.
        if (gaps := np.flatnonzero(np.isnan(found[0]))).size:
            values = self.matrix.take(gaps, COLUMNS).dense()
            counts, means, squares = column_moments(values, masks)
            own = np.sqrt(squares / (counts - 1).clip(1))
            found[:, gaps] = own * is_spread(own, means)
        if self.places is None:
            return found
        return widen(found, self.places, len(self.scales), self.scales)


def _outputs(steps: list[tuple[str, Any]], X: Any, names: Any) -> tuple[Any, Any]:
    """Pass X through fitted steps, and return the result with its columns' names."""
    names = _read_names(names, np.shape(X)[1]).to_numpy()
    for _, step in steps:
        width, X = len(names), step.transform(_models.shielded(step, X))
        if hasattr(step, "get_feature_names_out"):
            labels = getattr(step, "feature_names_in_", names.astype(str))
            given = dict(zip(labels, names, strict=True))
            named = [given.get(x, x) for x in step.get_feature_names_out(labels)]
            names = _read_names(named, X.shape[1]).to_numpy()
        elif X.shape[1] != width:
            names = _read_names(getattr(X, "columns", None), X.shape[1]).to_numpy()
    return X, names


def _covariances(matrix: Matrix, scores: Array) -> Array:
    """Return each column's covariance with each score, where it has a value."""
    scores = scores - scores.mean(axis=1, keepdims=True)
    found = matrix.centred(by_column=True).combine(scores) / (matrix.shape[0] - 1)
    if (gaps := np.flatnonzero(np.isnan(found[0]))).size:
        values = np.ma.masked_invalid(matrix.take(gaps, COLUMNS).dense())
        centred = (values - values.mean(axis=0)).filled(0.0)
        found[:, gaps] = scores @ centred / np.maximum(values.count(axis=0) - 1, 1)
    return found


def _read_names(names: Any, n_features: int) -> Any:
    if names is None:
        names = [f"x{column}" for column in range(n_features)]
    if np.ndim(names) != 1 or len(names) != n_features:
        raise ValueError(
            f"`feature_names` needs one name a column, shape ({n_features},); got "
            f"{np.shape(names)}."
        )
    pandas = _utils.import_extra("pandas")
    return pandas.Index(names, name="feature", tupleize_cols=False)


def _count(
    resampler: Any, table: _Table, masks: Array, signs: Array, top_k: int
) -> Array:
    """Count the subsamples that agree with `signs`, and that rank a feature on top."""
    effects = resampler.coefficients(masks)
    effects *= table.deviations(masks)[:, None]
    agrees = effects * signs > 0
    sizes = np.abs(effects, out=effects)
    cut = max(sizes.shape[2] - top_k, 0)
    least = np.partition(sizes, cut, axis=2)[..., cut, None]
    # Copies of a column tie but for rounding, and are listed together.
    is_top = (sizes >= least * (1 - 1e-9)) & (sizes > 0)
    return np.array([agrees, is_top]).sum(axis=1, dtype=np.uint8)
