"""Fit and predict a batch of points on some splits: the compiled engine's top level."""

import functools
import math
from collections.abc import Callable

from numba import types

from svmtune.evaluation.engine.block import begin_problem
from svmtune.evaluation.engine.kernel import set_kernel
from svmtune.evaluation.engine.lanes import (
    WIDTH,
    largest,
    load,
    maximum,
    minimum,
    repeat,
    smallest,
    store,
    where,
)
from svmtune.evaluation.engine.native import (
    at,
    compiled,
    entry_point,
    inlined,
    read_clock,
    source_digest,
)
from svmtune.evaluation.engine.solver import TOLERANCE, find_bias, is_feasible, must_stop, solve
from svmtune.evaluation.engine.state import RBF, Batch, Geometry, Split, Work
from svmtune.evaluation.engine.vanishing import has_vanished, replay_libsvm
from svmtune.evaluation.engine.voting import predict
from svmtune.evaluation.engine.warm_start import (
    archive_point,
    archive_solution,
    cold_start,
    forget_blends,
    label_of,
    warm_start,
)

# Where the tolerance leaves more than this share of the labels in doubt, the score could depend on
# the start, and so on the tuner. Such fits are solved more tightly.
DOUBTFUL_SHARE = 0.005
TIGHT_TOLERANCE = 1e-6

_as_batch, _as_geometry, _as_split, _as_work = Batch.view, Geometry.view, Split.view, Work.view


@compiled
def _select_pair(split: Split, work: Work, positive: int, negative: int) -> int:
    """Make a pair of classes the current problem. Returns where its variables start."""
    starts = split.class_starts
    start = split.pair_starts[positive * split.classes + negative]
    work.first_positive, work.first_negative = starts[positive], starts[negative]
    work.positives = starts[positive + 1] - starts[positive]
    work.size = work.positives + starts[negative + 1] - starts[negative]
    work.beta, work.residual = at(split.beta, start), at(split.residual, start)
    for first in range(0, work.positives, WIDTH):
        store(work.low, first, 0.0)
        store(work.high, first, load(split.weight, starts[positive] + first) * work.cost)
    for first in range(work.positives, work.size, WIDTH):
        weight = load(split.weight, starts[negative] + first - work.positives)
        store(work.low, first, weight * -work.cost)
        store(work.high, first, 0.0)
    begin_problem(work)
    return start


@inlined
def _allow_effort(work: Work, hard_fits: float) -> None:
    """Bound the work, so that nothing hangs. A hard fit takes about 15 cycles per kernel value."""
    work.effort, work.effort_limit = 0.0, hard_fits * (2e6 + 15.0 * float(work.size) ** 2)


@inlined
def _ranking_tolerance(work: Work) -> float:
    """Decision values that hardly differ need a tolerance to match, or their order is noise."""
    top, bottom = repeat(-math.inf), repeat(math.inf)
    for first in range(0, work.size, WIDTH):
        decision = label_of(work, first) - load(work.residual, first)
        is_real = load(work.low, first) < load(work.high, first)
        top = maximum(where(is_real, decision, -math.inf), top)
        bottom = minimum(where(is_real, decision, math.inf), bottom)
    return TOLERANCE * min(max(largest(top) - smallest(bottom), 1e-4), 1.0)


@inlined
def _fit_pair(
    geometry: Geometry, split: Split, work: Work, pair: int, tighten: bool, for_ranking: bool
) -> None:
    """Solve the current problem and check the result; if it is unsound, start again from zero."""
    if tighten or for_ranking:
        # This goes beyond libsvm's accuracy, so it gets little time, and may fall short.
        _allow_effort(work, 2.0)
        solve(geometry, work, TOLERANCE)
        solve(geometry, work, TIGHT_TOLERANCE if tighten else _ranking_tolerance(work))
    _allow_effort(work, 150.0)
    violation = solve(geometry, work, TOLERANCE)
    if not (violation <= TOLERANCE and is_feasible(work)) and not must_stop(work):
        cold_start(work)
        violation = solve(geometry, work, TOLERANCE)
    bias = find_bias(work)
    if geometry.kind == RBF and has_vanished(work, bias):
        # This is libsvm's own answer, so no doubt is left in it.
        violation = 0.0 if replay_libsvm(geometry, work) < TOLERANCE else 1.0
        bias = find_bias(work)
    split.bias[pair], split.violation[pair] = bias, violation if is_feasible(work) else math.inf


@inlined
def _fit_pairs(
    geometry: Geometry, split: Split, work: Work, for_ranking: bool, tighten: bool
) -> None:
    pair, peak = 0, 0.0
    for positive in range(split.classes):
        for negative in range(positive + 1, split.classes):
            start = _select_pair(split, work, positive, negative)
            if not tighten:
                warm_start(geometry, split, work, pair, start)
            if not tighten or (work.is_close[pair] and split.violation[pair] <= TOLERANCE):
                _fit_pair(geometry, split, work, pair, tighten, for_ranking)
            peak = max(peak, archive_solution(split, work, pair, start))
            work.is_close[pair] = 0
            pair += 1
    work.peak = peak


@compiled
def _evaluate(geometry: Geometry, split: Split, work: Work, batch: Batch, point: int) -> None:
    work.cost = batch.points[3 * point]
    set_kernel(work, batch.points[3 * point + 1], int(batch.points[3 * point + 2]))
    pairs, rows = batch.decision_width, split.validation_rows
    first = point * batch.validation_width + split.first_validation
    labels, decisions = (
        at(batch.validation_labels, first),
        at(batch.validation_decisions, first * pairs),
    )
    forget_blends(work)
    for tighten in (False, True):
        _fit_pairs(geometry, split, work, pairs > 0, tighten)
        doubtful = predict(
            geometry, split, work, geometry.training_columns, rows, labels, decisions, pairs
        )
        if doubtful <= DOUBTFUL_SHARE * rows or work.stop[0]:
            break
    if batch.test_width:
        began, first = read_clock(work.clock), point * batch.test_width + split.first_test
        labels, decisions = at(batch.test_labels, first), at(batch.test_decisions, first * pairs)
        column = geometry.training_columns + rows + -rows % WIDTH
        predict(geometry, split, work, column, split.test_rows, labels, decisions, pairs)
        work.test_seconds += read_clock(work.clock) - began
    worst = 0.0
    for pair in range(split.pairs):
        worst = max(worst, split.violation[pair])
    if work.stop[0] or worst == math.inf:
        # What is left of this fit is no start for another, and it has spoilt its slot.
        split.last_cost, split.archived = 0.0, 0
    else:
        archive_point(split, work, work.peak)
    split.unconverged += worst > TOLERANCE and not work.stop[0]


@functools.cache
def compile_engine() -> Callable[..., int]:
    """Compile the engine, or load it from the cache, so that no later call has to."""
    digest = source_digest()

    def evaluate(
        work_address: int,
        batch_address: int,
        first_split: int,
        last_split: int,
        first: int,
        last: int,
    ) -> int:
        work, batch = _as_work(work_address), _as_batch(batch_address)
        for number in range(first_split, last_split):
            geometry, split = (
                _as_geometry(batch.geometries[number]),
                _as_split(batch.splits[number]),
            )
            for point in range(first, last):
                if not work.stop[0]:
                    _evaluate(geometry, split, work, batch, point)
        return digest  # As a closure variable, the digest is part of the cache's key.

    return entry_point(evaluate, types.int64(*[types.int64] * 6))
