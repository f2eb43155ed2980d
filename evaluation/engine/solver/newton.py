"""Newton steps on the free variables, which end SMO's crawl at large C and small gamma.

With the other variables held still, the best step d solves K d = slope − bias, Σd = 0.
We follow it to the first bound, drop that variable from the factor, and solve again.
With `min_visits` above zero, free variables that SMO has picked less often are held still too.

Reference: Scheinberg, An efficient implementation of an active set method for SVMs, JMLR 7, 2006.
"""

import math

import numpy as np

from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import (
    absolute,
    count_true,
    first_true,
    fma,
    gather,
    load,
    load_line,
    maximum,
    minimum,
    narrow,
    repeat,
    smallest,
    store,
    total,
    true_lanes,
    where,
    widen,
)
from svmtune.evaluation.engine.native.loops import add_rows, append_places, fill, round_up
from svmtune.evaluation.engine.native.pointers import lines, vectors
from svmtune.evaluation.engine.native.structs import WIDTH
from svmtune.evaluation.engine.solver.block import block_row
from svmtune.evaluation.engine.solver.cholesky import (
    back_solve,
    drop_from_factor,
    extend_factor,
    forward_solve,
)
from svmtune.evaluation.engine.solver.dual import smooth_range
from svmtune.evaluation.engine.solver.kernel_rows import SUM_EFFORT
from svmtune.evaluation.engine.solver.state import Factor, NewtonStep, Solver, WorkingSet
from svmtune.evaluation.engine.solver.working_set import set_variable

# Rounded kernel values make K slightly indefinite, by about this times the root of its size.
# A ridge on the diagonal outweighs that, so every step is a descent.
RIDGE = 3e-8
# Up to this share of a step, its sum is only the rounding of its parts.
SMALL_EXCESS = 3e-7


@inlined
def _factoring_effort(known: int, size: int) -> float:
    """A factor of n rows takes n³/6 multiplications, at about 14 a cycle. Each new row also has
    n kernel values to gather, half a cycle each on average, and a square root to wait for.
    """
    cubes = size * size * size - known * known * known
    return cubes / 84.0 + (size - known) * (0.5 * size + 60.0)


@inlined
def _sweep_effort(size: int) -> float:
    """A triangular solve, or the dropping of a row, reads up to n²/2 values at about 8 a cycle,
    and each row waits some 30 cycles for the one before it.
    """
    return size * (0.0625 * size + 30.0)


@inlined
def _free_lanes(working: WorkingSet, first: int, min_visits: int) -> int:
    is_free = load(working.fall_shift, first) <= load(working.rise_shift, first)
    return true_lanes(is_free & (load(working.visits, first) >= min_visits))


@inlined
def _count_free(solver: Solver, min_visits: int) -> tuple[int, int, int]:
    """The free variables, those of them in the factor, and the factor's that are no longer free."""
    working, factor, free, factored = solver.working, solver.factor, 0, 0
    for first in vectors(0, working.size):
        lanes = _free_lanes(working, first, min_visits)
        free += count_true(lanes)
        factored += count_true(lanes & true_lanes(load(factor.row_of, first) >= 0))
    return free, factored, factor.size - factor.dropped - factored


@compiled
def newton_effort(solver: Solver, min_visits: int) -> float:
    """What the next call of `run_newton` would cost; infinite if it cannot help.

    It drops the departed variables (half a sweep each, on average), factors the new ones, solves
    forwards and backwards, and adds each free variable's row to the working set's residuals.
    """
    free, factored, departed = _count_free(solver, min_visits)
    if free < 3 or free > solver.factor.capacity:
        return math.inf
    sweeps = (2.5 + 0.5 * departed) * _sweep_effort(free)
    return _factoring_effort(factored, free) + sweeps + SUM_EFFORT * free * solver.working.size


@inlined
def _clear_factor(solver: Solver) -> None:
    solver.factor.size = solver.factor.dropped = 0
    fill(solver.factor.row_of, solver.working.size, -1)


@inlined
def _match_factor_to_free_set(solver: Solver, min_visits: int) -> bool:
    working, factor = solver.working, solver.factor
    free, _, departed = _count_free(solver, min_visits)
    # Dropping an eighth of the rows costs what a new factor does, and silent rows slow each sweep.
    silent = factor.dropped + departed
    if 8 * departed + 3 * silent > free or free + silent > factor.capacity:
        _clear_factor(solver)
    for row in range(factor.size - 1, -1, -1):
        place = factor.members[row]
        stays = _free_lanes(working, place & -WIDTH, min_visits) >> (place & (WIDTH - 1)) & 1
        if factor.pivot_inverse[row] != 0.0 and not stays:
            drop_from_factor(factor, row)
            solver.effort += _sweep_effort(factor.size - row)
    known = factor.size
    for first in vectors(0, working.size):
        lanes = _free_lanes(working, first, min_visits) & true_lanes(load(factor.row_of, first) < 0)
        factor.size = append_places(factor.members, factor.size, first, lanes)
    for row in range(known, factor.size):
        factor.row_of[factor.members[row]], factor.pivot_inverse[row] = row, 1.0
        block_row(solver, factor.members[row])
    store(factor.members, factor.size, factor.members[0])
    factor.ridge = maximum(factor.ridge, RIDGE * math.sqrt(free))
    solver.effort += _factoring_effort(known, factor.size)
    return factor.size == known or extend_factor(factor, working, solver.rows.values, known)


