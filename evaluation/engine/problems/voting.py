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
def _note_doubts(predictor: Predictor, decision: Lanes, is_close: Lanes, a: int, b: int) -> None:
    for_a, for_b = is_close & (decision > 0.0), is_close & (decision <= 0.0)
    _count_in(predictor.doubtful_wins, a, for_a)
    _count_in(predictor.doubtful_losses, b, for_a)
    _count_in(predictor.doubtful_wins, b, for_b)
    _count_in(predictor.doubtful_losses, a, for_b)


@inlined
def _count_votes(problems: Problems, predictor: Predictor, sums: Doubles, rows: int) -> None:
    votes, width = predictor.votes, round_up(rows)
    for own in range(problems.classes):
        # A class starts with the votes of all pairs that it comes second in.
        fill(at(votes, own * width), width, np.float64(own))
    fill(predictor.doubtful_wins, problems.classes * width, 0.0)
    fill(predictor.doubtful_losses, problems.classes * width, 0.0)
    for problem in range(problems.count):
        a, b = problems.first_class[problem] * width, problems.second_class[problem] * width
        own_sums, bias, violation = (
            at(sums, problem * width),
            problems.bias[problem],
            problems.violation[problem],
        )
        for first in vectors(0, width):
            decision = fma(load(own_sums, first), PREDICTION_UNIT, bias)
            won = where(decision > 0.0, 1.0, 0.0)
            store(votes, a + first, load(votes, a + first) + won)
            store(votes, b + first, load(votes, b + first) - won)
            is_close = absolute(decision) < violation
            if true_lanes(is_close) and true_lanes(is_close & (lane_numbers() < rows - first)):
                predictor.is_doubtful[problem] = True
                _note_doubts(predictor, decision, is_close, a + first, b + first)


@compiled
def elect(problems: Problems, predictor: Predictor, sums: Doubles, rows: int, labels: Ints) -> int:
    """Label some rows. Returns how many of the labels are in doubt."""
    _count_votes(problems, predictor, sums, rows)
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
            most, winner = maximum(count, most), where(leads, problems.labels[own], winner)
        store(predictor.winners, first, winner)
        doubtful += count_true(
            true_lanes((rival >= surely) & (doubts > 0.0) & (lane_numbers() < rows - first))
        )
    for row in range(rows):
        labels[row] = predictor.winners[row]
    return doubtful
