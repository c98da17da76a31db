"""The only code that knows how X is stored."""

from ._copies import first_copies
from ._matrix import Matrix, check_square_side, widen
from ._read import is_lazy, read_matrix, wrap

__all__ = [
    "Matrix",
    "check_square_side",
    "first_copies",
    "is_lazy",
    "read_matrix",
    "widen",
    "wrap",
]
