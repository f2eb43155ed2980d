"""The block of the kernel matrix that belongs to the working set, filled row by row on demand."""

from svmtune.evaluation.engine.geometry.base import (
    caches_all,
    compute_chosen,
    fetch_rows,
    row_at_hand,
)
from svmtune.evaluation.engine.geometry.dense import choose_columns
from svmtune.evaluation.engine.geometry.state import GROUP
from svmtune.evaluation.engine.geometry.transform import gather_values, training_values
from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import load, minimum, permute, store, true_lanes
from svmtune.evaluation.engine.native.loops import append_places, fill
from svmtune.evaluation.engine.native.pointers import at, vectors
from svmtune.evaluation.engine.native.structs import Floats
from svmtune.evaluation.engine.solver.dual import bound_of, is_free
from svmtune.evaluation.engine.solver.row_groups import (
    VALUE_EFFORT,
    compute_group,
    prefetch_small_block,
)
from svmtune.evaluation.engine.solver.state import Solver, WorkingSet

# Nearly all rows of a problem this small will be wanted.
TINY = 32


@inlined
def _computes_members_alone(solver: Solver) -> bool:
    return not caches_all(solver.geometry) and not solver.geometry.is_sparse


@inlined
def clear_block(solver: Solver) -> None:
    working, rows = solver.working, solver.rows
    if working.is_whole:
        if rows.whole_key != rows.matrix_key:
            fill(rows.start_of, working.size, -1)
        working.start_of, rows.whole_key = rows.start_of, rows.matrix_key
        return
    working.start_of, working.end = working.own_start_of, rows.passing_room
    fill(working.start_of, working.size, -1)
    if _computes_members_alone(solver):
        choose_columns(solver.geometry, working.rows, working.members)


@inlined
def _pick_members(working: WorkingSet, source: Floats, target: Floats) -> None:
    for piece in range(working.pieces):
        place = working.piece_places[piece]
        store(
            target,
            place,
            permute(load(source, working.piece_rows[piece]), load(working.lanes, place)),
        )
    store(target, working.members, 0.0)


@inlined
def _fill_row(solver: Solver, place: int) -> None:
    working, rows, geometry = solver.working, solver.rows, solver.geometry
    row, target = working.rows[place], at(rows.values, working.end)
    working.start_of[place] = working.end
    working.end += working.size
    if geometry.slot_of[row] < 0 and _computes_members_alone(solver):
        compute_chosen(geometry, row, working.members, target)
        store(target, working.members, 0.0)
    else:
        fetch_rows(geometry, at(working.rows, place), 1)
        _pick_members(working, row_at_hand(geometry, row), target)
    store(target, working.size, 0.0)
    training_values(solver.transformation, target, working.size)


@inlined
def _fill_whole_row(solver: Solver, variable: int) -> None:
    rows, dual = solver.rows, solver.dual
    rows.start_of[variable] = start = rows.whole_start + variable * dual.size
    fetch_rows(solver.geometry, at(dual.rows, variable), 1)
    source = row_at_hand(solver.geometry, dual.rows[variable])
    gather_values(solver.transformation, source, dual.rows, at(rows.values, start), dual.size)


@compiled
def fill_whole_rows(solver: Solver) -> None:
    """Rows that are sure to be wanted are filled sooner in groups than one by one."""
    dual, rows, listed, count = solver.dual, solver.rows, solver.moves.moved, 0
    prefetch_small_block(solver)
    for first in vectors(0, dual.size):
        is_wanted = true_lanes(is_free(dual, first) & (load(rows.start_of, first) < 0))
        if dual.size <= TINY:
            is_wanted = true_lanes((bound_of(dual, first) > 0.0) & (load(rows.start_of, first) < 0))
        count = append_places(listed, count, first, is_wanted)
    for index in range(count):
        rows.start_of[listed[index]] = rows.whole_start + listed[index] * dual.size
    for index in range(0, count, GROUP):
        last = count - 1
        targets = (
            at(rows.values, rows.start_of[listed[index]]),
            at(rows.values, rows.start_of[listed[minimum(index + 1, last)]]),
            at(rows.values, rows.start_of[listed[minimum(index + 2, last)]]),
            at(rows.values, rows.start_of[listed[minimum(index + 3, last)]]),
        )
        compute_group(solver, at(listed, index), count - index, targets, 0)


@compiled
def fill_row(solver: Solver, place: int) -> None:
    if solver.working.is_whole:
        _fill_whole_row(solver, place)
    else:
        _fill_row(solver, place)
        # Whole rows are not charged: which are still kept depends on the threads.
        solver.effort += VALUE_EFFORT * solver.working.size


@inlined
def block_row(solver: Solver, place: int) -> Floats:
    working = solver.working
    if working.start_of[place] < 0:
        fill_row(solver, place)
    return at(solver.rows.values, working.start_of[place])
