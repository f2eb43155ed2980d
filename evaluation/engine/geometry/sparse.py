"""Sums over the features of sparse rows.

A distance is the two rows' norms less twice what they share, which takes only the cells that both
have. Where that cancels, as it does with a large offset, it is summed from differences instead.
"""

from svmtune.evaluation.engine.geometry.state import L1_DISTANCE, Geometry
from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import first_true, fma, load, minimum, store, true_lanes
from svmtune.evaluation.engine.native.loops import fill
from svmtune.evaluation.engine.native.pointers import vectors

# A distance below this share of the norms has lost digits that single precision would keep.
CANCELLED = 1e-7


@inlined
def _size(geometry: Geometry, value: float) -> float:
    return abs(value) if geometry.base == L1_DISTANCE else value * value


@compiled
def find_sparse_norms(geometry: Geometry) -> None:
    cells = geometry.sparse
    for row in range(geometry.places):
        norm = 0.0
        for cell in range(cells.row_starts[row], cells.row_starts[row + 1]):
            norm += _size(
                geometry, cells.row_values[cell] * geometry.factors[cells.row_features[cell]]
            )
        geometry.norms[row] = norm


@compiled
def _exact_distance(geometry: Geometry, row: int, other: int) -> float:
    cells, distance = geometry.sparse, 0.0
    i, i_end = cells.row_starts[row], cells.row_starts[row + 1]
    j, j_end = cells.row_starts[other], cells.row_starts[other + 1]
    while i < i_end or j < j_end:
        own = cells.row_features[i] if i < i_end else geometry.features
        others = cells.row_features[j] if j < j_end else geometry.features
        difference = (cells.row_values[i] if own <= others else 0.0) - (
            cells.row_values[j] if others <= own else 0.0
        )
        distance += _size(geometry, difference * geometry.factors[minimum(own, others)])
        i, j = i + (own <= others), j + (others <= own)
    return distance


@compiled
def sum_sparse(geometry: Geometry, row: int, first: int, last: int) -> None:
    """Fill `sums` with one row's dot products or distances, at least from place first to last."""
    cells, sums = geometry.sparse, geometry.sums
    others, values = cells.feature_rows, cells.feature_values
    fill(sums, geometry.places, 0.0)
    for cell in range(cells.row_starts[row], cells.row_starts[row + 1]):
        feature = cells.row_features[cell]
        factor = geometry.factors[feature]
        value, start = cells.row_values[cell] * factor, cells.feature_starts[feature]
        end = cells.feature_starts[feature + 1] if factor else start
        if geometry.base == L1_DISTANCE:
            for other in range(start, end):
                theirs = values[other] * factor
                sums[others[other]] += minimum(abs(value), abs(theirs)) * (value * theirs > 0.0)
        else:
            for other in range(start, end):
                sums[others[other]] += value * (values[other] * factor)
    if geometry.is_product:
        return
    for column in vectors(first, last):
        norms = load(geometry.norms, column) + geometry.norms[row]
        distances = fma(load(sums, column), -2.0, norms)
        store(sums, column, distances)
        lanes = true_lanes(distances < norms * CANCELLED)
        while lanes:
            sums[column + first_true(lanes)] = _exact_distance(
                geometry, row, column + first_true(lanes)
            )
            lanes &= lanes - 1
