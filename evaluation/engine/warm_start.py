"""Start a fit from the solutions at nearby points of the same split.

While no variable changes status, β is linear in C, and at small gamma also in 1 / gamma. So the
start is a weighted sum of the nearest solutions, each scaled to the new C, with kriging weights
that cancel the error of first order. Sums of whole solutions keep the fine balance between large
coefficients that small gamma demands. A solution with nothing at its bound holds for any larger C.
"""

import math

import numpy as np

from svmtune.evaluation.engine.block import move_to_target
from svmtune.evaluation.engine.lanes import (
    WIDTH,
    first_true,
    fma,
    largest,
    load,
    maximum,
    minimum,
    narrow,
    repeat,
    store,
    total,
    true_lanes,
    where,
    widen,
)
from svmtune.evaluation.engine.native import at, compiled, inlined
from svmtune.evaluation.engine.state import MAX_NEIGHBOURS, Geometry, Split, Work

# Solutions further away than this many doublings, as those of another degree are, do not help.
FAR = 64.0
# Beyond this many doublings, only the nearest solution does.
NEAR = 1.4
# A step in C moves the solution less than a step in gamma.
COST_WEIGHT = 0.5
# The sizes of the parts of a start's error, beside the smooth part.
TREND, KINKS, NOISE = 100.0, 3e-3, 1e-7
# Up to this ratio of Cs, the latest solution of the same kernel is the best start: it is free.
MAX_RESCALING = 9.0
# The archive is in single precision, so a share this close to 1 is on the bound.
ON_BOUND = 1.0 - 1e-5


@inlined
def _width(work: Work) -> float:
    return math.log2(work.gamma) + 4.0 * FAR * work.degree


@inlined
def _find_neighbours(split: Split, work: Work, cost: float, width: float) -> int:
    slots, distances = work.neighbour_slot, work.neighbour_distance
    wanted, stored = split.neighbours, min(split.archived, split.slots)
    for rank in range(wanted):
        distances[rank] = FAR * FAR
    found, spilled = 0, at(distances, MAX_NEIGHBOURS)
    for first in range(0, stored, WIDTH):
        reach = load(split.archive_reach, first)
        along = where(
            reach < math.inf, maximum(reach - cost, 0.0), load(split.archive_cost, first) - cost
        )
        across = load(split.archive_width, first) - width
        squared = fma(along * COST_WEIGHT, along, across * across)
        lanes = true_lanes(squared < distances[wanted - 1]) & (
            (1 << min(stored - first, WIDTH)) - 1
        )
        store(spilled, 0, squared)
        while lanes:
            lane = first_true(lanes)
            lanes &= lanes - 1
            if spilled[lane] < distances[wanted - 1]:
                rank, found = min(found, wanted - 1), min(found + 1, wanted)
                while rank and distances[rank - 1] > spilled[lane]:
                    distances[rank], slots[rank] = distances[rank - 1], slots[rank - 1]
                    rank -= 1
                distances[rank], slots[rank] = spilled[lane], first + lane
    while found > 1 and distances[found - 1] > max(NEAR**2, 1.01 * distances[0]):
        found -= 1
    return found


@inlined
def _variogram(cost_offset: float, width_offset: float) -> float:
    return math.sqrt(1.0 + COST_WEIGHT * cost_offset**2 + width_offset**2) - 1.0


@compiled
def plan_start(split: Split, work: Work) -> None:
    """Choose the neighbours of the current point, and their weights."""
    cost, width = math.log2(work.cost), _width(work)
    count = work.neighbour_count = _find_neighbours(split, work, cost, width)
    along, across, own = work.cost_offset, work.width_offset, work.own_variogram
    scale, stretch, matrix = work.cost_ratio, work.product_ratio, work.covariance
    for i in range(count):
        slot = work.neighbour_slot[i]
        reach = split.archive_reach[slot]
        along[i] = min(cost - reach, 0.0) if reach < math.inf else cost - split.archive_cost[slot]
        across[i] = width - split.archive_width[slot]
        scale[i], stretch[i] = math.exp2(along[i]), math.exp2(along[i] + across[i])
        own[i] = _variogram(along[i], across[i])
        # The covariance of the neighbours' errors: a linear trend, a smooth part, kinks and noise.
        for j in range(i + 1):
            trend = (scale[i] - 1.0) * (scale[j] - 1.0) + (stretch[i] - 1.0) * (stretch[j] - 1.0)
            smooth = own[i] + own[j] - _variogram(along[i] - along[j], across[i] - across[j])
            matrix[i * MAX_NEIGHBOURS + j] = TREND * trend + smooth
        squared = work.neighbour_distance[i]
        matrix[i * MAX_NEIGHBOURS + i] += KINKS * squared * math.sqrt(squared) + NOISE
        work.neighbour_weight[i] = 1.0
    _solve_for_weights(work, count)
    for i in range(count):
        # The archive holds shares of the bound, so these weigh a share at the new C.
        relative_cost = math.exp2(split.archive_cost[work.neighbour_slot[i]] - cost)
        work.unscaled_weight[i] = work.neighbour_weight[i] * relative_cost
        work.scaled_weight[i] = work.unscaled_weight[i] * scale[i]


