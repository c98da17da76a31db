"""
A second cohort
===============

A model is trained at one hospital and used at another, whose instrument shifts and
scales every gene, lacks a fifth of them and lists the rest in another order. A few of
its patients have a disease that the model has never seen. The
:ref:`user guide <cohorts>` says what each step assumes. The data is simulated.
"""

# %%
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.pipeline import make_pipeline

from skhdlss import AutoDiscriminant, NoveltyDetector
from skhdlss.plot import ProjectionDisplay
from skhdlss.preprocessing import AbsentFeaturesWarning, AlignFeatures, BatchAdjuster

rng = np.random.default_rng(0)
genes = [f"gene_{number}" for number in range(2000)]
profiles = pd.DataFrame(
    rng.normal(size=(4, 2000)) * [[0.15], [0.15], [0.15], [0.6]],
    ["A", "B", "C", "unknown"],
    genes,
)


def draw_patients(sizes):
    labels = profiles.index.repeat(sizes).to_numpy()
    noise = rng.normal(size=(len(labels), len(genes)))
    return (profiles.loc[labels] + noise).reset_index(drop=True), labels


first, first_y = draw_patients([30, 30, 30, 0])
second, second_y = draw_patients([25, 25, 25, 5])
second = second * rng.lognormal(0, 0.3, 2000) + rng.normal(0, 2.5, 2000)
second = second.sample(frac=0.8, axis=1, random_state=0)
is_known = second_y != "unknown"
at_first, at_second = ["first"] * len(first), ["second"] * len(second)

# %%
# Align, adjust and score
# -----------------------
# Metadata routing takes ``batch`` to the adjuster. Calling the new rows "first" leaves
# them unadjusted.
model = make_pipeline(AlignFeatures(), BatchAdjuster(), AutoDiscriminant())
with (
    config_context(enable_metadata_routing=True),
    warnings.catch_warnings(record=True, category=AbsentFeaturesWarning) as caught,
):
    model.fit(first, first_y, batch=at_first)
    for name, batch in ("Unadjusted", ["first"] * len(second)), ("Adjusted", at_second):
        is_right = model.predict(second, batch=batch) == second_y
        print(f"{name}: {is_right[is_known].mean():.0%} of the known classes are right")
    before = model[0].transform(second)
    after = model[1].transform(before, batch=at_second)
print(caught[0].message)

# %%
# Before and after
# ----------------
# The map shows the first cohort by its held-out scores, and the second as new rows.
_, axes = plt.subplots(2, 2, figsize=(9, 8), layout="constrained")
by_batch = {"color": at_first, "color_test": np.array(at_second)[is_known]}
for pair, title, rows in zip(axes, ("Before", "After"), (before, after), strict=True):
    for ax, name, colors in zip(pair, ("batch", "class"), (by_batch, {}), strict=True):
        ProjectionDisplay.from_estimator(
            model[-1],
            first.to_numpy(),
            first_y,
            X_test=rows[is_known],
            y_test=second_y[is_known],
            kind="map",
            held_out=True,
            ax=ax,
            **colors,
        )
        ax.set_title(f"{title}, by {name}")

# %%
# Flag the strangers
# ------------------
# The classifier had to give the five strangers a class. The detector does not. It gets
# gaps for the genes that the second hospital lacks, since an inferred value would make
# every row look more ordinary than it is.
measured = np.where(first.columns.isin(second.columns), after, np.nan)
detector = NoveltyDetector().fit(first.to_numpy(), first_y)
is_flagged = detector.predict(measured) == -1
print(pd.crosstab(second_y, is_flagged, rownames=["class"], colnames=["flagged"]))
print("The five strangest:", second_y[detector.score_samples(measured).argsort()[:5]])
plt.show()
