"""Kernel values from base values.

As in libsvm, training uses values rounded to single precision, and prediction double precision.
"""

import math
from typing import Any

import numpy as np

from svmtune.evaluation.engine.geometry.state import DECAY, IDENTITY, Transformation
from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import (
    HAS_WIDE_REGISTERS,
    REGISTER_VECTORS,
    Lanes,
    fill_register,
    fma,
    from_bits,
    join,
    lane_numbers,
    load,
    load_line,
    minimum,
    narrow,
    permute,
    store,
    to_bits,
    where,
    widen,
)
from svmtune.evaluation.engine.native.pointers import lines, prefetch, vectors
from svmtune.evaluation.engine.native.structs import LINE, WIDTH, Doubles, Floats, Ints

Decay = tuple[Any, Any]  # its slope and its longest distance, in single precision
Rows = tuple[Floats, Floats, Floats, Floats]

LOG2_E = math.log2(math.e)
# Adding this to a single-precision number leaves its nearest integer in the lowest bits.
ROUNDER = 1.5 * 2**23
# In training, 2^-64 is as good as zero, and keeps clear of slow subnormal numbers.
TRAINING_HALVINGS = 64.0
# Prediction reaches down to the smallest double, 2^-1074, scaled up to stay a normal number.
PREDICTION_HALVINGS, PREDICTION_SCALE = 1075.0, 64
PREDICTION_UNIT = 2.0**-PREDICTION_SCALE
# Times the smallest kernel value, this is still a normal number.
SMALLEST_AMOUNT = np.float32(2.0**-50)


@inlined
def set_parameters(transformation: Transformation, gamma: float, degree: int) -> None:
    transformation.gamma, transformation.degree = gamma, degree
    transformation.slope, transformation.halving = -gamma * LOG2_E, 1.0 / (gamma * LOG2_E)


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
def decay_of(transformation: Transformation) -> Decay:
    """Its constants, as values that stay in registers through a loop."""
    limit = TRAINING_HALVINGS * transformation.halving
    return np.float32(transformation.slope), np.float32(limit)


@inlined
def _decay(decay: Decay, distance: Lanes) -> Lanes:
    slope, limit = decay
    exponent, fraction, series = _split_power(minimum(distance, limit), slope, 0.0)
    return from_bits(to_bits(fma(series, fraction, 1.0)) + (exponent << 23))


@inlined
def precise_decay(transformation: Transformation, distance: Lanes) -> Lanes:
    vanishes_at = PREDICTION_HALVINGS * transformation.halving
    exponent, fraction, series = _split_power(
        minimum(distance, vanishes_at), transformation.slope, 1023.0 + PREDICTION_SCALE
    )
    upper_half = where(distance < vanishes_at, from_bits(exponent << 20), 0.0)
    scale = from_bits(widen(to_bits(upper_half)) << 32)
    return fma(scale, widen(series * fraction), scale)


@inlined
def _power(transformation: Transformation, value: Lanes) -> Lanes:
    power = base = fma(value, transformation.gamma, transformation.coef0)
    for _ in range(1, transformation.degree):
        power = power * base
    return power


@inlined
def _training_lanes(transformation: Transformation, decay: Decay, base: Lanes) -> Lanes:
    if transformation.kind == DECAY:
        return _decay(decay, base)
    if transformation.kind == IDENTITY:
        return base
    return narrow(_power(transformation, widen(base)))


@compiled
def training_values(transformation: Transformation, values: Floats, length: int) -> None:
    """Transform base values in place, in whole lines."""
    decay = decay_of(transformation)
    for first in lines(0, length):
        store(values, first, _training_lanes(transformation, decay, load_line(values, first)))


