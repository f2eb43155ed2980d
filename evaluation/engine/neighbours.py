"""Choose the archived solutions that a start is blended from, and their weights.

While no variable changes status, β is linear in C, and at small gamma also in 1 / gamma. So each
neighbour is scaled to the new C, and kriging weights cancel the error of first order.
"""

import math

from svmtune.evaluation.engine.lanes import (
    WIDTH,
    first_true,
    fma,
    load,
    maximum,
    store,
    true_lanes,
    where,
)
from svmtune.evaluation.engine.native import Doubles, compiled, inlined
from svmtune.evaluation.engine.state import Blend, Split, Work

# Solutions further away than this many doublings, as those of another degree are, do not help.
FAR = 64.0
# Beyond this many doublings, only the nearest solution does.
NEAR = 1.4
# A step in C moves the solution less than a step in gamma.
COST_WEIGHT = 0.5
# The sizes of the parts of a start's error, beside the smooth part.
TREND, KINKS, NOISE = 100.0, 3e-3, 1e-7


@inlined
def width_of(work: Work) -> float:
    """log2 gamma, with the degrees far apart."""
    return math.log2(work.gamma) + 4.0 * FAR * (work.degree - 1)


@inlined
def _find_nearest(
    split: Split, work: Work, blend: Blend, cost: float, width: float, separable: bool
) -> int:
    slots, distances, spilled = blend.slots, work.neighbour_distance, work.spilled
    wanted, stored, found = split.neighbours, min(split.archived, split.slots), 0
    for rank in range(wanted):
        distances[rank] = FAR * FAR
    for first in range(0, stored, WIDTH):
        reach, along = load(split.archive_reach, first), load(split.archive_cost, first) - cost
        if separable:
            along = where((along >= 0.0) | (reach <= cost), along * 0.0, 2.0 * FAR)
        else:
            along = where(reach < math.inf, maximum(reach - cost, 0.0), along)
        across = load(split.archive_width, first) - width
        squared = fma(along * COST_WEIGHT, along, across * across)
        lanes = true_lanes(squared < distances[wanted - 1]) & (1 << min(stored - first, WIDTH)) - 1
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


@inlined
def _fill_error_covariance(work: Work, count: int) -> None:
    """The neighbours' errors are a linear trend, a smooth part, kinks and noise."""
    along, across, own = work.cost_offset, work.width_offset, work.own_variogram
    scale, stretch, matrix = work.cost_ratio, work.product_ratio, work.covariance
    for i in range(count):
        scale[i], stretch[i] = 2.0 ** along[i], 2.0 ** (along[i] + across[i])
        own[i] = _variogram(along[i], across[i])
        for j in range(i + 1):
            trend = (scale[i] - 1.0) * (scale[j] - 1.0) + (stretch[i] - 1.0) * (stretch[j] - 1.0)
            smooth = own[i] + own[j] - _variogram(along[i] - along[j], across[i] - across[j])
            matrix[i * count + j] = TREND * trend + smooth
        squared = work.neighbour_distance[i]
        matrix[i * count + i] += KINKS * squared * math.sqrt(squared) + NOISE


@inlined
def _solve_for_weights(matrix: Doubles, weights: Doubles, count: int) -> None:
    """The weights that sum to 1 and have the least error: covariance⁻¹ × ones, normalised."""
    store(weights, 0, 1.0)
    for pivot in range(count):
        inverse = 1.0 / matrix[pivot * count + pivot]
        for i in range(count - 1, pivot, -1):
            ratio = matrix[i * count + pivot] * inverse
            for j in range(pivot + 1, i + 1):
                matrix[i * count + j] -= ratio * matrix[j * count + pivot]
            weights[i] -= ratio * weights[pivot]
    norm = 0.0
    for i in range(count - 1, -1, -1):
        for j in range(i + 1, count):
            weights[i] -= matrix[j * count + i] * weights[j]
        weights[i] /= matrix[i * count + i]
        norm += weights[i]
    for i in range(count):
        weights[i] /= norm


@compiled
def plan_blend(split: Split, work: Work, blend: Blend, separable: bool) -> None:
    """With `separable`, plan for pairs with nothing at a bound, whose solution is free of C."""
    cost, width = math.log2(work.cost), width_of(work)
    count = blend.count = _find_nearest(split, work, blend, cost, width, separable)
    for i in range(count):
        slot = blend.slots[i]
        reach = split.archive_reach[slot]
        along = min(cost - reach, 0.0) if reach < math.inf else cost - split.archive_cost[slot]
        work.cost_offset[i] = 0.0 if separable else along
        work.width_offset[i] = width - split.archive_width[slot]
    _fill_error_covariance(work, count)
    _solve_for_weights(work.covariance, blend.weights, count)
    for i in range(count):
        # The archive holds shares of the bound, so these weigh a share at the new C.
        blend.relative_costs[i] = 2.0 ** (split.archive_cost[blend.slots[i]] - cost)
        blend.weights[i] *= blend.relative_costs[i]
        blend.scaled_weights[i] = blend.weights[i] * work.cost_ratio[i]
