"""Fit and predict a batch of points on a fold: the compiled engine's top level."""

import math

import numpy as np

from svmtune.evaluation.engine.geometry.base import fetch_all_rows, set_factors
from svmtune.evaluation.engine.geometry.state import DECAY, Geometry
from svmtune.evaluation.engine.geometry.transform import set_parameters
from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import (
    largest,
    load,
    maximum,
    minimum,
    repeat,
    smallest,
    where,
)
from svmtune.evaluation.engine.native.loops import copy, round_up
from svmtune.evaluation.engine.native.pointers import at, found_at, vectors
from svmtune.evaluation.engine.problems.decisions import find_changes, predict
from svmtune.evaluation.engine.problems.duals import select_problem
from svmtune.evaluation.engine.problems.state import Batch, Problems, Worker
from svmtune.evaluation.engine.solver.dual import find_bias, start_from_zero
from svmtune.evaluation.engine.solver.rounds import allow_effort, must_stop, solve
from svmtune.evaluation.engine.solver.state import ABANDON, TOLERANCE, Dual, Solver
from svmtune.evaluation.engine.solver.vanishing import has_vanished, replay_libsvm
from svmtune.evaluation.engine.starts.neighbours import place_point
from svmtune.evaluation.engine.starts.state import Point
from svmtune.evaluation.engine.starts.warm_start import (
    archive_point,
    archive_solution,
    discard_point,
    follow_cost,
    warm_start,
)

# Where the tolerance leaves more than this share of the labels in doubt, the score could depend on
# the start, and so on the tuner. Such fits are solved more tightly.
DOUBTFUL_SHARE = 0.005
TIGHT_TOLERANCE = 1e-6


@inlined
def _ranking_tolerance(dual: Dual) -> float:
    """Decision values that hardly differ need a tolerance to match, or their order is noise."""
    top, bottom = repeat(-math.inf), repeat(math.inf)
    for first in vectors(0, dual.size):
        decision = load(dual.linear, first) - load(dual.residual, first)
        is_real = load(dual.low, first) < load(dual.high, first)
        top = maximum(where(is_real, decision, -math.inf), top)
        bottom = minimum(where(is_real, decision, math.inf), bottom)
    return TOLERANCE * minimum(maximum(largest(top) - smallest(bottom), 1e-4), 1.0)


@inlined
def _fit(
    solver: Solver, problems: Problems, problem: int, tighten: bool, for_ranking: bool
) -> None:
    """Solve the current problem and check the result; if it is unsound, start again from zero."""
    dual = solver.dual
    allow_effort(solver, 150.0)
    violation = solve(solver, TOLERANCE)
    if (tighten or for_ranking) and violation <= TOLERANCE:
        # This goes beyond libsvm's accuracy, so it gets little time, and may fall short.
        allow_effort(solver, 2.0)
        solve(solver, TIGHT_TOLERANCE if tighten else _ranking_tolerance(dual))
        allow_effort(solver, 150.0)
        violation = solve(solver, TOLERANCE)
    bias = find_bias(dual)
    if (math.isnan(bias) or not violation <= TOLERANCE) and not must_stop(solver):
        start_from_zero(dual)
        violation = solve(solver, TOLERANCE)
        bias = find_bias(dual)
    is_decay = solver.transformation.kind == DECAY
    if is_decay and not problems.is_regression and has_vanished(dual, bias) and not solver.stop[0]:
        # This is libsvm's own answer, so no doubt is left in it.
        violation = 0.0 if replay_libsvm(solver) < TOLERANCE else 1.0
        bias = find_bias(dual)
    if math.isnan(bias):
        start_from_zero(dual)
        bias, violation = find_bias(dual), math.inf
    problems.bias[problem], problems.violation[problem] = bias, violation


@inlined
def _cost_ratio(problems: Problems, point: Point) -> float:
    """The point's C over that of the solutions at hand, if they are of its kernel; else 0."""
    is_same = (
        problems.last_C > 0.0
        and problems.last_gamma == point.gamma
        and problems.last_degree == point.degree
        and problems.last_factors_key == point.factors_key
    )
    return point.C / problems.last_C if is_same else 0.0


