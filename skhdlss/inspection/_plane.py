"""The plane of a model's direction and the first principal component across it."""

from typing import Any

import numpy as np
from scipy.linalg import eigh

from .._classifiers._calibration import by_row
from .._classifiers._geometry import Geometry
from .._data import read_matrix
from .._solvers.spaces import GramSpace
from .._threads import small_algebra
from .._typing import Array
from ._models import rule_input, rule_scores
from ._spaces import row_geometry


def orthogonal_components(fitted: Any, tables: list[Any]) -> list[Array]:
    """Project each table on the first one's leading component across each direction.

    Everything is in the coordinates that the model's last step sees. Each result is
    shaped as by `decision_function`.
    """
    weights = np.array([score.weights for score in rule_scores(fitted)])
    lengths = np.linalg.norm(weights, axis=1, keepdims=True)
    matrices = [read_matrix(rule_input(fitted, table)) for table in tables]
    normals = weights / np.where(lengths > 0, lengths, 1.0)
    components = _components(row_geometry(matrices[0]), normals)
    projections = [matrix.project(components) for matrix in matrices]
    centre = projections[0].mean(axis=1, keepdims=True)
    return [by_row(each - centre) for each in projections]


def _components(geometry: Geometry, normals: Array) -> Array:
    space, matrix = geometry.space, geometry.matrix
    if isinstance(space, GramSpace):
        gram, scores = space.centred(), matrix.project(normals)
        scores -= scores.mean(axis=1, keepdims=True)
        duals = np.array([_leading(gram - np.outer(row, row)) for row in scores])
        vectors = matrix.combine(duals - duals.mean(axis=1, keepdims=True))
    else:
        shares = np.full(space.n_rows, 1 / space.n_rows)
        mean = matrix.combine(shares)
        covariance = matrix.scatter(shares) - np.outer(mean, mean)
        vectors = np.array([_leading(_across(covariance, each)) for each in normals])
    whole = np.linalg.norm(vectors, axis=1, keepdims=True)
    vectors -= np.vecdot(vectors, normals)[:, None] * normals
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    # Rows that vary along the direction alone have no component across it.
    vectors /= np.where(lengths > 1e-6 * whole, lengths, np.inf)
    # An eigenvector's sign is arbitrary, so its largest entry is made positive.
    largest = np.abs(vectors).argmax(axis=1, keepdims=True)
    return vectors * np.sign(np.take_along_axis(vectors, largest, axis=1))


def _across(covariance: Array, normal: Array) -> Array:
    """Return the covariance of the rows less their part along a unit vector."""
    half = covariance - np.outer(covariance @ normal, normal)
    return half - np.outer(normal, normal @ half)


def _leading(square: Array) -> Array:
    with small_algebra(len(square)):
        return eigh(square, subset_by_index=[len(square) - 1] * 2)[1][:, 0]
