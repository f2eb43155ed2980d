"""Start a fit from the solutions at nearby points of the same split, and archive its own.

The start is a weighted sum of whole solutions (`neighbours.py`), which keeps the fine balance
between large coefficients that small gamma demands. A solution with nothing at its bound holds for
any larger C, so a pair of classes that separate has neighbours at every C.
"""

import math

import numpy as np

from svmtune.evaluation.engine.block import move_to_target
from svmtune.evaluation.engine.lanes import (
    WIDTH,
    fma,
    largest,
    load,
    maximum,
    minimum,
    narrow,
    repeat,
    store,
    total,
    where,
    widen,
)
from svmtune.evaluation.engine.native import compiled, inlined
from svmtune.evaluation.engine.neighbours import plan_blend, width_of
from svmtune.evaluation.engine.state import Blend, Geometry, Split, Work

# Up to this ratio of Cs, the latest solution of the same kernel is the best start: it is free.
MAX_RESCALING = 9.0
# The archive is in single precision, so a share this close to 1 is on the bound.
ON_BOUND = 1.0 - 1e-5

_as_blend = Blend.view


@inlined
def forget_blends(work: Work) -> None:
    _as_blend(work.general_blend).count = _as_blend(work.separable_blend).count = -1


@inlined
def _separates(split: Split, blend: Blend, pair: int, at_new_cost: bool) -> bool:
    """Whether the pair has nothing at a bound in any of the blend's solutions."""
    for i in range(blend.count):
        peak = split.archive_peak[blend.slots[i] * split.pairs + pair]
        if peak >= 1.0 or (at_new_cost and peak * blend.relative_costs[i] >= 1.0):
            return False
    return blend.count > 0


@inlined
def _choose_blend(split: Split, work: Work, pair: int) -> Blend:
    if split.pairs > 1:
        blend = _as_blend(work.separable_blend)
        if blend.count < 0:
            plan_blend(split, work, blend, True)
        if _separates(split, blend, pair, True):
            return blend
    blend = _as_blend(work.general_blend)
    if blend.count < 0:
        plan_blend(split, work, blend, False)
    return blend


@inlined
def _aim_at_blend(split: Split, work: Work, blend: Blend, pair: int, start: int) -> None:
    weights = blend.weights if _separates(split, blend, pair, False) else blend.scaled_weights
    for first in range(0, work.size, WIDTH):
        share = repeat(np.float32(0))
        for i in range(blend.count):
            stored = load(split.archive, blend.slots[i] * split.size + start + first)
            share = fma(stored, weights[i], share)
        share = where(share > ON_BOUND, 1.0, maximum(share, 0.0))
        store(work.target, first, widen(share) * (load(work.low, first) + load(work.high, first)))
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
    blend = _choose_blend(split, work, pair)
    if blend.count:
        _aim_at_blend(split, work, blend, pair, start)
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
    split.has_bounded[pair] = largest(peak) >= 1.0
    split.archive_peak[slot * split.pairs + pair] = largest(peak)
    return largest(peak)


@compiled
def archive_point(split: Split, work: Work, peak: float) -> None:
    """Finish the slot that `archive_solution` has filled for every pair."""
    slot, cost, width = split.archived % split.slots, math.log2(work.cost), width_of(work)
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
