"""The methods of a classifier whose scores may depend on a row's batch."""

from abc import abstractmethod
from typing import Any, ClassVar

from numpy.typing import ArrayLike
from sklearn.metrics import accuracy_score

from .._fitting import by_row, predicted_codes
from .._utils import Array
from ._docs import shared_docs
from ._scoring import Classifier

_REQUEST = {"batch": True}


class BatchedClassifier(Classifier):
    """Metadata routing brings `batch` to every method, with no request by the user."""

    covariate_features_: Array

    __metadata_request__fit: ClassVar = _REQUEST
    __metadata_request__decision_function: ClassVar = _REQUEST
    __metadata_request__predict: ClassVar = _REQUEST
    __metadata_request__predict_proba: ClassVar = _REQUEST
    __metadata_request__predict_log_proba: ClassVar = _REQUEST
    __metadata_request__transform: ClassVar = _REQUEST
    __metadata_request__score: ClassVar = _REQUEST

    @abstractmethod
    def _scores(self, X: ArrayLike, batch: ArrayLike | None = None) -> Array:
        """Check and score rows: (n_scores, n_rows)."""

    @shared_docs
    def decision_function(self, X: ArrayLike, batch: ArrayLike | None = None) -> Array:
        """Score rows. For two classes, a positive score means ``classes_[1]``.

        $batched_rows
        """
        return by_row(self._scores(X, batch))

    @shared_docs
    def predict(self, X: ArrayLike, batch: ArrayLike | None = None) -> Array:
        """Predict the class of each row.

        $batched_rows
        """
        codes = predicted_codes(self.decision_function(X, batch))
        return self.classes_[codes]

    @shared_docs
    def predict_proba(self, X: ArrayLike, batch: ArrayLike | None = None) -> Array:
        """Estimate class probabilities. The largest is that of the predicted class.

        $batched_rows
        """
        scores = self.decision_function(X, batch)
        return self._link().probabilities(scores)

    @shared_docs
    def predict_log_proba(self, X: ArrayLike, batch: ArrayLike | None = None) -> Array:
        """Estimate the logarithms of the class probabilities.

        $batched_rows
        """
        scores = self.decision_function(X, batch)
        return self._link().log_probabilities(scores)

    @shared_docs
    def transform(self, X: ArrayLike, batch: ArrayLike | None = None) -> Array:
        """Give rows their scores along ``axes_``, one fewer than there are classes.

        $batched_rows
        """
        return self._scores(X, batch).T @ self.axes_.T

    def fit_transform(self, X: ArrayLike, y: Any = None, **arguments: Any) -> Array:
        """Call :meth:`fit`, and then :meth:`transform` on the same rows and batches."""
        return self.fit(X, y, **arguments).transform(X, arguments.get("batch"))

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        batch: ArrayLike | None = None,
    ) -> float:
        """Return the accuracy of :meth:`predict`."""
        return accuracy_score(y, self.predict(X, batch), sample_weight=sample_weight)
