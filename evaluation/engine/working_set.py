"""The working set: the variables that may move in one round."""

import math

import numpy as np

from svmtune.evaluation.engine.block import clear_block, move_to_target
from svmtune.evaluation.engine.kernel import kernel_of, training_kernel
from svmtune.evaluation.engine.lanes import (
    WIDTH,
    Lanes,
    count_true,
    first_true,
    gather,
    lane_numbers,
    largest,
    load,
    maximum,
    minimum,
    narrow,
    repeat,
    store,
    true_lanes,
    where,
    widen,
)
from svmtune.evaluation.engine.native import Doubles, compiled, inlined
from svmtune.evaluation.engine.state import BLOCKED, RBF, Geometry, Work

# A variable this close to a bound, relative to the largest variable, is on it. Left free, it would
# set the bias all by itself.
ROUNDING = 1e-11
# Whole rows need no gathering, which pays for a working set this many times larger than it need be.
WHOLE_FACTOR = 1.4


@inlined
def rising(work: Work, first: int) -> Lanes:
    """The residuals of the variables that can rise, and minus infinity for the others."""
    can_rise = load(work.beta, first) < load(work.high, first)
    return where(can_rise, load(work.residual, first), -math.inf)


@inlined
def falling(work: Work, first: int) -> Lanes:
    can_fall = load(work.beta, first) > load(work.low, first)
    return where(can_fall, load(work.residual, first), math.inf)


@inlined
def _candidates(work: Work, first: int, above: float, below: float) -> int:
    return true_lanes((rising(work, first) > above) | (falling(work, first) < below))


@compiled
def _count_candidates(work: Work, above: float, below: float) -> int:
    count = 0
    for first in range(0, work.size, WIDTH):
        count += count_true(_candidates(work, first, above, below))
    return count


@compiled
def _add_members(work: Work, above: float, below: float) -> None:
    count = work.block_members
    for first in range(0, work.size, WIDTH):
        lanes = _candidates(work, first, above, below)
        while lanes:
            work.block_index[count] = first + first_true(lanes)
            lanes &= lanes - 1
            count += 1
    work.block_members = count


@compiled
def _choose_worst(work: Work, top: float, bottom: float) -> None:
    """Take the variables that most want to rise and those that most want to fall, half each."""
    chosen = work.target
    for first in range(0, work.size, WIDTH):
        store(chosen, first, 0.0)
    for side in (1.0, -1.0):
        quota = work.block_capacity // 2
        few, many = (top, 2.0 * bottom - top) if side > 0 else (bottom, 2.0 * top - bottom)
        for _ in range(24):
            middle = 0.5 * (few + many)
            above, below = (middle, -math.inf) if side > 0 else (math.inf, middle)
            if _count_candidates(work, above, below) > quota:
                many = middle
            else:
                few = middle
        # Those past the looser threshold are as good as tied, and fill what room is left.
        for threshold in (few, many):
            above, below = (threshold, -math.inf) if side > 0 else (math.inf, threshold)
            for first in range(0, work.size, WIDTH):
                lanes = _candidates(work, first, above, below)
                while lanes and quota:
                    variable = first + first_true(lanes)
                    lanes &= lanes - 1
                    quota -= chosen[variable] == 0.0
                    chosen[variable] = 1.0
    for variable in range(work.size):
        work.block_index[work.block_members] = variable
        work.block_members += chosen[variable] != 0.0


@compiled
def choose_working_set(geometry: Geometry, work: Work, top: float, bottom: float) -> bool:
    """Take the free variables, and those on a bound that a correction of this size could free.

    False if they do not all fit. The room then goes to the worst violators.
    """
    count = work.block_members
    if not work.block_is_whole:
        margin = 0.5 * (top - bottom)
        above, below = bottom - margin, top + margin
        count = _count_candidates(work, above, below)
        work.block_members = 0
        if work.size <= min(work.block_capacity, WHOLE_FACTOR * count):
            clear_block(work, work.size, True)
        else:
            if count <= work.block_capacity:
                _add_members(work, above, below)
            else:
                _choose_worst(work, top, bottom)
            clear_block(work, work.block_members, False)
    _copy_in(geometry, work, 0.5 * (top + bottom))
    work.effort += 500.0 + 4.0 * work.size
    return count <= work.block_members


@inlined
def _of_members(work: Work, values: Doubles, first: int) -> Lanes:
    if work.block_is_whole:
        return load(values, first)
    is_member = lane_numbers() < work.block_members - first
    return where(is_member, gather(values, work.block_index, first), 0.0)


@inlined
def _copy_in(geometry: Geometry, work: Work, centre: float) -> None:
    kernel, index = kernel_of(geometry, work), work.block_index
    work.factor_size = work.factor_dropped = 0
    work.ridge = 0.0
    for first in range(0, work.block_size, WIDTH):
        places = lane_numbers() + first
        variables = (
            places
            if work.block_is_whole
            else where(places < work.block_members, load(index, first), 0)
        )
        store(index, first, variables)
        shift = where(
            variables < work.positives,
            repeat(np.int32(work.first_positive)),
            work.first_negative - work.positives,
        )
        store(work.block_column, first, variables + shift)
        beta, low = _of_members(work, work.beta, first), _of_members(work, work.low, first)
        high = _of_members(work, work.high, first)
        store(work.block_beta, first, beta)
        store(work.block_low, first, low)
        store(work.block_high, first, high)
        # Single precision is ample for residuals that are measured from the bias.
        store(work.block_residual, first, narrow(_of_members(work, work.residual, first) - centre))
        store(work.can_rise, first, narrow(where(beta < high, 0.0, -BLOCKED)))
        store(work.can_fall, first, narrow(where(beta > low, 0.0, BLOCKED)))
        store(work.visits, first, 0)
        store(work.factor_place, first, -1)
        if geometry.kind == RBF:
            store(work.block_diagonal, first, 1.0)
        else:
            norms = narrow(gather(geometry.norms, work.block_column, first))
            store(work.block_diagonal, first, training_kernel(kernel, norms))


@inlined
def set_variable(work: Work, place: int, value: float) -> None:
    work.block_beta[place] = value
    work.can_rise[place] = 0.0 if value < work.block_high[place] else -BLOCKED
    work.can_fall[place] = 0.0 if value > work.block_low[place] else BLOCKED


@compiled
def accept_working_set(geometry: Geometry, work: Work) -> bool:
    """Copy the new values back and update every residual. False if nothing has moved."""
    sizes = repeat(0.0)
    for first in range(0, work.block_size, WIDTH):
        beta = load(work.block_beta, first)
        sizes = maximum(sizes, maximum(beta, 0.0 - beta))
    slack = ROUNDING * largest(sizes)
    snapped = work.target if work.block_is_whole else work.block_beta
    for first in range(0, work.block_size, WIDTH):
        beta, low, high = (
            load(work.block_beta, first),
            load(work.block_low, first),
            load(work.block_high, first),
        )
        nearer = where(beta - low < high - beta, low, high)
        # An outlier's huge polynomial kernel values make even its tiny coefficient count.
        effect = minimum(beta - low, high - beta) * widen(
            maximum(load(work.block_diagonal, first), 1.0)
        )
        store(snapped, first, where(effect < slack, nearer, beta))
    if not work.block_is_whole:
        for first in range(0, work.size, WIDTH):
            store(work.target, first, load(work.beta, first))
        for place in range(work.block_members):
            work.target[work.block_index[place]] = snapped[place]
    return move_to_target(geometry, work, False)
