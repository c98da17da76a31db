"""Time drawing rows against NumPy's own time for the random numbers.

Run ``python -m benchmarks.generator``. "As many" is the time NumPy takes to fill an
array of the same shape: with t variables for Student's t noise, and otherwise with
normal ones. The last column compares every kind with normal variables.
"""

from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from skhdlss.datasets import HDLSSGeometricGenerator

from .timing import least_times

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
SHAPES = [(40, 100), (40, 2000), (10, 1_000_000)]


def main():
    rng = np.random.default_rng(0)
    print(f"{'shape':>14} {'noise':>10} {'ms':>8} {'× as many':>10} {'× normal':>9}")
    for n_rows, n_features in SHAPES:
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
            times = least_times(*calls)
            print(
                f"{shape!s:>14} {noise:>10} {times[0] * 1e3:8.3f} "
                f"{times[0] / times[-1]:10.2f} {times[0] / times[1]:9.2f}"
            )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
