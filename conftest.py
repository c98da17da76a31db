"""Settings for the tests and the docstring examples."""

import os

# SciPy reads this when it is imported; without it an estimator check is skipped.
os.environ["SCIPY_ARRAY_API"] = "1"
os.environ["MPLBACKEND"] = "Agg"
