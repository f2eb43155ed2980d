"""The working set: the variables that may move in one round, and their block of the kernel."""

import math

from svmtune.evaluation.engine.distances import fetch_rows, fetched_row
from svmtune.evaluation.engine.kernel import (
    apply_changes, column_of, end_column, kernel_of, note_change, training_kernel,
)
from svmtune.evaluation.engine.lanes import (
    WIDTH, Lanes, count_true, first_true, gather, largest, load, maximum, narrow, repeat, store, true_lanes, where,
)
from svmtune.evaluation.engine.native import Floats, at, compiled, inlined
from svmtune.evaluation.engine.state import BLOCKED, RBF, Geometry, Work

# A variable this close to a bound, relative to the largest variable, is on it. Left free, it would
# set the bias all by itself.
ROUNDING = 1e-11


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
def _add_members(work: Work, above: float, below: float, limit: int) -> None:
    count = work.block_members
    for first in range(0, work.size, WIDTH):
        lanes = _candidates(work, first, above, below)
        while lanes and count < limit:
            work.block_index[count] = first + first_true(lanes)
            lanes &= lanes - 1
            count += 1
    work.block_members = count


@compiled
def _choose_worst(work: Work, top: float, bottom: float, limit: int) -> None:
    """Take the variables that most want to rise and those that most want to fall, half each."""
    chosen = work.target
    for first in range(0, work.size, WIDTH):
        store(chosen, first, 0.0)
    for side in (1.0, -1.0):
        quota = limit // 2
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
def choose_working_set(geometry: Geometry, work: Work, top: float, bottom: float) -> None:
    """Take the free variables, and those on a bound that a correction of this size could free."""
    margin = work.tune[0] * (top - bottom)
    above, below = bottom - margin, top + margin
    count = _count_candidates(work, above, below)
    # Rows of a whole problem need no gathering, which pays for some idle variables.
    work.block_is_whole = work.size <= min(work.block_capacity, work.tune[1] * count + WIDTH)
    work.block_members = 0
    if work.block_is_whole:
        work.block_members = work.size
    elif count <= work.block_capacity:
        _add_members(work, above, below, count)
    else:
        _choose_worst(work, top, bottom, work.block_capacity)
    _copy_in(geometry, work, 0.5 * (top + bottom))
    work.effort += 4.0 * work.size


@inlined
def _copy_in(geometry: Geometry, work: Work, centre: float) -> None:
    members, index = work.block_members, work.block_index
    work.block_size = members + -members % WIDTH
    work.block_rows = work.factor_size = work.factor_dropped = 0
    for place in range(work.block_size):
        if work.block_is_whole or place >= members:
            index[place] = min(place, members - 1)
        work.block_column[place] = column_of(work, index[place])
    kernel, work.ridge = kernel_of(geometry, work), 0.0
    for first in range(0, work.block_size, WIDTH):
        if work.block_is_whole:
            beta, residual = load(work.beta, first), load(work.residual, first)
            low, high = load(work.low, first), load(work.high, first)
        else:
            beta, residual = gather(work.beta, index, first), gather(work.residual, index, first)
            low, high = gather(work.low, index, first), gather(work.high, index, first)
        store(work.block_beta, first, beta)
        store(work.block_low, first, low)
        store(work.block_high, first, high)
        # Single precision is ample for residuals that are measured from the bias.
        store(work.block_residual, first, narrow(residual - centre))
        store(work.can_rise, first, narrow(where(beta < high, 0.0, -BLOCKED)))
        store(work.can_fall, first, narrow(where(beta > low, 0.0, BLOCKED)))
        store(work.visits, first, 0)
        store(work.block_slot, first, -1)
        store(work.factor_place, first, -1)
        if geometry.kind == RBF:
            store(work.block_diagonal, first, 1.0)
        else:
            norms = narrow(gather(geometry.norms, work.block_column, first))
            store(work.block_diagonal, first, training_kernel(kernel, norms))
    for place in range(members, work.block_size):
        work.block_low[place] = work.block_high[place] = work.block_beta[place] = 0.0
        set_variable(work, place, 0.0)


@inlined
def set_variable(work: Work, place: int, value: float) -> None:
    work.block_beta[place] = value
    work.can_rise[place] = 0.0 if value < work.block_high[place] else -BLOCKED
    work.can_fall[place] = 0.0 if value > work.block_low[place] else BLOCKED


@inlined
def block_row(geometry: Geometry, work: Work, place: int) -> Floats:
    """A variable's kernel values within the working set, computed when first needed."""
    if work.block_slot[place] < 0:
        _fill_row(geometry, work, place)
    return at(work.block, work.block_slot[place] * work.block_size)


@compiled
def _fill_row(geometry: Geometry, work: Work, place: int) -> None:
    work.block_slot[place] = work.block_rows
    row, columns = at(work.block, work.block_rows * work.block_size), work.block_column
    work.block_rows += 1
    fetch_rows(geometry, work, at(columns, place), 1, work.first_positive, end_column(work))
    cached, kernel = fetched_row(geometry, work, 0), kernel_of(geometry, work)
    if work.block_is_whole:
        for first in range(0, work.block_size, WIDTH):
            store(row, first, training_kernel(kernel, load(cached, columns[first])))
        work.count[1] += work.block_size
    else:
        for first in range(0, work.block_size, WIDTH):
            store(row, first, training_kernel(kernel, gather(cached, columns, first)))
        work.count[2] += work.block_size


@compiled
def accept_working_set(geometry: Geometry, work: Work) -> bool:
    """Copy the new values back and update every residual. False if nothing has moved."""
    sizes = repeat(0.0)
    for first in range(0, work.block_size, WIDTH):
        beta = load(work.block_beta, first)
        sizes = maximum(sizes, maximum(beta, 0.0 - beta))
    slack = ROUNDING * largest(sizes)
    count = 0
    for place in range(work.block_members):
        variable, value = work.block_index[place], work.block_beta[place]
        if value - work.block_low[place] < min(slack, work.block_high[place] - value):
            value = work.block_low[place]
        elif work.block_high[place] - value < slack:
            value = work.block_high[place]
        count = note_change(work, count, variable, value - work.beta[variable])
        work.beta[variable] = value
    apply_changes(geometry, work, count)
    return count > 0
