"""Kernel values from cached distances, and the residuals that they add up to.

An exponential costs about as much as reading its result from memory would, so kernel values are
recomputed instead of stored. As in libsvm, training uses values rounded to single precision and
sums them in double precision; prediction uses double precision throughout.
"""

import math

from svmtune.evaluation.engine.distances import fetch_rows, fetched_row
from svmtune.evaluation.engine.lanes import (
    WIDTH,
    Lanes,
    fma,
    from_bits,
    load,
    minimum,
    narrow,
    repeat,
    store,
    to_bits,
    total,
    where,
    widen,
)
from svmtune.evaluation.engine.native import Floats, Ints, at, compiled, inlined
from svmtune.evaluation.engine.state import GROUP, RBF, Geometry, Work

LOG2_E = math.log2(math.e)
# Adding this to a single-precision number leaves its nearest integer in the lowest bits.
ROUNDER = 1.5 * 2**23
# In training, 2^-64 is as good as zero, and keeps clear of slow subnormal numbers.
TRAINING_HALVINGS = 64.0
# Prediction reaches down to the smallest double, 2^-1074, scaled up to stay a normal number.
PREDICTION_HALVINGS, PREDICTION_SCALE = 1075.0, 64
PREDICTION_UNIT = 2.0**-PREDICTION_SCALE

Kernel = tuple[int, float, float, int]


@inlined
def set_kernel(work: Work, gamma: float, degree: int) -> None:
    work.gamma, work.degree = gamma, degree
    work.slope, work.halving = -gamma * LOG2_E, 1.0 / (gamma * LOG2_E)


@inlined
def kernel_of(geometry: Geometry, work: Work) -> Kernel:
    """The current kernel's constants, as values that the compiler can keep in registers."""
    if geometry.kind == RBF:
        return RBF, work.slope, work.halving, 0
    return geometry.kind, work.gamma, work.coef0, work.degree


@inlined
def _split_power(distance: Lanes, slope: float, offset: float) -> tuple[Lanes, Lanes, Lanes]:
    """n + offset, f and q, where 2^(slope × distance) = 2^n (1 + f q), good to 1e-8."""
    shifted = fma(distance, slope, ROUNDER + offset)
    fraction = fma(distance, slope, (ROUNDER + offset) - shifted)
    series = fma(fraction, 1.54614475e-4, 1.33908674e-3)
    series = fma(series, fraction, 9.61805667e-3)
    series = fma(series, fraction, 5.55035710e-2)
    series = fma(series, fraction, 2.40226509e-1)
    return to_bits(shifted), fraction, fma(series, fraction, 6.93147188e-1)


@inlined
def _polynomial(kernel: Kernel, dot: Lanes) -> Lanes:
    _, gamma, coef0, degree = kernel
    power = base = fma(dot, gamma, coef0)
    for _ in range(1, degree):
        power = power * base
    return power


@inlined
def training_kernel(kernel: Kernel, cached: Lanes) -> Lanes:
    kind, slope, halving, _ = kernel
    if kind != RBF:
        return narrow(_polynomial(kernel, widen(cached)))
    exponent, fraction, series = _split_power(
        minimum(cached, TRAINING_HALVINGS * halving), slope, 0.0
    )
    return from_bits(to_bits(fma(series, fraction, 1.0)) + (exponent << 23))


@inlined
def precise_kernel(kernel: Kernel, row: Floats, column: int, error_offset: int) -> Lanes:
    """Kernel values in double precision, in units of PREDICTION_UNIT."""
    kind, slope, halving, _ = kernel
    cached = load(row, column)
    if kind != RBF:
        dot = widen(cached) + widen(load(row, column + error_offset))
        return _polynomial(kernel, dot) * (1.0 / PREDICTION_UNIT)
    vanishes_at = PREDICTION_HALVINGS * halving
    exponent, fraction, series = _split_power(
        minimum(cached, vanishes_at), slope, 1023.0 + PREDICTION_SCALE
    )
    scale = from_bits(widen(where(cached < vanishes_at, exponent, 0)) << 52)
    return fma(scale, widen(series * fraction), scale)


@inlined
def column_of(work: Work, variable: int) -> int:
    """The row of the split that a variable of the pair's problem belongs to."""
    if variable < work.positives:
        return work.first_positive + variable
    return work.first_negative + variable - work.positives


