"""The dual problem of every SVM here, with one signed coefficient β for each training row:

    minimise ½ βᵀKβ − linearᵀβ + epsilon Σ|β|   subject to   Σβ = 0,   low ≤ β ≤ high.

For two classes the linear term is the label ±1, epsilon is 0, and a row's bounds are 0 and
label × C × weight. For regression it is the target, and the bounds are ±C × weight: β stands for
libsvm's α − α*. The decision value of x is Σ βᵢ K(xᵢ, x) + bias.

The residual is linear − Kβ. The objective falls by the residual ∓ epsilon as a β rises, which we
call its slope. We stop by libsvm's rule, at its tolerance:

    largest slope of a β that can rise − smallest slope of a β that can fall ≤ 0.001.

Reference: Chang and Lin, LIBSVM: a library for support vector machines, ACM TIST 2, 2011.
"""

import math

from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import (
    Lanes,
    absolute,
    count_true,
    fma,
    largest,
    load,
    maximum,
    minimum,
    repeat,
    smallest,
    store,
    total,
    true_lanes,
    where,
)
from svmtune.evaluation.engine.native.pointers import vectors
from svmtune.evaluation.engine.solver.state import Dual

# A variable this close to a bound, relative to the largest variable, is on it. Left free, it would
# set the bias all by itself.
ROUNDING = 1e-11


@inlined
def bound_of(dual: Dual, first: int) -> Lanes:
    """The largest size that each β may have."""
    return maximum(load(dual.high, first), absolute(load(dual.low, first)))


@inlined
def room_of(dual: Dual, first: int, beta: Lanes) -> Lanes:
    """How far each β is from changing its status."""
    return minimum(absolute(beta), bound_of(dual, first) - absolute(beta))


@inlined
def is_free(dual: Dual, first: int) -> Lanes:
    return room_of(dual, first, load(dual.beta, first)) > 0.0


@inlined
def rise_shift(beta: Lanes, epsilon: float) -> Lanes:
    return where(beta < 0.0, epsilon, -epsilon)


@inlined
def fall_shift(beta: Lanes, epsilon: float) -> Lanes:
    return where(beta > 0.0, -epsilon, epsilon)


@inlined
def slopes(dual: Dual, first: int) -> tuple[Lanes, Lanes]:
    """The slopes of rising and of falling; minus and plus infinity where a bound is in the way."""
    beta = load(dual.beta, first)
    rising = falling = load(dual.residual, first)
    if dual.epsilon > 0.0:
        rising += rise_shift(beta, dual.epsilon)
        falling += fall_shift(beta, dual.epsilon)
    return (
        where(beta < load(dual.high, first), rising, -math.inf),
        where(beta > load(dual.low, first), falling, math.inf),
    )


@inlined
def smooth_range(beta: Lanes, low: Lanes, high: Lanes) -> tuple[Lanes, Lanes]:
    """How far each β can go before it meets a bound, or the kink of |β| at zero."""
    return where(beta > 0.0, 0.0, low), where(beta < 0.0, 0.0, high)


@inlined
def snapped(beta: Lanes, low: Lanes, high: Lanes, slack: Lanes) -> Lanes:
    """Put each β that is within the slack of a bound, or of zero, on it."""
    low, high = smooth_range(beta, low, high)
    nearer = where(beta - low < high - beta, low, high)
    return where((minimum(beta - low, high - beta) < slack) & (absolute(beta) > 0.0), nearer, beta)


@compiled
def survey(dual: Dual) -> None:
    """Find the two sides of the stopping rule, and the bias, which lies between them.

    The bias is the mean slope of the free variables; with none, the middle of that interval.
    It is NaN unless the solution is finite and sums to zero. Every step keeps to the bounds.
    """
    top, bottom, free = repeat(-math.inf), repeat(math.inf), 0
    free_slopes = sums = squares = repeat(0.0)
    for first in vectors(0, dual.size):
        beta, (rising, falling) = load(dual.beta, first), slopes(dual, first)
        top, bottom = maximum(rising, top), minimum(falling, bottom)
        sums, squares = sums + fma(load(dual.residual, first), 0.0, beta), fma(beta, beta, squares)
        free_slopes += where(falling <= rising, rising, 0.0)
        free += count_true(true_lanes(falling <= rising))
    dual.top, dual.bottom, dual.norm = largest(top), smallest(bottom), math.sqrt(total(squares))
    dual.bias = total(free_slopes) / free if free else 0.5 * (dual.top + dual.bottom)
    if not abs(total(sums)) <= 1e-8 * dual.norm:
        dual.bias = math.nan


@compiled
def start_from_zero(dual: Dual) -> None:
    dual.noise[0] = 0.0
    for first in vectors(0, dual.size):
        store(dual.beta, first, 0.0)
        store(dual.residual, first, load(dual.linear, first))
