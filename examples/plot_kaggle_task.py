"""
A Kaggle-style task
===================

A labelled table and an unlabelled one come in as data frames, and a table of
probabilities goes out. There is nothing to scale and nothing to tune.

The data is simulated, so that the estimate can be checked at the end: 80 training rows
in unequal classes, and 3,000 features with common factors and a sparse signal.
"""

# %%
import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from skhdlss import (
    DWD,
    AutoDiscriminant,
    FactorModelLDA,
    HardMarginSVM,
    HDLSSGeometricGenerator,
)
from skhdlss.inspection import compare_classifiers
from skhdlss.plot import ProjectionDisplay

population = HDLSSGeometricGenerator(
    n_features=3000, signal="sparse", c=0.055, noise="factor", random_state=0
)


def draw_table(n_positive, n_negative):
    X, y = population.sample(n_positive, n_negative)
    table = pd.DataFrame(X).add_prefix("gene_").assign(target=y)
    return table.sample(frac=1, random_state=0, ignore_index=True).rename_axis("id")


train, test = draw_table(30, 50), draw_table(300, 500)
target, answers = train.pop("target"), test.pop("target")

# %%
# Probabilities out
# -----------------
# The test table has the training table's mix of classes, hence the priors.
# ``submission.to_csv("submission.csv")`` would write the result.
model = AutoDiscriminant(priors="empirical").fit(train, target)
submission = pd.DataFrame({"target": model.predict_proba(test)[:, 1]}, test.index)
submission.head()

# %%
# Would a search do better?
# -------------------------
# The best score of a search flatters it, because it is the best of many. The comparison
# repeats the whole search inside each of its folds, so it does not.
options = {"intercept_rule": "held_out", "priors": "empirical"}
search = GridSearchCV(
    Pipeline([("scale", StandardScaler()), ("classify", DWD())]),
    {
        "classify": [kind(**options) for kind in (DWD, HardMarginSVM, FactorModelLDA)],
        "classify__selection": [None, 100],
    },
    scoring="neg_log_loss",
    cv=3,
)
models = {"AutoDiscriminant": model, "Search": search}
print(compare_classifiers(models, train, target, random_state=0))

# %%
# The leader board
# ----------------
print(f"Test AUC      {roc_auc_score(answers, submission['target']):.3f}")
print(f"Test log loss {log_loss(answers, submission['target']):.3f}")
_ = ProjectionDisplay.from_estimator(model, train, target, X_test=test, y_test=answers)
