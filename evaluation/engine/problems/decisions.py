"""The decision values of held-out rows.

A support vector's kernel values are computed once, and serve every problem that its class is in.
"""

from svmtune.evaluation.engine.geometry.base import fetch_rows, row_at_hand, use_columns
from svmtune.evaluation.engine.geometry.state import GROUP
from svmtune.evaluation.engine.geometry.transform import PREDICTION_UNIT, precise_values
from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import (
    absolute,
    load,
    maximum,
    minimum,
    repeat,
    true_lanes,
)
from svmtune.evaluation.engine.native.loops import add_rows, append_places, fill, round_up
from svmtune.evaluation.engine.native.pointers import at, vectors
from svmtune.evaluation.engine.native.structs import WIDTH, Ints
from svmtune.evaluation.engine.problems.state import Output, Predictor, Problems, Worker
from svmtune.evaluation.engine.problems.voting import elect
from svmtune.evaluation.engine.solver.state import ABANDON

# The cycles that it takes to compute a kernel value in double precision, and to use it once.
VALUE_EFFORT, SUM_EFFORT = 0.9, 0.15


@inlined
def _list_support(problems: Problems, predictor: Predictor, own: int) -> int:
    """List the rows of a class that are support vectors in any of its problems."""
    count, starts = 0, at(problems.rival_starts, own * problems.rivals)
    first_row = problems.class_starts[own]
    for first in vectors(0, problems.class_starts[own + 1] - first_row):
        sizes = repeat(0.0)
        for rival in range(problems.rivals):
            sizes = maximum(absolute(load(problems.beta, starts[rival] + first)), sizes)
        count = append_places(predictor.support, count, first_row + first, true_lanes(sizes > 0.0))
    return count


@compiled
def _add_support(
    worker: Worker, problems: Problems, own: int, rows: Ints, count: int, column: int, width: int
) -> None:
    solver, predictor, geometry = worker.solver, worker.predictor, worker.solver.geometry
    for index in range(count):
        if index & (GROUP - 1) == 0:
            fetch_rows(geometry, at(rows, index), count - index)
        source, target = (
            at(row_at_hand(geometry, rows[index]), column),
            at(predictor.values, index * width),
        )
        precise_values(solver.transformation, source, geometry.error_offset, target, width)
    solver.effort += VALUE_EFFORT * count * width
    for place in range(own * problems.rivals, (own + 1) * problems.rivals):
        beta, used = at(problems.beta, problems.rival_starts[place] - problems.class_starts[own]), 0
        for index in range(count):
            predictor.coefficients[used], predictor.starts[used] = beta[rows[index]], index * width
            used += beta[rows[index]] != 0.0
        sums = at(predictor.sums, problems.rival_problems[place] * width)
        add_rows(sums, width, predictor.values, predictor.starts, predictor.coefficients, used)
        solver.effort += SUM_EFFORT * used * width


@inlined
def _find_sums(worker: Worker, problems: Problems, column: int, width: int) -> None:
    predictor, problems.support = worker.predictor, 0
    use_columns(worker.solver.geometry, column, column + width)
    fill(predictor.sums, problems.count * width, 0.0)
    for own in range(problems.classes):
        count = _list_support(problems, predictor, own)
        problems.support += count
        for first in range(0, count, predictor.tile):
            if worker.solver.stop[0] == ABANDON:
                return
            rows, here = at(predictor.support, first), minimum(predictor.tile, count - first)
            _add_support(worker, problems, own, rows, here, column, width)


@compiled
def predict(
    worker: Worker, problems: Problems, column: int, rows: int, output: Output, place: int
) -> int:
    """Predict the rows from a column on, into the output from a place on.

    Returns how many of their labels are in doubt.
    """
    predictor, doubtful = worker.predictor, 0
    for done in range(0, rows, predictor.chunk):
        count = minimum(predictor.chunk, rows - done)
        width = round_up(count)
        _find_sums(worker, problems, column + done, width)
        for first in vectors(0, 0 if problems.is_regression else count):
            sums, labels = at(predictor.sums, first), at(output.labels, place + done + first)
            doubtful += elect(
                problems, predictor, sums, width, minimum(WIDTH, count - first), labels
            )
        decisions = at(output.decisions, (place + done) * output.width)
        for problem in range(problems.count if output.width else 0):
            for row in range(count):
                value = predictor.sums[problem * width + row] * PREDICTION_UNIT
                decisions[row * output.width + problem] = value + problems.bias[problem]
    return doubtful
