"""The structs of a base matrix and of its transform, and how a base matrix is set up."""

from typing import Any

import numpy as np
from scipy import sparse

from svmtune.evaluation.engine.interface import Base, Transform
from svmtune.evaluation.engine.native.structs import (
    WIDTH,
    Doubles,
    Floats,
    Ints,
    Longs,
    Struct,
    padded,
)

SQUARED_DISTANCE, DISTANCE = Base.SQUARED_DISTANCE.value, Base.DISTANCE.value
L1_DISTANCE, DOT_PRODUCT = Base.L1_DISTANCE.value, Base.DOT_PRODUCT.value
TANIMOTO, GIVEN = Base.TANIMOTO.value, Base.GIVEN.value
IDENTITY, DECAY = Transform.IDENTITY.value, Transform.DECAY.value

# Rows of the matrix are computed this many at a time, to share the loads of the columns,
GROUP = 4
# and in stretches of this many columns.
STRETCH = 512
# Single-precision features lie in panels of this many columns, which fill a cache line.
LINE = 16
# The most columns that can be chosen for rows of their own.
MAX_CHOSEN = 4096
# Sparse rows at least this full, with at most this many cells, are faster as dense ones.
DENSE_SHARE, DENSE_CELLS = 0.15, 2**24


class Transformation(Struct):
    kind: int
    gamma: float
    coef0: float
    degree: int
    slope: float  # a decay is 2^(slope × base value)
    halving: float  # the base value over which it halves


class DenseRows(Struct):
    """Features lie in panels: [column // width][feature][column % width]."""

    panels: Doubles
    centre: Doubles  # each feature's median
    reach: float  # the furthest that a value lies from its median
    used: int  # the features whose factor is not zero
    used_features: Ints
    scaled: Doubles  # panels of those, times their factors
    scaled_singles: Floats  # the same in single precision, from the centre
    in_use: Doubles  # `panels` or `scaled`
    chosen: Doubles  # panels of the chosen columns
    chosen_singles: Floats


class SparseRows(Struct):
    """The same cells as CSR and as CSC."""

    row_starts: Longs
    row_features: Ints
    row_values: Doubles
    feature_starts: Longs
    feature_rows: Ints
    feature_values: Doubles


class Geometry(Struct):
    """A base matrix, with a row for each training row and a column for each row of any kind.

    The training rows are its first columns. What it caches can be computed again bit for bit.
    """

    base: int
    columns: int
    training_columns: int
    features: int
    is_sparse: int
    dense: DenseRows
    sparse: SparseRows

    origins: Ints  # the user's column that each feature comes from
    factors: Doubles  # for each feature
    factors_key: int  # 0 for none
    is_single: int  # whether distances are summed in single precision
    is_ready: int
    spread: float  # how the factors scale a usual base value
    norms: Doubles  # x·x, or the sum of |x| for the L1 distance
    diagonal: Floats

    stride: int
    # libsvm predicts in double precision, so held-out dot products keep their rounding error,
    # this much further on. 0 for distances, where the error is too small to matter.
    error_offset: int
    capacity: int
    cached: int
    slot_of: Ints  # -1 for a row that is not at hand; the first GROUP slots hold passing rows
    cache: Floats
    first_column: int  # the columns that passing rows are computed for
    last_column: int
    passing_rows: Ints
    wanted_rows: Ints
    sums: Doubles


def keeps_errors(base: Base) -> bool:
    return base in (Base.DOT_PRODUCT, Base.TANIMOTO, Base.GIVEN)


def stride_of(base: Base, training_columns: int, columns: int) -> int:
    return padded(columns, LINE) + (columns - training_columns) * keeps_errors(base)


