"""Follow libsvm step by step where gamma is so large that the kernel matrix is nearly the identity.

With balanced classes the bias, and with it every decision value, is then close to a rounding error,
and the predictions depend on the order of libsvm's arithmetic. Its path is short there, one step
for every two rows, so we retrace it: from zero, in double precision, with ties to the last row.
"""

import math

from svmtune.evaluation.engine.distances import fetched_row
from svmtune.evaluation.engine.kernel import (
    PREDICTION_UNIT,
    column_of,
    fetch_variables,
    kernel_of,
    precise_kernel,
)
from svmtune.evaluation.engine.lanes import (
    WIDTH,
    largest,
    last_true,
    load,
    maximum,
    narrow,
    repeat,
    store,
    true_lanes,
    where,
    widen,
)
from svmtune.evaluation.engine.native import Doubles, compiled
from svmtune.evaluation.engine.smo import SMALLEST_CURVATURE
from svmtune.evaluation.engine.solver import TOLERANCE, extremes, must_stop
from svmtune.evaluation.engine.state import Geometry, Work
from svmtune.evaluation.engine.warm_start import cold_start, label_of
from svmtune.evaluation.engine.working_set import falling, rising

NEGLIGIBLE = 0.4 * TOLERANCE


@compiled
def has_vanished(work: Work, bias: float) -> bool:
    """Whether the bias, and every row's effect on the others, is lost within the tolerance."""
    if abs(bias) > NEGLIGIBLE:
        return False
    for first in range(0, work.size, WIDTH):
        others = label_of(work, first) - load(work.beta, first) - load(work.residual, first)
        is_real = load(work.low, first) < load(work.high, first)
        if true_lanes(is_real & (others * others > NEGLIGIBLE**2)):
            return False
    return True


@compiled
def _kernel_row(geometry: Geometry, work: Work, variable: int, row: Doubles) -> None:
    work.one_row[0] = variable
    fetch_variables(geometry, work, work.one_row, 1)
    kernel, cached = kernel_of(geometry, work), fetched_row(geometry, work, 0)
    for first in range(0, work.size, WIDTH):
        values = precise_kernel(kernel, cached, column_of(work, first), 0) * PREDICTION_UNIT
        store(row, first, widen(narrow(values)))


@compiled
def _last_highest(work: Work, scores: Doubles) -> int:
    best = repeat(-math.inf)
    for first in range(0, work.size, WIDTH):
        best = maximum(load(scores, first), best)
    highest, first = largest(best), work.size - WIDTH
    while not true_lanes(load(scores, first) >= highest):
        first -= WIDTH
    return first + last_true(true_lanes(load(scores, first) >= highest))


@compiled
def replay_libsvm(geometry: Geometry, work: Work) -> float:
    """Solve the problem again as libsvm would. Returns the violation that is left."""
    cold_start(work)
    beta, residual, row_i, spare = work.beta, work.residual, work.changes, work.target
    while True:
        top, bottom = extremes(work)
        if not top - bottom >= TOLERANCE or must_stop(work):
            return top - bottom
        for first in range(0, work.size, WIDTH):
            store(spare, first, rising(work, first))
        i = _last_highest(work, spare)
        _kernel_row(geometry, work, i, row_i)
        for first in range(0, work.size, WIDTH):
            gap = top - falling(work, first)
            curvature = maximum(2.0 - 2.0 * load(row_i, first), SMALLEST_CURVATURE)
            store(spare, first, where(gap > 0.0, gap * gap / curvature, -1.0))
        j = _last_highest(work, spare)
        _kernel_row(geometry, work, j, spare)
        old_i, old_j = beta[i], beta[j]
        room_i, room_j = work.high[i] - old_i, old_j - work.low[j]
        step = min(
            (top - residual[j]) / max(2.0 - 2.0 * row_i[j], SMALLEST_CURVATURE), room_i, room_j
        )
        beta[i] = work.high[i] if step == room_i else old_i + step
        beta[j] = work.low[j] if step == room_j else old_j - step
        for first in range(0, work.size, WIDTH):
            change = load(row_i, first) * (beta[i] - old_i) + load(spare, first) * (beta[j] - old_j)
            store(residual, first, load(residual, first) - change)
        work.effort += 3.0 * work.size
