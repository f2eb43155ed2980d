"""A Cholesky factor, UᵀU = K + ridge, of the free variables, which can gain and lose variables.

U is stored in panels of 16 columns, each as tall as its last column. The diagonal is kept apart, as
its inverse. A dropped variable keeps its row, with an inverse of zero, which silences it.

Single precision is enough: K has no more, and the solver corrects what a step leaves.
"""

import math

import numpy as np

from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import (
    Lanes,
    fma,
    gather,
    join,
    line_numbers,
    load_line,
    maximum,
    minimum,
    store,
    total,
    where,
    zeros_like,
)
from svmtune.evaluation.engine.native.pointers import at, lines
from svmtune.evaluation.engine.native.structs import LINE, WIDTH, Floats
from svmtune.evaluation.engine.solver.state import Factor, WorkingSet

# Rows are eliminated this many at a time, to share the loads of those above them.
TILE = 4


@inlined
def _panel(factor: Factor, first: int) -> Floats:
    """The columns from `first`, a multiple of 16: U[row, first + lane] is at 16 row + lane."""
    return at(factor.panels, first * (first + LINE) >> 1)


@inlined
def _kernel_lanes(
    factor: Factor, working: WorkingSet, values: Floats, row: int, first: int
) -> Lanes:
    """Minus the kernel values. Sums are kept negated, so that the inner loops only add."""
    source = at(values, working.start_of[factor.members[row]])
    late = early = gather(source, factor.members, first)
    if first + WIDTH < factor.size:
        late = gather(source, factor.members, first + WIDTH)
    return join(early, late) * -1.0


@compiled
def extend_factor(factor: Factor, working: WorkingSet, values: Floats, known: int) -> bool:
    """Factor the members appended after the first `known`. False if the ridge is too small."""
    size = factor.size
    for row in range(size, (size + LINE - 1) & -LINE):
        factor.members[row], factor.pivot_inverse[row] = factor.members[0], 0.0
    for first in lines(known & -LINE, size):
        panel = _panel(factor, first)
        for top in range(0, minimum(first + LINE, size), TILE):
            a = _kernel_lanes(factor, working, values, top, first)
            b = _kernel_lanes(factor, working, values, top + 1, first)
            c = _kernel_lanes(factor, working, values, top + 2, first)
            d = _kernel_lanes(factor, working, values, top + 3, first)
            left = at(_panel(factor, top & -LINE), top & (LINE - 1))
            for above in lines(0, top * LINE):
                done = load_line(panel, above)
                a, b = fma(done, left[above], a), fma(done, left[above + 1], b)
                c, d = fma(done, left[above + 2], c), fma(done, left[above + 3], d)
            tile = at(left, top * LINE)
            a = _finish_row(factor, working, panel, a, top, first)
            b = _finish_row(factor, working, panel, fma(a, tile[1], b), top + 1, first)
            c = fma(b, tile[LINE + 2], fma(a, tile[2], c))
            c = _finish_row(factor, working, panel, c, top + 2, first)
            d = fma(c, tile[2 * LINE + 3], fma(b, tile[LINE + 3], fma(a, tile[3], d)))
            _finish_row(factor, working, panel, d, top + 3, first)
        if math.isnan(total(load_line(factor.pivot_inverse, first))):
            return False
    return True


@inlined
def _finish_row(
    factor: Factor, working: WorkingSet, panel: Floats, values: Lanes, row: int, first: int
) -> Lanes:
    """Divide by the pivot, which is found here if the panel holds it, or is NaN if too small."""
    if row >= first:
        if factor.pivot_inverse[row] != 0.0:
            store(panel, row * LINE, values)
            ridge = factor.ridge * maximum(
                working.diagonal[factor.members[row]], factor.least_diagonal
            )
            pivot = np.float32(ridge) - panel[row * LINE + row - first]
            factor.pivot_inverse[row] = math.sqrt(pivot) * (np.float32(1) / pivot)
            if not pivot > 0.1 * ridge:
                factor.pivot_inverse[row] = math.nan
        values = where(line_numbers() > row - first, values, 0.0)
    values *= -factor.pivot_inverse[row]
    store(panel, row * LINE, values)
    return values


