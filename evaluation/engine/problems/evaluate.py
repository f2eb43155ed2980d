"""Fit and predict a batch of points on a fold: the compiled engine's top level."""

import math

from svmtune.evaluation.engine.geometry.base import fetch_all_rows, set_factors
from svmtune.evaluation.engine.geometry.state import Geometry
from svmtune.evaluation.engine.geometry.transform import set_parameters
from svmtune.evaluation.engine.native.compiler import inlined
from svmtune.evaluation.engine.native.loops import round_up
from svmtune.evaluation.engine.native.pointers import at, found_at
from svmtune.evaluation.engine.problems.decisions import predict, sums_all
from svmtune.evaluation.engine.problems.fits import fit_all, remember_point
from svmtune.evaluation.engine.problems.state import Batch, Output, Problems, Worker
from svmtune.evaluation.engine.starts.neighbours import place_point

# Where the tolerance leaves more than this share of the labels in doubt, the score could depend on
# the start, and so on the tuner. Such fits are solved more tightly.
DOUBTFUL_SHARE = 0.005


@inlined
def _go_to_point(worker: Worker, batch: Batch, number: int) -> None:
    solver, planner, point = worker.solver, worker.planner, worker.planner.point
    numbers, factors = at(batch.numbers, 4 * number), at(batch.factors, 2 * number)
    point.C, point.gamma, point.epsilon = numbers[0], numbers[1], numbers[3]
    point.degree, point.factors_key = math.floor(numbers[2]), factors[0]
    set_parameters(solver.transformation, point.gamma, point.degree)
    set_factors(solver.geometry, found_at(factors[1], numbers), point.factors_key, point.gamma)
    place_point(point, solver.geometry.spread)
    planner.general.count = planner.separable.count = -1


@inlined
def _copy_output(output: Output, first: int, rows: int, source: int, target: int) -> None:
    source, target = source * output.rows + first, target * output.rows + first
    for row in range(rows if output.rows else 0):
        output.labels[target + row] = output.labels[source + row]
    for value in range(rows * output.width if output.rows else 0):
        output.decisions[target * output.width + value] = output.decisions[
            source * output.width + value
        ]


@inlined
def _predict_point(
    worker: Worker, batch: Batch, problems: Problems, number: int, may_tighten: bool
) -> None:
    solver, validation, test, rows = (
        worker.solver,
        batch.validation,
        batch.test,
        problems.validation_rows,
    )
    column, place = (
        solver.geometry.training_columns,
        number * validation.rows + problems.first_validation,
    )
    summed = problems.summed_rows
    doubtful = predict(worker, problems, summed > 0, column, rows, validation, place)
    if may_tighten and doubtful > DOUBTFUL_SHARE * rows and not solver.stop[0]:
        fit_all(worker, problems, True, False)
        predict(worker, problems, False, column, rows, validation, place)
        summed = 0
    problems.summed_rows = rows + problems.test_rows * (test.rows > 0)
    problems.summed_rows *= problems.keeps_sums and sums_all(problems, validation)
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
    solver, validation = worker.solver, batch.validation
    solver.geometry, for_ranking = geometry, validation.width > 0 and not problems.is_regression
    for turn in range(first, last):
        number, is_new = batch.order[turn], False
        _go_to_point(worker, batch, number)
        if not is_solved:
            # Column factors make a matrix for one fit, which needs only its support vectors' rows.
            if not geometry.factors_key or 3 * problems.support >= geometry.training_columns:
                fetch_all_rows(geometry, solver.stop)
            is_new = fit_all(worker, problems, False, for_ranking)
        if is_new or turn == first:
            _predict_point(worker, batch, problems, number, is_new)
        else:
            earlier = batch.order[turn - 1]
            _copy_output(
                validation, problems.first_validation, problems.validation_rows, earlier, number
            )
            _copy_output(batch.test, problems.first_test, problems.test_rows, earlier, number)
        if not is_solved:
            remember_point(worker, problems)
        if solver.stop[0]:
            return
