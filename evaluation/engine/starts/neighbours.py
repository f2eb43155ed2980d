"""Choose the archived solutions that a start is blended from, and their weights.

While no variable changes status, β is linear in C and epsilon, and at small gamma also in
1 / gamma. So each neighbour is scaled to the new C, and kriging weights cancel the error of first
order.
"""

import math

import numpy as np

from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import (
    Lanes,
    absolute,
    fma,
    from_bits,
    lane_numbers,
    load,
    maximum,
    minimum,
    repeat,
    smallest,
    store,
    to_bits,
    where,
    zeros_like,
)
from svmtune.evaluation.engine.native.pointers import vectors
from svmtune.evaluation.engine.native.structs import WIDTH, Doubles
from svmtune.evaluation.engine.starts.state import MAX_SLOTS, Archive, Blend, Planner, Point

# Solutions further away than this many doublings, as those of another degree are, do not help.
FAR = 64.0
# Beyond this many doublings, only the nearest solution does.
NEAR = 1.4
# Other column factors add this to the squared distance.
UNLIKE = NEAR**2
# A step in C moves the solution less than a step in gamma.
COST_WEIGHT = 0.5
# Below this, a doubling of epsilon changes little.
SMALL_EPSILON = 0.02
NO_SLOT = 0x7F000000  # the bits of a huge distance
# The sizes of the parts of a start's error, beside the smooth part.
TREND, KINKS, NOISE = 100.0, 3e-3, 1e-7


@inlined
def place_point(point: Point, spread: float) -> None:
    point.cost = math.log2(point.C)
    point.width = math.log2(point.gamma * spread) + 4.0 * FAR * (point.degree - 1)
    point.tube = math.log2(1.0 + point.epsilon / SMALL_EPSILON) if point.epsilon else 0.0
    point.factors = point.factors_key & 0xFFFFFF


@inlined
def _squared_distances(archive: Archive, point: Point, first: int, separable: bool) -> Lanes:
    reach, along = load(archive.reach, first) - point.cost, load(archive.cost, first) - point.cost
    if separable:
        along = where((along >= 0.0) | (reach <= 0.0), zeros_like(along), 2.0 * FAR)
    else:
        along = where(reach < math.inf, maximum(reach, 0.0), along)
    across = load(archive.width, first) - point.width
    squared = fma(along * COST_WEIGHT, along, across * across)
    if point.epsilon or point.factors_key:
        tube = load(archive.tube, first) - point.tube
        unlike = minimum(absolute(load(archive.factors, first) - point.factors), 1.0)
        squared += fma(tube, tube, unlike * UNLIKE)
    return squared


@inlined
def _find_nearest(archive: Archive, planner: Planner, blend: Blend, separable: bool) -> int:
    """Each lane keeps its two nearest slots, whose numbers ride in their distances' lowest bits."""
    slots, nearest = lane_numbers(), repeat(np.int32(NO_SLOT))
    second = nearest
    for first in vectors(0, minimum(archive.stored, archive.slots)):
        distances = _squared_distances(archive, planner.point, first, separable)
        tagged = to_bits(distances) & -MAX_SLOTS | slots
        nearest, second = minimum(tagged, nearest), minimum(maximum(tagged, nearest), second)
        slots += WIDTH
    limit = FAR * FAR
    for found in range(archive.neighbours):
        best = repeat(smallest(nearest))
        squared = smallest(from_bits(best & -MAX_SLOTS))
        if not squared < limit:
            return found
        blend.slots[found], planner.distances[found] = smallest(best) & (MAX_SLOTS - 1), squared
        limit = minimum(limit, maximum(NEAR * NEAR, 1.01 * squared))
        nearest, second = (
            where(nearest <= best, second, nearest),
            where(nearest <= best, NO_SLOT, second),
        )
    return archive.neighbours


@inlined
def _variogram(cost: float, width: float, tube: float) -> float:
    return math.sqrt(1.0 + COST_WEIGHT * cost * cost + width * width + tube * tube) - 1.0


@inlined
def _fill_error_covariance(planner: Planner, count: int) -> None:
    """The neighbours' errors are a linear trend, a smooth part, kinks and noise."""
    along, across, tube = planner.cost_offsets, planner.width_offsets, planner.tube_offsets
    growth, stretch, own = planner.growths, planner.stretches, planner.own_variograms
    for i in range(count):
        growth[i], stretch[i] = 2.0 ** along[i], 2.0 ** (along[i] + across[i])
        own[i] = _variogram(along[i], across[i], tube[i])
        for j in range(i + 1):
            trend = (growth[i] - 1.0) * (growth[j] - 1.0) + (stretch[i] - 1.0) * (stretch[j] - 1.0)
            trend += 0.5 * tube[i] * tube[j] * growth[i] * growth[j]
            between = _variogram(along[i] - along[j], across[i] - across[j], tube[i] - tube[j])
            planner.covariance[i * count + j] = TREND * trend + own[i] + own[j] - between
        squared = planner.distances[i]
        planner.covariance[i * count + i] += KINKS * squared * math.sqrt(squared) + NOISE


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
def plan_blend(archive: Archive, planner: Planner, blend: Blend, separable: bool) -> None:
    point = planner.point
    count = blend.count = _find_nearest(archive, planner, blend, separable)
    for i in range(count):
        slot = blend.slots[i]
        reach, along = archive.reach[slot], point.cost - archive.cost[slot]
        blend.cost_ratios[i] = 2.0**along
        along = minimum(point.cost - reach, 0.0) if reach < math.inf else along
        planner.cost_offsets[i] = 0.0 if separable else along
        planner.width_offsets[i] = point.width - archive.width[slot]
        planner.tube_offsets[i] = point.tube - archive.tube[slot]
    _fill_error_covariance(planner, count)
    _solve_for_weights(planner.covariance, blend.weights, count)
    for i in range(count):
        blend.scaled_weights[i] = blend.weights[i] * planner.growths[i]