@inlined
def end_column(work: Work) -> int:
    return work.first_negative + work.size - work.positives


@inlined
def fetch_variables(geometry: Geometry, work: Work, variables: Ints, count: int) -> None:
    """Make the cached rows of up to GROUP variables available through `fetched_row`."""
    for place in range(count):
        work.group_rows[place] = column_of(work, variables[place])
    fetch_rows(geometry, work, work.group_rows, count, work.first_positive, end_column(work))


@compiled
def add_kernel_rows(geometry: Geometry, work: Work, count: int, keep: bool) -> None:
    """residual += K[listed] × changes. With `keep`, the rows go to the start of the block too."""
    kernel, residual, changes = kernel_of(geometry, work), work.residual, work.changes
    positives, size = work.positives, work.size
    for place in range(count, count + GROUP):
        changes[place] = 0.0
    work.effort += 0.4 * count * size
    for first in range(0, count, GROUP):
        if work.stop[0]:
            return
        fetch_variables(geometry, work, at(work.listed, first), min(count - first, GROUP))
        a, b = fetched_row(geometry, work, 0), fetched_row(geometry, work, 1)
        c, d = fetched_row(geometry, work, 2), fetched_row(geometry, work, 3)
        change_a, change_b = changes[first], changes[first + 1]
        change_c, change_d = changes[first + 2], changes[first + 3]
        column, gap = work.first_positive, work.first_negative - positives
        kept = at(work.block, first * size)
        for variable in range(0, size, WIDTH):
            if variable == positives:
                column = gap
            here = column + variable
            k_a, k_b = (
                training_kernel(kernel, load(a, here)),
                training_kernel(kernel, load(b, here)),
            )
            k_c, k_d = (
                training_kernel(kernel, load(c, here)),
                training_kernel(kernel, load(d, here)),
            )
            sums = fma(widen(k_b), change_b, fma(widen(k_a), change_a, load(residual, variable)))
            store(residual, variable, fma(widen(k_d), change_d, fma(widen(k_c), change_c, sums)))
            if keep:
                store(kept, variable, k_a)
                store(kept, variable + size, k_b)
                store(kept, variable + 2 * size, k_c)
                store(kept, variable + 3 * size, k_d)


@compiled
def subtract_kernel_product(geometry: Geometry, work: Work) -> None:
    """residual -= K × β, using each value above the diagonal twice. For when few β are zero."""
    kernel, residual, beta = kernel_of(geometry, work), work.residual, work.beta
    positives, size = work.positives, work.size
    work.effort += 0.25 * size * size
    for first in range(0, size, GROUP):
        if work.stop[0]:
            return
        beta_a, beta_b, beta_c, beta_d = (
            -beta[first],
            -beta[first + 1],
            -beta[first + 2],
            -beta[first + 3],
        )
        for place in range(GROUP):
            work.listed[place] = first + place
        fetch_variables(geometry, work, work.listed, GROUP)
        a, b = fetched_row(geometry, work, 0), fetched_row(geometry, work, 1)
        c, d = fetched_row(geometry, work, 2), fetched_row(geometry, work, 3)
        sum_a = sum_b = sum_c = sum_d = repeat(0.0)
        diagonal = first - first % WIDTH
        column, gap = column_of(work, diagonal) - diagonal, work.first_negative - positives
        for variable in range(diagonal, size, WIDTH):
            if variable == positives:
                column = gap
            here, others = column + variable, load(beta, variable)
            k_a, k_b = (
                widen(training_kernel(kernel, load(a, here))),
                widen(training_kernel(kernel, load(b, here))),
            )
            k_c, k_d = (
                widen(training_kernel(kernel, load(c, here))),
                widen(training_kernel(kernel, load(d, here))),
            )
            sum_a, sum_b = fma(k_a, others, sum_a), fma(k_b, others, sum_b)
            sum_c, sum_d = fma(k_c, others, sum_c), fma(k_d, others, sum_d)
            if variable > diagonal:
                sums = fma(k_b, beta_b, fma(k_a, beta_a, load(residual, variable)))
                store(residual, variable, fma(k_d, beta_d, fma(k_c, beta_c, sums)))
        residual[first] -= total(sum_a)
        residual[first + 1] -= total(sum_b)
        residual[first + 2] -= total(sum_c)
        residual[first + 3] -= total(sum_d)
