"""The structs of a base matrix and of its transform, and how a base matrix is set up."""

from typing import Any

import numpy as np
from scipy import sparse

from svmtune.evaluation.engine.interface import Base, Transform
from svmtune.evaluation.engine.native.structs import (
    LINE,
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
# and in stretches of this many columns. At a power of two, their sums would clash in the cache.
STRETCH = 528
# The most columns that can be chosen for rows of their own.
MAX_CHOSEN = 4096
# A matrix with more columns than this seldom fits in memory.
LARGE_COLUMNS = 25_000
# Sparse rows at least this full, with at most this many cells, are faster as dense ones.
DENSE_SHARE, DENSE_CELLS = 0.15, 2**24


class Transformation(Struct):
    kind: int
    gamma: float
    coef0: float
    degree: int
    slope: float  # a decay is 2^(slope × base value)
    halving: float  # the base value over which it halves
    eighths: Floats  # 2^(0/8) to 2^(7/8)


class DenseRows(Struct):
    """Features lie in panels a cache line wide: [place // width][feature][place % width]."""

    panels: Doubles
    singles: Floats  # the same less each feature's median, in single precision
    reach: float  # the largest of those
    used: int  # the features whose factor is not zero
    used_features: Ints
    scaled: Doubles  # panels of those, times their factors
    scaled_singles: Floats
    in_use: Doubles  # `panels` or `scaled`
    chosen_places: Ints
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
    is_product: int  # or else a distance
    columns: int
    training_columns: int
    # Each column's place in the table of features. A column that only pads a vector repeats a row.
    place_of: Ints
    places: int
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
    norms: Doubles  # by place: x·x, or the sum of |x| for the L1 distance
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
    gap_start: int  # but for these
    gap_end: int
    passing_rows: Ints
    wanted_rows: Ints
    sums: Doubles
    single_sums: Floats


def make_transformation(kind: int, coef0: float = 0.0) -> Transformation:
    return Transformation(kind=kind, coef0=coef0, eighths=np.exp2(np.arange(WIDTH) / WIDTH))


def is_product(base: Base) -> bool:
    return base in (Base.DOT_PRODUCT, Base.TANIMOTO, Base.GIVEN)


def stride_of(base: Base, training_columns: int, columns: int) -> int:
    return columns + (columns - training_columns) * is_product(base)


def _empty_geometry(base: Base, training_columns: int, columns: int, capacity: int) -> Geometry:
    stride = stride_of(base, training_columns, columns)
    geometry = Geometry(
        base=base.value,
        is_product=is_product(base),
        columns=columns,
        training_columns=training_columns,
        stride=stride,
        error_offset=(columns - training_columns) * is_product(base),
        capacity=min(capacity, training_columns),
        spread=1.0,
    )
    geometry.allocate(
        norms=columns + 2 * LINE,
        diagonal=training_columns,
        slot_of=training_columns,
        passing_rows=GROUP,
        wanted_rows=GROUP,
    )
    geometry.slot_of[:] = -1
    return geometry.reserve(
        cache=(GROUP + geometry.capacity) * stride,
        sums=max(columns + 2 * LINE, GROUP * STRETCH),
        single_sums=GROUP * STRETCH,
    )


def given_geometry(
    values: np.ndarray, rows: np.ndarray, positions: np.ndarray, training_columns: int, columns: int
) -> Geometry:
    """values[i, j] is that of the column at positions[i] in the row at rows[j]."""
    geometry = _empty_geometry(Base.GIVEN, training_columns, columns, training_columns)
    geometry.allocate(cache=len(geometry.cache))
    matrix = geometry.cache.reshape(-1, geometry.stride)[GROUP:]
    is_held_out = positions >= training_columns
    matrix[rows[:, None], positions] = values.T
    held_out = values[is_held_out].T
    errors = held_out - held_out.astype(np.float32)
    matrix[rows[:, None], positions[is_held_out] + geometry.error_offset] = errors
    geometry.diagonal[rows] = matrix[rows, rows]
    geometry.slot_of[:] = GROUP + np.arange(training_columns)
    geometry.cached, geometry.is_ready = training_columns, True
    return geometry


def make_geometry(
    base: Base,
    table: Any,
    positions: np.ndarray,
    training_columns: int,
    columns: int,
    capacity: int,
    origins: np.ndarray | None = None,
) -> Geometry:
    """The table's rows go to the columns at rising `positions`. Factors need the `origins`."""
    geometry = _empty_geometry(base, training_columns, columns, capacity)
    table, kept = _without_empty_features(table)
    geometry.features = features = table.shape[1]
    geometry.origins = np.zeros(features) if origins is None else origins[kept]
    geometry.factors = np.ones(features)
    lanes = np.arange(columns) % WIDTH
    geometry.place_of = np.searchsorted(positions, np.arange(columns) - lanes) + lanes
    geometry.places = places = padded(int(geometry.place_of[-1]) + 1, LINE)
    geometry.is_sparse = sparse.issparse(table)
    if geometry.is_sparse:
        table.resize(places, features)
        by_feature = table.tocsc()
        geometry.sparse = SparseRows(
            row_starts=table.indptr,
            row_features=table.indices,
            row_values=table.data,
            feature_starts=by_feature.indptr,
            feature_rows=by_feature.indices,
            feature_values=by_feature.data,
        )
        return geometry
    geometry.dense = dense = DenseRows().allocate(
        panels=places * features, used_features=features + 1
    )
    _fill_panels(dense.panels, table, places, WIDTH)
    if has_singles := origins is not None or columns > LARGE_COLUMNS:
        centred = table - typical_row(table)
        dense.reach = np.abs(centred).max(initial=0.0)
        dense.allocate(singles=places * features)
        dense.reserve(scaled=places * features, scaled_singles=places * features)
        _fill_panels(dense.singles, centred.clip(-1e30, 1e30), places, LINE)
    if capacity < training_columns:
        chosen = padded(min(MAX_CHOSEN, training_columns), LINE)
        cells = chosen * features
        dense.reserve(chosen_places=chosen, chosen=cells, chosen_singles=cells * has_singles)
    return geometry


def _fill_panels(panels: np.ndarray, table: np.ndarray, places: int, width: int) -> None:
    by_panel = panels.reshape(places // width, table.shape[1], width)
    for lane in range(width):
        by_panel[: len(table[lane::width]), :, lane] = table[lane::width]


def _without_empty_features(table: Any) -> tuple[Any, Any]:
    """The table in the form that is faster, and which of its features are left."""
    if not sparse.issparse(table):
        kept = table.any(axis=0)
        return table if kept.all() else table[:, kept], kept
    kept, features = np.unique(table.indices, return_inverse=True)
    table = sparse.csr_matrix(
        (table.data, features, table.indptr), (table.shape[0], len(kept)), copy=True
    )
    table.sum_duplicates()
    is_full = table.shape[0] * len(kept) <= min(table.nnz / DENSE_SHARE, DENSE_CELLS)
    return table.toarray() if is_full else table, kept


def typical_row(table: np.ndarray) -> np.ndarray:
    """Each feature's median in a sample of the rows."""
    sample = np.sort(table[:: len(table) // 32 + 1], axis=0)
    return sample[len(sample) // 2]
