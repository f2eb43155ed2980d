"""The rows of the base matrix, computed when first needed and kept in single precision.

Rows that do not fit are computed again by the same code, so the cache's size changes no result.
"""

import math

from svmtune.evaluation.engine.geometry.dense import scale_features, sum_dense
from svmtune.evaluation.engine.geometry.sparse import find_sparse_norms, sum_sparse
from svmtune.evaluation.engine.geometry.state import (
    DISTANCE,
    DOT_PRODUCT,
    GIVEN,
    GROUP,
    L1_DISTANCE,
    LARGE_COLUMNS,
    SQUARED_DISTANCE,
    STRETCH,
    TANIMOTO,
    Geometry,
)
from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import (
    Lanes,
    gather,
    load,
    maximum,
    minimum,
    narrow,
    square_root,
    store,
    where,
    widen,
)
from svmtune.evaluation.engine.native.loops import fill
from svmtune.evaluation.engine.native.pointers import at, vectors
from svmtune.evaluation.engine.native.structs import LINE, WIDTH, Doubles, Floats, Ints

# With column factors or a large matrix, distances are computed again and again. Then we sum them
# in single precision if no value lies further from the centre than this many widths of the kernel.
SINGLE_REACH = 300.0
# With this many features, copying a value across the diagonal is quicker than computing it.
# A large matrix needs more, since its columns are slow to read.
MIRRORED_FEATURES = 8


@compiled
def set_factors(geometry: Geometry, by_origin: Doubles, key: int, gamma: float) -> None:
    """Multiply each feature by the factor of the column that it comes from. Key 0 is no factors."""
    if geometry.base == GIVEN:
        return
    is_new = key != geometry.factors_key or not geometry.is_ready
    is_absolute, sizes, widest = geometry.base == L1_DISTANCE, 0.0, 0.0
    for feature in range(
        geometry.features if is_new or key or geometry.columns > LARGE_COLUMNS else 0
    ):
        geometry.factors[feature] = factor = by_origin[geometry.origins[feature]] if key else 1.0
        sizes, widest = (
            sizes + (factor if is_absolute else factor * factor),
            maximum(factor, widest),
        )
    is_single = False
    if (
        (key or geometry.columns > LARGE_COLUMNS)
        and not geometry.is_sparse
        and not geometry.is_product
    ):
        width = 1.0 / (math.sqrt(gamma) if geometry.base == SQUARED_DISTANCE else gamma)
        reach = geometry.dense.reach
        is_single = reach * widest < SINGLE_REACH * width and reach * maximum(widest, 1.0) < 1e15
    if is_new or is_single != geometry.is_single:
        spread = (sizes + 1e-30) / (geometry.features + 1e-30)
        geometry.spread = math.sqrt(spread) if geometry.base == DISTANCE else spread
        geometry.factors_key, geometry.is_single, geometry.is_ready = key, is_single, True
        _start_afresh(geometry)


@inlined
def _start_afresh(geometry: Geometry) -> None:
    geometry.cached = 0
    fill(geometry.slot_of, geometry.training_columns, -1)
    if geometry.is_sparse:
        find_sparse_norms(geometry)
    else:
        scale_features(geometry)
    for first in vectors(0, geometry.training_columns if geometry.is_product else 0):
        if geometry.base == DOT_PRODUCT:
            store(geometry.diagonal, first, narrow(load(geometry.norms, geometry.place_of[first])))
        else:
            store(geometry.diagonal, first, 1.0)


@inlined
def _base_values(geometry: Geometry, sums: Lanes, norms: Lanes) -> Lanes:
    if geometry.base == DISTANCE:
        return square_root(sums)
    if geometry.base == TANIMOTO:
        return where(norms > sums, sums / (norms - sums), 1.0)
    return sums


@compiled
def _keep(geometry: Geometry, row: int, sums: Doubles | Floats, first: int, last: int) -> None:
    """Turn sums, which lie by place, into some columns of a row."""
    target, norms, place_of = row_at_hand(geometry, row), geometry.norms, geometry.place_of
    if geometry.base == SQUARED_DISTANCE or geometry.base == L1_DISTANCE:
        for column in vectors(first, last):
            store(target, column, narrow(load(sums, place_of[column])))
        return
    for column in vectors(first, last):
        both = load(norms, place_of[column]) + norms[place_of[row]]
        values = _base_values(geometry, widen(load(sums, place_of[column])), both)
        store(target, column, narrow(values))
        if geometry.is_product and column >= geometry.training_columns:
            store(target, column + geometry.error_offset, narrow(values - widen(narrow(values))))


@compiled
def _compute_wanted(geometry: Geometry, count: int, first: int, last: int) -> None:
    wanted, place_of = geometry.wanted_rows, geometry.place_of
    if geometry.is_sparse:
        for index in range(count):
            sum_sparse(
                geometry, place_of[wanted[index]], place_of[first] & -WIDTH, place_of[last - 1] + 1
            )
            _keep(geometry, wanted[index], geometry.sums, first, last)
        return
    for start in range(first, last, STRETCH - LINE):
        end, first_place = minimum(start + STRETCH - LINE, last), place_of[start] & -LINE
        sum_dense(geometry, False, first_place, place_of[end - 1] + 1)
        for index in range(count):
            offset = index * STRETCH - first_place
            if geometry.is_single:
                _keep(geometry, wanted[index], at(geometry.single_sums, offset), start, end)
            else:
                _keep(geometry, wanted[index], at(geometry.sums, offset), start, end)


