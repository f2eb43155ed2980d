"""The block of the kernel matrix that belongs to the working set, filled row by row on demand."""

from svmtune.evaluation.engine.distances import fetched_row
from svmtune.evaluation.engine.kernel import (
    add_kernel_rows,
    fetch_variables,
    kernel_of,
    subtract_kernel_product,
    training_kernel,
)
from svmtune.evaluation.engine.lanes import (
    WIDTH,
    first_true,
    fma,
    gather,
    load,
    store,
    true_lanes,
    widen,
)
from svmtune.evaluation.engine.native import Doubles, Floats, Ints, at, compiled, inlined
from svmtune.evaluation.engine.state import Geometry, Work

# The whole kernel matrix of a problem this small stays in the processor's cache, so it pays to keep
# the rows that the start needs.
SMALL = 1024
# Where more than this share of the coefficients are not zero, symmetry saves more than it wastes.
DENSE_SHARE = 0.72


@inlined
def clear_block(work: Work, members: int, is_whole: bool) -> None:
    work.block_members, work.block_size = members, members + -members % WIDTH
    work.block_rows, work.block_is_whole = 0, is_whole
    for first in range(0, work.block_size, WIDTH):
        store(work.block_slot, first, -1)


@inlined
def begin_problem(work: Work) -> None:
    is_small = work.size <= SMALL
    clear_block(work, work.size if is_small else 0, is_small)


@inlined
def block_row(geometry: Geometry, work: Work, place: int) -> Floats:
    if work.block_slot[place] < 0:
        work.one_row[0] = place
        fill_rows(geometry, work, work.one_row, 1)
    return at(work.block, work.block_slot[place])


@compiled
def fill_rows(geometry: Geometry, work: Work, places: Ints, count: int) -> None:
    kernel, size, positives = kernel_of(geometry, work), work.block_size, work.positives
    for index in range(count):
        place = places[index]
        if work.block_slot[place] >= 0:
            continue
        work.block_slot[place] = work.block_rows * size
        row = at(work.block, work.block_rows * size)
        work.block_rows += 1
        variables = places if work.block_is_whole else work.block_index
        fetch_variables(geometry, work, at(variables, index if work.block_is_whole else place), 1)
        cached = fetched_row(geometry, work, 0)
        if work.block_is_whole:
            column, gap = work.first_positive, work.first_negative - positives
            for first in range(0, size, WIDTH):
                if first == positives:
                    column = gap
                store(row, first, training_kernel(kernel, load(cached, column + first)))
        else:
            columns = work.block_column
            for first in range(0, size, WIDTH):
                store(row, first, training_kernel(kernel, gather(cached, columns, first)))


@compiled
def add_block_rows(geometry: Geometry, work: Work, count: int, sums: Doubles) -> None:
    """sums += block[listed] × changes, in double precision."""
    places, changes, slots, block = work.listed, work.changes, work.block_slot, work.block
    fill_rows(geometry, work, places, count)
    for index in range(count, count + 4):
        places[index], changes[index] = places[0], 0.0
    for index in range(0, count, 4):
        a, b = at(block, slots[places[index]]), at(block, slots[places[index + 1]])
        c, d = at(block, slots[places[index + 2]]), at(block, slots[places[index + 3]])
        change_a, change_b = changes[index], changes[index + 1]
        change_c, change_d = changes[index + 2], changes[index + 3]
        for first in range(0, work.block_size, WIDTH):
            early = fma(widen(load(a, first)), change_a, widen(load(b, first)) * change_b)
            late = fma(widen(load(c, first)), change_c, widen(load(d, first)) * change_d)
            store(sums, first, load(sums, first) + (early + late))
    work.effort += 0.2 * count * work.block_size


@compiled
def move_to_target(geometry: Geometry, work: Work, from_zero: bool) -> bool:
    """Set β to `target`, and update every residual. False if nothing has moved."""
    beta, target, listed, changes, count = work.beta, work.target, work.listed, work.changes, 0
    for first in range(0, work.size, WIDTH):
        change = load(beta, first) - load(target, first)
        lanes = true_lanes((change > 0.0) | (change < 0.0))
        while lanes:
            listed[count] = variable = first + first_true(lanes)
            changes[count] = beta[variable] - target[variable]
            lanes &= lanes - 1
            count += 1
        store(beta, first, load(target, first))
    if from_zero and count > DENSE_SHARE * work.size + WIDTH:
        subtract_kernel_product(geometry, work)
    elif work.block_is_whole and work.block_rows:
        add_block_rows(geometry, work, count, work.residual)
    else:
        add_kernel_rows(geometry, work, count, work.block_is_whole != 0)
        for index in range(count if work.block_is_whole else 0):
            work.block_slot[listed[index]] = index * work.size
            work.block_rows += 1
    return count > 0
