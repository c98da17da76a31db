"""Run the whole study of Bolivar-Cime and Cordova-Rodriguez, Section 5.

Run ``python -m benchmarks.study``. If ``SKHDLSS_DATA`` is set, the mean angles are
compared with the independent simulation in its ``reference/study_angles.csv``.
"""

import argparse
import os
import warnings
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd

from skhdlss import (
    DWD,
    HardMarginSVM,
    InseparableWarning,
    MaximalDataPiling,
    MeanDifference,
)
from skhdlss.datasets import HDLSSGeometricGenerator
from skhdlss.simulation import run_study

SIGNALS = [
    *({"signal": "spike", "delta": delta} for delta in (0.2, 0.5, 0.8)),
    *({"signal": "dense", "c": c} for c in (0.5, 1, 10)),
]
DIMENSIONS = (10, 30, 100, 300, 1000, 2000)
SETTING = ["signal", "c", "delta", "n_features"]


def is_inseparable(fitted, population):
    return not getattr(fitted, "separable_", True)


def simulate(n_repeats, dimensions=DIMENSIONS, penalty="marron", **options):
    """Return the study's results, with the methods named as in the reference."""
    estimators = {
        "mean_difference": MeanDifference(),
        f"dwd_{penalty}": DWD(C=penalty),
        "svm": HardMarginSVM(),
        "data_piling": MaximalDataPiling(),
    }
    populations = [
        HDLSSGeometricGenerator(d, noise="quadratic", **signal)
        for signal in SIGNALS
        for d in dimensions
    ]
    # Inseparable samples are counted in a column instead.
    with warnings.catch_warnings(action="ignore", category=InseparableWarning):
        return run_study(
            estimators,
            populations,
            n_repeats=n_repeats,
            measures={"inseparable": is_inseparable},
            **options,
        )


def compare(results, folder):
    """Return each mean angle's distance from the reference's, in standard errors."""
    keys = [*SETTING, "estimator"]
    reference = pd.read_csv(Path(folder) / "reference" / "study_angles.csv")
    reference = reference.rename(columns={"method": "estimator"}).set_index(keys)
    means = results.groupby(keys)["angle"].agg(["mean", "size"])
    both = means.join(reference, how="inner")
    # The reference has 500 repeats, so it knows their spread better than a short run
    # does. Its means are rounded to four decimals.
    variance = both["standard_error"] ** 2 * (1 + 500 / both["size"]) + 1e-8 / 12
    return (both["mean"] - both["mean_angle"]) / np.sqrt(variance)


def show(title, results, column):
    table = results.pivot_table(column, SETTING, "estimator", sort=False)
    print(f"\n{title}\n{table.round(4).to_string()}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=500)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--penalty", choices=["marron", "auto"], default="marron")
    parser.add_argument("--output", type=Path, help="write every fit to this CSV file")
    args = parser.parse_args()

    start = perf_counter()
    results = simulate(
        args.repeats, penalty=args.penalty, random_state=args.seed, n_jobs=args.jobs
    )
    seconds = perf_counter() - start
    if args.output:
        results.to_csv(args.output, index=False)

    show("Mean angle to the truth (radians)", results, "angle")
    show("Mean error on 100 + 100 new rows", results, "balanced_error")
    svm = results[results["estimator"] == "svm"]
    counts = svm.groupby(SETTING, sort=False)["inseparable"].sum()
    print(f"\nInseparable samples out of {args.repeats}\n{counts.unstack()}")
    times = results.pivot_table("fit_time", "n_features", "estimator", sort=False)
    print(f"\nMean time of a fit (ms)\n{(1e3 * times).round(2)}")
    if folder := os.environ.get("SKHDLSS_DATA"):
        z = compare(results, folder)
        print(
            f"\nAgainst the reference, in standard errors, over {len(z)} means: root "
            f"mean square {np.sqrt(np.mean(z**2)):.2f}, largest {z.abs().max():.2f}, "
            f"{np.mean(z.abs() < 1.96):.0%} within 1.96"
        )
    else:
        print("\nSet SKHDLSS_DATA to compare with the reference.")
    print(f"{len(results):,} fits in {seconds:.0f} s")


if __name__ == "__main__":
    main()
