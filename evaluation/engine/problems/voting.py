"""One-against-one voting, as in libsvm, and the labels that the solver's tolerance leaves open."""

import numpy as np

from svmtune.evaluation.engine.geometry.transform import PREDICTION_UNIT
from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import (
    Lanes,
    absolute,
    count_true,
    fma,
    lane_numbers,
    load,
    maximum,
    repeat,
    store,
    true_lanes,
    where,
)
from svmtune.evaluation.engine.native.loops import fill, round_up
from svmtune.evaluation.engine.native.pointers import at, vectors
from svmtune.evaluation.engine.native.structs import Doubles, Ints
from svmtune.evaluation.engine.problems.state import Predictor, Problems


@inlined
def _count_in(counts: Doubles, place: int, mask: Lanes) -> None:
    store(counts, place, load(counts, place) + where(mask, 1.0, 0.0))


@inlined
def note_doubts(
    problems: Problems,
    predictor: Predictor,
    problem: int,
    decision: Lanes,
    rows: int,
    a: int,
    b: int,
) -> None:
    """Count the votes of the first rows that are too close to call, for the classes at a and b."""
    is_close = absolute(decision) < maximum(problems.violation[problem], problems.rounding[problem])
    if true_lanes(is_close) and true_lanes(is_close & (lane_numbers() < rows)):
        predictor.is_doubtful[problem] = True
        for_a, for_b = is_close & (decision > 0.0), is_close & (decision <= 0.0)
        _count_in(predictor.doubtful_wins, a, for_a)
        _count_in(predictor.doubtful_losses, b, for_a)
        _count_in(predictor.doubtful_wins, b, for_b)
        _count_in(predictor.doubtful_losses, a, for_b)


@compiled
def count_votes(problems: Problems, predictor: Predictor, sums: Doubles, rows: int) -> None:
    votes, width = predictor.votes, round_up(rows)
    for own in range(problems.classes):
        # A class starts with the votes of all pairs that it comes second in.
        fill(at(votes, own * width), width, np.float64(own))
    fill(predictor.doubtful_wins, problems.classes * width, 0.0)
    fill(predictor.doubtful_losses, problems.classes * width, 0.0)
    for problem in range(problems.count):
        a, b = problems.first_class[problem] * width, problems.second_class[problem] * width
        own_sums, bias = at(sums, problem * width), problems.bias[problem]
        for first in vectors(0, width):
            decision = fma(load(own_sums, first), PREDICTION_UNIT, bias)
            won = where(decision > 0.0, 1.0, 0.0)
            store(votes, a + first, load(votes, a + first) + won)
            store(votes, b + first, load(votes, b + first) - won)
            note_doubts(problems, predictor, problem, decision, rows - first, a + first, b + first)


@compiled
def find_leaders(problems: Problems, predictor: Predictor, rows: int, labels: Ints) -> int:
    """Label rows by their votes. Returns how many of the labels are in doubt."""
    doubtful = 0
    for first in vectors(0, rows):
        most = surely = rival = winner_at_most = repeat(-1.0)
        winner, doubts = repeat(np.int32(0)), repeat(0.0)
        for own in range(problems.classes):
            place = own * round_up(rows) + first
            count, wins = load(predictor.votes, place), load(predictor.doubtful_wins, place)
            at_most, leads = count + load(predictor.doubtful_losses, place), count > most
            rival = maximum(rival, where(leads, winner_at_most, at_most))
            winner_at_most = where(leads, at_most, winner_at_most)
            surely, doubts = where(leads, count - wins, surely), doubts + wins
            most, winner = maximum(count, most), where(leads, own, winner)
        store(predictor.leaders, first, winner)
        doubtful += count_true(
            true_lanes((rival >= surely) & (doubts > 0.0) & (lane_numbers() < rows - first))
        )
    for row in range(rows):
        labels[row] = problems.labels[predictor.leaders[row]]
    return doubtful
