"""Sweeps over all variables, for a thin kernel matrix.

There nearly every variable has to move, and hardly affects the others, so picking pairs would cost
far more than the steps do. A sweep moves each variable alone, towards a bias that would bring Σβ
back to zero. A last step of all variables at once does bring it there.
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
    store,
    total,
    true_lanes,
    where,
)
from svmtune.evaluation.engine.native.loops import copy
from svmtune.evaluation.engine.native.pointers import vectors
from svmtune.evaluation.engine.solver.dual import ROUNDING, room_of, slopes, snapped
from svmtune.evaluation.engine.solver.kernel_rows import move_to_target
from svmtune.evaluation.engine.solver.state import Solver
from svmtune.evaluation.engine.solver.thin import (
    UNTRIED,
    add_thin_row,
    fill_thin_kernel,
    find_depth,
)

# A thin kernel is worth making for this many violators, if they are this share of the variables.
MANY_VIOLATORS, VIOLATORS_SHARE = 400, 0.1
# Sweeps end when this many have not halved the largest move.
PATIENCE = 4


@compiled
def may_sweep(solver: Solver, tolerance: float) -> bool:
    dual, violators = solver.dual, 0
    if dual.depth[0] == UNTRIED and dual.size > MANY_VIOLATORS:
        for first in vectors(0, dual.size):
            rising, falling = slopes(dual, first)
            is_off = (rising > dual.bias + tolerance) | (falling < dual.bias - tolerance)
            violators += count_true(true_lanes(is_off))
        if violators > MANY_VIOLATORS + VIOLATORS_SHARE * dual.size:
            find_depth(solver)
    return dual.depth[0] > 0 and fill_thin_kernel(solver)


@inlined
def _allowed(wish: Lanes, epsilon: Lanes, low: Lanes, high: Lanes) -> Lanes:
    """The best β for one variable, given the best without the kink and the bounds."""
    shrunk = maximum(wish - epsilon, 0.0) + minimum(wish + epsilon, 0.0)
    return minimum(maximum(shrunk, low), high)


@inlined
def _stepped(solver: Solver, first: int, bias: float) -> Lanes:
    """Scaled by the diagonal's shares, a step of all variables at once cannot overshoot."""
    dual, shares = solver.dual, load(solver.thin.shares, first)
    wish = fma(load(solver.thin.residual, first) - bias, shares, load(solver.moves.target, first))
    return _allowed(wish, shares * dual.epsilon, load(dual.low, first), load(dual.high, first))


@compiled
def _balancing_bias(solver: Solver, bias: float) -> float:
    """The bias whose step makes Σβ zero, by Newton's method in a bracket; or else NaN."""
    dual, below, above, stride = solver.dual, -math.inf, math.inf, 0.01
    for _ in range(100):
        sums = sizes = rates = repeat(0.0)
        for first in vectors(0, dual.size):
            beta = _stepped(solver, first, bias)
            is_free = room_of(dual, first, beta) > 0.0
            sums, sizes = sums + beta, sizes + absolute(beta)
            rates += where(is_free, load(solver.thin.shares, first), 0.0)
        solver.effort += 2.0 * dual.size
        excess, rate = total(sums), total(rates)
        if abs(excess) <= 1e-13 * total(sizes):
            return bias
        below, above = (bias, above) if excess > 0.0 else (below, bias)
        bias += excess / rate if rate else math.copysign(stride, excess)
        stride *= 4.0
        if not below < bias < above:
            bias = 0.5 * (below + above)
    return math.nan


@inlined
def _sweep(solver: Solver, bias: float, least_move: float) -> float:
    """Returns the largest move."""
    dual, thin, target, most = solver.dual, solver.thin, solver.moves.target, 0.0
    for variable in range(dual.size):
        wish = target[variable] + thin.residual[variable] - bias
        beta = _allowed(wish, dual.epsilon, dual.low[variable], dual.high[variable])
        amount = target[variable] - beta
        if abs(amount) > least_move:
            target[variable], most = beta, maximum(abs(amount), most)
            solver.effort += add_thin_row(thin, thin.residual, variable, amount)
    solver.effort += 4.0 * dual.size
    return most


@compiled
def run_sweeps(solver: Solver, tolerance: float) -> bool:
    """False if they have stalled, as they do on rows that are nearly equal."""
    dual, target, sizes = solver.dual, solver.moves.target, repeat(0.0)
    copy(dual.beta, target, dual.size)
    copy(dual.residual, solver.thin.residual, dual.size)
    bias, move, to_halve, idle = _balancing_bias(solver, dual.bias), math.inf, math.inf, 0
    while move > 0.15 * tolerance and idle < PATIENCE and not (solver.stop[0] or math.isnan(bias)):
        move = _sweep(solver, bias, 0.05 * tolerance)
        to_halve, idle = (move, 0) if move < 0.5 * to_halve else (to_halve, idle + 1)
        bias = _balancing_bias(solver, bias)
    if math.isnan(bias):
        return False
    for first in vectors(0, dual.size):
        store(target, first, _stepped(solver, first, bias))
        sizes = maximum(sizes, absolute(load(target, first)))
    for first in vectors(0, dual.size):
        low, high = load(dual.low, first), load(dual.high, first)
        store(target, first, snapped(load(target, first), low, high, ROUNDING * largest(sizes)))
    solver.working.is_whole = False
    return move_to_target(solver) and idle < PATIENCE
