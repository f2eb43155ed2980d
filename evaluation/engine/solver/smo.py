"""Sequential minimal optimisation within the working set.

Reference: Fan, Chen and Lin, Working set selection using second order information, JMLR 6, 2005.
"""

import numpy as np

from svmtune.evaluation.engine.geometry.state import DECAY
from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import (
    Lanes,
    fma,
    from_bits,
    largest,
    line_numbers,
    load_line,
    maximum,
    minimum,
    repeat,
    store,
    to_bits,
    zeros_like,
)
from svmtune.evaluation.engine.native.pointers import lines
from svmtune.evaluation.engine.native.structs import LINE, Floats
from svmtune.evaluation.engine.solver.block import block_row
from svmtune.evaluation.engine.solver.state import MAX_WORKING, Solver, WorkingSet
from svmtune.evaluation.engine.solver.working_set import BLOCKED, set_variable

# Both passes take a cache line of members at a time. A member's place rides in the lowest bits of
# its score, so one maximum finds both. That blurs the choice by a part in 2000, and is what limits
# the working set's size.
PLACE_BITS = MAX_WORKING - 1
SMALLEST_CURVATURE = 1e-12
# Less half the bits of a float, this is nearly the bits of one over its square root.
INVERSE_ROOT = 0x5F3759DF


@inlined
def step_effort(working: WorkingSet) -> float:
    """Two passes over the members, and the wait for the result of each."""
    return 150.0 + 0.65 * working.size


@inlined
def _better(scores: Lanes, first: Lanes, best: Lanes) -> Lanes:
    return maximum(from_bits((to_bits(scores) & ~PLACE_BITS) | first), best)


@inlined
def _place_of(best: Lanes) -> int:
    tagged = from_bits(to_bits(best) | line_numbers())
    return largest(to_bits(repeat(largest(tagged)))) & PLACE_BITS


@inlined
def _move_and_pick_first(working: WorkingSet, step: float, row_i: Floats, row_j: Floats) -> int:
    """Update the residuals for one step, and find the variable that most wants to rise."""
    places = zeros_like(line_numbers())
    best = from_bits(places) - 2.0 * BLOCKED
    for first in lines(0, working.size):
        change = load_line(row_j, first) - load_line(row_i, first)
        residual = fma(change, step, load_line(working.residual, first))
        store(working.residual, first, residual)
        best = _better(residual + load_line(working.rise_shift, first), places, best)
        places += LINE
    return _place_of(best)


@inlined
def _gaps(working: WorkingSet, top: float, first: int) -> Lanes:
    return (top - load_line(working.fall_shift, first)) - load_line(working.residual, first)


@inlined
def _pick_second(working: WorkingSet, i: int, row_i: Floats, is_decay: bool) -> int:
    """The partner that gains most: the largest gap over the root of the curvature."""
    top, own = working.residual[i] + working.rise_shift[i], working.diagonal[i]
    # Any less is rounding error, which would make a twin of row i look like a bargain.
    floor = np.float32(1e-7) * abs(own) + np.float32(SMALLEST_CURVATURE)
    places = zeros_like(line_numbers())
    best = from_bits(places) - 2.0 * BLOCKED
    for first in lines(0, working.size):
        if is_decay:
            curvature = (1.0 + 1e-7) - load_line(row_i, first)
        else:
            diagonals = load_line(working.diagonal, first) + own
            curvature = maximum(fma(load_line(row_i, first), -2.0, diagonals), floor)
        inverse_root = from_bits(INVERSE_ROOT - (to_bits(curvature) >> 1))
        best = _better(_gaps(working, top, first) * inverse_root, places, best)
        places += LINE
    return _place_of(best)


@inlined
def _widest_gap(working: WorkingSet, i: int) -> float:
    top = working.residual[i] + working.rise_shift[i]
    widest = _gaps(working, top, 0)
    for first in lines(LINE, working.size):
        widest = maximum(_gaps(working, top, first), widest)
    return largest(widest)


@compiled
def run_smo(solver: Solver, tolerance: float, steps: int) -> bool:
    """Take up to so many steps. True once the working set is optimal."""
    working, epsilon = solver.working, solver.dual.epsilon
    beta, residual, diagonal = working.beta, working.residual, working.diagonal
    step, row_i, row_j = 0.0, diagonal, diagonal
    while True:
        i = _move_and_pick_first(working, step, row_i, row_j)
        if steps == 0:
            return False
        if working.rise_shift[i] <= -BLOCKED:
            return True
        row_i = block_row(solver, i)
        if solver.transformation.kind == DECAY:
            j = _pick_second(working, i, row_i, True)
        else:
            j = _pick_second(working, i, row_i, False)
        shifts = np.float64(working.rise_shift[i]) - working.fall_shift[j]
        gap = np.float64(residual[i]) - residual[j] + shifts
        if not (gap > tolerance or (gap > 0.0 and _widest_gap(working, i) > tolerance)):
            return True
        row_j = block_row(solver, j)
        curvature = np.float64(diagonal[i]) + diagonal[j] - 2.0 * row_i[j]
        high, low = (
            0.0 if beta[i] < 0.0 else working.high[i],
            0.0 if beta[j] > 0.0 else working.low[j],
        )
        room_i, room_j = high - beta[i], beta[j] - low
        step = minimum(gap / maximum(curvature, SMALLEST_CURVATURE), minimum(room_i, room_j))
        set_variable(working, i, high if step == room_i else beta[i] + step, epsilon)
        set_variable(working, j, low if step == room_j else beta[j] - step, epsilon)
        working.churn += 1.0 + gap * gap
        working.visits[i] += 1
        working.visits[j] += 1
        solver.effort += step_effort(working)
        steps -= 1
