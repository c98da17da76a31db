"""
Data that does not fit one machine
==================================

The classifiers accept a Dask array like any other array. Each worker processes its own
chunks, and sends back only a small matrix with a row and a column for each sample, and
a few vectors with an entry for each feature. In this example, the cluster consists of
two processes on your own machine.
"""

# %%
import dask.array as da
import joblib
import numpy as np
from distributed import Client, LocalCluster

from skhdlss import DWD, NaiveBayesLDA
from skhdlss.inspection import diproperm


def draw(n_rows, seed):
    """Make noise with a faint shift in every column, in chunks of whole columns."""
    y = np.arange(n_rows) % 2
    noise = da.random.default_rng(seed).standard_normal(
        (n_rows, 200_000), chunks=(-1, 25_000), dtype=np.float32
    )
    return noise + (0.05 * y[:, None]).astype(np.float32), y


# %%
# A fit reads the array a few times, so we persist it in the workers' memory. Inside
# ``parallel_config``, ``n_jobs`` sends the permutations of a test to the same cluster.
# The worker processes import this file, so the work must be under the ``if`` below.

if __name__ == "__main__":
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )
    with cluster, Client(cluster) as client:
        (X, y), (X_new, y_new) = draw(60, seed=0), draw(100, seed=1)
        X = client.persist(X)
        for classifier in DWD(), NaiveBayesLDA():
            accuracy = classifier.fit(X, y).score(X_new, y_new)
            print(f"{classifier}: {accuracy:.0%} of new rows right")

        with joblib.parallel_config(backend="dask"):
            test = diproperm(
                DWD(),
                X,
                y,
                n_permutations=199,
                n_jobs=-1,
                random_state=0,
                progress=False,
            )
        print(f"p = {test.pvalue}")
