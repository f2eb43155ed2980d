"""The working set: the variables that may move in one round."""

import math

import numpy as np

from svmtune.evaluation.engine.geometry.state import DECAY
from svmtune.evaluation.engine.geometry.transform import training_values
from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import (
    Lanes,
    absolute,
    count_true,
    from_bits,
    gather,
    lane_numbers,
    largest,
    load,
    maximum,
    minimum,
    narrow,
    repeat,
    select,
    store,
    to_bits,
    total,
    true_lanes,
    where,
    widen,
)
from svmtune.evaluation.engine.native.loops import append_places, copy, fill, round_up
from svmtune.evaluation.engine.native.pointers import vectors
from svmtune.evaluation.engine.native.structs import WIDTH, Doubles
from svmtune.evaluation.engine.solver.block import clear_block, fill_whole_rows
from svmtune.evaluation.engine.solver.dual import (
    ROUNDING,
    fall_shift,
    is_free,
    rise_shift,
    slopes,
    snapped,
)
from svmtune.evaluation.engine.solver.kernel_rows import move_to_target
from svmtune.evaluation.engine.solver.state import Dual, Solver, WorkingSet

BLOCKED = 2.0**120
# A row is coupled to others if its diagonal has less than this share of its sum.
COUPLED = 0.7
# A sample comes in runs, so that its columns lie in few cache lines.
RUN = 32
# From this violation on, most free variables will move.
MANY_STEPS = 0.01
# Whole rows need no picking, which pays for a working set this much larger than it need be.
WHOLE_FACTOR, WHOLE_EXTRA = 2.2, 96
# Variables are members if a change in their slope of this share of the violation could free them,
# up to a limit: most of a large violation is smooth, and goes without freeing any.
MARGIN, WIDEST_MARGIN = 0.5, 0.15


@inlined
def _centre(dual: Dual) -> float:
    """What a working set's residuals are measured from."""
    return 0.5 * (dual.top + dual.bottom)


@inlined
def _candidates(dual: Dual, first: int, above: float, below: float) -> int:
    rising, falling = slopes(dual, first)
    return true_lanes((rising > above) | (falling < below))


@compiled
def _list_candidates(solver: Solver, above: float, below: float) -> int:
    dual, variables, count = solver.dual, solver.working.variables, 0
    for first in vectors(0, dual.size):
        count = append_places(variables, count, first, _candidates(dual, first, above, below))
    return count


@inlined
def _keep_coupled(solver: Solver, listed: int) -> int:
    """Sweeps leave only rows with near neighbours unsolved. A few others stand in for the rest."""
    variables, count = solver.working.variables, 0
    for index in range(listed):
        variables[count] = variable = variables[index]
        count += solver.thin.shares[variable] < COUPLED or index & 15 == 0
    return count


@compiled
def _choose_evenly(working: WorkingSet, listed: int, quota: int) -> None:
    """Choose up to so many more of the listed variables, from all along the list.

    Each round takes others, so that all have their turn.
    """
    new = 0
    for index in range(listed):
        working.variables[new] = variable = working.variables[index]
        new += not working.is_chosen[variable]
    quota = minimum(minimum(quota, new), working.capacity - working.members)
    for turn in range(quota):
        index = (turn & -RUN) * new // quota + (turn & (RUN - 1)) + working.round * RUN
        working.is_chosen[working.variables[index % new]] = True
    working.members += quota


