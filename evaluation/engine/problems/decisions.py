"""The decision values of held-out rows.

A support vector's kernel values are computed once, and serve every problem that its class is in.
"""

from svmtune.evaluation.engine.geometry.base import fetch_rows, row_at_hand, use_columns
from svmtune.evaluation.engine.geometry.state import GROUP, Geometry
from svmtune.evaluation.engine.geometry.transform import (
    PREDICTION_UNIT,
    Rows,
    precise_values,
    single_values,
)
from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import (
    absolute,
    load,
    maximum,
    minimum,
    repeat,
    store,
    true_lanes,
)
from svmtune.evaluation.engine.native.loops import add_rows, append_places, fill, round_up
from svmtune.evaluation.engine.native.pointers import at, vectors
from svmtune.evaluation.engine.native.structs import WIDTH, Doubles, Ints
from svmtune.evaluation.engine.problems.contenders import elect_among_contenders
from svmtune.evaluation.engine.problems.state import Output, Predictor, Problems, Worker
from svmtune.evaluation.engine.problems.voting import count_votes, find_leaders
from svmtune.evaluation.engine.solver.single_sums import (
    ROWS_IN_SUM,
    SINGLE_EFFORT,
    add_group,
    carry_over,
)
from svmtune.evaluation.engine.solver.state import ABANDON

# From this many classes on, labels are found sooner without most decision values.
MANY_CLASSES = 64
# Base values are read this many rows ahead.
LEAD = 4
# The cycles that it takes to compute a kernel value in double precision, and to use it once.
VALUE_EFFORT, SUM_EFFORT = 0.9, 0.15


@inlined
def _list_support(
    problems: Problems, predictor: Predictor, beta: Doubles, own: int, rivals: int
) -> int:
    """List the rows of a class that have a coefficient against any of the listed rivals."""
    count, first_row = 0, problems.class_starts[own]
    for first in vectors(0, problems.class_starts[own + 1] - first_row):
        sizes = repeat(0.0)
        for rival in range(rivals):
            start = problems.rival_starts[predictor.rivals[rival]]
            sizes = maximum(absolute(load(beta, start + first)), sizes)
        count = append_places(predictor.support, count, first_row + first, true_lanes(sizes > 0.0))
    return count


@inlined
def _compute_values(
    worker: Worker, rows: Ints, count: int, column: int, width: int, in_single: bool
) -> None:
    solver, geometry = worker.solver, worker.solver.geometry
    for index in range(count):
        if index & (GROUP - 1) == 0:
            fetch_rows(geometry, at(rows, index), count - index)
        source = at(row_at_hand(geometry, rows[index]), column)
        coming = at(row_at_hand(geometry, rows[index + LEAD]), column)
        target = at(worker.predictor.values, index * width)
        worker.predictor.start_of[rows[index]] = index * width
        if in_single:
            single_values(solver.transformation, source, target, width, coming)
        else:
            precise_values(
                solver.transformation, source, geometry.error_offset, target, width, coming
            )
    solver.effort += VALUE_EFFORT * count * width


@inlined
def _four_rows(geometry: Geometry, rows: Ints, count: int, column: int) -> Rows:
    return (
        at(row_at_hand(geometry, rows[0]), column),
        at(row_at_hand(geometry, rows[minimum(1, count - 1)]), column),
        at(row_at_hand(geometry, rows[minimum(2, count - 1)]), column),
        at(row_at_hand(geometry, rows[minimum(3, count - 1)]), column),
    )


@inlined
def _add_directly(
    worker: Worker, by_row: Doubles, support: int, column: int, width: int, sums: Doubles
) -> None:
    """Kernel values that serve one problem need not be stored."""
    solver, geometry, moves = worker.solver, worker.solver.geometry, worker.solver.moves
    for top in range(0, support, ROWS_IN_SUM):
        if solver.stop[0] == ABANDON:
            return
        for index in range(top, minimum(top + ROWS_IN_SUM, support), GROUP):
            rows, left = at(worker.predictor.support, index), support - index
            fetch_rows(geometry, rows, left)
            later = minimum(GROUP, left - 1)
            sources = _four_rows(geometry, rows, left, column)
            coming = _four_rows(geometry, at(rows, later), left - later, column)
            add_group(
                solver,
                by_row,
                rows,
                left,
                sources,
                coming,
                moves.numbers,
                moves.all_vectors,
                width >> 3,
            )
        carry_over(moves.single_sums, sums, 0, width, 1.0 / PREDICTION_UNIT)
    solver.effort += SINGLE_EFFORT * support * width


