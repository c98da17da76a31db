"""Whether a data set has the geometry that the limit theorems assume."""

import numpy as np
from numpy.typing import ArrayLike

from .._data import Labels, read_matrix, read_sample
from .._linalg import Space, row_space
from .._utils import Array, evenly
from ._moments import estimate_moments
from ._report import GeometryReport

_MAX_DISTANCE_ROWS = 500


def diagnose_geometry(X: ArrayLike, y: ArrayLike) -> GeometryReport:
    """Check the assumptions of the limit theorems, and estimate what they predict.

    The theorems of [1]_ describe noise so diffuse that all rows of a class lie equally
    far apart. Real features are often too correlated for that.

    Parameters
    ----------
    X : array-like, sparse matrix or Dask array of shape (n_samples, n_features)
        Independent rows, scaled as the classifier will see them. Average replicates
        first: they would pass for signal.
    y : array-like of shape (n_samples,)
        Labels of two classes, with at least two rows in one and four in the other.

    Returns
    -------
    GeometryReport
        The estimates. Print it for a summary in plain words.

    See Also
    --------
    skhdlss.plot.GeometryDisplay : Draws the result.
    skhdlss.theory.limit_angle : The angle, for known parameters.
    skhdlss.theory.consistency_threshold : The thresholds, for known parameters.

    References
    ----------
    .. [1] A. Bolivar-Cime and L. M. Cordova-Rodriguez, "Binary discrimination
       methods for high dimensional data with a geometric representation".

    Examples
    --------
    >>> from skhdlss import HDLSSGeometricGenerator
    >>> from skhdlss.inspection import diagnose_geometry
    >>> population = HDLSSGeometricGenerator(c=0.5, noise="quadratic", random_state=0)
    >>> report = diagnose_geometry(*population.sample(20, 20))
    >>> round(report.noise_variance, 1), round(report.signal_strength, 1)
    (2.0, 0.5)
    >>> report.theory_applies
    True
    >>> population = HDLSSGeometricGenerator(c=0.5, noise="factor", random_state=0)
    >>> "factors" in diagnose_geometry(*population.sample(20, 20)).problems
    True
    """
    matrix = read_matrix(X)
    sample = read_sample(matrix, y, None, None)
    if sample.given.n_classes > 2:
        pair = sample.given.classes[:2].tolist()
        raise ValueError(
            "`diagnose_geometry` compares two classes; `y` has "
            f"{sample.given.n_classes}. Keep the rows of two, such as "
            f"`np.isin(y, {pair})`, or set one against the rest: `y == {pair[0]!r}`."
        )
    labels, n_features = sample.given, matrix.shape[1]
    sizes = np.bincount(labels.codes)
    if sizes.min() < 2 or sizes.max() < 4:
        raise ValueError(
            "Unbiased estimates need at least two rows in one class and four in the "
            f"other; got {sizes[0]} and {sizes[1]}. Add rows."
        )
    space = row_space(matrix)
    moments = estimate_moments(space, labels)
    if moments.trace <= max(space.resolution, 1e-13 * space.scale):
        raise ValueError(
            "The rows of X do not vary within the classes, so there is no noise to "
            "describe. Check that X holds the measurements."
        )
    is_detected = moments.squared_signal > 2 * moments.signal_error
    along = None
    if is_detected:
        along = _share(moments.signal_noise, moments.squared_signal * moments.trace)
    distances = _distances(space, labels)
    relative = [each / each.mean() for each in distances[:2] if each.any()]
    return GeometryReport(
        classes=tuple(sample.given.classes.tolist()),
        class_sizes=tuple(sizes.tolist()),
        n_features=n_features,
        noise_variance=moments.trace / n_features,
        class_variances=tuple((moments.traces.clip(0) / n_features).tolist()),
        squared_signal_strength=moments.squared_signal / n_features,
        signal_detected=is_detected,
        diffusion_ratio=_share(moments.trace_of_square, moments.square_of_trace),
        distance_spread=float(np.concatenate(relative).std()) if relative else 0.0,
        noise_along_signal=along,
        distances=tuple(each / np.sqrt(n_features) for each in distances),
        eigenvalue_shares=moments.eigenvalues / moments.eigenvalues.sum(),
    )


def _share(part: float, whole: float) -> float:
    """Divide two estimates whose true ratio lies between 0 and 1."""
    return max(part, 0.0) / whole if whole > max(part, 0.0) else 1.0


def _distances(space: Space, labels: Labels) -> list[Array]:
    """Return the distances within each class, and then between the two."""
    picks = (evenly(np.flatnonzero(own), _MAX_DISTANCE_ROWS) for own in labels.members)
    index = np.concatenate(list(picks))
    products = space.blocks(index[None])[0]
    left, right = np.triu_indices(len(index), 1)
    lengths = products.diagonal()
    squares = lengths[left] + lengths[right] - 2 * products[left, right]
    distances = np.sqrt(np.where(squares > space.resolution, squares, 0.0))
    codes = labels.codes[index]
    kinds = codes[left] + codes[right]
    return [distances[kinds == kind] for kind in (0, 2, 1)]
