"""The optimisation problems, one a file. Nothing here imports an estimator."""
