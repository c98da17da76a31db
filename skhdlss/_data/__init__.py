"""The only code that knows how X is stored; labels, weights, groups and folds."""

from ._blocks import Pieces
from ._columns import (
    column_places,
    frame_labels,
    match_batches,
    read_column,
    select_columns,
    split_columns,
    take_columns,
)
from ._folds import Folds, make_folds, shuffled_tests
from ._labels import Labels
from ._matrix import COLUMNS, PREFETCH_SIZE, ROWS, Matrix, check_square_side, widen
from ._ranks import rank_codes
from ._read import (
    column_labels,
    is_lazy,
    read_matrix,
    read_new_matrix,
    read_training_matrix,
    wrap,
)
from ._sample import Sample, encode_labels, read_classes, read_sample
