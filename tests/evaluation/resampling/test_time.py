"""Splits that follow time."""

import numpy as np
import pytest
from sklearn.model_selection import KFold, TimeSeriesSplit

from svmtune.evaluation.resampling import (
    UnsuitableProcedure,
    default_procedure,
    make_splits,
    single_cv,
)


def as_lists(splits):
    return [[rows.tolist() for rows in split] for split in splits]


@pytest.mark.parametrize(
    ("name", "judge"), [("blocked5", KFold(5)), ("forward5", TimeSeriesSplit(5))]
)
def test_plain_rows_split_as_in_scikit_learn(name, judge):
    y = np.arange(900) % 3
    assert as_lists(make_splits(name, y)) == as_lists(judge.split(y))


@pytest.mark.parametrize("seed", range(25))
def test_ties_gaps_and_groups_are_respected(seed):
    rng = np.random.default_rng(seed)
    rows, k, gap = rng.integers(150, 400), rng.integers(2, 6), rng.integers(0, 4)
    time = rng.permutation(np.arange(rows) % 60)
    groups = [None, time // 3, rng.integers(0, 20, rows)][seed % 3]
    y = rng.integers(0, 3, rows)
    forward = make_splits(f"forward{k}gap{gap}", y, time=time * 3.5, groups=groups)
    blocked = make_splits(f"blocked{k}gap{gap * (seed % 3 < 2)}", y, time=time, groups=groups)
    assert len(forward) == len(blocked) == k
    assert sorted(np.concatenate([held for _, held in blocked])) == list(range(rows))
    for train, held in forward:
        assert time[train].max() + gap < time[held].min()
    for train, held in blocked if seed % 3 < 2 else ():
        assert np.abs(time[train, None] - time[held]).min() == gap + 1
    for train, held in forward + blocked if groups is not None else ():
        assert not set(groups[train]) & set(groups[held])


@pytest.mark.parametrize("y", [np.repeat([0, 1, 2], 80), np.r_[np.arange(220) % 2, [2] * 20]])
def test_classes_that_arrive_late_are_learnt_in_every_split(y):
    time = np.arange(len(y))
    for outer in (False, True):
        name = default_procedure(3, y, time=time, outer=outer)
        assert all(len(set(y[train])) == 3 for train, _ in make_splits(name, y, time=time))
    assert all(len(set(y[train])) == 3 for train, _, _ in single_cv(y, 10, time=time))
    assert all(len(set(y[train])) > 1 for train, _ in make_splits("forward5", y))


def test_the_default_follows_time():
    y, time = np.arange(600) % 2, np.arange(600)
    assert default_procedure(5, y) == "kf5"
    assert default_procedure(5, y, time=time) == "blocked5"
    assert default_procedure(5, y, time=time // 200) == "blocked3"
    assert default_procedure(5, y, time=time, outer=True) == "forward5"
    assert default_procedure(5, y[:90], time=time[:90], outer=True) == "blocked5"
    assert default_procedure(5, np.sort(y), time=time, outer=True) == "blocked5"
    assert default_procedure(5, y, time=time, horizon=3) == "forward5gap3"
    assert as_lists(make_splits(5, y, time=-time)) == as_lists(KFold(5).split(y))[::-1]


def test_a_forecast_tests_on_what_follows_its_validation():
    y, one = np.linspace(0, 1, 200), np.zeros(200)
    rotations = single_cv(y, 10, strata=one, time=np.arange(200), horizon=3)
    assert len(rotations) == 10
    for train, validation, test in rotations:
        assert (train.max() + 4, validation.max() + 4) == (validation.min(), test.min())


def test_a_long_horizon_leaves_room_to_tune_inside_each_split():
    for train, _ in make_splits("forward5gap12", np.arange(120.0), strata=np.zeros(120)):
        inner = make_splits("forward3gap12", train * 1.0, strata=0 * train)
        assert min(len(rows) for rows, _ in inner) >= 15


def test_what_cannot_be_split_is_named():
    y = np.arange(20) % 2
    with pytest.raises(UnsuitableProcedure, match="smaller gap"):
        make_splits("blocked3gap7", y)
    with pytest.raises(UnsuitableProcedure, match="different times"):
        make_splits("forward5", y, time=np.arange(20) // 7)
    with pytest.raises(ValueError, match="one value for each"):
        make_splits("blocked2", y, time=[np.nan] * 20)


def test_a_splitter_gets_the_real_rows():
    class BySign:
        def split(self, X, y, groups):
            yield np.flatnonzero(X[:, 0] > 0), np.flatnonzero(X[:, 0] < 0)

    X = np.array([[1.0], [-1], [2], [3]])
    assert as_lists(make_splits(BySign(), [0, 1, 1, 0], X=X)) == [[[0, 2, 3], [1]]]
