"""Predict held-out rows by one-against-one voting, as libsvm does.

A support vector's kernel values are computed once and serve every pair that its class is in.
"""

import numpy as np

from svmtune.evaluation.engine.distances import fetch_rows, fetched_row
from svmtune.evaluation.engine.kernel import PREDICTION_UNIT, kernel_of, precise_kernel
from svmtune.evaluation.engine.lanes import (
    WIDTH,
    count_true,
    first_true,
    fma,
    load,
    maximum,
    repeat,
    store,
    true_lanes,
    where,
)
from svmtune.evaluation.engine.native import Doubles, Ints, at, compiled, inlined
from svmtune.evaluation.engine.state import GROUP, VOTERS, Geometry, Split, Work


@inlined
def pair_number(classes: int, first: int, second: int) -> int:
    return first * (2 * classes - first - 3) // 2 + second - 1


@inlined
def _list_support(split: Split, work: Work, own: int) -> int:
    """List the rows of a class that are support vectors against any other class."""
    count, starts = 0, at(split.pair_starts, own * split.classes)
    for first in range(0, split.class_sizes[own], WIDTH):
        lanes = 0
        for other in range(split.classes):
            if other != own:
                beta = load(split.beta, starts[other] + first)
                lanes |= true_lanes((beta > 0.0) | (beta < 0.0))
        while lanes:
            work.listed[count] = split.class_starts[own] + first + first_true(lanes)
            lanes &= lanes - 1
            count += 1
    return count


@inlined
def _add_voters(
    geometry: Geometry,
    split: Split,
    work: Work,
    own: int,
    rows: Ints,
    count: int,
    column: int,
    width: int,
) -> None:
    kernel, values = kernel_of(geometry, work), work.voter_values
    error_offset = geometry.columns - geometry.training_columns
    for index in range(count):
        if index % GROUP == 0:
            fetch_rows(
                geometry, work, at(rows, index), min(GROUP, count - index), column, column + width
            )
        row = fetched_row(geometry, work, index % GROUP)
        for first in range(0, width, WIDTH):
            value = precise_kernel(kernel, row, column + first, error_offset)
            store(values, first * VOTERS + index * WIDTH, value)
    for other in range(split.classes):
        if other == own:
            continue
        beta = at(
            split.beta, split.pair_starts[own * split.classes + other] - split.class_starts[own]
        )
        pair = pair_number(split.classes, min(own, other), max(own, other))
        decisions, coefficients = at(work.decisions, pair * width), work.voter_beta
        for index in range(count):
            coefficients[index] = beta[rows[index]]
        coefficients[count] = 0.0
        for first in range(0, width, WIDTH):
            tile = at(values, first * VOTERS)
            even, odd = load(decisions, first), repeat(0.0)
            for index in range(0, count, 2):
                even = fma(load(tile, index * WIDTH), coefficients[index], even)
                odd = fma(
                    load(tile, min(index + 1, count - 1) * WIDTH), coefficients[index + 1], odd
                )
            store(decisions, first, even + odd)


@inlined
def _decide(geometry: Geometry, split: Split, work: Work, column: int, width: int) -> None:
    for first in range(0, split.pairs * width, WIDTH):
        store(work.decisions, first, 0.0)
    for own in range(split.classes):
        count = _list_support(split, work, own)
        for first in range(0, count, VOTERS):
            if work.stop[0]:
                return
            rows = at(work.listed, first)
            _add_voters(geometry, split, work, own, rows, min(VOTERS, count - first), column, width)


@inlined
def _add_to(counts: Doubles, place: int, mask: Doubles) -> None:
    store(counts, place, load(counts, place) + where(mask, np.float32(1), np.float32(0)))


@inlined
def _elect(split: Split, work: Work, first: int, width: int, real: int, labels: Ints) -> int:
    """Label 16 rows. Returns how many of them the solver's tolerance leaves in doubt."""
    votes, shaky_wins, shaky_losses = work.votes, work.shaky_wins, work.shaky_losses
    for place in range(0, split.classes * WIDTH, WIDTH):
        store(votes, place, 0.0)
        store(shaky_wins, place, 0.0)
        store(shaky_losses, place, 0.0)
    pair, shaky_lanes, real_lanes = 0, 0, (1 << real) - 1
    for a in range(0, split.classes * WIDTH, WIDTH):
        for b in range(a + WIDTH, split.classes * WIDTH, WIDTH):
            decision = fma(
                load(work.decisions, pair * width + first), PREDICTION_UNIT, split.bias[pair]
            )
            store(work.decisions, pair * width + first, decision)
            for_a, for_b = decision > 0.0, decision <= 0.0
            _add_to(votes, a, for_a)
            _add_to(votes, b, for_b)
            is_close = maximum(decision, 0.0 - decision) < split.violation[pair]
            if true_lanes(is_close) & real_lanes:
                work.is_close[pair] = 1
                shaky_lanes |= true_lanes(is_close)
                _add_to(shaky_wins, a, is_close & for_a)
                _add_to(shaky_losses, b, is_close & for_a)
                _add_to(shaky_wins, b, is_close & for_b)
                _add_to(shaky_losses, a, is_close & for_b)
            pair += 1
    most = surely = rival = repeat(np.float32(-1))
    winner_at_most, winner = most, repeat(np.int32(0))
    for own in range(split.classes):
        count = load(votes, own * WIDTH)
        at_most, leads = count + load(shaky_losses, own * WIDTH), count > most
        rival = maximum(rival, where(leads, winner_at_most, at_most))
        winner_at_most = where(leads, at_most, winner_at_most)
        surely = where(leads, count - load(shaky_wins, own * WIDTH), surely)
        most, winner = maximum(count, most), where(leads, split.labels[own], winner)
    store(work.voters, 0, winner)
    for lane in range(real):
        labels[lane] = work.voters[lane]
    return count_true(true_lanes(rival >= surely) & shaky_lanes & real_lanes)


@compiled
def predict(
    geometry: Geometry,
    split: Split,
    work: Work,
    column: int,
    rows: int,
    labels: Ints,
    decisions: Doubles,
    decision_width: int,
) -> int:
    """Label the held-out rows from this column on. Returns how many labels are in doubt."""
    doubtful = 0
    for done in range(0, rows, work.chunk):
        count = min(work.chunk, rows - done)
        width = count + -count % WIDTH
        _decide(geometry, split, work, column + done, width)
        for first in range(0, count, WIDTH):
            doubtful += _elect(
                split, work, first, width, min(WIDTH, count - first), at(labels, done + first)
            )
        for pair in range(split.pairs if decision_width else 0):
            for row in range(count):
                decisions[(done + row) * decision_width + pair] = work.decisions[pair * width + row]
    return doubtful
