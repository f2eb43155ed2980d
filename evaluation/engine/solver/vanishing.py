"""Follow libsvm step by step where gamma is so large that the kernel matrix is nearly the identity.

With balanced classes the bias, and with it every decision value, is then close to a rounding error,
and the predictions depend on the order of libsvm's arithmetic. Its path is short there, one step
for every two rows, so we retrace it: from zero, in double precision, with ties to the last row.
"""

import math

from svmtune.evaluation.engine.geometry.base import fetch_rows, row_at_hand
from svmtune.evaluation.engine.geometry.transform import (
    PREDICTION_UNIT,
    precise_decay,
)
from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import (
    absolute,
    largest,
    last_true,
    load,
    maximum,
    minimum,
    narrow,
    repeat,
    store,
    true_lanes,
    where,
    widen,
)
from svmtune.evaluation.engine.native.pointers import at, vectors
from svmtune.evaluation.engine.native.structs import WIDTH, Doubles
from svmtune.evaluation.engine.solver.dual import (
    slopes,
    start_from_zero,
    survey,
)
from svmtune.evaluation.engine.solver.rounds import must_stop
from svmtune.evaluation.engine.solver.row_groups import prefetch_small_block
from svmtune.evaluation.engine.solver.smo import SMALLEST_CURVATURE
from svmtune.evaluation.engine.solver.state import TOLERANCE, Dual, Solver

NEGLIGIBLE = 0.4 * TOLERANCE
# After this many, a value rounds to zero in single precision.
SINGLE_HALVINGS = 151.0


@inlined
def has_vanished(dual: Dual) -> bool:
    """Whether the bias, and every row's effect on the others, is lost within the tolerance."""
    if not abs(dual.bias) <= NEGLIGIBLE:
        return False
    for first in vectors(0, dual.size):
        others = load(dual.linear, first) - load(dual.beta, first) - load(dual.residual, first)
        is_real = load(dual.low, first) < load(dual.high, first)
        if true_lanes(is_real & (absolute(others) > NEGLIGIBLE)):
            return False
    return True


@compiled
def _kernel_row(solver: Solver, variable: int, target: Doubles) -> None:
    dual = solver.dual
    fetch_rows(solver.geometry, at(dual.rows, variable), 1)
    source = row_at_hand(solver.geometry, dual.rows[variable])
    reach = SINGLE_HALVINGS * solver.transformation.halving
    for first in vectors(0, dual.size):
        distances = load(source, dual.rows[first])
        store(target, first, 0.0)
        if true_lanes(distances < reach):
            values = precise_decay(solver.transformation, distances) * PREDICTION_UNIT
            store(target, first, widen(narrow(values)))


@compiled
def _last_highest(scores: Doubles, size: int) -> int:
    best = repeat(-math.inf)
    for first in vectors(0, size):
        best = maximum(load(scores, first), best)
    highest, first = largest(best), size - WIDTH
    while not true_lanes(load(scores, first) >= highest):
        first -= WIDTH
    return first + last_true(true_lanes(load(scores, first) >= highest))


@compiled
def replay_libsvm(solver: Solver) -> float:
    """Solve a problem of two classes again as libsvm would. Returns the violation that is left."""
    dual, scores = solver.dual, solver.replay.scores
    beta, residual = dual.beta, dual.residual
    row_i, row_j = solver.replay.first_row, solver.replay.second_row
    prefetch_small_block(solver)
    start_from_zero(dual)
    while True:
        survey(dual)
        top, bottom = dual.top, dual.bottom
        if not top - bottom >= TOLERANCE or must_stop(solver):
            return top - bottom
        for first in vectors(0, dual.size):
            store(scores, first, slopes(dual, first)[0])
        i = _last_highest(scores, dual.size)
        _kernel_row(solver, i, row_i)
        for first in vectors(0, dual.size):
            gap = top - slopes(dual, first)[1]
            curvature = maximum(2.0 - 2.0 * load(row_i, first), SMALLEST_CURVATURE)
            store(scores, first, where(gap > 0.0, gap * gap / curvature, -1.0))
        j = _last_highest(scores, dual.size)
        _kernel_row(solver, j, row_j)
        old_i, old_j = beta[i], beta[j]
        room_i, room_j = dual.high[i] - old_i, old_j - dual.low[j]
        step = (top - residual[j]) / maximum(2.0 - 2.0 * row_i[j], SMALLEST_CURVATURE)
        step = minimum(step, minimum(room_i, room_j))
        beta[i] = dual.high[i] if step == room_i else old_i + step
        beta[j] = dual.low[j] if step == room_j else old_j - step
        for first in vectors(0, dual.size):
            change = load(row_i, first) * (beta[i] - old_i) + load(row_j, first) * (beta[j] - old_j)
            store(residual, first, load(residual, first) - change)
        solver.effort += 6.0 * dual.size
