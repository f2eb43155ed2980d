"""Seeded properties of the engine: what must not change a result, and interruption."""

import os
import signal
import threading
import time

import numpy as np
import pytest
from sklearn.datasets import make_classification

from svmtune.evaluation import SVMObjective
from svmtune.evaluation.engine import memory


def random_problem(seed, classes=2, rows=None):
    rng = np.random.default_rng(seed)
    rows = rows or int(rng.integers(30, 220))
    X = rng.normal(size=(rows, rng.integers(1, 12)))
    signal = X[:, 0] + rng.uniform(0, 2) * rng.normal(size=rows)
    y = np.digitize(signal, np.quantile(signal, np.sort(rng.uniform(0.15, 0.85, classes - 1))))
    return X, y, rng.uniform([-5, -15], [15, 3], (60, 2))


@pytest.mark.parametrize("seed", range(8))
def test_neither_the_start_nor_the_order_changes_a_score(seed):
    X, y, points = random_problem(seed, classes=2 + seed % 3)
    batch = SVMObjective(X, y, "kf3")(points)
    backwards = SVMObjective(X, y, "kf3")
    one_by_one = np.array([backwards(point) for point in points[::-1]])[::-1]
    cold = np.array([SVMObjective(X, y, "kf3")(point) for point in points])
    for other in (one_by_one, cold):
        assert np.abs(batch - other).max() <= 1.1 / len(y)
        assert (batch != other).sum() <= 1


@pytest.mark.parametrize("seed", range(5))
def test_weights_equal_repeated_rows(seed):
    X, y, points = random_problem(seed, rows=120)
    counts = np.random.default_rng(seed).integers(0, 4, len(y))
    train, validation = np.arange(80), np.arange(80, 120)
    weighted = SVMObjective(X, y, [(train, validation)], preprocess=None, sample_weight=counts)
    # The copies are moved a hair apart, so that the engine cannot merge them again.
    rows = np.concatenate([np.repeat(train, counts[train]), validation])
    copies = X[rows] + 1e-12 * np.arange(len(rows))[:, None]
    splits = [(np.arange(len(rows) - 40), np.arange(len(rows) - 40, len(rows)))]
    repeated = SVMObjective(copies, y[rows], splits, preprocess=None)
    for point in points[points[:, 0] < 8]:
        ours, theirs = (each.decision_function(point)[0] for each in (weighted, repeated))
        np.testing.assert_allclose(ours, theirs, atol=0.02)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("options", [{"jobs": 2}, {"memory": 1}, {"memory": 1, "jobs": 3}])
def test_threads_and_memory_change_no_bit(kernel, options):
    X, y, points = random_problem(0, classes=3, rows=400)
    points = points if kernel == "rbf" else points[:, :1] - 10
    plain, other = (SVMObjective(X, y, kernel=kernel, **given) for given in ({}, options))
    np.testing.assert_array_equal(plain(points), other(points))
    for ours, theirs in zip(
        *(o.decision_function(points[0] / 2) for o in (plain, other)), strict=True
    ):
        np.testing.assert_array_equal(ours, theirs)


def test_a_partly_filled_cache_changes_no_bit():
    X, y, points = random_problem(1, classes=3, rows=300)
    plain, partial = SVMObjective(X, y), SVMObjective(X, y)
    partial._scores._engine._memory.plan = partial._scores._engine._memory.plan._replace(
        capacity=101
    )
    for point in points[:10]:
        np.testing.assert_array_equal(*(o.decision_function(point)[0] for o in (plain, partial)))


@pytest.mark.parametrize("archive_bytes", [1, 40_000])
def test_a_small_archive_gives_the_same_scores(monkeypatch, archive_bytes):
    X, y, points = random_problem(2, rows=150)
    expected = SVMObjective(X, y)(points)
    monkeypatch.setattr(memory, "ARCHIVE_BYTES", archive_bytes)
    objective = SVMObjective(X, y)
    scores = np.concatenate([objective(points[:30]), objective(points[30:])])
    np.testing.assert_allclose(scores, expected, atol=1.1 / 150)


def test_a_hopeless_fit_ends_and_is_counted():
    X, y, _ = random_problem(3, rows=60)
    y = np.random.default_rng(0).permutation(y)
    objective = SVMObjective(X * 1e12, y, "kf2", kernel="poly", preprocess=None)
    assert 0 <= objective([15, 3, 5]) <= 1
    assert objective.unconverged == 2


@pytest.fixture
def slow_objective():
    """One fit at large C would take minutes."""
    X, y = make_classification(40_000, 8, flip_y=0.5, random_state=0)
    return SVMObjective(X, y, "kf5", memory=2**28)


