"""The standardised within-class residuals W, as an operator that is never formed."""

import numpy as np

from .._data import Labels, Matrix
from .._utils import Array
from .moments import ColumnSummary


class Residuals:
    """W, with WᵀW the pooled correlation matrix.

    Row i is √(sᵢ/(n − k)) (xᵢ − its class mean) times `scales`. A column with no
    variation within classes has scale 0, and a row of weight 0 is zero.

    `products` are the inner products of the scaled rows, once they are known.
    """

    products: Array | None = None

    def __init__(self, matrix: Matrix, labels: Labels, scales: Array) -> None:
        self.matrix, self.labels, self.scales = matrix, labels, scales
        self._weights = labels.weights / (labels.weights.sum() - labels.n_classes)
        self._roots, self._shares = np.sqrt(self._weights), labels.shares

    @classmethod
    def standardised(
        cls, matrix: Matrix, labels: Labels, summary: ColumnSummary
    ) -> "Residuals":
        """Scale each column by its pooled standard deviation."""
        scales = np.sqrt(summary.precisions) * (summary.variances > 0)
        return cls(matrix, labels, scales)

    @property
    def freedom(self) -> int:
        """The greatest rank that W can have by its rows."""
        return int(np.count_nonzero(self._weights)) - self.labels.n_classes

    def take(self, columns: Array, scales: Array | float = 1.0) -> "Residuals":
        """Choose some columns, and scale them further."""
        matrix = self.matrix.take(columns, 1).cached()
        return Residuals(matrix, self.labels, self.scales[columns] * scales)

    def on_rows(self, coefficients: Array) -> Array:
        """Return the combination of the matrix's rows that `combine` scales."""
        weighted = coefficients * self._roots
        return weighted - weighted @ self.labels.members.T @ self._shares

    def combine(self, coefficients: Array) -> Array:
        """Return `coefficients @ W`."""
        combined = self.matrix.combine(self.on_rows(coefficients))
        combined *= self.scales
        return combined

    def project(self, directions: Array) -> Array:
        """Return `directions @ W.T`."""
        values = self.matrix.project(directions * self.scales)
        class_means = values @ self._shares.T
        return (values - class_means[..., self.labels.codes]) * self._roots

    def gram(self) -> Array:
        """Return WWᵀ."""
        if self.products is None:
            self.products = self.matrix.gram(self.scales)
        # Centring both sides within classes takes off a matrix of low rank.
        members, means = self.labels.members, self._shares @ self.products
        half = means - (means @ self._shares.T)[:, self.labels.codes] / 2
        gram = np.vstack([half, members]).T @ np.vstack([members, half])
        np.subtract(self.products, gram, out=gram)
        gram *= self._roots
        gram *= self._roots[:, None]
        return gram

    def correlations(self) -> Array:
        """Return WᵀW."""
        counts = np.bincount(self.labels.codes, self._weights)
        means = self.matrix.combine(self._shares) * np.sqrt(counts)[:, None]
        scatter = self.matrix.scatter(self._weights) - means.T @ means
        return scatter * self.scales * self.scales[:, None]