@compiled
def _list_sample(solver: Solver, top: float, bottom: float, bias: float, margin: float) -> None:
    """Where the candidates do not fit: the worst violators, free variables, and then the others.

    The worst alone would not do. They lie together, and a few steps there only move the error.
    """
    dual, working, count = solver.dual, solver.working, 0
    working.members, share = 0, working.capacity // 4
    fill(working.is_chosen, dual.size, 0)
    for side in range(2):
        few, many = (bottom, 2.0 * top - bottom) if side else (top, 2.0 * bottom - top)
        for _ in range(16):
            limit = 0.5 * (few + many)
            found = _list_candidates(
                solver, math.inf if side else limit, limit if side else -math.inf
            )
            few, many = (few, limit) if found > share else (limit, many)
        # Thousands may tie just past the looser limit, and a sample of those can miss the worst.
        full = working.members + share + 1
        for step in range(2):
            limit = many if step else few
            found = _list_candidates(
                solver, math.inf if side else limit, limit if side else -math.inf
            )
            _choose_evenly(working, found, full - working.members)
    for first in vectors(0, dual.size):
        count = append_places(working.variables, count, first, true_lanes(is_free(dual, first)))
    _choose_evenly(working, count, working.capacity // 2)
    _choose_evenly(working, _list_candidates(solver, bias, bias), working.capacity)
    _choose_evenly(
        working, _list_candidates(solver, bias - margin, bias + margin), working.capacity
    )
    count = 0
    for first in vectors(0, dual.size):
        count = append_places(
            working.variables, count, first, true_lanes(load(working.is_chosen, first) > 0)
        )


@inlined
def _find_pieces(dual: Dual, working: WorkingSet) -> None:
    pieces, previous = 0, -1
    for place in range(working.members):
        variable = working.variables[place]
        working.rows[place] = row = dual.rows[variable]
        working.lanes[place], piece = variable & (WIDTH - 1), variable & -WIDTH
        working.piece_rows[pieces], working.piece_places[pieces] = row & -WIDTH, place
        pieces, previous = pieces + (piece != previous), piece
    working.pieces = pieces
    store(working.variables, working.members, 0)
    store(working.rows, working.members, 0)


@compiled
def choose_working_set(solver: Solver, after_sweeps: bool) -> bool:
    """Take the free variables, and those on a bound that a correction of this size could free.

    False if they do not all fit. The room then goes to the worst violators.
    """
    dual, working = solver.dual, solver.working
    top, bottom, bias, wanted, margin = dual.top, dual.bottom, dual.bias, dual.size, 0.0
    if not working.is_whole and dual.size > WHOLE_EXTRA:
        # Another round means that the working set was too narrow.
        margin = (1 << minimum(working.round, 60)) * minimum(MARGIN * (top - bottom), WIDEST_MARGIN)
        bias = bias if bottom <= bias <= top else _centre(dual)
        wanted = _list_candidates(solver, bias - margin, bias + margin)
        if after_sweeps:
            wanted = _keep_coupled(solver, wanted)
    working.is_whole = dual.size <= minimum(working.capacity, WHOLE_FACTOR * wanted + WHOLE_EXTRA)
    working.members = dual.size if working.is_whole else wanted
    if wanted > working.capacity:
        _list_sample(solver, top, bottom, bias, margin)
    working.size = round_up(working.members)
    if not working.is_whole:
        _find_pieces(dual, working)
    clear_block(solver)
    if working.is_whole and top - bottom > MANY_STEPS:
        fill_whole_rows(solver)
    working.churn = 4.0 + (top - bottom) * (top - bottom)
    _copy_in(solver, _centre(dual))
    solver.effort += 300.0 + 4.0 * dual.size
    return wanted <= working.capacity


@inlined
def _of_members(working: WorkingSet, values: Doubles, first: int) -> Lanes:
    if working.is_whole:
        return load(values, first)
    is_member = lane_numbers() < working.members - first
    return where(is_member, gather(values, working.variables, first), 0.0)


@inlined
def _copy_in(solver: Solver, centre: float) -> None:
    dual, working, factor, diagonal = (
        solver.dual,
        solver.working,
        solver.factor,
        solver.geometry.diagonal,
    )
    factor.size, factor.dropped, factor.ridge = 0, 0, 0.0
    for first in vectors(0, working.size):
        beta, low = _of_members(working, dual.beta, first), _of_members(working, dual.low, first)
        high, residual = (
            _of_members(working, dual.high, first),
            _of_members(working, dual.residual, first),
        )
        store(working.beta, first, beta)
        store(working.low, first, low)
        store(working.high, first, high)
        # Single precision is ample for residuals that are measured from the bias.
        store(working.residual, first, narrow(residual - centre))
        store(
            working.rise_shift,
            first,
            narrow(where(beta < high, rise_shift(beta, dual.epsilon), -BLOCKED)),
        )
        store(
            working.fall_shift,
            first,
            narrow(where(beta > low, fall_shift(beta, dual.epsilon), BLOCKED)),
        )
        store(working.visits, first, 0)
        store(factor.row_of, first, -1)
        if solver.transformation.kind == DECAY:
            store(working.diagonal, first, 1.0)
        elif working.is_whole:
            store(working.diagonal, first, load(diagonal, dual.rows[first]))
        else:
            store(working.diagonal, first, gather(diagonal, working.rows, first))
    # SMO reads whole lines.
    store(working.residual, working.size, 0.0)
    store(working.rise_shift, working.size, -BLOCKED)
    store(working.fall_shift, working.size, BLOCKED)
    if solver.transformation.kind != DECAY:
        store(working.diagonal, working.size, 0.0)
        training_values(
            solver.transformation,
            working.diagonal,
            working.size,
        )
        factor.least_diagonal = 0.01 * _usual_diagonal(working)


@inlined
def _usual_diagonal(working: WorkingSet) -> float:
    """About the geometric mean of what is above zero: a float's bits are nearly its logarithm."""
    bits, count = 0, 0
    for first in vectors(0, working.size):
        diagonal = load(working.diagonal, first)
        bits += total(widen(to_bits(maximum(diagonal, 0.0))))
        count += count_true(true_lanes(diagonal > 0.0))
    return largest(from_bits(repeat(np.int32(bits // count)))) if count else 1.0


@inlined
def set_variable(working: WorkingSet, place: int, value: float, epsilon: float) -> None:
    working.beta[place] = value
    rising, falling = select(value < 0.0, epsilon, -epsilon), select(value > 0.0, -epsilon, epsilon)
    working.rise_shift[place] = select(value < working.high[place], rising, -BLOCKED)
    working.fall_shift[place] = select(value > working.low[place], falling, BLOCKED)


@inlined
def _copy_out(dual: Dual, working: WorkingSet, target: Doubles) -> bool:
    """A working set of all variables has all residuals, in single precision."""
    moved = 0
    for first in vectors(0, dual.size):
        moved |= true_lanes(absolute(load(target, first) - load(dual.beta, first)) > 0.0)
        store(dual.beta, first, load(target, first))
        store(dual.residual, first, widen(load(working.residual, first)) + _centre(dual))
    return moved != 0


@compiled
def accept_working_set(solver: Solver) -> bool:
    """Copy the new values back and update every residual. False if nothing has moved."""
    working, target, sizes = solver.working, solver.moves.target, repeat(0.0)
    for first in vectors(0, working.size):
        sizes = maximum(sizes, absolute(load(working.beta, first)))
    slack, accepted = ROUNDING * largest(sizes), target if working.is_whole else working.beta
    for first in vectors(0, working.size):
        low, high = load(working.low, first), load(working.high, first)
        # An outlier's huge polynomial kernel values make even its tiny coefficient count.
        own_slack = slack / widen(maximum(load(working.diagonal, first), 1.0))
        store(accepted, first, snapped(load(working.beta, first), low, high, own_slack))
    noise = solver.dual.noise[0] + slack + 1e-7 * math.sqrt(working.churn)
    is_exact_enough = noise <= solver.noise_limit and not solver.dual.is_rescaled
    if working.is_whole and solver.transformation.kind == DECAY and is_exact_enough:
        solver.dual.noise[0] = noise
        return _copy_out(solver.dual, working, target)
    if not working.is_whole:
        copy(solver.dual.beta, target, solver.dual.size)
        for place in range(working.members):
            target[working.variables[place]] = accepted[place]
    return move_to_target(solver)