@compiled
def forward_solve(factor: Factor) -> None:
    """Multiply `residual` and `ones` by the inverse of Uᵀ."""
    z, e = factor.residual, factor.ones
    for first in lines(0, factor.size):
        panel = _panel(factor, first)
        rest_z, rest_e = load_line(z, first) * -1.0, load_line(e, first) * -1.0
        for row in range(first):
            values = load_line(panel, row * LINE)
            rest_z, rest_e = fma(values, z[row], rest_z), fma(values, e[row], rest_e)
        rest_z, rest_e = rest_z * -1.0, rest_e * -1.0
        for row in range(first, minimum(first + LINE, factor.size)):
            store(z, first, rest_z)
            store(e, first, rest_e)
            values = load_line(panel, row * LINE) * -factor.pivot_inverse[row]
            rest_z, rest_e = fma(values, z[row], rest_z), fma(values, e[row], rest_e)
        store(z, first, rest_z * load_line(factor.pivot_inverse, first))
        store(e, first, rest_e * load_line(factor.pivot_inverse, first))


@compiled
def back_solve(factor: Factor, right: Floats) -> None:
    """direction = U⁻¹ × right."""
    size, direction, inverse = factor.size, factor.direction, factor.pivot_inverse
    for first in lines(0, size):
        store(direction, first, zeros_like(load_line(right, first)))
    for top in range((size - 1) & -TILE, -1, -TILE):
        a = b = c = d = zeros_like(load_line(right, 0))
        # The latest solved values come last, since they are the ones to wait for.
        for later in range((size - 1) & -LINE, (top & -LINE) - 1, -LINE):
            tile, solved = at(_panel(factor, later), top * LINE), load_line(direction, later)
            a, b = fma(load_line(tile, 0), solved, a), fma(load_line(tile, LINE), solved, b)
            c = fma(load_line(tile, 2 * LINE), solved, c)
            d = fma(load_line(tile, 3 * LINE), solved, d)
        tile = at(_panel(factor, top & -LINE), top * LINE + (top & (LINE - 1)))
        fourth = (right[top + 3] - total(d)) * inverse[top + 3]
        third = (right[top + 2] - total(c) - tile[2 * LINE + 3] * fourth) * inverse[top + 2]
        second = right[top + 1] - total(b) - tile[LINE + 3] * fourth - tile[LINE + 2] * third
        second *= inverse[top + 1]
        rest = right[top] - total(a) - tile[3] * fourth - tile[2] * third - tile[1] * second
        direction[top], direction[top + 1] = rest * inverse[top], second
        direction[top + 2], direction[top + 3] = third, fourth


@inlined
def _rotate(factor: Factor, row: int, values: Lanes, spare: Lanes) -> tuple[Lanes, Lanes]:
    turned = fma(spare, factor.shares[row], values * factor.cosines[row])
    return turned, fma(values, factor.multiples[row], spare)


@compiled
def drop_from_factor(factor: Factor, dropped: int) -> None:
    """Fold one variable's row into the later rows by Givens rotations, as in a rank-one update.

    What is left of it is carried unscaled, so that no row waits for the square root of another.
    """
    inverse, z, e = factor.pivot_inverse, factor.residual, factor.ones
    spare_z, spare_e, squares, scale = z[dropped], e[dropped], 1.0, 1.0
    inverse[dropped] = z[dropped] = e[dropped] = 0.0
    factor.row_of[factor.members[dropped]] = -1
    factor.dropped += 1
    for first in lines(dropped & -LINE, factor.size):
        panel = _panel(factor, first)
        spare = load_line(panel, dropped * LINE)
        store(panel, dropped * LINE, zeros_like(spare))
        for row in range(dropped + 1, first):
            turned, spare = _rotate(factor, row, load_line(panel, row * LINE), spare)
            store(panel, row * LINE, turned)
        for row in range(maximum(first, dropped + 1), minimum(first + LINE, factor.size)):
            store(factor.spilled, 0, spare)
            multiple = factor.spilled[row - first] * inverse[row]
            earlier, squares = squares, squares + multiple * multiple
            share, scale = scale, 1.0 / math.sqrt(squares)
            cosine, share = earlier * share * scale, multiple * share * scale
            factor.multiples[row], factor.cosines[row], factor.shares[row] = (
                -multiple,
                cosine,
                share,
            )
            inverse[row] *= cosine
            values = load_line(panel, row * LINE)
            turned, spare = fma(spare, share, values * cosine), fma(values, -multiple, spare)
            store(panel, row * LINE, where(line_numbers() > row - first, turned, 0.0))
            z[row], spare_z = cosine * z[row] + share * spare_z, spare_z - multiple * z[row]
            e[row], spare_e = cosine * e[row] + share * spare_e, spare_e - multiple * e[row]
