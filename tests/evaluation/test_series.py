"""Telling a series from rows that are merely sorted."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from svmtune.evaluation.data import load_dataset
from svmtune.evaluation.series import looks_like_series


@pytest.mark.parametrize("seed", range(10))
def test_drifting_rows_are_a_series_until_shuffled(seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(150, 900)
    X = lfilter([1], [1, -0.97], rng.normal(size=(rows, rng.integers(2, 9))), axis=0)
    y = [X[:, 0] > 0, X[:, 0], np.arange(rows) // 25 % 3][seed % 3]
    assert looks_like_series(X, y)
    assert looks_like_series(pd.DataFrame(X).assign(counter=range(rows), site="a"), y)
    order = rng.permutation(rows)
    assert not looks_like_series(X[order], y[order])


@pytest.mark.parametrize("seed", range(5))
def test_noisy_sensors_are_a_series_if_the_classes_come_in_spells(seed):
    rng = np.random.default_rng(seed)
    drift = lfilter([0.2], [1, -0.98], rng.normal(size=(500, 8)), axis=0)
    X, y = drift + rng.normal(0, 0.6, drift.shape), np.arange(500) // 35 % 2
    assert looks_like_series(X, y)
    key = np.sort(rng.normal(size=(500, 1)), axis=0)
    assert not looks_like_series(np.c_[key, key + rng.normal(0, 0.3, X.shape)], y)


@pytest.mark.parametrize("seed", range(10))
def test_sorted_rows_are_no_series(seed):
    rng = np.random.default_rng(seed)
    size = rng.normal(size=(400, 1))
    X = size * rng.uniform(1, 2, 60) + rng.normal(0, 0.1, (400, 60))
    for y, key in [(size[:, 0], size[:, 0]), (X[:, 0] > 0, X[:, 7])]:
        assert not looks_like_series(X[key.argsort()], y[key.argsort()])
    y = np.arange(400) // 100
    assert not looks_like_series(X + 30 * y[:, None], y)


def test_an_enumeration_is_no_series():
    X = np.array(list(product(range(15), repeat=3)))
    assert not looks_like_series(X, X.sum(axis=1) > 20)
    assert not looks_like_series(X, np.sin(X).sum(axis=1))


def test_occupancy_without_its_dates(data_folder):
    path = data_folder / "formats" / "datatest.txt"
    dataset = load_dataset(path, drop="date", time="series")
    assert "as in a series" in dataset.describe()
    assert looks_like_series(dataset.X.to_numpy()[:1599], dataset.y[:1599])
    assert load_dataset(path, drop="date").time is None
