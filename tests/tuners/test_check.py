"""The checks, tried on tuners that are broken on purpose."""

import random
import threading
from contextlib import suppress

import numpy as np
import pytest

from svmtune.tuners import SearchOver, Tuner, TunerCheckError, check_tuner, run_checks


def uniform(space, count, rng):
    return rng.uniform(space.low, space.high, (count, len(space.low)))


class Climber(Tuner):
    sign = 1

    def search(self, score, space, budget, rng):
        best, record = space.default, self.sign * score(space.default)
        for _ in range(budget - 1):
            step = rng.normal(0, (space.high - space.low) / 8)
            point = np.clip(best + step, space.low, space.high)
            if (value := self.sign * score(point)) >= record:
                best, record = point, value


class Minimises(Climber):
    sign = -1


class ReturnsTheWorst(Tuner):
    def search(self, score, space, budget, rng):
        points = uniform(space, budget, rng)
        return points[score(points).argmin()]


class Idle(Tuner):
    def search(self, score, space, budget, rng):
        pass


class IgnoresTheBudget(Tuner):
    def search(self, score, space, budget, rng):
        score(uniform(space, 10, rng))


class NeedsTenPoints(Tuner):
    def search(self, score, space, budget, rng):
        score(uniform(space, budget, rng)[9])
        score(uniform(space, budget, rng))


class NeverStops(Tuner):
    def search(self, score, space, budget, rng):
        while True:
            with suppress(SearchOver):
                score(uniform(space, 7, rng))


class OwnBounds(Tuner):
    def search(self, score, space, budget, rng):
        score(rng.random((budget, len(space.low))))


class Unseeded(Tuner):
    def search(self, score, space, budget, rng):
        score(uniform(space, budget, np.random.default_rng()))


class SeedsTheGlobalGenerator(Tuner):
    def search(self, score, space, budget, rng):
        np.random.seed(rng.integers(99))  # noqa: NPY002
        score(uniform(space, budget, np.random))


class Remembers(Tuner):
    searches = 0

    def search(self, score, space, budget, rng):
        self.searches += 1
        score(uniform(space, budget + self.searches, rng)[::-1])


class DividesByTheRange(Tuner):
    def search(self, score, space, budget, rng):
        points = uniform(space, 10, rng)
        scores = score(points)
        with np.errstate(invalid="ignore"):
            weights = (scores - scores.min()) / np.ptp(scores)
        score(np.clip(weights @ points / weights.sum(), space.low, space.high))
        score(uniform(space, budget, rng))


class SortsPairs(Tuner):
    def search(self, score, space, budget, rng):
        sorted((score(point), point) for point in uniform(space, budget, rng))


class Roulette(Tuner):
    def search(self, score, space, budget, rng):
        points = uniform(space, budget, rng)
        scores = score(points)
        weights = scores + max(1, -2 * np.median(scores))
        rng.choice(points, p=weights / weights.sum())


class Softmax(Tuner):
    def search(self, score, space, budget, rng):
        points = uniform(space, budget, rng)
        weights = np.exp(score(points))
        if not weights.any():
            raise ZeroDivisionError


class TwoAxesOnly(Tuner):
    def search(self, score, space, budget, rng):
        score(rng.uniform(space.low[:2], space.high[:2], (budget, 2)))


class HoldsALock(Climber):
    def __init__(self):
        self.lock = threading.Lock()


@pytest.mark.parametrize(
    ("tuner", "check", "advice"),
    [
        (Minimises, "direction", "-score(point)"),
        (ReturnsTheWorst, "direction", "argmax"),
        (Idle, "runs", "must call score"),
        (IgnoresTheBudget, "budget", "spent 10 of 101"),
        (NeedsTenPoints, "budget", "budget of 1, but raised IndexError"),
        (NeverStops, "runs", "after SearchOver"),
        (OwnBounds, "bounds", "np.clip"),
        (Unseeded, "seeding", "same seed gave different points"),
        (SeedsTheGlobalGenerator, "seeding", "global"),
        (Remembers, "seeding", "no state"),
        (DividesByTheRange, "constant scores", "NaN"),
        (Roulette, "undefined scores", "test_check.py, line"),
        (Softmax, "losses", "size 1e12"),
        (TwoAxesOnly, "dimensions", "len(space.low)"),
        (HoldsALock, "pickling", "inside `search`"),
    ],
)
def test_each_fault_fails_its_own_check_alone_with_advice(tuner, check, advice):
    (failed,) = [outcome for outcome in run_checks(tuner) if not outcome.passed]
    assert failed.name == check
    assert advice in failed.problem


def test_check_tuner_raises_with_every_problem():
    with pytest.raises(TunerCheckError, match=r"(?s)SortsPairs failed .*- ties: .*- constant sc"):
        check_tuner(SortsPairs())


def test_sound_tuners_pass():
    class StopsOnPurpose(IgnoresTheBudget):
        stops_early = True

    for tuner in (Climber(), StopsOnPurpose, "grid(C=[1, 10], gamma=[0.1, 1])"):
        assert [check.problem for check in run_checks(tuner)] == [None] * 11


def test_checking_restores_the_global_generators():
    def state():
        return random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002

    before = state()
    run_checks(SeedsTheGlobalGenerator)
    assert state() == before