@inlined
def _drop_passing_rows(geometry: Geometry) -> None:
    for slot in range(GROUP):
        if geometry.slot_of[geometry.passing_rows[slot]] == slot:
            geometry.slot_of[geometry.passing_rows[slot]] = -1


@inlined
def caches_all(geometry: Geometry) -> bool:
    return geometry.capacity == geometry.training_columns


@inlined
def use_columns(geometry: Geometry, first: int, last: int) -> None:
    """Promise to read only these columns, until the next call."""
    if not caches_all(geometry):
        geometry.first_column, geometry.last_column = first, last
        geometry.gap_start = geometry.gap_end = last
        _drop_passing_rows(geometry)


@inlined
def use_listed_columns(geometry: Geometry, columns: Ints, count: int) -> None:
    """As `use_columns`, for rising columns that come in whole vectors."""
    use_columns(geometry, columns[0], columns[count - 1] + 1)
    for first in vectors(WIDTH, 0 if caches_all(geometry) else count):
        if columns[first] > columns[first - 1] + 1:
            geometry.gap_start, geometry.gap_end = columns[first - 1] + 1, columns[first]


@compiled
def _fetch_missing(geometry: Geometry, rows: Ints, count: int) -> None:
    slot_of, wanted, missing = geometry.slot_of, geometry.wanted_rows, 0
    first, last, gap_end = geometry.first_column, geometry.last_column, geometry.gap_end
    _drop_passing_rows(geometry)
    for index in range(count):
        if slot_of[rows[index]] < 0:
            wanted[missing] = geometry.passing_rows[missing] = rows[index]
            slot_of[rows[index]] = missing
            missing += 1
    if caches_all(geometry) and not geometry.is_sparse:
        # A whole group costs no more than one row.
        for row in range(wanted[0], minimum(wanted[0] + LINE, geometry.training_columns)):
            if missing < GROUP and slot_of[row] < 0:
                wanted[missing] = row
                missing += 1
    for place in range(minimum(missing, geometry.capacity - geometry.cached)):
        slot_of[wanted[place]] = GROUP + (
            wanted[place] if caches_all(geometry) else geometry.cached
        )
        geometry.cached += 1
        first, last, gap_end = 0, geometry.columns, geometry.columns
    if gap_end < last and not geometry.is_sparse:
        _compute_wanted(geometry, missing, first, geometry.gap_start)
        first = gap_end
    _compute_wanted(geometry, missing, first, last)


@inlined
def fetch_rows(geometry: Geometry, rows: Ints, count: int) -> None:
    """Bring the first rows of a list, up to GROUP of them, to hand until the next call."""
    if geometry.cached < geometry.training_columns:
        slots = 0
        for index in range(minimum(count, GROUP)):
            slots |= geometry.slot_of[rows[index]]
        if slots < 0:
            _fetch_missing(geometry, rows, minimum(count, GROUP))


@inlined
def row_at_hand(geometry: Geometry, row: int) -> Floats:
    return at(geometry.cache, geometry.slot_of[row] * geometry.stride)


@compiled
def fetch_all_rows(geometry: Geometry, stop: Ints) -> None:
    """For when most rows will be needed: fill an empty cache, computing half of it."""
    size, stride = geometry.training_columns, geometry.stride
    if geometry.cached or geometry.is_sparse or not caches_all(geometry):
        return
    if geometry.dense.used < MIRRORED_FEATURES * (1 + geometry.is_single) * (1 + size / 1024):
        return
    matrix = at(geometry.cache, GROUP * stride)
    for top in range(0, size, GROUP):
        if stop[0]:
            return
        for place in range(GROUP):
            geometry.wanted_rows[place] = top + place
            geometry.slot_of[top + place] = GROUP + top + place
        _compute_wanted(geometry, GROUP, top & -WIDTH, geometry.columns)
        geometry.cached += GROUP
        row = at(matrix, top * stride)
        for column in range(top & -WIDTH):
            above = at(matrix, column * stride + top)
            row[column], row[column + stride] = above[0], above[1]
            row[column + 2 * stride], row[column + 3 * stride] = above[2], above[3]


@compiled
def compute_chosen(geometry: Geometry, row: int, count: int, target: Floats) -> None:
    """A dense row's values in the columns of `choose_columns` alone, where they are few of many."""
    geometry.wanted_rows[0], norms = row, geometry.norms
    for start in range(0, count, STRETCH):
        end = minimum(start + STRETCH, count)
        sum_dense(geometry, True, start, end)
        for first in vectors(start, end):
            both = (
                gather(norms, geometry.dense.chosen_places, first) + norms[geometry.place_of[row]]
            )
            sums = load(geometry.sums, first - start)
            if geometry.is_single:
                sums = widen(load(geometry.single_sums, first - start))
            store(target, first, narrow(_base_values(geometry, sums, both)))
