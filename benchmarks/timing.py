"""Shared by the speed benchmarks: their data, and timing beside a yardstick."""

import argparse
import time

import numpy as np
from scipy import sparse


def make_data(n_rows, n_columns, n_classes=2, seed=0):
    """Gaussian noise, three common factors, and a weak shift in 5% of the columns."""
    rng = np.random.default_rng(seed)
    y = np.arange(n_rows) % n_classes
    X = rng.standard_normal((n_rows, n_columns))
    X += rng.standard_normal((n_rows, 3)) @ rng.normal(0, 0.5, (3, n_columns))
    n_shifted = max(5, n_columns // 20)
    X[:, :n_shifted] += rng.normal(0, 0.3, (n_classes, n_shifted))[y]
    return X, y


def make_counts(n_rows, n_columns, n_words):
    """Texts by Zipf's law, as CSR counts. One word in twenty depends on the class."""
    rng = np.random.default_rng(0)
    y = np.arange(n_rows) % 2
    frequencies = rng.permutation(1 / np.arange(1, n_columns + 1))
    words = rng.choice(n_columns, (n_rows, n_words), p=frequencies / frequencies.sum())
    words[:, ::20] = (words[:, ::20] + y[:, None]) % n_columns
    places = np.arange(n_rows).repeat(n_words), words.ravel()
    ones = np.ones(words.size, dtype=int)
    return sparse.csr_matrix((ones, places), (n_rows, n_columns)), y


def least_times(*calls, seconds=0.5):
    """Time the calls in turn, at least twice each, and return the minima.

    A turn lasts over 0.15 s, because the BLAS threads of one call spin into the next.
    """
    best, rounds, started = [np.inf] * len(calls), 0, time.perf_counter()
    while rounds < 2 or time.perf_counter() - started < seconds:
        for i, call in enumerate(calls):
            turn, last = time.perf_counter(), 0.0
            # The last call starts after the spinning, unless one call alone is long.
            while last < 0.15 and time.perf_counter() - turn < 1:
                last = (start := time.perf_counter()) - turn
                call()
                best[i] = min(best[i], time.perf_counter() - start)
        rounds += 1
    return best


def run_sections(description, sections):
    """Run the sections that the command line names, or all of them."""
    by_name = {section.__name__: section for section in sections}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("sections", nargs="*", help=", ".join(by_name))
    chosen = parser.parse_args().sections or by_name
    if unknown := set(chosen) - set(by_name):
        parser.error(f"unknown sections: {', '.join(sorted(unknown))}")
    for name in chosen:
        by_name[name]()


def heading(title):
    print(
        f"\n{title}\n{'':44}{'ms':>8}  {'beside':<27}{'ms':>8}{'ratio':>9}{'goal':>7}"
    )


def compare(label, call, beside, yardstick, goal=None, seconds=0.5):
    """Print our time over the yardstick's, and mark a ratio above its goal."""
    ours, theirs = least_times(call, yardstick, seconds=seconds)
    ratio = ours / theirs
    verdict = "" if goal is None else f"{goal:7.3g}{'  missed' * (ratio > goal)}"
    times = f"{1e3 * ours:8.2f}  {beside:<27}{1e3 * theirs:8.2f}"
    print(f"{label:<44}{times}{ratio:9.3g}{verdict}", flush=True)
