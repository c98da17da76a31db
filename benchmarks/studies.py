"""Judge the blends on tables as they come: shallow counts, new studies and covariates.

    SKHDLSS_DATA=FOLDER python -m benchmarks.studies [section ...]

Errors count the classes equally.
"""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.pipeline import make_pipeline

from skhdlss import AutoDiscriminant, SignatureClassifier
from skhdlss.export import to_panel
from skhdlss.preprocessing import BatchAdjuster
from tests.blending.test_batches import judged, oracle_error

from .real import (
    MEASURES,
    cross_validate,
    error_and_loss,
    evaluate,
    fit_rows,
    in_parallel,
    load_tables,
    show,
    splits,
    with_mean,
)
from .timing import run_sections

COUNTS = "cervical", "platelets", "throat", "gevers_counts", "ravel_counts"
COHORTS = "bader", "breast_er", "digester", "franzosa"
# The sets of two classes on which more than a fifth of the rows are classified wrongly.
WEAK = (
    "gravier pomeroy ST000369 gevers karlsson ravel diabimmune sinha throat platelets"
)
FOREST = make_pipeline(
    SimpleImputer(strategy="median"),
    RandomForestClassifier(300, class_weight="balanced", random_state=0),
)


def chosen(names):
    tables = load_tables()
    return {name: tables[name] for name in names}


def report(title, models, tables, protocol, measures=MEASURES):
    found = evaluate(models, tables, protocol, measures)
    for measure in measures:
        table = with_mean(found[measure].unstack(sort=False))
        show(f"{title}: {measure}", table, 3 if "loss" in measure else 1)


def same_study():
    models = {"Auto": AutoDiscriminant(), "Signature": SignatureClassifier()}
    report("Same study", models, load_tables(["raw"]), cross_validate)


def thinned(model, table):
    """Return the errors at full depth, and with each test count thinned to a tenth."""
    rng, truth, found = np.random.default_rng(0), [], [[], []]
    for train, test in splits(table):
        fitted, X = fit_rows(model, table, train), table.X[test]
        depths = X, rng.binomial(X.astype(int), 0.1)
        if hasattr(fitted, "get_support"):
            depths = [each[:, fitted.get_support()] for each in depths]
            fitted = to_panel(fitted)
        truth.append(table.y[test])
        for results, rows in zip(found, depths, strict=True):
            results.append(fitted.predict_proba(rows))
    return [error_and_loss(np.hstack(truth), np.vstack(each))[0] for each in found]


def shallow():
    models = {
        "Auto": AutoDiscriminant(),
        "not normalised": AutoDiscriminant(normalize=False),
        "Panel": SignatureClassifier(),
        "no references": SignatureClassifier(normalize=False),
    }
    measures = ["error % at full depth", "error % at a tenth"]
    report("Counts", models, chosen(COUNTS), thinned, measures)


def each_batch_left_out(model, table):
    found = []
    for batch in np.unique(table.batch):
        is_new = table.batch == batch
        fitted = fit_rows(model, table, ~is_new)
        found.append(
            error_and_loss(table.y[is_new], fitted.predict_proba(table.X[is_new]))
        )
    return np.mean(found, axis=0)


def new_study():
    models = {
        "Auto": AutoDiscriminant(),
        "Signature": SignatureClassifier(),
        "with references": SignatureClassifier(normalize=True),
        "Forest": FOREST,
    }
    report("A new study", models, chosen(COHORTS), each_batch_left_out)


def with_leaning_batches(case, table):
    """Train where batches lean to classes, and test where they do not."""
    (model, takes_batch), found = case, []
    batch = np.unique(table.batch, return_inverse=True)[1]
    for draw in range(4):
        chance = np.random.default_rng(draw).random(len(batch))
        train = chance < np.where((table.y + batch + draw) % 2, 0.15, 0.6)
        test = chance > 0.6
        own = [{"batch": batch[rows]} if takes_batch else {} for rows in (train, test)]
        with config_context(enable_metadata_routing=True):
            fitted = fit_rows(model, table, train, **own[0])
            probabilities = fitted.predict_proba(table.X[test], **own[1])
        found.append(error_and_loss(table.y[test], probabilities))
    return np.mean(found, axis=0)


def leaning():
    models = {
        "with batch": (AutoDiscriminant(), True),
        "without": (AutoDiscriminant(), False),
        "adjusted first": (make_pipeline(BatchAdjuster(), AutoDiscriminant()), True),
    }
    report("Leaning batches", models, chosen(COHORTS), with_leaning_batches)
    lines = {}
    for adjusted in False, True:
        for signal, n_batches, lean in [
            (0.13, 2, 0.8),
            *product([0], [2, 6, 12], [0.5, 0.8]),
        ]:
            options = {"signal": signal, "n_batches": n_batches, "lean": lean}
            seeds = range(100 if signal else 20)
            found = in_parallel(partial(judged, adjusted, **options), zip(seeds))
            lines[adjusted, signal, n_batches, lean] = np.mean(found, axis=0)
    table = pd.DataFrame(lines, ["error", "log loss", "held-out accuracy"]).T
    show("Simulated, by: adjusted first, signal, batches, lean", table, 3)
    print(f"An oracle errs {np.mean([oracle_error(seed) for seed in range(100)]):.3f}")


def trained_on_a_quarter(case, table):
    model, columns = case
    table = table._replace(X=table.X[:, columns])
    folds = StratifiedShuffleSplit(20, train_size=0.25, random_state=0)
    found = [
        error_and_loss(
            table.y[test], fit_rows(model, table, train).predict_proba(table.X[test])
        )
        for train, test in folds.split(table.X, table.y)
    ]
    return np.mean(found, axis=0)


def with_six_covariates(case, table):
    """Put six Gaussian columns first, each shifted in one class, four times over."""
    (model, shift), found = case, []
    rng = np.random.default_rng(table.X.shape)
    for columns in rng.normal(size=(4, len(table.y), 6)):
        columns += shift * (table.y == 1)[:, None]
        found.append(cross_validate(model, table._replace(X=np.c_[columns, table.X])))
    return np.mean(found, axis=0)


def covariates():
    plain, declared = AutoDiscriminant(), AutoDiscriminant(covariates=range(6))
    models = {
        "covariates": (declared, slice(None)),
        "one table": (plain, slice(None)),
        "clinical alone": (plain, slice(6)),
    }
    report("chemo, on a quarter", models, chosen(["chemo"]), trained_on_a_quarter)
    models = {
        "informative": (declared, 0.65),
        "in one table": (plain, 0.65),
        "useless": (declared, 0),
        "those in one table": (plain, 0),
    }
    report("Six added covariates", models, chosen(WEAK.split()), with_six_covariates)


if __name__ == "__main__":
    run_sections(__doc__, [same_study, shallow, new_study, leaning, covariates])
