"""Add rows of a decaying kernel to the residuals in single precision, which is quicker.

That leaves an error in proportion to the amounts. It is counted in the dual's `noise`, and taken
off the tolerance. Large amounts are added in double precision instead.
"""

import math

import numpy as np

from svmtune.evaluation.engine.geometry.state import DECAY, GROUP
from svmtune.evaluation.engine.geometry.transform import (
    Rows,
    decay_factors,
    decay_of,
    decay_value,
    prefetch_rows,
    scaled_powers,
)
from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import (
    HAS_PERMUTE,
    HAS_WIDE_REGISTERS,
    REGISTER_VECTORS,
    Lanes,
    fill_register,
    first_half,
    fma,
    load,
    minimum,
    narrow,
    second_half,
    store,
    total,
    true_lanes,
    widen,
    zeros_like,
)
from svmtune.evaluation.engine.native.pointers import at, vectors
from svmtune.evaluation.engine.native.structs import WIDTH, Doubles, Floats, Ints
from svmtune.evaluation.engine.solver.row_groups import fetch_group
from svmtune.evaluation.engine.solver.state import ABANDON, Solver

# The sums go over into double precision after this many rows.
ROWS_IN_SUM = 16
# A kernel value that has halved this often is below the rounding error of the diagonal.
NEGLIGIBLE_HALVINGS = 28
# Looking for those ends when it stops paying, and starts again with each point or long problem.
LONG_ROW = 512
# The cycles that it takes to compute and add a value, and to see that it is negligible.
SINGLE_EFFORT, LOOK_EFFORT = 0.5, 0.08


@inlined
def single_noise(solver: Solver, norm: float) -> float:
    """The error of adding rows whose amounts have this Euclidean norm."""
    if not HAS_PERMUTE or solver.transformation.kind != DECAY:
        return math.inf
    return 1e-7 * norm


@inlined
def _list_near_vectors(solver: Solver, sources: Rows, coming: Rows, start: int) -> int:
    """At large gamma, most vectors hold no kernel value that counts."""
    dual, listed, count = solver.dual, solver.moves.near_vectors, 0
    reach = np.float32(NEGLIGIBLE_HALVINGS * solver.transformation.halving)
    for first in vectors(start, dual.size):
        column = dual.rows[first]
        prefetch_rows(coming, column)
        nearest = minimum(
            minimum(load(sources[0], column), load(sources[1], column)),
            minimum(load(sources[2], column), load(sources[3], column)),
        )
        listed[count] = first
        count += true_lanes(nearest < reach) != 0
    listed[count] = dual.size
    solver.effort += LOOK_EFFORT * GROUP * (dual.size - start)
    return count


@inlined
def _load_two(values: Floats, first: int, second: int) -> Lanes:
    return fill_register(load(values, first), load(values, second))


@inlined
def _store_two(values: Floats, first: int, second: int, lanes: Lanes) -> None:
    store(values, first, first_half(lanes))
    if HAS_WIDE_REGISTERS:
        store(values, second, second_half(lanes))


@inlined
def _powers(solver: Solver, amounts: Doubles, rows: Ints, place: int, count: int) -> Lanes:
    amount = np.float32(amounts[rows[minimum(place, count - 1)]]) * np.float32(place < count)
    return scaled_powers(solver.transformation, amount)


@compiled
def add_group(
    solver: Solver,
    amounts: Doubles,
    variables: Ints,
    rows: int,
    sources: Rows,
    coming: Rows,
    columns: Ints,
    listed: Ints,
    count: int,
) -> None:
    """Add a group of rows to the listed vectors of the single sums."""
    decay, sums = decay_of(solver.transformation), solver.moves.single_sums
    times_a = _powers(solver, amounts, variables, 0, rows)
    times_b = _powers(solver, amounts, variables, 1, rows)
    times_c = _powers(solver, amounts, variables, 2, rows)
    times_d = _powers(solver, amounts, variables, 3, rows)
    for index in range(0, count, REGISTER_VECTORS):
        first, second = listed[index], listed[index + 1]
        left, right = columns[first], columns[second]
        prefetch_rows(coming, left)
        a, rest_a = decay_factors(decay, times_a, _load_two(sources[0], left, right))
        b, rest_b = decay_factors(decay, times_b, _load_two(sources[1], left, right))
        c, rest_c = decay_factors(decay, times_c, _load_two(sources[2], left, right))
        d, rest_d = decay_factors(decay, times_d, _load_two(sources[3], left, right))
        group = fma(a, rest_a, b * rest_b) + fma(c, rest_c, d * rest_d)
        _store_two(sums, first, second, _load_two(sums, first, second) + group)


