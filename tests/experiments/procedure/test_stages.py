"""The default point, widening the box, and narrowing on samples."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_wine, make_blobs, make_moons
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from svmtune.evaluation.problem import Problem
from svmtune.experiments.procedure import COMPARE, TUNE, search, subsamples
from svmtune.experiments.procedure.boxes import edges

RBF = replace(TUNE, kernel="rbf")
WINE = Problem(*load_wine(return_X_y=True))


@pytest.fixture(scope="module")
def faint():
    """Two columns that differ by a hair, whose sign is the class: only a huge C can see it."""
    common, hair = np.random.default_rng(0).standard_normal((2, 120))
    return Problem(np.column_stack([common, common + 3e-3 * hair]), hair > 0)


@pytest.mark.parametrize("tuner", ["auto", "random", "grid"])
def test_it_tries_svc_and_never_validates_below_it(tuner):
    found = search(replace(RBF, tuner=tuner, budget=4), WINE)
    judge = make_pipeline(StandardScaler(), SVC())
    expected = cross_val_score(judge, WINE.X, WINE.y, cv=found.objective.splits).mean()
    assert found.params_at(0) == pytest.approx({"kernel": "rbf", "C": 1, "gamma": 1 / 13})
    assert found.result.scores[0] == pytest.approx(expected)
    assert found.result.best_score >= found.result.scores[0]


@pytest.mark.parametrize("tuner", ["auto", "grid", "sobol"])
def test_a_choice_on_an_edge_widens_the_box(faint, tuner):
    found = search(replace(TUNE, kernel="linear", tuner=tuner), faint)
    assert found.params["C"] > 2**11
    assert found.result.best_score > 0.95
    assert "widened" in found.notes[0]
    assert not edges(found.chosen)


@pytest.mark.parametrize(
    "recipe",
    [
        replace(RBF, space="C=2:4"),
        replace(RBF, tuner="grid(C=[2, 4])"),
        replace(TUNE, space="C=2:4"),
        replace(TUNE, tuner="grid(C=[2, 4])"),
    ],
)
def test_the_users_range_stays(faint, recipe):
    log2_c = search(recipe, faint).result.points[:, 0]
    assert 1 <= log2_c.min() <= log2_c.max() <= 2


def test_the_papers_box_and_budget_stay(faint):
    result = search(replace(COMPARE, tuner="grid", budget=25), faint).result
    assert (result.evaluations, *result.points.max(axis=0)) == (25, 15, 3)


def test_one_huge_cell_does_not_mislead_the_search():
    X, y = make_moons(150, noise=0.2, random_state=0)
    X[3, 0] = 1e9
    assert search(replace(RBF, preprocess="no-scale"), Problem(X, y)).result.best_score > 0.92


@pytest.fixture
def small_samples(monkeypatch):
    monkeypatch.setattr(subsamples, "FIRST_ROWS", 40)


@pytest.mark.parametrize("kernel", ["rbf", "auto"])
def test_the_default_search_narrows_on_samples_and_says_so(small_samples, kernel):
    problem = Problem(*make_moons(500, noise=0.2, random_state=0))
    found = search(replace(TUNE, kernel=kernel), problem)
    assert "samples of 40 and then 160 training rows" in found.notes[-1]
    assert found.result.best_score > 0.94
    assert not any("samples" in note for note in search(replace(RBF, budget=5), problem).notes)


def test_regression_narrows_on_smaller_samples_and_tries_other_tubes_on_the_larger(small_samples):
    X = np.random.default_rng(0).uniform(-3, 3, (400, 2))
    found = search(replace(RBF, task="regression"), Problem(X, np.sin(X[:, 0]) * X[:, 1]))
    assert "samples of 20 and then 80" in found.notes[-1]
    assert found.result.best_score > 0.95
    later = found.result.points[found.result.points[:, -1] > 0]
    assert max(np.unique(later[:, :2], axis=0, return_counts=True)[1]) > 1


def test_a_search_of_columns_narrows_on_smaller_samples_and_finds_the_one_that_counts(
    small_samples,
):
    X = np.random.default_rng(0).normal(size=(400, 4))
    found = search(replace(RBF, features="mask"), Problem(X, X[:, 2] > 0))
    assert "samples of 21 and then 81" in found.notes[-1]  # each class's share is rounded up
    assert found.choice.point[2 + 2] >= 0.5
    assert found.result.best_score > 0.93


def test_a_sample_keeps_its_side_and_every_class(small_samples):
    strata = np.r_[np.zeros(2000, int), 1, 1]
    train, held = np.arange(0, 2002, 2), np.arange(1, 2002, 2)
    task = TUNE.task_of(Problem(strata[:, None], strata))
    for ((part, other),) in subsamples.growing_splits([(train, held)], task, task.metric(), 0):
        assert set(part) < set(train)
        assert set(other) <= set(held)
        assert {2000, 2001} <= {*part, *other}


@pytest.mark.parametrize("metric", ["accuracy", "balanced_accuracy", "f1"])
def test_many_classes_are_narrowed_on_some_of_them_and_judged_on_all(monkeypatch, metric):
    monkeypatch.setattr(subsamples, "FIRST_STRATA", 4)
    problem = Problem(*make_blobs(120, 6, centers=12, cluster_std=3, random_state=0))
    found = search(replace(RBF, metric=metric), problem)
    assert "(from 4 classes) and then 96" in found.notes[-1]
    whole = RBF.objective(problem, RBF.splits(problem, 5, seed=0))
    assert found.result.best_score == pytest.approx(whole.score_by(metric, found.choice.point))
    assert found.result.best_score > 0.85
