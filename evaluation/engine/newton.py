"""Newton steps on the free variables, which end SMO's crawl at large C and small gamma.

With the bounded variables held still, the best step d solves K d = residual − bias, Σd = 0.
We follow it to the first bound, drop that variable from the factor, and solve again.
With `min_visits` above zero, free variables that SMO has picked less often are held still too.
"""

import math

from svmtune.evaluation.engine.block import add_block_rows
from svmtune.evaluation.engine.cholesky import (
    back_solve,
    drop_from_factor,
    extend_factor,
    forward_solve,
)
from svmtune.evaluation.engine.lanes import (
    WIDTH,
    count_true,
    first_true,
    fma,
    gather,
    load,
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
from svmtune.evaluation.engine.native import compiled, inlined
from svmtune.evaluation.engine.state import Geometry, Work
from svmtune.evaluation.engine.working_set import set_variable

# Rounded kernel values make K slightly indefinite, by about this times the root of its size.
# A ridge on the diagonal outweighs that, so every step is a descent.
RIDGE = 3e-8


@inlined
def _free_lanes(work: Work, first: int, min_visits: int) -> int:
    is_free = load(work.can_fall, first) <= load(work.can_rise, first)
    return true_lanes(is_free & (load(work.visits, first) >= min_visits))


@compiled
def newton_effort(work: Work, min_visits: int) -> float:
    """What the next call of `run_newton` would cost; infinite if it cannot help."""
    free = factored = 0
    for first in range(0, work.block_size, WIDTH):
        lanes = _free_lanes(work, first, min_visits)
        free += count_true(lanes)
        factored += count_true(lanes & true_lanes(load(work.factor_place, first) >= 0))
    if free < 3 or free > work.factor_capacity:
        return math.inf
    departed = work.factor_size - work.factor_dropped - factored
    factoring = (free**3 - factored**3) / 70.0 + (free - factored) * (free + 60.0)
    solving = (2 + 0.5 * departed) * free * (0.15 * free + 40.0)
    return factoring + solving + 0.2 * free * work.block_size


@inlined
def _clear_factor(work: Work) -> None:
    work.factor_size = work.factor_dropped = 0
    for first in range(0, work.block_size, WIDTH):
        store(work.factor_place, first, -1)


@inlined
def _match_factor_to_free_set(geometry: Geometry, work: Work, min_visits: int) -> bool:
    free = departed = 0
    for first in range(0, work.block_size, WIDTH):
        lanes = _free_lanes(work, first, min_visits)
        free += count_true(lanes)
        departed += count_true(~lanes & true_lanes(load(work.factor_place, first) >= 0))
    idle = work.factor_dropped + departed
    if 8 * departed + 3 * idle > free or free + idle > work.factor_capacity:
        _clear_factor(work)
    for place in range(work.factor_size - 1, -1, -1):
        variable = work.factor_variable[place]
        stays = _free_lanes(work, variable - variable % WIDTH, min_visits) >> variable % WIDTH & 1
        if work.pivot_inverse[place] != 0.0 and not stays:
            drop_from_factor(work, place)
    known = work.factor_size
    for first in range(0, work.block_size, WIDTH):
        lanes = _free_lanes(work, first, min_visits) & true_lanes(
            load(work.factor_place, first) < 0
        )
        while lanes:
            variable = first + first_true(lanes)
            lanes &= lanes - 1
            work.factor_variable[work.factor_size] = variable
            work.factor_place[variable] = work.factor_size
            work.pivot_inverse[work.factor_size] = 1.0
            work.factor_size += 1
    work.ridge = max(work.ridge, RIDGE * math.sqrt(free))
    return work.factor_size == known or extend_factor(geometry, work, known)


@inlined
def _find_direction(work: Work) -> None:
    z, e = work.forward_residual, work.forward_ones
    along = norm = repeat(0.0)
    for first in range(0, work.factor_size, WIDTH):
        along = fma(load(e, first), load(z, first), along)
        norm = fma(load(e, first), load(e, first), norm)
    bias = total(along) / total(norm)
    for first in range(0, work.factor_size, WIDTH):
        store(z, first, fma(load(e, first), -bias, load(z, first)))
    back_solve(work)
    work.effort += work.factor_size * (0.1 * work.factor_size + 20.0) + 100.0


@inlined
def _step_to_first_bound(work: Work) -> int:
    """Move along the direction. The place of the variable that stops it, or -1 for none."""
    beta, direction, limits = work.free_beta, work.direction, work.cosines
    shortest = repeat(1.0)
    for first in range(0, work.factor_size, WIDTH):
        towards = load(direction, first)
        bound = where(towards > 0.0, load(work.free_high, first), load(work.free_low, first))
        limit = where(towards * towards > 0.0, (bound - load(beta, first)) / towards, 2.0)
        store(limits, first, limit)
        shortest = minimum(limit, shortest)
    length, stopper = smallest(shortest), -1
    for first in range(0, work.factor_size, WIDTH):
        moved = fma(load(direction, first), length, load(beta, first))
        moved = minimum(maximum(moved, load(work.free_low, first)), load(work.free_high, first))
        store(beta, first, moved)
        store(work.forward_residual, first, load(work.forward_residual, first) * (1.0 - length))
        lanes = true_lanes(load(limits, first) <= length)
        if lanes:
            stopper = first + first_true(lanes)
    if stopper >= 0:
        beta[stopper] = (work.free_high if direction[stopper] > 0 else work.free_low)[stopper]
    return stopper


@inlined
def _update_working_set(geometry: Geometry, work: Work) -> None:
    count, sums = 0, work.target
    for place in range(work.factor_size):
        variable = work.factor_variable[place]
        if work.free_low[place] < work.free_high[place]:
            work.listed[count] = variable
            work.changes[count] = work.block_beta[variable] - work.free_beta[place]
            count += 1
            set_variable(work, variable, work.free_beta[place])
    for first in range(0, work.block_size, WIDTH):
        store(sums, first, widen(load(work.block_residual, first)))
    add_block_rows(geometry, work, count, sums)
    for first in range(0, work.block_size, WIDTH):
        store(work.block_residual, first, narrow(load(sums, first)))


@compiled
def run_newton(geometry: Geometry, work: Work, min_visits: int) -> None:
    """Minimise over the free variables, some of which may end on a bound."""
    while not _match_factor_to_free_set(geometry, work, min_visits):
        _clear_factor(work)
        work.ridge *= 4.0
        if work.ridge > 1.0:
            return
    variables = work.factor_variable
    for first in range(0, work.factor_size, WIDTH):
        is_live = load(work.pivot_inverse, first) > 0.0
        store(work.free_beta, first, gather(work.block_beta, variables, first))
        store(work.free_low, first, where(is_live, gather(work.block_low, variables, first), 0.0))
        store(work.free_high, first, where(is_live, gather(work.block_high, variables, first), 0.0))
        store(work.forward_residual, first, widen(gather(work.block_residual, variables, first)))
        store(work.forward_ones, first, 1.0)
    forward_solve(work)
    while work.factor_size - work.factor_dropped > 1 and not work.stop[0]:
        _find_direction(work)
        stopper = _step_to_first_bound(work)
        if stopper < 0:
            break
        drop_from_factor(work, stopper)
    _update_working_set(geometry, work)
