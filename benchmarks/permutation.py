"""Time the permutation test against plain fits, and measure its false-positive rate.

Run ``python -m benchmarks.permutation``, with any of the parts ``golub``, ``sizes``,
``noise`` and ``replicates``. The first needs ``SKHDLSS_DATA``.
"""

import os
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skhdlss import DWD, HardMarginSVM, MaximalDataPiling, MeanDifference, NaiveBayesLDA
from skhdlss.datasets import HDLSSGeometricGenerator
from skhdlss.inspection import diagnose_geometry, diproperm, rank_features
from tests.populations import uneven_replicates

from .timing import compare, heading, least_times, run_sections

GEOMETRIC = MeanDifference(), DWD(), HardMarginSVM(), MaximalDataPiling()


def golub():
    if not (folder := os.environ.get("SKHDLSS_DATA")):
        print("Set SKHDLSS_DATA to time the test on golub.")
        return
    data = np.load(Path(folder) / "data" / "golub.npz")
    X, y = data["X"], data["y"]
    heading("1,000 permutations on golub, 72 x 7,129")
    for estimator, goal in zip(GEOMETRIC, [20, 500, None, None], strict=True):
        test = partial(diproperm, estimator, X, y, random_state=0)
        result = test()
        label = f"{estimator}: p = {result.pvalue:.6f}, z = {result.z_score:.1f}"
        compare(label, test, "one fit", partial(estimator.fit, X, y), goal)


def sizes():
    scaled = make_pipeline(StandardScaler(), DWD())
    jobs = {
        "one fit, DWD": DWD().fit,
        "diagnose_geometry": diagnose_geometry,
        **{f"diproperm, {each}": partial(diproperm, each) for each in GEOMETRIC},
        "diproperm, scaled DWD": partial(diproperm, scaled),
        "diproperm, MeanDifference(), t": partial(
            diproperm, MeanDifference(), statistic="t"
        ),
        "diproperm, DWD(), auc": partial(diproperm, DWD(), statistic="auc"),
        "rank_features, DWD()": partial(rank_features, DWD()),
        "rank_features, scaled DWD": partial(rank_features, scaled),
        "rank_features, NaiveBayesLDA()": partial(rank_features, NaiveBayesLDA()),
    }
    samples = [
        HDLSSGeometricGenerator(d, c=0.3, random_state=0).sample(n // 2, n // 2)
        for n, d in [(40, 2000), (200, 20_000)]
    ]
    print(f"\n{'Milliseconds, with defaults':36}{'40 x 2,000':>14}{'200 x 20,000':>14}")
    for name, job in jobs.items():
        times = least_times(*(partial(job, X, y) for X, y in samples))
        print(f"  {name:34}{1e3 * times[0]:14.1f}{1e3 * times[1]:14.1f}")


def noise(n_sets=400):
    rng = np.random.default_rng(0)
    tails = {"normal": rng.standard_normal, "t, 2 df": partial(rng.standard_t, 2)}
    tests = [(MeanDifference(), name) for name in ("mean_difference", "t", "auc")]
    tests.append((DWD(), "mean_difference"))
    error = np.sqrt(0.05 * 0.95 / n_sets)
    print(f"\np ≤ 0.05 in {n_sets} noise sets, 40 x 500 (5% ± {error:.1%} expected)")
    for estimator, statistic in tests:
        options = {"statistic": statistic, "n_permutations": 39, "random_state": rng}
        test = partial(diproperm, estimator, **options)
        rates = []
        for name, draw in tails.items():
            for smaller in (20, 6):
                y = np.arange(40) < smaller
                p = np.array([test(draw((40, 500)), y).pvalue for _ in range(n_sets)])
                rates.append(
                    f"{name}, {smaller}+{40 - smaller}: {np.mean(p <= 0.05):.1%}"
                )
        print(f"  {estimator}, {statistic}\n    {'; '.join(rates)}")


def replicates(n_sets=400):
    rng = np.random.default_rng(0)
    print("\nThe same with groups: 6 cases measured once and 20 controls twice")
    for estimator in MeanDifference(), DWD():
        test = partial(diproperm, estimator, n_permutations=39, random_state=rng)
        samples = (uneven_replicates(rng) for _ in range(n_sets))
        p = np.array([test(X, y, groups=groups).pvalue for X, y, groups in samples])
        print(f"  {estimator}: {np.mean(p <= 0.05):.1%}")


if __name__ == "__main__":
    run_sections(__doc__, [golub, sizes, noise, replicates])
