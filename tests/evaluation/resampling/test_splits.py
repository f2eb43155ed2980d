import hashlib

import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit, StratifiedKFold

from svmtune.evaluation.resampling import (
    NAMED_PROCEDURES,
    UnsuitableProcedure,
    check_procedure,
    derive_seed,
    make_splits,
    single_cv,
)

pytestmark = pytest.mark.filterwarnings("error")

Y = np.repeat([0, 1, 2], [100, 60, 40])


def as_lists(splits):
    return [[part.tolist() for part in split] for split in splits]


@pytest.mark.parametrize(
    ("name", "count", "train", "validation"),
    [
        ("kf2", 2, 100, 100),
        ("kf5bis", 5, 160, 40),
        ("2xkf10", 20, 180, 20),
        ("invkf5", 5, 40, 160),
        ("80/20", 1, 160, 40),
        ("70/30", 1, 140, 60),
        ("20/10", 1, 40, 20),
        ("5x10/10", 5, 20, 20),
        ("resub", 1, 200, 200),
    ],
)
def test_sizes_and_class_shares(name, count, train, validation):
    splits = make_splits(name, Y)
    assert len(splits) == count
    for first, second in splits:
        assert np.bincount(Y[first]).tolist() == [train * n // 10 for n in (5, 3, 2)]
        assert np.bincount(Y[second]).tolist() == [validation * n // 10 for n in (5, 3, 2)]


@pytest.mark.parametrize("seed", range(30))
def test_folds_are_an_even_partition_however_rare_the_classes(seed):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(6), rng.integers(2, 5 if seed % 2 else 30, 6)))
    folds = [validation for _, validation in make_splits("kf7", y, seed=seed)]
    assert sorted(np.concatenate(folds)) == list(range(len(y)))
    counts = np.array([np.bincount(y[fold], minlength=6) for fold in folds])
    assert np.ptp(counts, axis=0).max() <= 1
    assert np.ptp(counts.sum(axis=1)) <= 1


@pytest.mark.parametrize("name", [name for name in NAMED_PROCEDURES if name != "resub"])
@pytest.mark.parametrize("mixed", [False, True])
def test_groups_stay_together(name, mixed):
    rng = np.random.default_rng(0)
    groups = rng.permutation(np.repeat(np.arange(30), rng.integers(1, 7, 30)))
    y = rng.integers(0, 3, len(groups)) if mixed else groups % 3
    for train, validation in make_splits(name, y, groups=groups):
        assert len(validation)
        assert not set(groups[train]) & set(groups[validation])
        for side in (train, validation):
            assert set(side) == set(np.flatnonzero(np.isin(groups, groups[side])))


def test_group_folds_are_stratified_and_move_with_the_seed():
    groups = np.repeat(np.arange(20), 3)
    y = (groups < 5).astype(int)
    splits = make_splits("kf5", y, groups=groups)
    assert [np.bincount(y[held]).tolist() for _, held in splits] == [[9, 3]] * 5
    assert as_lists(splits) != as_lists(make_splits("kf5", y, groups=groups, seed=1))


def test_bootstrap_repeats_rows_and_validates_on_the_rest():
    splits = make_splits("20xboot", Y)
    for train, validation in splits:
        assert np.bincount(Y[train]).tolist() == [100, 60, 40]
        assert set(validation) == set(range(200)) - set(train)
    assert np.mean([len(held) for _, held in splits]) / 200 == pytest.approx(1 / np.e, abs=0.02)
    assert all(len(held) for _, held in make_splits("20xboot", [0, 0, 1]))


def test_small_subsample_keeps_every_class_it_can():
    y = np.repeat([0, 1, 2, 3], [94, 3, 2, 1])
    for train, validation in make_splits("5x10/10", y):
        assert (len(train), len(validation)) == (10, 10)
        assert (set(y[train]), set(y[validation])) == ({0, 1, 2, 3}, {0, 1, 2})


def test_leave_one_out():
    assert as_lists(make_splits("loo", list("aab"))) == [
        [[1, 2], [0]],
        [[0, 2], [1]],
        [[0, 1], [2]],
    ]


