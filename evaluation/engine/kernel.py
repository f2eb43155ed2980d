"""Kernel values from cached distances, and the residuals that they add up to.

An exponential costs about as much as reading its result from memory would, so kernel values are
recomputed instead of stored. As in libsvm, training uses values rounded to single precision and
sums them in double precision; prediction uses double precision throughout.
"""

import math

import numpy as np

from svmtune.evaluation.engine.distances import fetch_rows, fetched_row
from svmtune.evaluation.engine.lanes import (
    WIDTH, Lanes, fma, from_bits, load, minimum, narrow, store, to_bits, where, widen,
)
from svmtune.evaluation.engine.native import Floats, at, compiled, inlined
from svmtune.evaluation.engine.state import GROUP, RBF, Geometry, Work

LOG2_E = math.log2(math.e)
# Adding this to a single-precision number leaves its nearest integer in the lowest bits.
ROUNDER = 1.5 * 2**23
ROUNDER_BITS = int(np.float32(ROUNDER).view(np.int32))
# Prediction reaches down to the smallest double, 2^-1074, scaled up to stay a normal number.
PREDICTION_SCALE = 64
PREDICTION_UNIT = 2.0**-PREDICTION_SCALE

Kernel = tuple[int, float, float, float, int]


@inlined
def kernel_of(geometry: Geometry, work: Work) -> Kernel:
    """The current kernel's constants, as values that the compiler can keep in registers."""
    if geometry.kind == RBF:
        slope = min(max(work.gamma * LOG2_E, 1e-34), 1e34)
        return RBF, -slope, 127.0 / slope, 1075.0 / slope, 0
    return geometry.kind, work.gamma, work.coef0, 0.0, work.degree


@inlined
def _split_power(distance: Lanes, slope: float, offset: float) -> tuple[Lanes, Lanes]:
    """n + offset and m, where 2^(slope × distance) = 2^n (1 + m), m good to a relative 1e-7."""
    shifted = fma(distance, slope, ROUNDER + offset)
    fraction = fma(distance, slope, (ROUNDER + offset) - shifted)
    series = fma(fraction, 1.54614475e-4, 1.33908674e-3)
    series = fma(series, fraction, 9.61805667e-3)
    series = fma(series, fraction, 5.55035710e-2)
    series = fma(series, fraction, 2.40226509e-1)
    return to_bits(shifted), fma(series, fraction, 6.93147188e-1) * fraction


@inlined
def _polynomial(kernel: Kernel, dot: Lanes) -> Lanes:
    _, gamma, coef0, _, degree = kernel
    power = base = fma(dot, gamma, coef0)
    for _ in range(1, degree):
        power = power * base
    return power


@inlined
def training_kernel(kernel: Kernel, cached: Lanes) -> Lanes:
    kind, slope, vanishes_at, _, _ = kernel
    if kind != RBF:
        return narrow(_polynomial(kernel, widen(cached)))
    exponent, excess = _split_power(minimum(cached, vanishes_at), slope, 127.0)
    scale = from_bits(exponent << 23)
    return fma(scale, excess, scale)


@inlined
def precise_kernel(kernel: Kernel, row: Floats, column: int, error_offset: int) -> Lanes:
    """Kernel values in double precision, in units of PREDICTION_UNIT."""
    kind, slope, _, vanishes_at, _ = kernel
    cached = load(row, column)
    if kind != RBF:
        dot = widen(cached) + widen(load(row, column + error_offset))
        return _polynomial(kernel, dot) * (1.0 / PREDICTION_UNIT)
    exponent, excess = _split_power(minimum(cached, vanishes_at), slope, 1023.0 + PREDICTION_SCALE)
    scale = from_bits(widen(where(cached < vanishes_at, exponent, ROUNDER_BITS)) << 52)
    return fma(scale, widen(excess), scale)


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
def note_change(work: Work, count: int, variable: int, change: float) -> int:
    """Add a variable to the list for `apply_changes`; a change of zero is left off it."""
    work.changed_rows[count] = column_of(work, variable)
    work.changes[count] = -change
    return count + (change != 0.0)


@compiled
def apply_changes(geometry: Geometry, work: Work, count: int) -> None:
    """residual -= K × changes. On large problems, most of the time goes here."""
    kernel, residual, changes = kernel_of(geometry, work), work.residual, work.changes
    positives, size = work.positives, work.size
    for place in range(count, count + GROUP):
        changes[place] = 0.0
    work.effort += 0.4 * count * size
    work.count[0] += count * size
    for first in range(0, count, GROUP):
        if work.stop[0]:
            return
        rows = at(work.changed_rows, first)
        fetch_rows(geometry, work, rows, count - first if count - first < GROUP else GROUP, work.first_positive, end_column(work))
        a, b = fetched_row(geometry, work, 0), fetched_row(geometry, work, 1)
        c, d = fetched_row(geometry, work, 2), fetched_row(geometry, work, 3)
        change_a, change_b = changes[first], changes[first + 1]
        change_c, change_d = changes[first + 2], changes[first + 3]
        column, gap = work.first_positive, work.first_negative - positives
        for variable in range(0, size, WIDTH):
            if variable == positives:
                column = gap
            here = column + variable
            sums = load(residual, variable)
            sums = fma(widen(training_kernel(kernel, load(a, here))), change_a, sums)
            sums = fma(widen(training_kernel(kernel, load(b, here))), change_b, sums)
            sums = fma(widen(training_kernel(kernel, load(c, here))), change_c, sums)
            sums = fma(widen(training_kernel(kernel, load(d, here))), change_d, sums)
            store(residual, variable, sums)
