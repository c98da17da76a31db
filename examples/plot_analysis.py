"""
From a data frame to a test, a feature list and a figure
========================================================

Do coffees from Brazil and Ethiopia have different infrared spectra, and where? The 40
spectra, of 1,841 channels each, come with the ``chemotools`` package. With so many more
channels than cups, *any* labels could be separated, so a perfect fit is not yet an
answer. The :ref:`user guide <inspection>` explains each step.
"""

# %%
# Fit
# ---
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
# Held-out scores show where new cups would fall. With the true origins they stay apart.
# With shuffled origins the training scores still lean apart, and the held-out ones mix.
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
# The test takes the spectra to be independent. If several came from one batch of
# beans, they would have to be named in ``groups``; this data set does not say.
result = diproperm(model, X, y, random_state=0)
print(f"p = {result.pvalue:.3f}, z = {result.z_score:.1f}")
_ = PermutationDisplay.from_result(result)

# %%
# Which channels carry it?
# ------------------------
ranking = rank_features(model, X, y, top_k=50, random_state=0)
print(ranking.head().round(3).to_string())
_ = FeatureRankingDisplay.from_result(ranking, n_features=15)

# %%
# Neighbouring channels are nearly copies of each other, so read the list as bands.
_, ax = plt.subplots(figsize=(10, 3), layout="constrained")
ax.plot(ranking.loc[X.columns, "top_k_frequency"].to_numpy())
_ = ax.set(xlabel="Channel", ylabel="Share in the top 50")

# %%
# Does the theory apply?
# ----------------------
# No: a few factors make up the noise of these spectra. The test above does not depend
# on the theory, but its predicted angle and thresholds do. The factors also swamp the
# plain distance between the class means; DWD found a direction that avoids them.
report = diagnose_geometry(model[0].transform(X), y)
print(report)
_ = GeometryDisplay.from_result(report)

# %%
# All three origins
# -----------------
# The map puts every class in one plane, from held-out scores.
model.fit(spectra, origins)
print(f"p = {diproperm(model, spectra, origins, random_state=0).pvalue:.3f}")
ProjectionDisplay.from_estimator(model, spectra, origins, kind="map")
plt.show()
