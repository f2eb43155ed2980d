from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pytest

import svmtune.tuners.search
from svmtune.tuners import SearchOver, Space


def passing(*calls, choice=None):
    """A tuner that makes these calls, and keeps the answers."""

    def tuner(score, *_):
        for points in calls:
            tuner.answers.append(score(points))
        return choice

    tuner.answers = []
    return tuner


def first_axis(points):
    return points[:, 0]


def constant(points):
    return np.zeros(len(points))


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(svmtune.tuners.search, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def test_a_point_gives_a_float_and_a_batch_an_array(search):
    tuner = passing([5, -5], [[5, -4]], [[5, -6], [6, -6]], np.empty((0, 2)))
    result = search(tuner)
    assert type(tuner.answers[0]) is float
    assert [np.asarray(answer).tolist() for answer in tuner.answers] == [-1, [-4], [0, -1], []]
    assert result.batch_sizes.tolist() == [1, 1, 2]
    assert (result.best_point.tolist(), result.best_score) == ([5, -6], 0)


def test_a_repeated_point_counts_but_is_answered_from_memory(search):
    seen = []

    def objective(points):
        seen.extend(points.tolist())
        return first_axis(points)

    result = search(passing([[1, 0], [2, 0], [1, 0]], [2, -0.0]), objective=objective)
    assert seen == [[1, 0], [2, 0]]
    assert result.scores.tolist() == [1, 2, 1, 2]
    assert result.best == 1


def test_a_call_that_just_fits_returns_and_the_next_raises(search):
    tuner = passing([[1, 0], [2, 0]], [1, 0])
    assert search(tuner, 2).evaluations == 2
    assert len(tuner.answers) == 1


def test_a_call_past_the_budget_records_what_fits_despite_except_exception(search):
    def tuner(score, *_):
        with suppress(Exception):
            score([[1, 0], [2, 0], [99, 0]])
        pytest.fail("SearchOver was swallowed")

    result = search(tuner, 2)
    assert (result.points[:, 0].tolist(), result.clipped, result.timed_out) == ([1, 2], 0, False)


def test_a_tuner_may_catch_the_end_and_then_choose(search):
    def tuner(score, *_):
        with suppress(SearchOver):
            score([[5, -6], [2, 0], [3, 0]])
        return [2, 0]

    result = search(tuner, 2)
    assert (result.best, result.leaders.tolist()) == (1, [0])


def test_points_are_clipped_counted_and_rounded(search):
    space = Space(("a", "k"), (0, 1), (1, 5), integer=(False, True))
    mine = np.array([[2, 2.4], [0.5, 5.3], [0.5, np.inf]])
    result = search(passing(mine, [-1, 2.6], choice=[2, 2.4]), space=space)
    assert result.points.tolist() == [[1, 2], [0.5, 5], [0.5, 5], [0, 3]]
    assert (result.clipped, result.best) == (3, 0)
    assert mine[0].tolist() == [2, 2.4]


def test_changing_an_array_afterwards_leaves_the_history_alone(search):
    def tuner(score, *_):
        points = np.ones((1, 2))
        score(points)[:] = 9
        points += 1

    result = search(tuner, objective=first_axis)
    assert (result.points.tolist(), result.scores.tolist()) == ([[1, 1]], [1])


@pytest.mark.parametrize("size", [1, -1e-18, -1e-9, -1e12])
def test_float_noise_does_not_break_a_tie_and_a_small_gain_does(search, size):
    scores = size * np.array([0.1 + 0.2, 0.3, 0.3 + 1e-9])
    result = search(passing([[2, 0], [1, 0], [3, 0]]), objective=lambda _: scores)
    assert result.scores[0] == result.scores[1] != result.scores[2]
    assert result.best == (2 if size > 0 else 1)


def test_noise_around_zero_is_a_tie_among_ordinary_scores(search):
    scores = [0.1 + 0.2 - 0.3, 0, -0.2, -0.3]
    assert (
        search(passing(np.arange(8)[::-1].reshape(4, 2) - 4), objective=lambda _: scores).best == 1
    )


@pytest.mark.parametrize("seed", range(5))
def test_ties_go_to_the_smallest_c_then_gamma_in_any_order(search, seed):
    points = np.random.default_rng(seed).permutation([[0, -9, 2], [0, 1, 1], [1, 0, 1], [0, 2, 1]])
    space = Space(("mask", "log2_gamma", "log2_C"), (0, -15, -2), (1, 3, 15))
    assert search(passing(points), objective=constant, space=space).best_point.tolist() == [1, 0, 1]


def test_each_leader_is_the_result_of_the_search_cut_there(search):
    points = np.random.default_rng(0).integers(-2, 3, (60, 2))

    def steps(points):
        return np.abs(points.sum(axis=1)) // 2

    leaders = search(passing(points), objective=steps).leaders
    for cut in range(1, 61):
        keys = [(-steps(points)[at], *points[at], at) for at in range(cut)]
        assert leaders[leaders < cut][-1] == min(keys)[-1]


def test_an_undefined_score_is_finite_lowest_and_never_wins(search):
    tuner = passing([[0, 0], [1, 0], [2, 0], [3, 0]], choice=[0, 0])
    result = search(tuner, objective=lambda _: [np.nan, np.inf, -1e300, -1e9])
    (seen,) = tuner.answers
    assert np.isfinite(seen).all()
    assert seen[0] == seen[1] < seen[2] < seen[3]
    assert np.isnan(result.scores[:2]).all()
    assert (result.best, result.leaders.tolist()) == (3, [2, 3])


@pytest.mark.parametrize(
    ("tuner", "message"),
    [
        (passing([np.nan, 0]), "NaN"),
        (passing([[0, 0], [0, np.nan]]), "NaN"),
        (passing([1, 2, 3]), r"shape \(3,\)"),
        (passing(np.zeros((2, 5))), r"shape \(2, 5\)"),
        (passing(1.0), r"shape \(\)"),
        (passing({"C": 1}), "log2_C, log2_gamma"),
        (passing(), "scored no point"),
        (passing([0, 0], choice=[1, 1]), "not a point that it scored"),
        (passing([0, 0], choice=0.93), "not a point that it scored"),
    ],
)
def test_a_tuners_mistake_is_an_error_that_names_it(search, tuner, message):
    with pytest.raises(ValueError, match=f"Tuner mine .*{message}"):
        search(tuner, name="mine")


@pytest.mark.parametrize("error", [MemoryError, KeyboardInterrupt])
def test_an_error_in_the_objective_survives_a_tuner_that_swallows_it(search, error):
    def objective(points):
        if points[0, 0]:
            raise error
        return [1]

    def tuner(score, *_):
        for point in ([0, 0], [1, 0], [0, 1]):
            with suppress(error):
                score(point)

    with pytest.raises(error):
        search(tuner, objective=objective)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": 0}, "budget"),
        ({"budget": 2.5}, "budget"),
        ({"time_limit": 0}, "time limit"),
        ({"objective": lambda _: 1.0}, "1 scores for 100 points"),
        ({"objective": lambda points: constant(points) * np.nan}, "undefined at every point"),
    ],
)
def test_a_search_that_cannot_give_a_result_says_why(search, options, message):
    with pytest.raises(ValueError, match=message):
        search("random", **options)


