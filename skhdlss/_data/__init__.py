"""The only code that knows how X is stored; labels, weights, groups and folds."""

from ._blocks import Pieces
from ._columns import (
    column_places,
    frame_labels,
    match_batches,
    read_column,
    select_columns,
    take_columns,
)
from ._folds import Folds, make_folds, shuffled_tests
from ._labels import Labels
from ._matrix import (
    COLUMNS,
    PREFETCH_SIZE,
    ROWS,
    Matrix,
    check_square_side,
    widen,
)
from ._parts import (
    Parts,
    StepOutput,
    is_filled,
    read_new_parts,
    read_training_parts,
    wide_features,
)
from ._ranks import N_KNOTS, least_and_median, quantile_knots, rank_codes
from ._read import (
    column_labels,
    fitted_labels,
    is_lazy,
    naming_columns,
    read_columns,
    read_matrix,
    read_new_matrix,
    read_training_matrix,
    record_columns,
    wrap,
)
from ._sample import Sample, encode_labels, read_classes, read_sample
