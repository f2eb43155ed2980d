"""kernel="auto" and its blend."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_wine, make_friedman1
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from svmtune.evaluation.blend import svm_from_state
from svmtune.evaluation.kernels import dense
from svmtune.evaluation.problem import Problem
from svmtune.experiments.procedure import TUNE, Choice, fit, outer_fold, search
from svmtune.experiments.procedure.candidates import list_candidates

X, y = load_wine(return_X_y=True)
WINE = Problem(X, y)
rng = np.random.default_rng(0)
BITS = (rng.random((90, 300)) < 0.1).astype(float)
TEXT = pd.DataFrame({"a": X[:, 0], "b": X[:, 6], "c": np.where(X[:, 9] > 5, "dark", "pale")})


def halves(rows):
    return np.arange(0, rows, 2), np.arange(1, rows, 2)


def test_it_finds_two_columns_among_many_where_the_rbf_kernel_cannot():
    rows = rng.standard_normal((500, 20))
    problem = Problem(rows, rows[:, 0] * rows[:, 1] > 0)
    ours, plain = (
        outer_fold(replace(TUNE, kernel=kernel), problem, halves(500), seed=0)
        for kernel in ("auto", "rbf")
    )
    assert ours.score() > 0.88 > 0.75 > plain.score()
    assert ours.found.params["column_weights"]
    assert "relevance determination" in ours.found.description


def test_no_candidate_learns_from_its_validation_rows():
    # Weights fitted on all rows would find some of these columns telling, and validate near 1.
    problem = Problem(rng.standard_normal((60, 2000)), np.arange(60) % 2)
    assert search(TUNE, problem).result.scores.max() < 0.72


def test_every_score_in_the_history_is_that_of_its_own_choice():
    found = search(TUNE, WINE)
    firsts = np.unique(found.result.points[:, -1], return_index=True)[1]
    assert len(firsts) > 2
    for at in firsts:
        hits = [
            np.mean(fit(found.choice_at(at), WINE.take(train)).predict(X[held]) == y[held])
            for train, held in found.objective.splits
        ]
        np.testing.assert_allclose(found.split_scores()[at], hits)
        params = found.params_at(at)
        assert (params["gamma"] is None) == (params["kernel"] == "linear")
    assert found.chosen.best_score == found.result.best_score
    np.testing.assert_array_equal(found.chosen.best_point, found.choice.point)


def test_poor_candidates_are_dropped_early():
    counts = np.bincount(
        search(replace(TUNE, tuner="random"), WINE).result.points[:, -1].astype(int)
    )
    assert counts.min() <= 5
    assert 2 <= np.count_nonzero(counts > 6) <= 3


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_bits_are_tried_unscaled(form):
    listed = {(each.kernel, each.preprocess.scaling) for each in list_candidates(TUNE, form(BITS))}
    assert {("rbf", "none"), ("linear", "none")} <= listed
    assert "ranks" not in dict(listed).values()


def test_the_users_scaling_or_transformer_stays():
    assert {
        r.preprocess.scaling for r in list_candidates(replace(TUNE, preprocess="ranks"), X)
    } == {"ranks"}
    found = search(replace(TUNE, preprocess=PCA(2), budget=24), WINE)
    assert fit(found.choice, WINE).vectors.shape[1] == 2


@pytest.mark.parametrize(
    "fixed",
    [
        {"space": "gamma=0.01:1"},
        {"tuner": "grid(gamma=[0.1])"},
        {"tuner": "default"},
        {"features": "mask"},
    ],
)
def test_what_names_gamma_or_the_columns_means_rbf_and_cannot_blend(fixed):
    found = search(replace(TUNE, budget=16, **fixed), WINE)
    assert {found.params_at(at)["kernel"] for at in range(found.result.evaluations)} == {"rbf"}
    with pytest.raises(ValueError, match="Leave out blend"):
        search(replace(TUNE, blend=True, **fixed), WINE)


@pytest.mark.parametrize("budget", [1, 9, 30])
def test_a_small_budget_holds(budget):
    found = search(replace(TUNE, budget=budget, space="C=1:100"), WINE)
    assert found.result.evaluations == budget


@pytest.mark.parametrize(
    ("task", "problem"),
    [
        ("classification", WINE),
        ("classification", Problem(TEXT, np.where(y == 1, "yes", "no"))),
        ("classification", Problem(sparse.csr_matrix(BITS), BITS[:, :9].sum(axis=1) > 0)),
        ("regression", Problem(*make_friedman1(80, random_state=0))),
    ],
    ids=["three classes", "text", "sparse", "numbers"],
)
def test_a_blend_is_its_members_mean_when_exported_shifted_or_restored(task, problem):
    recipes = list_candidates(replace(TUNE, task=task), problem.X)
    shares = rng.dirichlet(np.ones(len(recipes)))
    members = [Choice(each, each.learner(problem).scikit_learn_default) for each in recipes]
    choice = replace(members[0], blended=tuple(zip(shares, members, strict=True)))
    blend = svm_from_state(fit(choice, problem).shifted(0.2).state())
    pipeline = blend.to_pipeline()
    judges = [fit(each, problem).shifted(0.2).to_pipeline() for each in members]
    method = "predict"
    if task == "classification":
        method = "decision_function"
        for each in (pipeline, *judges):
            each[-1].decision_function_shape = "ovo"
        np.testing.assert_array_equal(blend.predict(problem.X), pipeline.predict(problem.X))
    expected = np.tensordot(shares, [getattr(each, method)(problem.X) for each in judges], 1)
    np.testing.assert_allclose(getattr(pipeline, method)(problem.X), expected, atol=1e-6)
    ours = blend.predict(problem.X) if task == "regression" else blend.decisions(problem.X)
    np.testing.assert_allclose(abs(ours.ravel()), abs(expected.ravel()), atol=1e-4)
    assert sparse.issparse(problem.X) or b"svmtune" not in pickle.dumps(pipeline)


def test_a_search_blends_close_candidates():
    fold = outer_fold(replace(TUNE, blend=True), WINE, halves(len(y)), seed=0)
    shares = [share for share, _ in fold.found.members]
    assert len(fold.model().members) == len(shares) > 1
    assert sum(shares) == pytest.approx(1)
    assert fold.found.description.startswith("a blend of")
    assert fold.score() > 0.93
    assert (
        fold.predictions().decisions.shape == fold.predictions(fold.found.default).decisions.shape
    )


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_spectra_are_tried_as_differences_which_remove_a_baseline(form):
    peaks, bump = rng.uniform(size=80), np.exp(-(((np.arange(50) - 20) / 2) ** 2))
    baselines = 3 * rng.standard_normal((80, 1)) + rng.standard_normal((80, 50)).cumsum(1) / 20
    problem = Problem(form(baselines + peaks[:, None] * bump), peaks > 0.5)
    recipe = list_candidates(TUNE, problem.X)[1]
    model = fit(Choice(recipe, np.array([3.0, -8.0])), problem)
    judge = make_pipeline(StandardScaler(), SVC(C=8, gamma=2**-8))
    differences = np.diff(dense(problem.X), prepend=0)
    expected = judge.fit(differences, problem.y).decision_function(differences)
    np.testing.assert_allclose(-model.decisions(problem.X)[:, 0], expected, atol=0.005)
    np.testing.assert_allclose(
        model.to_pipeline().decision_function(problem.X), expected, atol=0.005
    )


@pytest.mark.parametrize("log2_epsilon", [-3, 4])
def test_a_blend_is_exported_though_members_have_no_support_vectors(log2_epsilon):
    problem, recipe = Problem(X, X[:, 0]), replace(TUNE, task="regression")
    members = [Choice(recipe, np.array([0.0, -4, each])) for each in (4, log2_epsilon)]
    blend = fit(replace(members[0], blended=tuple((0.5, each) for each in members)), problem)
    np.testing.assert_allclose(blend.to_pipeline().predict(X), blend.predict(X), atol=1e-5)


def test_of_very_many_columns_only_the_likeliest_are_weighed():
    rows, labels = rng.standard_normal((100, 3000)), np.arange(100) % 2
    rows[:, :10] += 1.5 * labels[:, None]
    found = search(TUNE, Problem(rows, labels))
    used = fit(found.choice, Problem(rows, labels)).used_columns
    assert np.count_nonzero(used) == 500
    assert used[:10].all()
    assert "the 500 with the highest F" in found.description
