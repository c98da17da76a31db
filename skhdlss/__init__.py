"""Classification with far more features than samples, for scikit-learn."""

__version__ = "0.1.0"
