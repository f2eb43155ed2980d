"""Start a fit from the solutions at nearby points of the same fold, and archive its own.

The start is a weighted sum of whole solutions (`neighbours.py`), which keeps the fine balance
between large coefficients that small gamma demands. A solution with nothing at its bound holds for
any larger C, so a pair of classes that separate has neighbours at every C.
"""

import math

import numpy as np

from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import (
    Lanes,
    absolute,
    count_true,
    fma,
    largest,
    load,
    maximum,
    narrow,
    repeat,
    store,
    total,
    true_lanes,
    where,
    widen,
)
from svmtune.evaluation.engine.native.pointers import at, prefetch, vectors
from svmtune.evaluation.engine.native.structs import Doubles
from svmtune.evaluation.engine.solver.dual import bound_of, room_of, start_from_zero
from svmtune.evaluation.engine.solver.kernel_rows import move_to_target
from svmtune.evaluation.engine.solver.state import Dual, Solver
from svmtune.evaluation.engine.starts.neighbours import plan_blend
from svmtune.evaluation.engine.starts.state import Archive, Blend, Planner, Point

# Up to this ratio of Cs, the latest solution of the same kernel is the best start: it is free.
MAX_RESCALING = 9.0
# With under this share of the support vectors at a bound, the others hardly grow with C.
FEW_BOUNDED = 0.25
# The archive is in single precision, so a β this close to its bound is on it.
ON_BOUND = 1.0 - 1e-5


@inlined
def _separates(archive: Archive, blend: Blend, problem: int, at_new_cost: bool) -> bool:
    """Whether the problem has nothing at a bound in any of the blend's solutions."""
    for i in range(blend.count):
        peak = archive.peaks[blend.slots[i] * archive.problems + problem]
        if peak >= 1.0 or (at_new_cost and peak >= blend.cost_ratios[i]):
            return False
    return blend.count > 0


@inlined
def _choose_blend(archive: Archive, planner: Planner, problem: int) -> Blend:
    if archive.problems > 1:
        if planner.separable.count < 0:
            plan_blend(archive, planner, planner.separable, True)
        if _separates(archive, planner.separable, problem, True):
            return planner.separable
    if planner.general.count < 0:
        plan_blend(archive, planner, planner.general, False)
    return planner.general


@compiled
def _aim_at_blend(solver: Solver, archive: Archive, blend: Blend, problem: int, start: int) -> None:
    dual, stored, target = solver.dual, at(archive.solutions, start), solver.moves.target
    weights = blend.weights if _separates(archive, blend, problem, False) else blend.scaled_weights
    excess = room = repeat(0.0)
    for first in vectors(0, dual.size):
        sums = plain = repeat(np.float32(0))
        for i in range(blend.count):
            source = at(stored, blend.slots[i] * archive.size + first)
            # The next problem lies right behind, and will mostly use the same slots.
            prefetch(source, dual.size)
            values = load(source, 0)
            sums, plain = fma(values, weights[i], sums), plain + values
        # Negative weights must not give a β a sign that no neighbour has.
        beta = widen(where((sums > 0.0) & (plain > 0.0) | (sums < 0.0) & (plain < 0.0), sums, 0.0))
        beta = _within_bounds(dual, first, beta)
        store(target, first, beta)
        excess, room = excess + beta, room + room_of(dual, first, beta)
    _restore_zero_sum(dual, target, total(excess), total(room))


@inlined
def _restore_zero_sum(dual: Dual, target: Doubles, excess: float, room: float) -> None:
    """Clipping upsets Σβ = 0. Mend it with the free variables if they have the room."""
    if abs(excess) < 0.99 * room:
        for first in vectors(0, dual.size):
            beta = load(target, first)
            store(target, first, fma(room_of(dual, first, beta), -excess / room, beta))
        return
    sizes = repeat(0.0)
    for first in vectors(0, dual.size):
        sizes = maximum(sizes, load(target, first))
    rounding = 1e-10 * largest(sizes)
    for variable in range(dual.size):
        if abs(excess) <= rounding:
            return
        if target[variable] * excess > 0.0:
            cut = excess if abs(excess) + rounding < abs(target[variable]) else target[variable]
            target[variable] -= cut
            excess -= cut


