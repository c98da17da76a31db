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
