"""Sequential minimal optimisation within the working set.

Reference: Fan, Chen and Lin, Working set selection using second order information, JMLR 6, 2005.
"""

import numpy as np

from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import (
    Lanes,
    fma,
    from_bits,
    lane_numbers,
    largest,
    load,
    maximum,
    minimum,
    repeat,
    store,
    to_bits,
)
from svmtune.evaluation.engine.native.pointers import vectors
from svmtune.evaluation.engine.native.structs import WIDTH, Floats
from svmtune.evaluation.engine.solver.block import block_row
from svmtune.evaluation.engine.solver.state import MAX_WORKING, Solver, WorkingSet
from svmtune.evaluation.engine.solver.working_set import BLOCKED, set_variable

# A variable's place rides in the lowest bits of its score, so one maximum finds both. That blurs
# the choice by a part in 2000, and is what limits the working set's size.
PLACE_BITS = MAX_WORKING - 1
SMALLEST_CURVATURE = 1e-12


@inlined
def step_effort(working: WorkingSet) -> float:
    """Two passes over the members, and the wait for the result of each."""
    return 120.0 + 0.65 * working.size


@inlined
def _tagged(score_bits: Lanes, places: Lanes) -> Lanes:
    return (score_bits & ~PLACE_BITS) | places


@inlined
def _move_and_pick_first(working: WorkingSet, step: float, row_i: Floats, row_j: Floats) -> int:
    """Update the residuals for one step, and find the variable that most wants to rise."""
    best, places = repeat(np.float32(-np.inf)), lane_numbers()
    for first in vectors(0, working.size):
        residual = fma(load(row_j, first) - load(row_i, first), step, load(working.residual, first))
        store(working.residual, first, residual)
        slope = residual + load(working.rise_shift, first)
        best = maximum(from_bits(_tagged(to_bits(slope), places)), best)
        places += WIDTH
    return largest(to_bits(repeat(largest(best)))) & PLACE_BITS


@inlined
def _pick_second(working: WorkingSet, i: int, row_i: Floats) -> tuple[int, float]:
    """The partner that gains most, gap² / curvature, and the largest gap."""
    top, own = working.residual[i] + working.rise_shift[i], working.diagonal[i]
    # Any less is rounding error, which would make a twin of row i look like a bargain.
    floor = np.float32(1e-7) * abs(own) + np.float32(SMALLEST_CURVATURE)
    best, widest, places = repeat(np.int32(-0x80000000)), repeat(np.float32(0)), lane_numbers()
    for first in vectors(0, working.size):
        gap = maximum((top - load(working.fall_shift, first)) - load(working.residual, first), 0.0)
        curvature = fma(load(row_i, first), -2.0, load(working.diagonal, first) + own)
        # A float's bits are nearly its logarithm, which spares the division.
        gain = to_bits(gap * gap) - to_bits(maximum(curvature, floor))
        best = maximum(_tagged(gain, places), best)
        widest = maximum(gap, widest)
        places += WIDTH
    return largest(best) & PLACE_BITS, largest(widest)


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
        j, widest = _pick_second(working, i, row_i)
        shifts = np.float64(working.rise_shift[i]) - working.fall_shift[j]
        gap = np.float64(residual[i]) - residual[j] + shifts
        if not (widest > tolerance and gap > 0.0):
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
        working.visits[i] += 1
        working.visits[j] += 1
        solver.effort += step_effort(working)
        steps -= 1