@compiled
def _fit_all(worker: Worker, problems: Problems, tighten: bool, for_ranking: bool) -> None:
    solver, planner, archive = worker.solver, worker.planner, problems.archive
    point, ratio = planner.point, _cost_ratio(problems, planner.point)
    problems.matrix_key += 0 if ratio else problems.count
    for problem in range(problems.count):
        is_sound = problems.violation[problem] <= TOLERANCE
        is_doubtful, worker.predictor.is_doubtful[problem] = (
            worker.predictor.is_doubtful[problem],
            0,
        )
        if solver.stop[0] == ABANDON or (tighten and not (is_doubtful and is_sound)):
            continue
        select_problem(solver, problems, problem, point)
        start, holds = problems.starts[problem], ratio >= 1.0 and problems.peak[problem] < 1.0
        if ratio and not tighten:
            copy(solver.dual.beta, at(problems.earlier_beta, start), solver.dual.size)
        if not (tighten or holds or (ratio and follow_cost(solver.dual, ratio))):
            warm_start(solver, archive, planner, problem, start, ratio == 0.0)
        if (
            tighten
            or for_ranking
            or not (holds and is_sound and point.epsilon == problems.last_epsilon)
        ):
            _fit(solver, problems, problem, tighten, for_ranking)
        if ratio and not tighten:
            find_changes(problems, solver.dual, problem, ratio)
        problems.peak[problem] = archive_solution(archive, solver.dual, problem, start)


@inlined
def _go_to_point(worker: Worker, batch: Batch, number: int) -> None:
    solver, planner, point = worker.solver, worker.planner, worker.planner.point
    numbers, factors = at(batch.numbers, 4 * number), at(batch.factors, 2 * number)
    point.C, point.gamma, point.epsilon = numbers[0], numbers[1], numbers[3]
    point.degree, point.factors_key = np.int64(numbers[2]), factors[0]
    set_parameters(solver.transformation, point.gamma, point.degree)
    set_factors(solver.geometry, found_at(factors[1], numbers), point.factors_key, point.gamma)
    place_point(point, solver.geometry.spread)
    planner.general.count = planner.separable.count = -1


@inlined
def _remember_point(worker: Worker, problems: Problems) -> None:
    point, worst, peak = worker.planner.point, 0.0, 0.0
    for problem in range(problems.count):
        worst, peak = (
            maximum(problems.violation[problem], worst),
            maximum(problems.peak[problem], peak),
        )
    problems.last_C, problems.last_gamma, problems.last_degree = point.C, point.gamma, point.degree
    problems.last_epsilon, problems.last_factors_key = point.epsilon, point.factors_key
    if worker.solver.stop[0] or worst == math.inf:
        # What is left of this fit is no start for another.
        problems.last_C = 0.0
        discard_point(problems.archive)
    else:
        archive_point(problems.archive, point, peak)
    problems.unconverged += worst > TOLERANCE and not worker.solver.stop[0]


def evaluate(
    worker: Worker,
    batch: Batch,
    geometry: Geometry,
    problems: Problems,
    first: int,
    last: int,
    is_solved: int,
) -> None:
    """Fit the batch's points from first to last and predict; or, if `is_solved`, only predict."""
    solver, validation, test = worker.solver, batch.validation, batch.test
    solver.geometry, column, rows = geometry, geometry.training_columns, problems.validation_rows
    for_ranking = validation.width > 0 and not problems.is_regression
    for turn in range(first, last):
        number = batch.order[turn]
        _go_to_point(worker, batch, number)
        if not is_solved and 3 * problems.support >= geometry.training_columns * (
            geometry.factors_key != 0
        ):
            fetch_all_rows(geometry, solver.stop)
        summed = problems.summed_rows if _cost_ratio(problems, worker.planner.point) else 0
        for attempt in range(2):
            if not is_solved:
                _fit_all(worker, problems, attempt > 0, for_ranking)
            place = number * validation.rows + problems.first_validation
            doubtful = predict(worker, problems, summed > 0, column, rows, validation, place)
            if doubtful <= DOUBTFUL_SHARE * rows or solver.stop[0]:
                break
            summed = 0
        problems.summed_rows = problems.keeps_sums * (rows + problems.test_rows * (test.rows > 0))
        if test.rows:
            worker.test_effort -= solver.effort
            place = number * test.rows + problems.first_test
            predict(
                worker,
                problems,
                summed > rows,
                column + round_up(rows),
                problems.test_rows,
                test,
                place,
            )
            worker.test_effort += solver.effort
        if not is_solved:
            _remember_point(worker, problems)
        if solver.stop[0]:
            return
