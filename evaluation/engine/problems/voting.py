"""One-against-one voting, as in libsvm, and the labels that the solver's tolerance leaves open."""

import numpy as np

from svmtune.evaluation.engine.geometry.transform import PREDICTION_UNIT
from svmtune.evaluation.engine.native.compiler import compiled, inlined
from svmtune.evaluation.engine.native.lanes import (
    Lanes,
    absolute,
    count_true,
    fma,
    load,
    maximum,
    repeat,
    store,
    true_lanes,
    where,
)
from svmtune.evaluation.engine.native.loops import fill
from svmtune.evaluation.engine.native.pointers import vectors
from svmtune.evaluation.engine.native.structs import WIDTH, Doubles, Ints
from svmtune.evaluation.engine.problems.state import Predictor, Problems


@inlined
def _count_in(counts: Doubles, place: int, mask: Lanes) -> None:
    store(counts, place, load(counts, place) + where(mask, 1.0, 0.0))


@compiled
def elect(
    problems: Problems, predictor: Predictor, sums: Doubles, width: int, rows: int, labels: Ints
) -> int:
    """Label up to 8 rows. Returns how many of the labels are in doubt."""
    votes, wins, losses = predictor.votes, predictor.doubtful_wins, predictor.doubtful_losses
    end, real_lanes, doubtful_lanes, problem = problems.classes * WIDTH, (1 << rows) - 1, 0, 0
    fill(votes, end, 0.0)
    fill(wins, end, 0.0)
    fill(losses, end, 0.0)
    for a in vectors(0, end):
        own = load(votes, a)
        for b in vectors(a + WIDTH, end):
            decision = fma(load(sums, problem * width), PREDICTION_UNIT, problems.bias[problem])
            won = where(decision > 0.0, 1.0, 0.0)
            own += won
            store(votes, b, load(votes, b) + (1.0 - won))
            is_close = absolute(decision) < problems.violation[problem]
            if true_lanes(is_close) & real_lanes:
                predictor.is_doubtful[problem] = True
                doubtful_lanes |= true_lanes(is_close)
                for_a, for_b = is_close & (decision > 0.0), is_close & (decision <= 0.0)
                _count_in(wins, a, for_a)
                _count_in(losses, b, for_a)
                _count_in(wins, b, for_b)
                _count_in(losses, a, for_b)
            problem += 1
        store(votes, a, own)
    most = surely = rival = winner_at_most = repeat(-1.0)
    winner = repeat(np.int32(0))
    for own_class in range(problems.classes):
        count = load(votes, own_class * WIDTH)
        at_most, leads = count + load(losses, own_class * WIDTH), count > most
        rival = maximum(rival, where(leads, winner_at_most, at_most))
        winner_at_most = where(leads, at_most, winner_at_most)
        surely = where(leads, count - load(wins, own_class * WIDTH), surely)
        most, winner = maximum(count, most), where(leads, problems.labels[own_class], winner)
    store(predictor.winners, 0, winner)
    for lane in range(rows):
        labels[lane] = predictor.winners[lane]
    return count_true(true_lanes(rival >= surely) & doubtful_lanes & real_lanes)
