"""Find the winner of a vote among many classes, without the pairs that cannot change it.

Each class starts with all the votes that it could get. The leader then plays all its pairs, until
the leader is one that has played: no other can catch up with it. So a row costs a few dozen pairs
for each class, instead of half as many as there are classes. The last point's winner plays first.

Reference: Park and Fürnkranz, Efficient pairwise classification, ECML 2007.
"""

import numpy as np

from svmtune.evaluation.engine.geometry.base import fetch_rows, row_at_hand, use_columns
from svmtune.evaluation.engine.geometry.state import GROUP
from svmtune.evaluation.engine.geometry.transform import PREDICTION_UNIT, precise_values
from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import (
    Lanes,
    fma,
    lane_numbers,
    load,
    maximum,
    minimum,
    repeat,
    store,
    where,
)
from svmtune.evaluation.engine.native.loops import fill
from svmtune.evaluation.engine.native.pointers import at, vectors
from svmtune.evaluation.engine.native.structs import LINE, WIDTH, Ints
from svmtune.evaluation.engine.problems.state import Predictor, Problems, Worker
from svmtune.evaluation.engine.problems.voting import find_leaders, note_doubts


@inlined
def _compute_values(worker: Worker, column: int) -> None:
    """Every training row's kernel values with a vector of held-out rows."""
    solver, geometry, predictor = worker.solver, worker.solver.geometry, worker.predictor
    size, rows = geometry.training_columns, predictor.support
    use_columns(geometry, column, column + WIDTH)
    for first in vectors(0, size):
        store(rows, first, lane_numbers() + first)
    for row in range(size):
        if row & (GROUP - 1) == 0:
            fetch_rows(geometry, at(rows, row), GROUP)
        source, target = at(row_at_hand(geometry, row), column), at(predictor.values, row * WIDTH)
        coming = at(source, LINE * geometry.stride)
        precise_values(solver.transformation, source, geometry.error_offset, target, WIDTH, coming)


@inlined
def _class_sum(problems: Problems, predictor: Predictor, own: int, start: int) -> Lanes:
    beta, values = (
        at(problems.beta, start),
        at(predictor.values, problems.class_starts[own] * WIDTH),
    )
    even = odd = repeat(0.0)
    for pair in range((problems.class_sizes[own] + 1) >> 1):
        even = fma(load(values, 2 * pair * WIDTH), beta[2 * pair], even)
        odd = fma(load(values, (2 * pair + 1) * WIDTH), beta[2 * pair + 1], odd)
    return even + odd


@compiled
def _play(worker: Worker, problems: Problems, own: int, rows: int) -> None:
    predictor = worker.predictor
    votes, has_played = predictor.votes, predictor.has_played
    for rival in range(problems.rivals):
        other = rival + (rival >= own)
        if has_played[other]:
            continue
        problem = problems.rival_problems[own * problems.rivals + rival]
        a, b, start = minimum(own, other), maximum(own, other), problems.starts[problem]
        middle = start + problems.class_starts[a + 1] - problems.class_starts[a]
        sums = _class_sum(problems, predictor, a, start) + _class_sum(
            problems, predictor, b, middle
        )
        decision = fma(sums, PREDICTION_UNIT, problems.bias[problem])
        won = where(decision > 0.0, 1.0, 0.0)
        store(votes, a * WIDTH, load(votes, a * WIDTH) + (won - 1.0))
        store(votes, b * WIDTH, load(votes, b * WIDTH) - won)
        note_doubts(problems, predictor, problem, decision, rows, a * WIDTH, b * WIDTH)
    has_played[own] = True
    worker.solver.effort += 4.0 * worker.solver.geometry.training_columns


@compiled
def elect_among_contenders(
    worker: Worker, problems: Problems, column: int, rows: int, labels: Ints
) -> int:
    """Label up to a vector of rows. Returns how many of the labels may be in doubt."""
    predictor, length, doubtful, is_settled = worker.predictor, problems.classes * WIDTH, 0, False
    _compute_values(worker, column)
    fill(predictor.votes, length, np.float64(problems.rivals))
    fill(predictor.doubtful_wins, length, 0.0)
    fill(predictor.doubtful_losses, length, 0.0)
    fill(predictor.has_played, problems.classes, 0)
    guesses = at(problems.leaders, column - worker.solver.geometry.training_columns)
    for row in range(rows):
        if not predictor.has_played[guesses[row]]:
            _play(worker, problems, guesses[row], rows)
    while not is_settled:
        doubtful, is_settled = find_leaders(problems, predictor, rows, labels), True
        for row in range(rows):
            if not predictor.has_played[predictor.leaders[row]]:
                _play(worker, problems, predictor.leaders[row], rows)
                is_settled = False
    store(guesses, 0, load(predictor.leaders, 0))
    return doubtful