def test_the_time_limit_cuts_a_batch_of_a_plain_function(search, clock):
    def slow(points):
        clock.now += len(points)
        return first_axis(points)

    result = search("random", objective=slow, time_limit=2.5)
    assert (result.evaluations, result.timed_out) == (3, True)


def test_the_time_limit_keeps_just_the_points_that_the_objective_finished(search, clock):
    clock.now = 10
    objective = SimpleNamespace(until=lambda points, end: (points[:, 0] + end, points[:, 0] > 1))
    result = search(passing([[-9, 0], [2, 0], [1, 0], [99, 0]]), objective=objective, time_limit=5)
    assert (result.scores.tolist(), result.clipped, result.timed_out) == ([17, 30], 1, True)
    with pytest.raises(TimeoutError, match="before tuner"):
        search(passing([0, 0]), objective=objective, time_limit=5)


def test_the_time_limit_ends_a_tuner_that_only_repeats_itself(search, clock):
    def tuner(score, *_):
        while True:
            score([0, 0])
            clock.now += 1

    assert search(tuner, time_limit=3).evaluations == 3


def test_progress_is_the_count_so_far(search):
    counts = []
    search("ga(population=10)", 25, on_progress=counts.append)
    assert counts == [10, 20, 25]


@pytest.mark.parametrize(
    ("sizes", "generation"),
    [([4, 4, 4], 4), ([4, 3], 4), ([4], None), ([1, 1], None), ([4, 2, 4], None), ([4, 8], None)],
)
def test_a_generation_is_a_batch_of_steady_size(search, sizes, generation):
    assert search(passing(*(np.zeros((size, 2)) for size in sizes))).generation_size == generation
