"""
From a data frame to a test, a feature list and a figure
========================================================

Do coffees from Brazil and Ethiopia have different infrared spectra and, if so, where?
The 40 spectra have 1,841 channels each, and come with the ``chemotools`` package. With
so many more channels than samples, *any* labels could be separated, so a perfect fit
does not yet answer the question. The :ref:`user guide <inspection>` explains each step.
"""

# %%
# Fit a model
# -----------
import matplotlib.pyplot as plt
import numpy as np
from chemotools.datasets import load_coffee
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skhdlss import DWD
from skhdlss.inspection import diagnose_geometry, diproperm, rank_features
from skhdlss.plot import (
    FeatureRankingDisplay,
    GeometryDisplay,
    PermutationDisplay,
    ProjectionDisplay,
    WeightDisplay,
)

spectra, labels = load_coffee()
spectra, origins = spectra.add_prefix("channel "), labels["labels"]
pair = origins.isin(["Brasil", "Ethiopia"])
X, y = spectra[pair], origins[pair]

model = make_pipeline(StandardScaler(), DWD()).fit(X, y)
print(f"Training accuracy: {model.score(X, y):.0%}")

# %%
# What does it look like?
# -----------------------
# Held-out scores show where new samples would fall. With the true origins, the two
# classes stay apart. With shuffled origins, the training scores still differ between
# the classes, but the held-out scores are mixed.
shuffled = np.random.default_rng(0).permutation(y)
fits = {
    "True origins": (model, y),
    "Shuffled": (clone(model).fit(X, shuffled), shuffled),
}
_, axes = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
for ax, (title, (fitted, origin)) in zip(axes, fits.items(), strict=True):
    ProjectionDisplay.from_estimator(fitted, X, origin, ax=ax)
    ax.set_title(title)

# %%
# Is the difference real?
# -----------------------
# The permutation test assumes that the spectra are independent. If several came from
# one bag of beans, we would have to pass the bags as ``groups``. This data set does not
# say whether they did.
result = diproperm(model, X, y, random_state=0)
print(f"p = {result.pvalue:.3f}, z = {result.z_score:.1f}")
_ = PermutationDisplay.from_result(result)

# %%
# Which channels carry it?
# ------------------------
# The ranking lists the channels by their weight, and says how often each is among the
# best 50 when the model is refitted on half of the samples.
ranking = rank_features(model, X, y, top_k=50, random_state=0)
print(ranking.head().round(3).to_string())
_ = FeatureRankingDisplay.from_result(ranking, n_features=15)

# %%
# Neighbouring channels are nearly copies of each other, so the weights are easier to
# read along the spectrum, where they form bands.
_ = WeightDisplay.from_estimator(model, X, y)

# %%
# Does the theory apply?
# ----------------------
# It does not, because a few common factors make up most of the noise in these spectra.
# The test above is valid all the same, but the angle and the thresholds that the theory
# predicts are not. The factors also swamp the plain distance between the class means.
# DWD separates the classes because it found a direction that avoids the factors.
report = diagnose_geometry(model[0].transform(X), y)
print(report)
_ = GeometryDisplay.from_result(report)

# %%
# All three origins
# -----------------
# The test works for any number of classes, and the map draws them all in one plane,
# from their held-out scores.
model.fit(spectra, origins)
print(f"p = {diproperm(model, spectra, origins, random_state=0).pvalue:.3f}")
ProjectionDisplay.from_estimator(model, spectra, origins, kind="map")
plt.show()
