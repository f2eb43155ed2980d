"""Small pieces that many compiled loops share."""

from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import (
    Lanes,
    count_true,
    fma,
    load,
    minimum,
    store,
    true_places,
    widen,
)
from svmtune.evaluation.engine.native.pointers import at, vectors
from svmtune.evaluation.engine.native.structs import WIDTH, Doubles, Floats, Ints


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
def append_places(places: Ints, count: int, first: int, bits: int) -> int:
    """Append first + lane for each lane whose bit is set, with no branch. Returns the new count.

    A whole vector is written, so the list needs that much spare room.
    """
    store(places, count, true_places(bits) + first)
    return count + count_true(bits)


@compiled
def add_rows(
    sums: Doubles, length: int, values: Floats | Doubles, starts: Ints, weights: Doubles, count: int
) -> None:
    """sums += Σ weight × the row of `values` from its start, in double precision."""
    last = count - 1
    for index in range(0, count, 4):
        a, b = at(values, starts[index]), at(values, starts[minimum(index + 1, last)])
        c = at(values, starts[minimum(index + 2, last)])
        d = at(values, starts[minimum(index + 3, last)])
        weight_a, weight_b = weights[index], weights[index + 1] if index + 1 < count else 0.0
        weight_c = weights[index + 2] if index + 2 < count else 0.0
        weight_d = weights[index + 3] if index + 3 < count else 0.0
        for first in vectors(0, length):
            part = fma(widen(load(a, first)), weight_a, load(sums, first))
            part = fma(widen(load(c, first)), weight_c, fma(widen(load(b, first)), weight_b, part))
            store(sums, first, fma(widen(load(d, first)), weight_d, part))
