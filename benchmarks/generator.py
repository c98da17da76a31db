"""Time drawing rows against NumPy's own time for the random numbers.

Run ``python -m benchmarks.generator``. "As many" is the time NumPy takes to fill an
array of the same shape: with t variables for Student's t noise, and otherwise with
normal ones. The last column compares every kind with normal variables.
"""

from functools import partial
from timeit import timeit

import numpy as np
from threadpoolctl import threadpool_limits

from skhdlss.datasets import HDLSSGeometricGenerator

NOISES = [
    "gaussian",
    "diagonal",
    "student_t",
    "quadratic",
    "block",
    "banded",
    "ar1",
    "factor",
]
# Rows, features, and calls in one timing.
SHAPES = [(40, 100, 200), (40, 2000, 20), (10, 1_000_000, 1)]


def best_times(calls, number):
    """Return each call's best time, taking turns so that all meet the same load."""
    rounds = [[timeit(call, number=number) for call in calls] for _ in range(5)]
    return np.min(rounds, axis=0) / number


def main():
    rng = np.random.default_rng(0)
    print(f"{'shape':>14} {'noise':>10} {'ms':>8} {'× as many':>10} {'× normal':>9}")
    for n_rows, n_features, number in SHAPES:
        shape = (n_rows, n_features)
        for noise in NOISES:
            population = HDLSSGeometricGenerator(
                n_features, noise=noise, random_state=0
            )
            calls = [
                partial(population.sample, n_rows // 2, n_rows // 2),
                partial(rng.standard_normal, shape),
            ]
            if noise == "student_t":
                calls.append(partial(rng.standard_t, 5, shape))
            times = best_times(calls, number)
            print(
                f"{shape!s:>14} {noise:>10} {times[0] * 1e3:8.3f} "
                f"{times[0] / times[-1]:10.2f} {times[0] / times[1]:9.2f}"
            )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
