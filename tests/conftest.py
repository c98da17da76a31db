import os
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest


@pytest.fixture(scope="session")
def shared():
    folder = os.environ.get("SKHDLSS_DATA")
    if not folder:
        pytest.skip("SKHDLSS_DATA does not name a folder with data/ and reference/")
    return Path(folder)


@pytest.fixture(scope="session")
def real(shared):
    """Load one of the public sets by name."""

    def load(name):
        with np.load(next(shared.glob(f"[ds]*/{name}.npz"))) as data:
            return data["X"].astype(float), data["y"]

    return load


@pytest.fixture
def wide():
    """Twenty rows of 200 columns, ten of which carry the alternating labels."""
    y = np.arange(20) % 2
    X = np.random.default_rng(0).normal(size=(20, 200))
    X[:, :10] += 2 * y[:, None]
    return X, y


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")
