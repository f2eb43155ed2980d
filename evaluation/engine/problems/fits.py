"""Fit all of a fold's problems at one point, and check each result."""

import math

from svmtune.evaluation.engine.geometry.state import DECAY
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
from svmtune.evaluation.engine.native.loops import copy
from svmtune.evaluation.engine.native.pointers import at, vectors
from svmtune.evaluation.engine.problems.corrections import find_changes
from svmtune.evaluation.engine.problems.duals import select_problem
from svmtune.evaluation.engine.problems.state import Problems, Worker
from svmtune.evaluation.engine.solver.dual import start_from_zero, survey
from svmtune.evaluation.engine.solver.kernel_rows import find_residuals
from svmtune.evaluation.engine.solver.rounds import allow_effort, must_stop, solve
from svmtune.evaluation.engine.solver.single_sums import single_noise
from svmtune.evaluation.engine.solver.state import ABANDON, NOISE_SHARE, TOLERANCE, Dual, Solver
from svmtune.evaluation.engine.solver.thin import UNTRIED
from svmtune.evaluation.engine.solver.vanishing import has_vanished, replay_libsvm
from svmtune.evaluation.engine.starts.state import Point
from svmtune.evaluation.engine.starts.warm_start import (
    archive_point,
    archive_solution,
    discard_point,
    follow_cost,
    warm_start,
)

# For the problems that leave labels in doubt.
TIGHT_TOLERANCE = 1e-6
# Labels are found in single precision if that errs by less than this, unless the bias is so small
# that the very smallest kernel values can decide them.
PREDICTION_NOISE, FINE_BIAS = 0.2 * TOLERANCE, 1e-9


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
    if tighten and dual.noise[0] > 1e-12:
        solver.noise_limit = 0.0
        find_residuals(solver)
    allow_effort(solver, 150.0)
    violation = solve(solver, TOLERANCE)
    if (tighten or for_ranking) and violation <= TOLERANCE:
        # This goes beyond libsvm's accuracy, so it gets little time, and may fall short.
        allow_effort(solver, 2.0)
        solve(solver, TIGHT_TOLERANCE if tighten else _ranking_tolerance(dual))
        allow_effort(solver, 150.0)
        violation = solve(solver, TOLERANCE)
    if (math.isnan(dual.bias) or not violation <= TOLERANCE) and not must_stop(solver):
        start_from_zero(dual)
        violation = solve(solver, TOLERANCE)
    is_decay = solver.transformation.kind == DECAY
    if is_decay and not problems.is_regression and has_vanished(dual) and not solver.stop[0]:
        # This is libsvm's own answer, so no doubt is left in it.
        violation = 0.0 if replay_libsvm(solver) < TOLERANCE else 1.0
    if math.isnan(dual.bias):
        start_from_zero(dual)
        survey(dual)
        violation = math.inf
    problems.bias[problem], problems.violation[problem] = dual.bias, violation
    rounding = single_noise(solver, dual.norm)
    for_labels = not (for_ranking or problems.is_regression)
    is_coarse = rounding <= PREDICTION_NOISE and abs(dual.bias) >= FINE_BIAS and not tighten
    problems.rounding[problem] = rounding if for_labels and is_coarse else 0.0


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
def fit_all(worker: Worker, problems: Problems, tighten: bool, for_ranking: bool) -> bool:
    """Fit each problem, or with `tighten` the doubtful ones again. False if none changes."""
    solver, planner, archive, doubts = (
        worker.solver,
        worker.planner,
        problems.archive,
        worker.predictor.is_doubtful,
    )
    point, ratio, is_new = planner.point, _cost_ratio(problems, planner.point), False
    corrects_sums = ratio > 0.0 and problems.summed_rows > 0 and not tighten
    solver.looks = True
    problems.matrix_key += 0 if ratio else problems.count
    for problem in range(problems.count):
        is_sound, is_doubtful, doubts[problem] = (
            problems.violation[problem] <= TOLERANCE,
            doubts[problem],
            0,
        )
        if solver.stop[0] == ABANDON or (tighten and not (is_doubtful and is_sound)):
            continue
        select_problem(solver, problems, problem, point)
        if not (ratio or tighten):
            solver.dual.depth[0] = UNTRIED
        solver.noise_limit = 0.0 if for_ranking else NOISE_SHARE * TOLERANCE
        start, holds = problems.starts[problem], ratio >= 1.0 and problems.peak[problem] < 1.0
        if corrects_sums:
            copy(solver.dual.beta, at(problems.earlier_beta, start), solver.dual.size)
        if not (tighten or holds or (ratio and follow_cost(solver.dual, ratio))):
            warm_start(solver, archive, planner, problem, start, ratio == 0.0)
        stays = holds and is_sound and point.epsilon == problems.last_epsilon
        if tighten or for_ranking or not stays:
            _fit(solver, problems, problem, tighten, for_ranking)
            is_new = True
        corrects_sums = corrects_sums and find_changes(problems, solver.dual, problem, ratio)
        problems.peak[problem] = archive_solution(archive, solver.dual, problem, start)
    if not corrects_sums:
        problems.summed_rows = 0
        for problem in range(problems.count):
            problems.sum_errors[problem] = problems.rounding[problem]
    return is_new


@inlined
def remember_point(worker: Worker, problems: Problems) -> None:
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
