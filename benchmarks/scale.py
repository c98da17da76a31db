"""Memory, growth with the columns, a memory-mapped file, and the traffic of Dask.

    python -m benchmarks.scale [section ...]

Memory is the peak that tracemalloc sees during `fit`. The section "memmap" writes a
4 GB temporary file.
"""

import tempfile
import time
import tracemalloc
from functools import partial

import dask
import dask.array as da
import numpy as np
from dask.sizeof import sizeof

from skhdlss import (
    DWD,
    AutoDiscriminant,
    FactorModelLDA,
    NaiveBayesLDA,
    NoveltyDetector,
    SignatureClassifier,
)

from .counterparts import COUNTERPARTS
from .timing import least_times, make_data, run_sections

KINDS = AutoDiscriminant, SignatureClassifier, *COUNTERPARTS


def peak_bytes(estimator, X, y):
    tracemalloc.start()
    estimator.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def row(label, values, form):
    print(
        f"{label:<44}" + "".join(f"{value:>12{form}}" for value in values), flush=True
    )


def memory():
    X, y = make_data(200, 500_000)
    tables = {
        "float64": X,
        "float32": X.astype(np.float32),
        "uint8": (X > 0).view(np.uint8),
    }
    print("\nPeak of fit over the size of X, 200 x 500,000")
    row("", [*tables, "10 classes"], "")
    others = (
        FactorModelLDA(n_factors=50),
        DWD(selection=500),
        NaiveBayesLDA(selection="bound"),
    )
    for estimator in *(kind() for kind in KINDS), *others:
        cases = [*((table, y) for table in tables.values()), (X, np.arange(200) % 10)]
        shares = [peak_bytes(estimator, *case) / case[0].nbytes for case in cases]
        row(repr(estimator), shares, ".3f")


def growth():
    print("\n200 x 500,000 over 200 x 50,000")
    row("", ["time", "memory"], "")
    cases = make_data(200, 500_000), make_data(200, 50_000)
    for kind in KINDS:
        times = least_times(*(partial(kind().fit, *case) for case in cases))
        peaks = [peak_bytes(kind(), *case) for case in cases]
        row(kind.__name__, [times[0] / times[1], peaks[0] / peaks[1]], ".1f")


def memmap():
    print("\nA memory map of 200 x 2,500,000 float64 (4 GB), in the page cache")
    row("", ["seconds", "peak MB"], "")
    with tempfile.TemporaryFile() as file:
        X = np.memmap(file, np.float64, "w+", shape=(200, 2_500_000))
        y = np.arange(200) % 2
        factors = np.random.default_rng(0).standard_normal((200, 3))
        for start in range(0, X.shape[1], 50_000):
            rng = np.random.default_rng(start + 1)
            common = factors @ rng.normal(0, 0.5, (3, 50_000))
            X[:, start : start + 50_000] = common + rng.standard_normal(common.shape)
        X.flush()
        for kind in KINDS:
            start = time.perf_counter()
            peak = peak_bytes(kind(), X, y)
            row(kind.__name__, [time.perf_counter() - start, peak / 1e6], ".1f")


def traffic():
    print("\nDask, 200 x 100,000 (160 MB) in 10 chunks of columns")
    row("", ["passes", "MB back", "10 classes", "MB back"], "")
    X, y = make_data(200, 100_000)
    reads, returned = [], []

    def read(chunk, block_id):
        reads.append(block_id)
        return chunk

    def scheduler(graph, keys, **options):
        results = dask.get(graph, keys, **options)
        returned.append(sizeof(results))
        return results

    lazy = da.from_array(X, (-1, 10_000), name=False).map_blocks(read, meta=X[:0, :0])
    for estimator in (
        *(kind() for kind in KINDS),
        DWD(selection=500),
        NaiveBayesLDA(selection=500),
        NaiveBayesLDA(selection="bound"),
        NoveltyDetector(),
    ):
        found = []
        for labels in y, np.arange(200) % 10:
            reads.clear()
            returned.clear()
            with dask.config.set(scheduler=scheduler):
                estimator.fit(lazy, labels)
            found += [reads.count((0, 5)), sum(returned) / 1e6]
        row(repr(estimator), found, ".3g")


if __name__ == "__main__":
    run_sections(__doc__, [memory, growth, memmap, traffic])