@inlined
def _rescale(dual: Dual, ratio: float) -> None:
    """Scale β, and its residual with it: no kernel value is needed."""
    dual.noise[0] = (dual.noise[0] + 2e-16) * ratio
    dual.is_rescaled = True
    for first in vectors(0, dual.size):
        beta, linear = load(dual.beta, first) * ratio, load(dual.linear, first)
        low, high = load(dual.low, first), load(dual.high, first)
        beta = where(
            beta > high * (1.0 - 1e-14), high, where(beta < low * (1.0 - 1e-14), low, beta)
        )
        store(dual.beta, first, beta)
        store(dual.residual, first, fma(load(dual.residual, first) - linear, ratio, linear))


@inlined
def _is_mostly_free(dual: Dual, ratio: float) -> bool:
    support = bounded = 0
    for first in vectors(0, dual.size):
        size = absolute(load(dual.beta, first)) * ratio
        support += count_true(true_lanes(size > 0.0))
        bounded += count_true(true_lanes(size > bound_of(dual, first) * ON_BOUND))
    return bounded < FEW_BOUNDED * support


@compiled
def follow_cost(dual: Dual, ratio: float) -> bool:
    """Adapt a solution of this kernel to `ratio` times its C. True if that is a good start."""
    if ratio >= 1.0 and _is_mostly_free(dual, ratio):
        return True
    _rescale(dual, ratio)
    return 1.0 / MAX_RESCALING <= ratio <= MAX_RESCALING


@compiled
def warm_start(
    solver: Solver, archive: Archive, planner: Planner, problem: int, start: int, from_zero: bool
) -> None:
    if from_zero:
        start_from_zero(solver.dual)
    blend = _choose_blend(archive, planner, problem)
    if blend.count:
        _aim_at_blend(solver, archive, blend, problem, start)
        move_to_target(solver)


@inlined
def _within_bounds(dual: Dual, first: int, beta: Lanes) -> Lanes:
    low, high = load(dual.low, first), load(dual.high, first)
    return where(beta > high * ON_BOUND, high, where(beta < low * ON_BOUND, low, beta))


@compiled
def archive_solution(archive: Archive, dual: Dual, problem: int, start: int) -> float:
    """Store a solution over the oldest one. Returns its largest share of a bound."""
    slot, peak = archive.stored % archive.slots, repeat(np.float32(0))
    for first in vectors(0, dual.size):
        beta = narrow(load(dual.beta, first))
        bound = narrow(bound_of(dual, first))
        store(archive.solutions, slot * archive.size + start + first, beta)
        peak = maximum(absolute(beta) / bound, peak)
    archive.peaks[slot * archive.problems + problem] = largest(peak)
    return largest(peak)


@inlined
def archive_point(archive: Archive, point: Point, peak: float) -> None:
    """Finish the slot that `archive_solution` has filled for every problem."""
    slot, previous = archive.stored % archive.slots, (archive.stored - 1) % archive.slots
    archive.cost[slot], archive.width[slot] = point.cost, point.width
    archive.tube[slot], archive.factors[slot] = point.tube, point.factors
    archive.reach[slot] = point.cost + math.log2(maximum(peak, 1e-30)) if peak < 1.0 else math.inf
    is_repeat = (
        maximum(archive.reach[slot], archive.reach[previous]) < math.inf
        and archive.width[slot] == archive.width[previous]
        and archive.tube[slot] == archive.tube[previous]
        and archive.factors[slot] == archive.factors[previous]
    )
    if is_repeat:
        discard_point(archive)
    archive.stored += not is_repeat


@inlined
def discard_point(archive: Archive) -> None:
    archive.width[archive.stored % archive.slots] = math.inf
