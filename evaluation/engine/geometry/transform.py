"""Kernel values from base values.

As in libsvm, training uses values rounded to single precision, and prediction double precision.
"""

import math

from svmtune.evaluation.engine.geometry.state import DECAY, IDENTITY, Transformation
from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import (
    HAS_WIDE_REGISTERS,
    Lanes,
    fma,
    from_bits,
    load,
    load_line,
    minimum,
    narrow,
    store,
    to_bits,
    where,
    widen,
)
from svmtune.evaluation.engine.native.loops import copy
from svmtune.evaluation.engine.native.pointers import vectors
from svmtune.evaluation.engine.native.structs import WIDTH, Doubles, Floats

LOG2_E = math.log2(math.e)
# Adding this to a single-precision number leaves its nearest integer in the lowest bits.
ROUNDER = 1.5 * 2**23
# In training, 2^-64 is as good as zero, and keeps clear of slow subnormal numbers.
TRAINING_HALVINGS = 64.0
# Prediction reaches down to the smallest double, 2^-1074, scaled up to stay a normal number.
PREDICTION_HALVINGS, PREDICTION_SCALE = 1075.0, 64
PREDICTION_UNIT = 2.0**-PREDICTION_SCALE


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
def _decay(transformation: Transformation, distance: Lanes) -> Lanes:
    limited = minimum(distance, TRAINING_HALVINGS * transformation.halving)
    exponent, fraction, series = _split_power(limited, transformation.slope, 0.0)
    return from_bits(to_bits(fma(series, fraction, 1.0)) + (exponent << 23))


@inlined
def _power(transformation: Transformation, value: Lanes) -> Lanes:
    power = base = fma(value, transformation.gamma, transformation.coef0)
    for _ in range(1, transformation.degree):
        power = power * base
    return power


@inlined
def training_values(
    transformation: Transformation, source: Floats, target: Floats, length: int
) -> None:
    if transformation.kind == DECAY:
        lines = length >> 4 if HAS_WIDE_REGISTERS else 0
        for line in range(lines):
            store(
                target,
                2 * WIDTH * line,
                _decay(transformation, load_line(source, 2 * WIDTH * line)),
            )
        for first in vectors(2 * WIDTH * lines, length):
            store(target, first, _decay(transformation, load(source, first)))
    elif transformation.kind == IDENTITY:
        copy(source, target, length)
    else:
        for first in vectors(0, length):
            store(target, first, narrow(_power(transformation, widen(load(source, first)))))


@compiled
def precise_values(
    transformation: Transformation, source: Floats, error_offset: int, target: Doubles, length: int
) -> None:
    """In units of PREDICTION_UNIT."""
    if transformation.kind == DECAY:
        vanishes_at, slope = PREDICTION_HALVINGS * transformation.halving, transformation.slope
        for first in vectors(0, length):
            distance = load(source, first)
            exponent, fraction, series = _split_power(
                minimum(distance, vanishes_at), slope, 1023.0 + PREDICTION_SCALE
            )
            scale = from_bits(widen(where(distance < vanishes_at, exponent, 0)) << 52)
            store(target, first, fma(scale, widen(series * fraction), scale))
        return
    for first in vectors(0, length):
        value = widen(load(source, first)) + widen(load(source, first + error_offset))
        if transformation.kind != IDENTITY:
            value = _power(transformation, value)
        store(target, first, value * (1.0 / PREDICTION_UNIT))
