"""A Cholesky factor, UᵀU = K + ridge, of the free variables, which can gain and lose variables.

U is stored in panels of 16 columns, each as tall as its last column. The diagonal is kept apart, as
its inverse. A dropped variable keeps its place, with an inverse of zero, which silences it.
"""

import math

from svmtune.evaluation.engine.block import fill_rows
from svmtune.evaluation.engine.lanes import (
    WIDTH,
    fma,
    gather,
    lane_numbers,
    load,
    repeat,
    store,
    total,
    where,
    widen,
)
from svmtune.evaluation.engine.native import Doubles, at, compiled, inlined
from svmtune.evaluation.engine.state import GROUP, Geometry, Work


def factor_length(variables: int) -> int:
    return variables * (variables + WIDTH) // 2


@inlined
def _panel(work: Work, first: int) -> Doubles:
    """The columns from `first`, a multiple of 16: U[row, first + lane] is at 16 row + lane."""
    return at(work.factor, first * (first + WIDTH) // 2)


@inlined
def _kernel_lanes(work: Work, row: int, first: int) -> Doubles:
    values = at(work.block, work.block_slot[work.factor_variable[row]])
    return widen(gather(values, work.factor_variable, first))


@compiled
def extend_factor(geometry: Geometry, work: Work, known: int) -> bool:
    """Factor the variables appended after the first `known`. False if the ridge is too small."""
    size, inverse = work.factor_size, work.pivot_inverse
    fill_rows(geometry, work, at(work.factor_variable, known), size - known)
    for place in range(size, size + -size % WIDTH):
        work.factor_variable[place], inverse[place] = work.factor_variable[0], 0.0
    for first in range(known - known % WIDTH, size, WIDTH):
        panel = _panel(work, first)
        for top in range(0, min(first + WIDTH, size), GROUP):
            a, b = _kernel_lanes(work, top, first), _kernel_lanes(work, top + 1, first)
            c, d = _kernel_lanes(work, top + 2, first), _kernel_lanes(work, top + 3, first)
            left = at(_panel(work, top - top % WIDTH), top % WIDTH)
            for above in range(0, top * WIDTH, WIDTH):
                row = 0.0 - load(panel, above)
                a, b = fma(row, left[above], a), fma(row, left[above + 1], b)
                c, d = fma(row, left[above + 2], c), fma(row, left[above + 3], d)
            store(panel, top * WIDTH, a)
            store(panel, (top + 1) * WIDTH, b)
            store(panel, (top + 2) * WIDTH, c)
            store(panel, (top + 3) * WIDTH, d)
            if not _finish_rows(work, panel, left, top, first):
                return False
        work.effort += 0.7 * (first + WIDTH) ** 2 + 30.0 * (first + 3 * WIDTH)
    return True


@inlined
def _finish_rows(work: Work, panel: Doubles, left: Doubles, top: int, first: int) -> bool:
    for row in range(top, top + GROUP):
        values = load(panel, row * WIDTH)
        for above in range(top * WIDTH, row * WIDTH, WIDTH):
            values = fma(load(panel, above), -left[above + row - top], values)
        if row >= first and work.pivot_inverse[row] != 0.0:
            store(panel, row * WIDTH, values)
            ridge = work.ridge * (work.block_diagonal[work.factor_variable[row]] + 1e-30)
            pivot = panel[row * WIDTH + row - first] + ridge
            if not pivot > 0.1 * ridge:
                return False
            work.pivot_inverse[row] = 1.0 / math.sqrt(pivot)
        values = where(lane_numbers() > row - first, values * work.pivot_inverse[row], 0.0)
        store(panel, row * WIDTH, values)
    return True


@compiled
def forward_solve(work: Work) -> None:
    """Multiply `forward_residual` and `forward_ones` by the inverse of Uᵀ."""
    z, e = work.forward_residual, work.forward_ones
    for first in range(0, work.factor_size, WIDTH):
        panel = _panel(work, first)
        rest_z, rest_e = load(z, first), load(e, first)
        for row in range(first):
            values = load(panel, row * WIDTH)
            rest_z, rest_e = fma(values, -z[row], rest_z), fma(values, -e[row], rest_e)
        for row in range(first, min(first + WIDTH, work.factor_size)):
            store(z, first, rest_z)
            store(e, first, rest_e)
            values = load(panel, row * WIDTH) * -work.pivot_inverse[row]
            rest_z, rest_e = fma(values, z[row], rest_z), fma(values, e[row], rest_e)
        store(z, first, rest_z * load(work.pivot_inverse, first))
        store(e, first, rest_e * load(work.pivot_inverse, first))


@compiled
def back_solve(work: Work) -> None:
    """direction = U⁻¹ × forward_residual."""
    size, direction, inverse = work.factor_size, work.direction, work.pivot_inverse
    for first in range((size - 1) // WIDTH * WIDTH, -1, -WIDTH):
        store(direction, first, load(work.forward_residual, first))
        if first + WIDTH < size:
            for row in range(first, first + WIDTH, 2):
                upper = lower = repeat(0.0)
                for later in range(first + WIDTH, size, WIDTH):
                    panel, solved = _panel(work, later), load(direction, later)
                    upper = fma(load(panel, row * WIDTH), solved, upper)
                    lower = fma(load(panel, (row + 1) * WIDTH), solved, lower)
                direction[row] -= total(upper)
                direction[row + 1] -= total(lower)
        panel, last = at(_panel(work, first), -first), min(first + WIDTH, size) - 1
        for row in range(last, first - 1, -1):
            rest = direction[row]
            for column in range(last, row, -1):
                rest -= panel[row * WIDTH + column] * direction[column]
            direction[row] = rest * inverse[row]


@compiled
def drop_from_factor(work: Work, place: int) -> None:
    """Fold one variable's row into the later rows by Givens rotations, as in a rank-one update."""
    inverse, cosines, sines = work.pivot_inverse, work.cosines, work.sines
    z, e, spilled = work.forward_residual, work.forward_ones, work.direction
    spare_z, spare_e = z[place], e[place]
    inverse[place] = z[place] = e[place] = 0.0
    work.factor_place[work.factor_variable[place]] = -1
    work.factor_dropped += 1
    for first in range(place - place % WIDTH, work.factor_size, WIDTH):
        panel = _panel(work, first)
        spare = load(panel, place * WIDTH)
        store(panel, place * WIDTH, 0.0)
        for row in range(place + 1, first):
            values = load(panel, row * WIDTH)
            store(panel, row * WIDTH, fma(spare, sines[row], values * cosines[row]))
            spare = fma(spare, cosines[row], values * -sines[row])
        for row in range(max(first, place + 1), min(first + WIDTH, work.factor_size)):
            cosines[row], sines[row] = 1.0, 0.0
            if inverse[row] == 0.0:
                continue
            store(spilled, 0, spare)
            tangent = spilled[row - first] * inverse[row]
            cosine = 1.0 / math.sqrt(1.0 + tangent * tangent)
            sine = tangent * cosine
            cosines[row], sines[row], inverse[row] = cosine, sine, inverse[row] * cosine
            values = load(panel, row * WIDTH)
            turned = fma(spare, sine, values * cosine)
            store(panel, row * WIDTH, where(lane_numbers() > row - first, turned, 0.0))
            spare = fma(spare, cosine, values * -sine)
            z[row], spare_z = cosine * z[row] + sine * spare_z, cosine * spare_z - sine * z[row]
            e[row], spare_e = cosine * e[row] + sine * spare_e, cosine * spare_e - sine * e[row]
    later = work.factor_size - place
    work.effort += 0.15 * later * later + 50.0 * later