def _empty_geometry(base: Base, training_columns: int, columns: int, capacity: int) -> Geometry:
    stride, all_columns = stride_of(base, training_columns, columns), padded(columns, LINE)
    geometry = Geometry(
        base=base.value,
        columns=columns,
        training_columns=training_columns,
        stride=stride,
        error_offset=(all_columns - training_columns) * keeps_errors(base),
        capacity=min(capacity, training_columns),
        spread=1.0,
    )
    geometry.allocate(
        norms=all_columns,
        diagonal=all_columns,
        slot_of=training_columns,
        passing_rows=GROUP,
        wanted_rows=GROUP,
    )
    geometry.slot_of[:] = -1
    return geometry.reserve(
        cache=(GROUP + geometry.capacity) * stride, sums=max(all_columns, GROUP * STRETCH)
    )


def given_geometry(
    values: np.ndarray, rows: np.ndarray, places: np.ndarray, training_columns: int, columns: int
) -> Geometry:
    """values[i, j] is that of the column at places[i] in the row at rows[j]."""
    geometry = _empty_geometry(Base.GIVEN, training_columns, columns, training_columns)
    geometry.allocate(cache=len(geometry.cache))
    matrix = geometry.cache.reshape(-1, geometry.stride)[GROUP:]
    is_held_out = places >= training_columns
    matrix[rows[:, None], places] = values.T
    held_out = values[is_held_out].T
    errors = held_out - held_out.astype(np.float32)
    matrix[rows[:, None], places[is_held_out] + geometry.error_offset] = errors
    geometry.diagonal[rows] = matrix[rows, rows]
    geometry.slot_of[:] = GROUP + np.arange(training_columns)
    geometry.cached, geometry.is_ready = training_columns, True
    return geometry


def make_geometry(
    base: Base,
    table: Any,
    places: np.ndarray,
    training_columns: int,
    columns: int,
    capacity: int,
    origins: np.ndarray | None = None,
) -> Geometry:
    """The table's rows go to the columns at `places`. Column factors need the `origins`."""
    geometry = _empty_geometry(base, training_columns, columns, capacity)
    table, kept = _without_empty_features(table)
    geometry.features = features = table.shape[1]
    geometry.origins = np.zeros(features) if origins is None else origins[kept]
    geometry.factors = np.ones(features)
    geometry.is_sparse = sparse.issparse(table)
    if geometry.is_sparse:
        cells = table.tocoo()
        by_row = sparse.csr_matrix(
            (cells.data, (places[cells.row], cells.col)), (columns, features)
        )
        by_feature = by_row.tocsc()
        geometry.sparse = SparseRows(
            row_starts=by_row.indptr,
            row_features=by_row.indices,
            row_values=by_row.data,
            feature_starts=by_feature.indptr,
            feature_rows=by_feature.indices,
            feature_values=by_feature.data,
        )
        return geometry
    cells = padded(columns, LINE) * features
    geometry.dense = dense = DenseRows().allocate(
        panels=cells, centre=features, used_features=features + 1
    )
    panels = dense.panels.reshape(padded(columns, LINE) // WIDTH, features, WIDTH)
    panels[places // WIDTH, :, places % WIDTH] = table
    if origins is not None:
        dense.centre[:] = typical_row(table)
        dense.reach = np.abs(table - dense.centre).max(initial=0.0)
        dense.reserve(scaled=cells, scaled_singles=cells)
    if capacity < training_columns:
        chosen = padded(min(MAX_CHOSEN, training_columns), LINE) * features
        dense.reserve(chosen=chosen, chosen_singles=chosen * (origins is not None))
    return geometry


def _without_empty_features(table: Any) -> tuple[Any, Any]:
    """The table in the form that is faster, and which of its features are left."""
    if not sparse.issparse(table):
        kept = table.any(axis=0)
        return table if kept.all() else table[:, kept], kept
    kept, features = np.unique(table.indices, return_inverse=True)
    table = sparse.csr_matrix((table.data, features, table.indptr), (table.shape[0], len(kept)))
    is_full = table.shape[0] * len(kept) <= min(table.nnz / DENSE_SHARE, DENSE_CELLS)
    return table.toarray() if is_full else table, kept


def typical_row(table: np.ndarray) -> np.ndarray:
    """Each feature's median in a sample of the rows."""
    sample = np.sort(table[:: len(table) // 32 + 1], axis=0)
    return sample[len(sample) // 2]