@compiled
def _add_mirrored_group(
    solver: Solver, top: int, sources: Rows, coming: Rows, listed: Ints, count: int
) -> None:
    """Use each value right of the diagonal's vector twice: for its row and for its column."""
    dual, amounts, sums = solver.dual, solver.moves.single_amounts, solver.moves.single_sums
    decay = decay_of(solver.transformation)
    powers = scaled_powers(solver.transformation, np.float32(1))
    sum_a = sum_b = sum_c = sum_d = zeros_like(powers)
    own = _load_two(sums, top & -WIDTH, dual.size)
    for index in range(0, count, REGISTER_VECTORS):
        first, second = listed[index], listed[index + 1]
        left, right = dual.rows[first], dual.rows[second]
        prefetch_rows(coming, left)
        others = _load_two(amounts, first, second)
        a = decay_value(decay, powers, _load_two(sources[0], left, right))
        b = decay_value(decay, powers, _load_two(sources[1], left, right))
        sum_a, sum_b = fma(a, others, sum_a), fma(b, others, sum_b)
        early = fma(a, amounts[top], b * amounts[top + 1])
        c = decay_value(decay, powers, _load_two(sources[2], left, right))
        d = decay_value(decay, powers, _load_two(sources[3], left, right))
        sum_c, sum_d = fma(c, others, sum_c), fma(d, others, sum_d)
        group = early + fma(c, amounts[top + 2], d * amounts[top + 3])
        _store_two(sums, first, second, _load_two(sums, first, second) + group)
    _store_two(sums, top & -WIDTH, dual.size, own)
    dual.residual[top] += total(sum_a)
    dual.residual[top + 1] += total(sum_b)
    dual.residual[top + 2] += total(sum_c)
    dual.residual[top + 3] += total(sum_d)


@compiled
def add_in_single(solver: Solver, variables: Ints, count: int, mirrors: bool) -> None:
    """Add these variables' rows, times their amounts. If it `mirrors`, it adds all rows."""
    dual, moves, size = solver.dual, solver.moves, solver.dual.size
    solver.looks |= size >= LONG_ROW
    # A register's second vector may lie past the end, where it does no harm.
    dual.rows[size] = dual.rows[0]
    if mirrors:
        for first in vectors(0, size):
            store(moves.single_amounts, first, narrow(load(moves.amounts, first)))
        store(moves.single_amounts, size, 0.0)
        variables, count = moves.numbers, size
    for top in range(0, count, ROWS_IN_SUM):
        if solver.stop[0] == ABANDON:
            return
        for index in range(top, minimum(top + ROWS_IN_SUM, count), GROUP):
            group, rows = at(variables, index), count - index
            start = index & -WIDTH if mirrors else 0
            sources, coming = fetch_group(solver, group, rows)
            listed, length = at(moves.all_vectors, start >> 3), (size - start) >> 3
            if solver.looks:
                near = _list_near_vectors(solver, sources, coming, start)
                solver.looks, listed, length = 3 * near <= 2 * length, moves.near_vectors, near
            if mirrors:
                _add_mirrored_group(solver, index, sources, coming, listed, length)
            else:
                add_group(
                    solver, moves.amounts, group, rows, sources, coming, dual.rows, listed, length
                )
            solver.effort += SINGLE_EFFORT * GROUP * WIDTH * length
        carry_over(moves.single_sums, dual.residual, top if mirrors else 0, size, 1.0)


@inlined
def carry_over(singles: Floats, sums: Doubles, start: int, end: int, scale: float) -> None:
    """Empty the single sums into double ones. They are zero whenever they are not in use."""
    for first in vectors(start, end):
        store(sums, first, fma(widen(load(singles, first)), scale, load(sums, first)))
        store(singles, first, 0.0)
    store(singles, end, 0.0)
