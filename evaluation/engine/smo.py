"""Sequential minimal optimisation within the working set (Fan, Chen and Lin, 2005)."""

import numpy as np

from svmtune.evaluation.engine.block import block_row
from svmtune.evaluation.engine.lanes import (
    WIDTH,
    Lanes,
    fma,
    from_bits,
    lane_numbers,
    largest,
    load,
    maximum,
    repeat,
    store,
    to_bits,
)
from svmtune.evaluation.engine.native import Floats, compiled, inlined
from svmtune.evaluation.engine.state import BLOCKED, Geometry, Work
from svmtune.evaluation.engine.working_set import set_variable

# A variable's place rides in the lowest bits of its score, so one maximum finds both. That blurs
# the choice by a part in 2000, and limits the working set to this many variables.
MAX_BLOCK = 4096
PLACE_BITS = MAX_BLOCK - 1
SMALLEST_CURVATURE = 1e-12


@inlined
def step_effort(work: Work) -> float:
    return 120.0 + 0.4 * work.block_size


@inlined
def _tagged(score_bits: Lanes, places: Lanes) -> Lanes:
    return (score_bits & ~PLACE_BITS) | places


@inlined
def _move_and_pick_first(work: Work, step: float, row_i: Floats, row_j: Floats) -> int:
    """Update the residuals for one step, and find the variable that most wants to rise."""
    residuals, can_rise = work.block_residual, work.can_rise
    best, places = repeat(np.float32(-np.inf)), lane_numbers()
    for first in range(0, work.block_size, WIDTH):
        residual = fma(load(row_j, first) - load(row_i, first), step, load(residuals, first))
        store(residuals, first, residual)
        best = maximum(from_bits(_tagged(to_bits(residual + load(can_rise, first)), places)), best)
        places += WIDTH
    return int(np.float32(largest(best)).view(np.int32)) & PLACE_BITS


@inlined
def _pick_second(work: Work, i: int, row_i: Floats) -> tuple[int, float]:
    """The partner that gains most, gap² / curvature, and the largest gap."""
    residuals, can_fall, diagonal = work.block_residual, work.can_fall, work.block_diagonal
    top, own = residuals[i], diagonal[i]
    # Any less is rounding error, which would make a twin of row i look like a bargain.
    floor = np.float32(1e-7) * own + np.float32(SMALLEST_CURVATURE)
    best, widest, places = repeat(np.int32(-(2**31))), repeat(np.float32(0)), lane_numbers()
    for first in range(0, work.block_size, WIDTH):
        gap = maximum((top - load(can_fall, first)) - load(residuals, first), 0.0)
        curvature = fma(load(row_i, first), -2.0, load(diagonal, first) + own)
        # A float's bits are nearly its logarithm, which spares the division.
        gain = to_bits(gap * gap) - to_bits(maximum(curvature, floor))
        best = maximum(_tagged(gain, places), best)
        widest = maximum(gap, widest)
        places += WIDTH
    return largest(best) & PLACE_BITS, largest(widest)


@compiled
def run_smo(geometry: Geometry, work: Work, tolerance: float, steps: int) -> bool:
    """Take up to so many steps. True once the working set is optimal."""
    beta, low, high = work.block_beta, work.block_low, work.block_high
    residuals, diagonal = work.block_residual, work.block_diagonal
    step, row_i, row_j = 0.0, diagonal, diagonal
    while True:
        i = _move_and_pick_first(work, step, row_i, row_j)
        if steps == 0:
            return False
        if work.can_rise[i] <= -BLOCKED:
            return True
        row_i = block_row(geometry, work, i)
        j, widest = _pick_second(work, i, row_i)
        gap = np.float64(residuals[i]) - residuals[j]
        if not (widest > tolerance and gap > 0.0):
            return True
        row_j = block_row(geometry, work, j)
        curvature = np.float64(diagonal[i]) + diagonal[j] - 2.0 * row_i[j]
        room_i, room_j = high[i] - beta[i], beta[j] - low[j]
        step = min(gap / max(curvature, SMALLEST_CURVATURE), room_i, room_j)
        set_variable(work, i, high[i] if step == room_i else beta[i] + step)
        set_variable(work, j, low[j] if step == room_j else beta[j] - step)
        work.visits[i] += 1
        work.visits[j] += 1
        work.effort += step_effort(work)
        steps -= 1