def test_a_deadline_ends_a_fit(slow_objective):
    scores, finished = slow_objective.until([[15, -1]], time.monotonic() + 0.2)
    assert np.isnan(scores).all()
    assert not finished.any()
    assert slow_objective.unconverged == 0


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_ctrl_c_ends_a_fit_and_its_threads(slow_objective):
    before = threading.active_count()
    main = threading.main_thread().ident
    timer = threading.Timer(0.2, signal.pthread_kill, (main, signal.SIGINT))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        timer.start()
        with pytest.raises(KeyboardInterrupt):
            slow_objective([15, -1])
    finally:
        timer.join()
        signal.signal(signal.SIGINT, previous)
    assert threading.active_count() == before


def test_an_interrupted_objective_still_gives_right_scores():
    X, y, points = random_problem(4, rows=2000)
    points = points[points[:, 0] < 5][:8]
    objective = SVMObjective(X, y, "kf5")
    for seconds in (0.001, 0.003, 0.01):
        objective.until(points, time.monotonic() + seconds)
    np.testing.assert_allclose(objective(points), SVMObjective(X, y, "kf5")(points), atol=0.002)


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("options", [{"jobs": 2}, {"jobs": 3, "memory": 1}])
def test_threads_share_one_split_and_change_no_bit(task, options):
    X, y, points = random_problem(5, rows=700)
    points = points.clip(None, [4, 3])
    if task == "regression":
        y, points = y + X[:, 0], np.c_[points, np.full(len(points), -2)]
    splits = [(np.arange(600), np.arange(600, 700))]
    plain, shared = (SVMObjective(X, y, splits, task=task, **given) for given in ({}, options))
    crowded = points[0] + np.random.default_rng(0).normal(0, 0.05, points.shape)
    for batch in (points, crowded):
        np.testing.assert_array_equal(plain(batch), shared.until(batch, time.monotonic() + 600)[0])
    assert all(worker.solver.effort for worker in shared._scores._engine._workers[:2])


@pytest.mark.parametrize("classes", [2, 5])
def test_a_grid_gives_the_decisions_of_its_points_alone(classes):
    """Along one gamma, each point's held-out sums are corrections of those before."""
    X, y, _ = random_problem(6, classes, rows=300)
    splits, test = [(np.arange(200), np.arange(200, 250))], [np.arange(250, 300)]
    grid = SVMObjective(X, y, splits, test=test)
    for gamma in (-9, -2, 3):
        for number, cost in enumerate([-5, -4, -1, 2, 5, 8, 3]):
            point, on_test = [cost, gamma], number % 3 > 0
            alone = SVMObjective(X, y, splits, test=test).decision_function(point, on_test)
            np.testing.assert_allclose(grid.decision_function(point, on_test), alone, atol=0.01)


def test_a_large_matrix_in_single_precision_predicts_as_in_double():
    X, y = make_classification(26_000, 6, n_clusters_per_class=1, flip_y=0, random_state=0)
    whole, part = (
        SVMObjective(
            X, y, [(np.arange(300), np.arange(300, last))], preprocess=None
        ).decision_function([3, -2])[0]
        for last in (26_000, 1000)
    )
    np.testing.assert_allclose(whole[:700], part, atol=0.003)


@pytest.mark.parametrize("memory", [None, 1])
def test_labels_among_many_classes_are_those_of_the_whole_vote(memory):
    rng = np.random.default_rng(0)
    y = np.r_[np.arange(70), rng.integers(0, 70, 330)]
    X = rng.normal(size=(70, 4))[y] + rng.normal(0, 0.5, (400, 4))
    objective = SVMObjective(X, y, [(np.arange(330), np.arange(330, 400))], memory=memory)
    first, second = np.triu_indices(70, 1)
    for point in ([-3, -9], [0, -2], [8, -1], [12, -6], [3, 3]):
        labels = objective.predict(point)[0]
        winners = np.where(objective.decision_function(point)[0] > 0, first, second)
        assert (labels != [np.bincount(row).argmax() for row in winners]).sum() <= 1


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("classes", [2, 5])
def test_errors_do_not_pile_up_as_c_goes_up_and_down_on_one_kernel(kernel, classes):
    X, y, _ = random_problem(3, classes, rows=240)
    objective, rng = SVMObjective(X, y, "kf3", kernel=kernel), np.random.default_rng(0)
    for _ in range(8):
        costs = rng.uniform(-10, 7 if kernel == "linear" else 15, (30, 1))
        points = costs if kernel == "linear" else np.c_[costs, np.full(30, -9)]
        scores = objective(points)
    alone = [SVMObjective(X, y, "kf3", kernel=kernel)(point) for point in points]
    np.testing.assert_allclose(scores, alone, atol=1.1 / len(y))


def test_newton_steps_on_a_singular_matrix_do_not_undo_the_other_steps():
    """A linear kernel of a few columns has more free variables than its rank."""
    for seed in range(60):
        X, y, points = random_problem(seed, classes=7)
        objective = SVMObjective(X[:, :3] ** 3, y, "kf2", kernel="linear")
        for batch in np.split(points[:, :1] * 0.75 - 4.25, 10):
            objective(batch)
        assert not objective.unconverged