def test_splits_depend_on_seed_and_name_but_not_on_spelling():
    splits = as_lists(make_splits("kf5", Y))
    assert splits == as_lists(make_splits(5, np.array(["z", "b", "m"])[Y]))
    assert splits != as_lists(make_splits("kf5", Y, seed=1))
    assert splits != as_lists(make_splits("kf5bis", Y))
    twice = as_lists(make_splits("2xkf5", Y))
    assert twice[:5] != twice[5:]


@pytest.mark.parametrize("groups", [None, np.arange(200) // 4])
def test_single_cv_validates_on_the_next_test_fold(groups):
    rotations = single_cv(Y, groups=groups)
    assert sorted(np.concatenate([test for _, _, test in rotations])) == list(range(200))
    for fold, rotation in enumerate(rotations):
        assert sorted(np.concatenate(rotation)) == list(range(200))
        assert rotation[1].tolist() == rotations[(fold + 1) % 10][2].tolist()
        if groups is not None:
            assert sum(len(set(groups[part])) for part in rotation) == 50


def test_scikit_learn_splitters_are_used_as_they_are():
    groups = np.arange(200) % 9
    assert as_lists(make_splits(StratifiedKFold(4), Y)) == as_lists(StratifiedKFold(4).split(Y, Y))
    assert as_lists(make_splits(GroupKFold(3), Y, groups=groups)) == as_lists(
        GroupKFold(3).split(Y, Y, groups)
    )


@pytest.mark.parametrize("splitter", [KFold(3, shuffle=True), ShuffleSplit(2)])
def test_an_unseeded_splitter_follows_the_seed(splitter):
    assert as_lists(make_splits(splitter, Y)) == as_lists(make_splits(splitter, Y))
    assert as_lists(make_splits(splitter, Y)) != as_lists(make_splits(splitter, Y, seed=1))
    assert splitter.random_state is None


@pytest.mark.parametrize(
    ("splits", "message"),
    [
        ([], "no splits"),
        (None, "must be a name"),
        ([([0, 1], [2], [3])], "pair"),
        ([([0, 150], [])], "empty"),
        ([([0, 150], [200])], "between 0 and 199"),
        ([([-1, 5], [2])], "between 0 and 199"),
        ([([0.5, 150], [2])], "whole numbers"),
        ([([0, 150], [1])], "both sides"),
    ],
)
def test_own_indices_are_checked(splits, message):
    with pytest.raises(ValueError, match=message):
        make_splits(splits, Y, groups=np.arange(200) // 2)


@pytest.mark.parametrize("name", ["", "kf", "kf1", "0xkf5", "80/30", "0/20", "2xloo", "cv5"])
def test_bad_names(name):
    with pytest.raises(ValueError, match=repr(name)) as caught:
        check_procedure(name)
    assert not isinstance(caught.value, UnsuitableProcedure)


@pytest.mark.parametrize(
    ("name", "y", "groups", "reason"),
    [
        ("kf10", [0, 1] * 4, None, "at least 10 rows"),
        ("kf5", Y, Y, "at least 5 groups"),
        ("kf2", [0, 0, 1, 1], [0, 0, 1, 1], "only one class"),
        ("80/20", [0, 1, 2], None, "nothing to validate"),
        ("5xboot", [0, 1, 2], None, "nothing to validate"),
        ("loo", np.arange(60_000) % 2, None, "limit"),
    ],
)
def test_unsuitable_procedures_give_their_reason(name, y, groups, reason):
    with pytest.raises(UnsuitableProcedure, match=reason):
        make_splits(name, y, groups=groups)


def test_derived_seeds_are_a_fixed_hash():
    expected = int(hashlib.sha256(b'[0, "kf5"]').hexdigest()[:8], 16)
    assert derive_seed(0, "kf5") == derive_seed(np.int64(0), np.str_("kf5")) == expected
    assert len({derive_seed(1, 23), derive_seed(12, 3), derive_seed("1", 23)}) == 3
