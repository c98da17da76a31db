"""
A Kaggle-style task
===================

In a prediction contest you get one table with labels and one without, and you hand in
a probability for each row of the second. ``AutoDiscriminant`` needs no scaling and no
tuning for that.

The data is simulated, so that we can check the cross-validated estimate at the end.
There are 80 training rows in two unequal classes, and 3,000 correlated features, of
which only a few differ between the classes.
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
# Predict the probabilities
# -------------------------
# The test table has the same mix of classes as the training table, so we ask for
# empirical priors. ``submission.to_csv("submission.csv")`` would write the result.
model = AutoDiscriminant(priors="empirical").fit(train, target)
submission = pd.DataFrame({"target": model.predict_proba(test)[:, 1]}, test.index)
submission.head()

# %%
# Would a search do better?
# -------------------------
# The best score of a search is too good, because it is the best of many. The comparison
# avoids that bias by repeating the whole search inside each of its folds.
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
# The true labels of the test table show how good the estimate for the blend was.
print(f"Test AUC      {roc_auc_score(answers, submission['target']):.3f}")
print(f"Test log loss {log_loss(answers, submission['target']):.3f}")
_ = ProjectionDisplay.from_estimator(model, train, target, X_test=test, y_test=answers)
