"""The estimators. Their module paths and attribute names are stored in pickles."""