@inlined
def gather_values(
    transformation: Transformation, source: Floats, columns: Ints, target: Floats, length: int
) -> None:
    """The kernel values of some columns, which come in whole vectors of consecutive ones."""
    decay, paired = decay_of(transformation), length & -LINE
    for first in lines(0, paired):
        base = join(load(source, columns[first]), load(source, columns[first + WIDTH]))
        store(target, first, _training_lanes(transformation, decay, base))
    if paired < length:
        store(target, paired, _training_lanes(transformation, decay, load(source, columns[paired])))


@inlined
def prefetch_rows(rows: Rows, column: int) -> None:
    prefetch(rows[0], column)
    prefetch(rows[1], column)
    prefetch(rows[2], column)
    prefetch(rows[3], column)


@inlined
def group_values(
    transformation: Transformation, decay: Decay, sources: Rows, coming: Rows, column: int
) -> tuple[Lanes, Lanes]:
    """A vector from each of four rows, joined in twos, while the `coming` rows are fetched."""
    prefetch_rows(coming, column)
    early = join(load(sources[0], column), load(sources[1], column))
    late = join(load(sources[2], column), load(sources[3], column))
    if transformation.kind == DECAY:
        return _decay(decay, early), _decay(decay, late)
    return _training_lanes(transformation, decay, early), _training_lanes(
        transformation, decay, late
    )


@inlined
def precise_values(
    transformation: Transformation,
    source: Floats,
    error_offset: int,
    target: Doubles,
    length: int,
    coming: Floats,
) -> None:
    """In units of PREDICTION_UNIT."""
    if transformation.kind == DECAY:
        wide = length & -LINE if HAS_WIDE_REGISTERS else 0
        for first in lines(0, wide):
            prefetch(coming, first)
            store(target, first, precise_decay(transformation, load_line(source, first)))
        for first in vectors(wide, length):
            prefetch(coming, first)
            store(target, first, precise_decay(transformation, load(source, first)))
        return
    for first in vectors(0, length):
        value = widen(load(source, first)) + widen(load(source, first + error_offset))
        if transformation.kind != IDENTITY:
            value = _power(transformation, value)
        store(target, first, value * (1.0 / PREDICTION_UNIT))


@inlined
def scaled_powers(transformation: Transformation, amount: float) -> Lanes:
    """The table that makes `decay_factors` give this multiple of the kernel values."""
    factor = amount if abs(amount) > SMALLEST_AMOUNT else SMALLEST_AMOUNT
    powers = to_bits(load(transformation.eighths, 0) * factor) - (lane_numbers() << 20)
    return fill_register(from_bits(powers), from_bits(powers))


@inlined
def decay_factors(decay: Decay, powers: Lanes, distance: Lanes) -> tuple[Lanes, Lanes]:
    """Two numbers whose product is the kernel value: a power of 2^(1/8), and the rest."""
    slope, limit = decay
    distance = minimum(distance, limit)
    shifted = fma(distance, slope, ROUNDER / 8)
    fraction = fma(distance, slope, ROUNDER / 8 - shifted)
    series = fma(fma(fraction, 5.549622164e-2, 2.402576298e-1), fraction, 6.931472143e-1)
    power = to_bits(permute(powers, to_bits(shifted))) + (to_bits(shifted) << 20)
    return from_bits(power), fma(series, fraction, 1.0)


@inlined
def decay_value(decay: Decay, powers: Lanes, distance: Lanes) -> Lanes:
    power, rest = decay_factors(decay, powers, distance)
    return power * rest


@inlined
def single_values(
    transformation: Transformation, source: Floats, target: Doubles, length: int, coming: Floats
) -> None:
    """As `precise_values` for a decay, but rounded to single precision."""
    decay = decay_of(transformation)
    powers = scaled_powers(transformation, np.float32(1.0 / PREDICTION_UNIT))
    for first in range(0, length, REGISTER_VECTORS * WIDTH):
        prefetch(coming, first)
        distance = fill_register(load(source, first), load(source, first + WIDTH))
        store(target, first, widen(decay_value(decay, powers, distance)))
