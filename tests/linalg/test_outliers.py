"""The rule for rows that lie far from the rest."""

import numpy as np

from skhdlss._linalg import (
    is_outlying,
)
from tests.linalg.test_deletion import plain_labels


def test_a_size_is_outlying_past_ten_medians_of_every_class():
    sizes, y = np.array([1, 1, 1, 1, 11, 20, 20, 300.0]), np.repeat([0, 1], [5, 3])
    assert sizes[is_outlying(sizes)].tolist() == [300]
    assert sizes[:5][is_outlying(sizes[:5])].tolist() == [11]
    assert sizes[is_outlying(sizes, plain_labels(y))].tolist() == [300]
