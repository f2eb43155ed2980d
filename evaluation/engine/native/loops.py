"""Small pieces that many compiled loops share."""

import math

from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import (
    Lanes,
    count_true,
    fma,
    load,
    minimum,
    repeat,
    store,
    total,
    true_places,
    widen,
)
from svmtune.evaluation.engine.native.pointers import at, vectors
from svmtune.evaluation.engine.native.structs import WIDTH, Doubles, Floats, Ints

# The processor can read ahead in about this many rows.
ROWS_AT_ONCE = 16


@inlined
def round_up(count: int) -> int:
    return (count + WIDTH - 1) & -WIDTH


@inlined
def fill(array: Lanes, length: int, value: float) -> None:
    for first in vectors(0, length):
        store(array, first, value)


@inlined
def copy(source: Lanes, target: Lanes, length: int) -> None:
    for first in vectors(0, length):
        store(target, first, load(source, first))


@inlined
def norm_of(values: Doubles, length: int) -> float:
    squares = repeat(0.0)
    for first in vectors(0, length):
        squares = fma(load(values, first), load(values, first), squares)
    return math.sqrt(total(squares))


@inlined
def append_places(places: Ints, count: int, first: int, bits: int) -> int:
    """Append first + lane for each lane whose bit is set, with no branch. Returns the new count.

    A whole vector is written, so the list needs that much spare room.
    """
    store(places, count, true_places(bits) + first)
    return count + count_true(bits)


@compiled
def add_rows(
    sums: Doubles,
    length: int,
    values: Floats | Doubles,
    starts: Ints,
    weights: Doubles,
    listed: Ints,
    count: int,
) -> None:
    """Add the listed rows of `values`, each with a start and a weight, in double precision."""
    strips = length & -(4 * WIDTH)
    for top in range(0, count, ROWS_AT_ONCE):
        bottom = minimum(top + ROWS_AT_ONCE, count)
        for first in range(0, strips, 4 * WIDTH):
            a, b = load(sums, first), load(sums, first + WIDTH)
            c, d = load(sums, first + 2 * WIDTH), load(sums, first + 3 * WIDTH)
            for index in range(top, bottom):
                row, weight = at(values, starts[listed[index]] + first), weights[listed[index]]
                a, b = fma(widen(load(row, 0)), weight, a), fma(widen(load(row, WIDTH)), weight, b)
                c = fma(widen(load(row, 2 * WIDTH)), weight, c)
                d = fma(widen(load(row, 3 * WIDTH)), weight, d)
            store(sums, first, a)
            store(sums, first + WIDTH, b)
            store(sums, first + 2 * WIDTH, c)
            store(sums, first + 3 * WIDTH, d)
        for first in vectors(strips, length):
            a = load(sums, first)
            for index in range(top, bottom):
                row, weight = at(values, starts[listed[index]] + first), weights[listed[index]]
                a = fma(widen(load(row, 0)), weight, a)
            store(sums, first, a)
