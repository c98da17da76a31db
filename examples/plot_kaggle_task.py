"""
A Kaggle-style task
===================

A labelled table and an unlabelled one come in as data frames, and a table of
probabilities goes out. One grid search chooses among all six classifiers and their
options, and nested cross-validation says how good that choice is likely to be.

The data is simulated, so that the estimate can be checked at the end: 80 training rows
in unequal classes, and 3,000 features with common factors and a sparse signal.
"""

# %%
import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_validate
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from skhdlss import (
    DWD,
    FactorModelLDA,
    HardMarginSVM,
    HDLSSGeometricGenerator,
    MaximalDataPiling,
    MeanDifference,
    NaiveBayesLDA,
)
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
# One search across the classifiers
# ---------------------------------
# They share their options, so one grid covers them all. Selecting features through
# ``selection``, not in a step of its own, keeps the probabilities honest.

pipeline = Pipeline([("scale", StandardScaler()), ("classify", DWD())])
kinds = [
    MeanDifference,
    HardMarginSVM,
    DWD,
    MaximalDataPiling,
    NaiveBayesLDA,
    FactorModelLDA,
]
grid = {
    "classify": [kind(intercept_rule="held_out", priors="empirical") for kind in kinds],
    "classify__selection": [None, 100],
}
search = GridSearchCV(pipeline, grid, scoring="neg_log_loss", cv=StratifiedKFold(3))

# %%
# The best score of a search flatters it, because it is the best of many. Repeating the
# whole search inside outer folds does not.

outer = StratifiedKFold(4, shuffle=True, random_state=0)
nested = cross_validate(
    search, train, target, cv=outer, scoring=["neg_log_loss", "roc_auc"]
)
print(f"Nested log loss {-nested['test_neg_log_loss'].mean():.3f}")
print(f"Nested AUC      {nested['test_roc_auc'].mean():.3f}")

# %%
# Probabilities out
# -----------------

search.fit(train, target)
print(search.best_estimator_[-1])
submission = pd.DataFrame({"target": search.predict_proba(test)[:, 1]}, test.index)
submission.head()

# %%
# ``submission.to_csv("submission.csv")`` would write it. The final model has seen a
# third more rows than the nested ones, so it tends to do better than their estimate.

print(f"Test log loss {log_loss(answers, submission['target']):.3f}")
print(f"Test AUC      {roc_auc_score(answers, submission['target']):.3f}")
_ = ProjectionDisplay.from_estimator(search.best_estimator_, train, target)
