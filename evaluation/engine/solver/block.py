"""The block of the kernel matrix that belongs to the working set, filled row by row on demand."""

from svmtune.evaluation.engine.geometry.base import (
    caches_all,
    compute_chosen,
    fetch_rows,
    row_at_hand,
)
from svmtune.evaluation.engine.geometry.dense import choose_columns
from svmtune.evaluation.engine.geometry.transform import training_values
from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import load, permute, store
from svmtune.evaluation.engine.native.loops import fill
from svmtune.evaluation.engine.native.pointers import at
from svmtune.evaluation.engine.native.structs import Floats, Ints
from svmtune.evaluation.engine.solver.kernel_rows import ask_for_row, compute_rows
from svmtune.evaluation.engine.solver.state import KEPT_VALUES, Solver, WorkingSet


@inlined
def _computes_members_alone(solver: Solver) -> bool:
    return not caches_all(solver.geometry) and not solver.geometry.is_sparse


@inlined
def clear_block(solver: Solver) -> None:
    working = solver.working
    if working.is_whole:
        working.start_of = solver.rows.start_of
        return
    working.start_of, working.end = working.own_start_of, solver.rows.passing_room + KEPT_VALUES
    fill(working.start_of, working.size, -1)
    if _computes_members_alone(solver):
        choose_columns(solver.geometry, working.rows, working.members)


@inlined
def _pick_members(working: WorkingSet, source: Floats, pieces: Ints, target: Floats) -> None:
    for piece in range(working.pieces):
        place = working.piece_places[piece]
        store(target, place, permute(load(source, pieces[piece]), load(working.lanes, place)))
    store(target, working.members, 0.0)


@inlined
def _fill_row(solver: Solver, place: int) -> None:
    working, rows, geometry = solver.working, solver.rows, solver.geometry
    working.start_of[place], target = working.end, at(rows.values, working.end)
    working.end += working.size
    kept = rows.start_of[working.variables[place]]
    if kept >= 0:
        _pick_members(working, at(rows.values, kept), working.piece_variables, target)
        return
    row = working.rows[place]
    if geometry.slot_of[row] < 0 and _computes_members_alone(solver):
        compute_chosen(geometry, row, working.rows, working.members, target)
        store(target, working.members, 0.0)
    else:
        fetch_rows(geometry, at(working.rows, place), 1)
        _pick_members(working, row_at_hand(geometry, row), working.piece_rows, target)
    training_values(solver.transformation, target, target, working.size)


@compiled
def fill_rows(solver: Solver, places: Ints, count: int) -> None:
    working, rows, missing = solver.working, solver.rows, 0
    for index in range(count):
        place = places[index]
        if working.start_of[place] >= 0:
            continue
        if working.is_whole:
            working.start_of[place] = rows.kept_end
            ask_for_row(solver, missing, place, rows.kept_end)
            rows.kept_end += working.size
            missing += 1
        else:
            _fill_row(solver, place)
    if missing:
        compute_rows(solver, missing, 0)


@inlined
def block_row(solver: Solver, place: int) -> Floats:
    working = solver.working
    if working.start_of[place] < 0:
        working.one_place[0] = place
        fill_rows(solver, working.one_place, 1)
    return at(solver.rows.values, working.start_of[place])