@inlined
def _solve_for_weights(work: Work, count: int) -> None:
    """The weights that sum to 1 and have the least error: covariance⁻¹ × ones, normalised."""
    matrix, weight = work.covariance, work.neighbour_weight
    for pivot in range(count):
        inverse = 1.0 / matrix[pivot * MAX_NEIGHBOURS + pivot]
        for i in range(count - 1, pivot, -1):
            ratio = matrix[i * MAX_NEIGHBOURS + pivot] * inverse
            for j in range(pivot + 1, i + 1):
                matrix[i * MAX_NEIGHBOURS + j] -= ratio * matrix[j * MAX_NEIGHBOURS + pivot]
            weight[i] -= ratio * weight[pivot]
    norm = 0.0
    for i in range(count - 1, -1, -1):
        for j in range(i + 1, count):
            weight[i] -= matrix[j * MAX_NEIGHBOURS + i] * weight[j]
        weight[i] /= matrix[i * MAX_NEIGHBOURS + i]
        norm += weight[i]
    for i in range(count):
        weight[i] /= norm


@inlined
def _blend_neighbours(split: Split, work: Work, pair: int, start: int) -> None:
    count, target = work.neighbour_count, work.target
    is_bounded = False
    for i in range(count):
        is_bounded |= split.archive_bounded[work.neighbour_slot[i] * split.pairs + pair] != 0
    # A pair whose classes separate needs no scaling, whatever the other pairs need.
    weight = work.scaled_weight if is_bounded else work.unscaled_weight
    for first in range(0, work.size, WIDTH):
        share = repeat(np.float32(0))
        for i in range(count):
            stored = load(split.archive, work.neighbour_slot[i] * split.size + start + first)
            share = fma(stored, weight[i], share)
        share = where(share > ON_BOUND, 1.0, maximum(share, 0.0))
        store(target, first, widen(share) * (load(work.low, first) + load(work.high, first)))
    _restore_zero_sum(work)


@inlined
def _restore_zero_sum(work: Work) -> None:
    """Clipping upsets Σβ = 0. Mend it with the free variables if they have the room."""
    target, low, high = work.target, work.low, work.high
    sums = rooms = sizes = repeat(0.0)
    for first in range(0, work.size, WIDTH):
        beta = load(target, first)
        sums, sizes = sums + beta, maximum(sizes, beta)
        rooms += minimum(beta - load(low, first), load(high, first) - beta)
    excess, room = total(sums), total(rooms)
    if abs(excess) < 0.99 * room:
        for first in range(0, work.size, WIDTH):
            beta = load(target, first)
            own_room = minimum(beta - load(low, first), load(high, first) - beta)
            store(target, first, fma(own_room, -excess / room, beta))
        return
    rounding = 1e-10 * largest(sizes)
    for variable in range(work.size):
        if abs(excess) <= rounding:
            return
        if target[variable] * excess > 0.0:
            cut = excess if abs(excess) + rounding < abs(target[variable]) else target[variable]
            target[variable] -= cut
            excess -= cut


@inlined
def label_of(work: Work, first: int) -> float:
    return 1.0 if first < work.positives else -1.0


@compiled
def cold_start(work: Work) -> None:
    for first in range(0, work.size, WIDTH):
        store(work.beta, first, 0.0)
        store(work.residual, first, label_of(work, first))


@inlined
def _rescale(work: Work, ratio: float) -> None:
    """Scale β, and its residual with it: no kernel value is needed."""
    for first in range(0, work.size, WIDTH):
        label, bound = label_of(work, first), load(work.low, first) + load(work.high, first)
        beta = load(work.beta, first) * ratio
        store(work.beta, first, where(beta * label >= bound * (label * (1.0 - 1e-14)), bound, beta))
        store(work.residual, first, fma(load(work.residual, first) - label, ratio, label))


@compiled
def warm_start(geometry: Geometry, split: Split, work: Work, pair: int, start: int) -> None:
    """Set `beta` and `residual`, which hold the pair's previous solution, to the start."""
    same_kernel = (
        split.last_gamma == work.gamma
        and split.last_degree == work.degree
        and split.last_cost > 0.0
    )
    if same_kernel:
        ratio = work.cost / split.last_cost
        if ratio >= 1.0 and not split.has_bounded[pair]:
            return
        _rescale(work, ratio)
        if 1.0 / MAX_RESCALING <= ratio <= MAX_RESCALING:
            return
    else:
        cold_start(work)
    if work.neighbour_count == 0:
        return
    _blend_neighbours(split, work, pair, start)
    move_to_target(geometry, work, not same_kernel)


@compiled
def archive_solution(split: Split, work: Work, pair: int, start: int) -> float:
    """Store the pair's solution over the oldest one. Returns its largest share of a bound."""
    slot = split.archived % split.slots
    peak = repeat(0.0)
    for first in range(0, work.size, WIDTH):
        bound = load(work.low, first) + load(work.high, first)
        share = where(bound * bound > 0.0, load(work.beta, first) / bound, 0.0)
        store(split.archive, slot * split.size + start + first, narrow(share))
        peak = maximum(share, peak)
    split.has_bounded[pair] = split.archive_bounded[slot * split.pairs + pair] = (
        largest(peak) >= 1.0
    )
    return largest(peak)


@compiled
def archive_point(split: Split, work: Work, peak: float) -> None:
    """Finish the slot that `archive_solution` has filled for every pair."""
    slot, cost, width = split.archived % split.slots, math.log2(work.cost), _width(work)
    split.archive_cost[slot], split.archive_width[slot] = cost, width
    split.archive_reach[slot] = cost + math.log2(max(peak, 1e-30)) if peak < 1.0 else math.inf
    previous = (split.archived - 1) % split.slots
    is_repeat = (
        split.archived > 0
        and max(split.archive_reach[slot], split.archive_reach[previous]) < math.inf
        and split.archive_width[slot] == split.archive_width[previous]
    )
    split.archived += not is_repeat
    split.last_cost, split.last_gamma, split.last_degree = work.cost, work.gamma, work.degree
