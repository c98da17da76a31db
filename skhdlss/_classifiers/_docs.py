"""The parts of the classifiers' docstrings that they share, written once."""

import re
from textwrap import indent

_PARTS = {
    "new_rows": """\
Parameters
----------
X : array-like, sparse matrix or Dask array of shape (n_samples, n_features)
    New rows.""",
    "batched_rows": """\
$new_rows
batch : array-like of shape (n_samples,), default=None
    Each row's batch. A row with none, or from a batch that :meth:`fit` did not see,
    is compared with the average training row.""",
    "training_rows": """\
Parameters
----------
X : array-like, sparse matrix or Dask array of shape (n_samples, n_features)
    The training rows. They are never changed.
y : array-like of shape (n_samples,)
    Labels of two or more classes.
sample_weight : array-like of shape (n_samples,), default=None
    Counts: a row of weight k is the same as k copies of it. Positive weights that
    average below 1 are first scaled to average 1.
groups : array-like of shape (n_samples,), default=None
    Rows of one group, such as replicates of a patient, are held out together.""",
    "intercept_rule": """\
intercept_rule : {"standard", "held_out"}, default="standard"
    "standard" is the textbook rule, which favours the larger class in high
    dimension. "held_out" puts the boundary midway between the classes' mean
    held-out scores.""",
    "correctable_intercept_rule": """\
intercept_rule : {"standard", "corrected", "held_out"}, default="standard"
    "standard" is the textbook rule, which favours the larger class in high
    dimension. "corrected" subtracts the published estimate of that bias.
    "held_out" puts the boundary midway between the classes' mean held-out scores.""",
    "priors": """\
priors : {"uniform", "empirical"}, array-like or dict, default="uniform"
    Class probabilities: by label in a dict or a Series, else in the order of
    ``classes_``. They move the intercept so as to multiply the predicted odds;
    "uniform" leaves it alone.""",
    "common": """\
$priors
selection : int, {"higher_criticism", "bound"} or None, default=None
    Keep only the features of largest pooled t (or F) statistic: this many, as many
    as higher criticism finds, or the number that minimises the second-kind error
    bound. Held-out scores repeat the selection in each fold. A supervised step
    ahead of the classifier cannot do that, and makes its probabilities
    overconfident: use this argument, or wrap the whole Pipeline in
    :class:`~sklearn.calibration.CalibratedClassifierCV`.
cv : int, splitter, iterable or None, default=None
    The source of held-out scores. None is leave-one-out in closed form where there
    is one (see :ref:`options`), else 5 folds. An integer is that many stratified
    folds, fewer for a small class, with groups and copies kept together. Anything
    else is used as given.""",
    "blend_parameters": """\
ranks : bool, default=True
    Whether to try the ranks of each feature too. Without them the model is linear.
normalize : bool or "auto", default="auto"
    Whether to remove each row's overall level, such as its sequencing depth. "auto"
    does so where that is safe, and never with ``ranks=False``. See :ref:`tables`.
covariates : list of column labels or positions, default=None
    Clinical columns, which get a model of their own. They may hold numbers, booleans,
    text or categories, with gaps.
batch_column : column label or position, default=None
    The column of X that holds each row's batch, in place of the argument `batch`.
$priors
cv : int, splitter, iterable or None, default=None
    The folds that give held-out scores. None is 5. An integer is that many stratified
    folds, with groups and copies kept together. Anything else is used as given.
n_jobs : int, default=None
    The number of workers; see :term:`n_jobs`. It does not affect the result.
progress : bool, default=False
    Whether to show a progress bar, which needs tqdm.""",
    "blend_attributes": """\
normalized_ : bool
    Whether the rows' levels are removed.
source_weights_ : ndarray of shape (2,)
    The shares of the wide columns and of the covariates in the spread of the held-out
    scores. They sum to 1.
covariate_features_, batch_feature_ : ndarray of int
    The positions of the covariates, and that of the batch's column if there is one.
batches_ : ndarray
    The batches seen in :meth:`fit`, sorted.
feature_importances_ : ndarray of shape (n_features,)
    The length of each feature's ``weights_per_sd_``, as a share of their sum.
weights_per_sd_ : ndarray of shape (1, n_features) or (n_classes, n_features)
    The change in each score for one standard deviation of a feature and of its rank.
feature_scales_ : ndarray of shape (n_features,)
    The standard deviations of the features.
coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
    The coefficients, if the model is linear in X.
value_coef_, rank_coef_ : ndarray of the same shape
    With ``ranks=True``, the coefficients of the values and of their rank codes.
knots_ : ndarray of shape (16, n_features_used)
    With ``ranks=True``, the quantiles that define the rank codes. Each lies between two
    training values.
$fitted""",
    "kernel": """\
kernel : {"linear", "precomputed", "rbf", "poly"} or callable, default="linear"
    As in :class:`~sklearn.svm.SVC`. A callable takes two matrices of rows.
gamma : {"scale", "auto"} or float, default="scale"
    The coefficient of "rbf" and "poly", as in :class:`~sklearn.svm.SVC`.
degree : int, default=3
    The degree of "poly".
coef0 : float, default=0.0
    The constant of "poly".""",
    "dwd": """\
q : float, default=1.0
    The exponent of the loss. As it grows, DWD approaches the SVM.
class_weight : dict, "balanced" or None, default=None
    Multiplies the sample weights. "balanced" is weighted DWD, which helps with
    moderately unequal classes; very unequal ones need ``intercept_rule="held_out"``.
solver : {"auto", "clarabel"}, default="auto"
    "auto" is Newton's method, and Clarabel if that misses `tol`.
tol : float, default=1e-9
    The largest relative duality gap that is accepted without a warning.
max_iter : int, default=200
    The most Newton steps before the fallback.""",
    "attributes": """\
selected_features_ : ndarray of int
    With `selection`, the columns kept; ``coef_`` is zero elsewhere.
selected_names_ : ndarray
    Their names, if X had any.
$fitted""",
    "fitted": """\
classes_ : ndarray of shape (n_classes,)
    The labels that have positive weight, sorted.
intercept_ : ndarray of shape (1,) or (n_classes,)
    Added to the scores.
held_out_scores_ : ndarray of shape (n_samples,) or (n_samples, n_classes)
    The score that each training row would get as a new row; NaN for one that could
    not be held out or has weight 0.
temperature_ : float
    The factor, fitted to the held-out scores, that turns scores into log odds.
score_limit_ : float
    The length of the longest held-out score. Probabilities rise little beyond it.
log_priors_ : ndarray of shape (1,) or (n_classes,)
    The log odds that `priors` adds to each score.
axes_ : ndarray of shape (n_classes - 1, 1) or (n_classes - 1, n_classes)
    The contrasts of the scores that :meth:`transform` gives: the principal axes of the
    classes' mean held-out scores.
n_features_in_ : int
    The number of features seen in :meth:`fit`.
feature_names_in_ : ndarray of str
    Their names, if X had any.
column_labels_ : ndarray
    The labels of a data frame's columns, if they are not strings.""",
    "kernel_attributes": """\
dual_coef_ : ndarray of shape (1, n_samples) or (n_classes, n_samples)
    Signed weights of the training rows, which combine to the normal vector.
X_fit_ : ndarray or sparse array
    For "rbf", "poly" or a callable, a copy of the training rows' kept columns.
gamma_ : float
    For those kernels, the value of `gamma`.""",
    "solver_attributes": """\
duality_gap_ : float
    The relative duality gap, which bounds the distance to the optimal objective.
    For several classes, the largest.
n_iter_ : int
    Steps of the project's own solver. For several classes, the most.
solver_ : {"newton", "osqp", "clarabel"}
    The solver whose answer was kept.""",
    "selector_attributes": """\
Attributes
----------
selected_features_ : ndarray of int
    The columns kept, in their own order.
scores_ : ndarray of shape (n_features,)
    The F statistic of each feature, which for two classes is t², to seven digits.
n_features_in_ : int
    The number of features seen in :meth:`fit`.
feature_names_in_ : ndarray of str
    Their names, if X had any.""",
    "lda_attributes": """\
coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
    The inverse covariance times the difference of the class means. For several
    classes, times each class mean less the overall mean.
means_ : ndarray of shape (n_classes, n_features)
    The class means.
pooled_variances_ : ndarray of shape (n_features,)
    The variances within classes, with divisor n − n_classes.""",
}


def shared_docs[Documented](target: Documented) -> Documented:
    """Replace each line `$name` of a docstring by the part of that name."""
    target.__doc__ = _expanded(target.__doc__ or "")
    return target


def _expanded(text: str) -> str:
    lines = re.compile(r"^( *)\$(\w+)$", re.MULTILINE)
    return lines.sub(lambda line: indent(_expanded(_PARTS[line[2]]), line[1]), text)