@inlined
def _find_direction(step: NewtonStep, factor: Factor) -> None:
    along = norm = repeat(0.0)
    for first in vectors(0, factor.size):
        ones, residual = widen(load(factor.ones, first)), widen(load(factor.residual, first))
        along, norm = fma(ones, residual, along), fma(ones, ones, norm)
    bias = total(along) / total(norm)
    for first in lines(0, factor.size):
        rest = fma(load_line(factor.ones, first), -bias, load_line(factor.residual, first))
        store(factor.residual, first, rest)
    back_solve(factor, factor.residual)
    _make_zero_sum(step, factor)


@inlined
def _make_zero_sum(step: NewtonStep, factor: Factor) -> None:
    """Σd must be zero in double precision. Each variable bears its share of a small error."""
    sums = sizes = shares = repeat(0.0)
    for first in vectors(0, factor.size):
        towards = widen(load(factor.direction, first))
        store(step.direction, first, towards)
        store(factor.direction, first, absolute(load(factor.direction, first)))
        sums, sizes = sums + towards, sizes + absolute(towards)
    if abs(total(sums)) > SMALL_EXCESS * total(sizes):
        # A move along K⁻¹ × ones changes only the bias.
        back_solve(factor, factor.ones)
    for first in vectors(0, factor.size):
        shares += widen(load(factor.direction, first))
    excess = total(sums) / total(shares) if total(sums) else 0.0
    for first in vectors(0, factor.size):
        share = widen(load(factor.direction, first))
        store(step.direction, first, fma(share, -excess, load(step.direction, first)))


@inlined
def _step_to_first_bound(step: NewtonStep, factor: Factor) -> int:
    """Move along the direction. The factor's row of the variable that stops it, or -1 for none."""
    shortest = repeat(1.0)
    for first in vectors(0, factor.size):
        towards = load(step.direction, first)
        room = where(towards > 0.0, load(step.high, first), load(step.low, first)) - load(
            step.beta, first
        )
        limit = where(absolute(towards) > 0.0, room / towards, 2.0)
        store(step.limits, first, limit)
        shortest = minimum(limit, shortest)
    length, stopper = smallest(shortest), -1
    for first in vectors(0, factor.size):
        moved = fma(load(step.direction, first), length, load(step.beta, first))
        store(
            step.beta, first, minimum(maximum(moved, load(step.low, first)), load(step.high, first))
        )
        store(factor.residual, first, load(factor.residual, first) * (1.0 - length))
        lanes = true_lanes(load(step.limits, first) <= length)
        stopper = first + first_true(lanes) if lanes else stopper
    if stopper >= 0:
        step.beta[stopper] = (step.high if step.direction[stopper] > 0 else step.low)[stopper]
    return stopper


@inlined
def _update_working_set(solver: Solver) -> None:
    working, step, count = solver.working, solver.newton, 0
    for row in range(solver.factor.size):
        place = solver.factor.members[row]
        if step.low[row] < step.high[row]:
            step.moved[count], step.amounts[place] = place, working.beta[place] - step.beta[row]
            set_variable(working, place, step.beta[row], solver.dual.epsilon)
            count += 1
    for first in vectors(0, working.size):
        store(step.residual, first, widen(load(working.residual, first)))
    add_rows(
        step.residual,
        working.size,
        solver.rows.values,
        working.start_of,
        step.amounts,
        step.moved,
        count,
    )
    for first in vectors(0, working.size):
        store(working.residual, first, narrow(load(step.residual, first)))
    solver.effort += SUM_EFFORT * count * working.size


@compiled
def run_newton(solver: Solver, min_visits: int) -> None:
    """Minimise over the free variables, some of which may end on a bound."""
    working, factor, step = solver.working, solver.factor, solver.newton
    while not _match_factor_to_free_set(solver, min_visits):
        _clear_factor(solver)
        factor.ridge *= 4.0
        if factor.ridge > 1.0:
            return
    members, levels = factor.members, repeat(np.float32(0))
    for first in vectors(0, factor.size):
        is_live, beta = (
            load(factor.pivot_inverse, first) > 0.0,
            gather(working.beta, members, first),
        )
        low, high = smooth_range(
            beta, gather(working.low, members, first), gather(working.high, members, first)
        )
        slope = gather(working.residual, members, first)
        slope += gather(working.rise_shift, members, first)
        store(step.beta, first, beta)
        store(step.low, first, where(is_live, low, 0.0))
        store(step.high, first, where(is_live, high, 0.0))
        store(factor.residual, first, where(is_live, slope, 0.0))
        store(factor.ones, first, 1.0)
        levels += where(is_live, slope, 0.0)
    # Measured from their mean, the slopes lose less to rounding.
    level = total(levels) / (factor.size - factor.dropped)
    for first in vectors(0, factor.size):
        store(factor.residual, first, load(factor.residual, first) - level)
    store(factor.residual, round_up(factor.size), 0.0)
    store(factor.ones, round_up(factor.size), 0.0)
    forward_solve(factor)
    while factor.size - factor.dropped > 1 and not solver.stop[0]:
        _find_direction(step, factor)
        solver.effort += 1.5 * _sweep_effort(factor.size)
        stopper = _step_to_first_bound(step, factor)
        if stopper < 0:
            break
        drop_from_factor(factor, stopper)
    _update_working_set(solver)
