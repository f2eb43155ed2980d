"""The cache of squared distances (dot products for other kernels), shared by all points.

A row is computed in double precision when first needed and kept in single precision. Rows that do
not fit are computed again by the same code, so the cache's size never changes a result.
"""

from svmtune.evaluation.engine.lanes import (
    WIDTH,
    Lanes,
    fma,
    load,
    maximum,
    narrow,
    repeat,
    store,
    widen,
)
from svmtune.evaluation.engine.native import Floats, Ints, at, compiled, inlined
from svmtune.evaluation.engine.state import GROUP, RBF, Geometry, Work


@inlined
def fetched_row(geometry: Geometry, work: Work, place: int) -> Floats:
    return at(geometry.cache, work.row_slots[place] * geometry.stride)


@inlined
def fetch_rows(
    geometry: Geometry, work: Work, rows: Ints, count: int, first: int, last: int
) -> None:
    """Make columns first..last of up to GROUP rows available through `fetched_row`."""
    missing = False
    for place in range(GROUP):
        slot = geometry.slot_of[rows[min(place, count - 1)]]
        work.row_slots[place] = slot
        missing |= slot == 0
    if missing:
        _fetch_missing(geometry, work, rows, count, first, last)


@compiled
def _fetch_missing(
    geometry: Geometry, work: Work, rows: Ints, count: int, first: int, last: int
) -> None:
    slot_of, wanted = geometry.slot_of, work.wanted_rows
    if geometry.capacity < geometry.training_columns:
        for place in range(GROUP):
            wanted[place] = row = rows[min(place, count - 1)]
            if slot_of[row] == 0 and geometry.cached < geometry.capacity:
                slot_of[row] = GROUP + geometry.cached
                geometry.cached += 1
                first, last = 0, geometry.columns
        _compute_wanted(geometry, work, first, last)
        return
    # With room for every row, rows keep their order, and one brings its neighbours at no cost.
    for index in range(count):
        if slot_of[rows[index]] == 0:
            for place in range(GROUP):
                wanted[place] = row = rows[index] - rows[index] % GROUP + place
                slot_of[row] = GROUP + row
            _compute_wanted(geometry, work, 0, geometry.columns)
    for place in range(GROUP):
        work.row_slots[place] = slot_of[rows[min(place, count - 1)]]


@compiled
def _compute_wanted(geometry: Geometry, work: Work, first: int, last: int) -> None:
    for place in range(GROUP):
        work.row_slots[place] = geometry.slot_of[work.wanted_rows[place]] or place
    if geometry.is_sparse:
        for place in range(GROUP):
            _sparse_row(geometry, work, place, first, last)
    else:
        _dense_rows(geometry, work, first, last)
    if geometry.kind == RBF:
        for place in range(GROUP):
            fetched_row(geometry, work, place)[work.wanted_rows[place]] = 0.0


@inlined
def _keep(geometry: Geometry, target: Floats, row: int, column: int, dot: Lanes) -> None:
    if geometry.kind == RBF:
        norms = load(geometry.norms, column) + geometry.norms[row]
        store(target, column, narrow(maximum(fma(dot, -2.0, norms), 0.0)))
        return
    rounded = narrow(dot)
    store(target, column, rounded)
    if column >= geometry.training_columns:
        # libsvm predicts in double precision, so held-out columns keep their rounding error too.
        held_out = geometry.columns - geometry.training_columns
        store(target, column + held_out, narrow(dot - widen(rounded)))


@inlined
def _features_of(geometry: Geometry, row: int) -> Floats:
    return at(geometry.panels, (row - row % WIDTH) * geometry.features + row % WIDTH)


@inlined
def _dense_rows(geometry: Geometry, work: Work, first: int, last: int) -> None:
    a, b, c, d = work.wanted_rows[0], work.wanted_rows[1], work.wanted_rows[2], work.wanted_rows[3]
    x_a, x_b = _features_of(geometry, a), _features_of(geometry, b)
    x_c, x_d = _features_of(geometry, c), _features_of(geometry, d)
    for column in range(first, last, WIDTH):
        panel = _features_of(geometry, column)
        dot_a = dot_b = dot_c = dot_d = repeat(0.0)
        for offset in range(0, geometry.features * WIDTH, WIDTH):
            others = load(panel, offset)
            dot_a = fma(others, x_a[offset], dot_a)
            dot_b = fma(others, x_b[offset], dot_b)
            dot_c = fma(others, x_c[offset], dot_c)
            dot_d = fma(others, x_d[offset], dot_d)
        _keep(geometry, fetched_row(geometry, work, 0), a, column, dot_a)
        _keep(geometry, fetched_row(geometry, work, 1), b, column, dot_b)
        _keep(geometry, fetched_row(geometry, work, 2), c, column, dot_c)
        _keep(geometry, fetched_row(geometry, work, 3), d, column, dot_d)


@inlined
def _sparse_row(geometry: Geometry, work: Work, place: int, first: int, last: int) -> None:
    row = work.wanted_rows[place]
    products, others, values = work.products, geometry.feature_rows, geometry.feature_values
    for column in range(0, geometry.columns, WIDTH):
        store(products, column, 0.0)
    for entry in range(geometry.row_starts[row], geometry.row_starts[row + 1]):
        feature, value = geometry.row_features[entry], geometry.row_values[entry]
        for other in range(geometry.feature_starts[feature], geometry.feature_starts[feature + 1]):
            products[others[other]] += value * values[other]
    for column in range(first, last, WIDTH):
        _keep(geometry, fetched_row(geometry, work, place), row, column, load(products, column))
