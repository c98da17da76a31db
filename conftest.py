"""Settings for the tests and the docstring examples."""

import os

# SciPy reads this when it is imported; without it an estimator check is skipped.
os.environ["SCIPY_ARRAY_API"] = "1"
os.environ["MPLBACKEND"] = "Agg"
# Each core has a worker of pytest-xdist, so more BLAS threads would only fight.
# Tests of threads set their own limits.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
