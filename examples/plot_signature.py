"""
From 6,000 genes to a panel of twelve
=====================================

A clinical laboratory can assay a dozen genes, but not thousands. This example goes from
a wide data frame to a signature, and then to a model that scores new patients from
those genes alone. The :ref:`user guide <signature>` explains each step.

The read counts are simulated, so that we can check the answer. There are three subtypes
of a tumour, and each raises the expression of four genes, which are named after it.
"""

# %%
import pickle

import numpy as np
import pandas as pd

from skhdlss import AutoDiscriminant, SignatureClassifier
from skhdlss.export import to_panel
from skhdlss.inspection import compare_classifiers
from skhdlss.plot import SignatureDisplay

rng = np.random.default_rng(0)
subtypes = np.array(["basal", "luminal", "stromal"])
markers = [f"{subtype}_{number}" for subtype in subtypes for number in range(1, 5)]
genes = [*markers, *(f"gene_{number}" for number in range(12, 6000))]
levels = rng.lognormal(3, 1, len(genes))


def draw_patients(n_patients):
    codes = np.arange(n_patients) % 3
    means = levels * rng.lognormal(0, 0.6, (n_patients, len(genes)))
    means[:, :12] *= np.where(codes[:, None] == np.arange(12) // 4, 2.2, 1)
    return pd.DataFrame(rng.poisson(means), columns=genes), subtypes[codes]


counts, subtype = draw_patients(120)

# %%
# The signature
# -------------
# The table says in which subtypes each gene is up or down. ``fold_share`` is the share
# of the folds that chose the gene again without a fifth of the patients.
model = SignatureClassifier(n_features=12).fit(counts, subtype)
table = model.signature_table()
print(table.filter(regex="importance|share|direction").round(2).to_string())

# %%
# The left panel shows the error that signatures of other sizes would have. The right
# panel shows the chosen genes in every patient.
_ = SignatureDisplay.from_estimator(model, counts, subtype)

# %%
# Is anything lost?
# -----------------
# Cross-validation compares the signature with a model that uses every gene.
models = {"12 genes": model, "All genes": AutoDiscriminant()}
print(compare_classifiers(models, counts, subtype, random_state=0))

# %%
# The panel
# ---------
# The fitted model still expects all 6,000 columns. ``to_panel`` makes a small copy that
# takes only the twelve, and gives the same probabilities.
panel = to_panel(model)
new_counts, new_subtype = draw_patients(300)
assayed = new_counts[model.selected_names_]
gap = np.abs(panel.predict_proba(assayed) - model.predict_proba(new_counts)).max()
print(f"Accuracy on 300 new patients: {panel.score(assayed, new_subtype):.0%}")
print(f"Largest difference from the full model: {gap:.0e}")
print(f"Size of the pickle: {len(pickle.dumps(panel)) / 1000:.1f} kB")
