"""Steps that prepare a new cohort for a model that was fitted on another."""

from ._align import AbsentFeaturesWarning, AlignFeatures
from ._batches import BatchAdjuster

__all__ = ["AbsentFeaturesWarning", "AlignFeatures", "BatchAdjuster"]
