"""Clones of a user's model with one parameter changed wherever it is nested."""

from typing import Any

from sklearn.base import clone


def clone_replacing(estimator: Any, name: str, old: str | None, new: Any) -> Any:
    """Return a clone in which each parameter `name` that was `old` is `new`."""
    estimator = clone(estimator)
    changes = {
        key: new
        for key, value in estimator.get_params().items()
        if key.rpartition("__")[2] == name and value == old
    }
    estimator.set_params(**changes)
    return estimator


def seeded_clone(estimator: Any, seed: Any) -> Any:
    """Return a clone with this seed for every `random_state` that has none.

    That includes the one of a splitter that shuffles.
    """
    estimator = clone_replacing(estimator, "random_state", None, int(seed))
    for value in estimator.get_params().values():
        seed_splitter(value, seed)  # The clone has its own copy.
    return estimator


def seed_splitter(splitter: Any, seed: Any) -> Any:
    """Give this seed to a splitter that has none, in place, and return the splitter."""
    is_splitter = hasattr(splitter, "get_n_splits")
    if is_splitter and getattr(splitter, "random_state", 0) is None:
        splitter.random_state = int(seed)
    return splitter