@compiled
def _add_class(
    worker: Worker,
    problems: Problems,
    own: int,
    corrects: bool,
    column: int,
    width: int,
    sums: Doubles,
) -> None:
    predictor, beta, rivals = worker.predictor, problems.changes if corrects else problems.beta, 0
    in_single = True
    for rival in range(own * problems.rivals, (own + 1) * problems.rivals):
        in_single &= problems.rounding[problems.rival_problems[rival]] > 0.0
        predictor.rivals[rivals] = rival
        rivals += problems.has_changed[problems.rival_problems[rival]] if corrects else 1
    support = _list_support(problems, predictor, beta, own, rivals)
    problems.support += support
    if in_single and rivals == 1:
        rival = predictor.rivals[0]
        by_row = at(beta, problems.rival_starts[rival] - problems.class_starts[own])
        _add_directly(
            worker, by_row, support, column, width, at(sums, problems.rival_problems[rival] * width)
        )
        return
    for first in range(0, support, predictor.tile):
        if worker.solver.stop[0] == ABANDON:
            return
        rows, count = at(predictor.support, first), minimum(predictor.tile, support - first)
        _compute_values(worker, rows, count, column, width, in_single)
        for number in range(rivals):
            rival, used = predictor.rivals[number], 0
            by_row = at(beta, problems.rival_starts[rival] - problems.class_starts[own])
            for index in range(count):
                predictor.listed[used] = rows[index]
                used += by_row[rows[index]] != 0.0
            own_sums = at(sums, problems.rival_problems[rival] * width)
            add_rows(
                own_sums,
                width,
                predictor.values,
                predictor.start_of,
                by_row,
                predictor.listed,
                used,
            )
            worker.solver.effort += SUM_EFFORT * used * width


@inlined
def _find_sums(
    worker: Worker, problems: Problems, corrects: bool, column: int, width: int
) -> Doubles:
    sums, problems.support = worker.predictor.sums, 0
    if problems.keeps_sums:
        sums = at(
            problems.sums, (column - worker.solver.geometry.training_columns) * problems.count
        )
    if not corrects:
        fill(sums, problems.count * width, 0.0)
    for problem in range(problems.count if corrects else 0):
        if problems.scales[problem] != 1.0:
            for first in vectors(problem * width, (problem + 1) * width):
                store(sums, first, load(sums, first) * problems.scales[problem])
    use_columns(worker.solver.geometry, column, column + width)
    for own in range(problems.classes):
        _add_class(worker, problems, own, corrects, column, width, sums)
    return sums


@inlined
def sums_all(problems: Problems, output: Output) -> bool:
    return output.width > 0 or problems.classes < MANY_CLASSES


@compiled
def predict(
    worker: Worker,
    problems: Problems,
    corrects: bool,
    column: int,
    rows: int,
    output: Output,
    place: int,
) -> int:
    """Predict the rows from a column on, into the output from a place on.

    Returns how many of their labels are in doubt.
    """
    predictor, doubtful = worker.predictor, 0
    if not sums_all(problems, output):
        for done in vectors(0, rows):
            if worker.solver.stop[0] != ABANDON:
                labels, count = at(output.labels, place + done), minimum(WIDTH, rows - done)
                doubtful += elect_among_contenders(worker, problems, column + done, count, labels)
        return doubtful
    for done in range(0, rows, predictor.chunk):
        count = minimum(predictor.chunk, rows - done)
        width = round_up(count)
        sums = _find_sums(worker, problems, corrects, column + done, width)
        if not problems.is_regression:
            count_votes(problems, predictor, sums, count)
            doubtful += find_leaders(problems, predictor, count, at(output.labels, place + done))
        decisions = at(output.decisions, (place + done) * output.width)
        for problem in range(problems.count if output.width else 0):
            for row in range(count):
                value = sums[problem * width + row] * PREDICTION_UNIT
                decisions[row * output.width + problem] = value + problems.bias[problem]
    return doubtful
