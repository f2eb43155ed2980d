from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from svmtune.evaluation import make_svc
from svmtune.evaluation.problem import Problem
from svmtune.experiments.procedure import COMPARE, TUNE, fit, outer_fold, read_class_weight, search

X, y = load_wine(return_X_y=True)
SPLIT = np.flatnonzero(np.arange(len(y)) % 3), np.arange(0, len(y), 3)
RANDOM = replace(COMPARE, tuner="random", budget=8)


def test_an_outer_fold_scores_its_choice_as_svc_would():
    fold = outer_fold(replace(RANDOM, metric="f1"), Problem(X, y), SPLIT, seed=1)
    judge = make_pipeline(StandardScaler(), make_svc("rbf", fold.found.result.best_point))
    predicted = judge.fit(X[SPLIT[0]], y[SPLIT[0]]).predict(X[SPLIT[1]])
    assert fold.score() == pytest.approx(f1_score(y[SPLIT[1]], predicted, average="macro"))


def test_a_ranking_metric_scores_the_outer_folds_decisions():
    fold = outer_fold(replace(RANDOM, metric="roc_auc"), Problem(X[:, 2:4], y > 0), SPLIT, seed=1)
    values = fold.model().to_pipeline().decision_function(X[SPLIT[1], 2:4])
    assert fold.score() == pytest.approx(roc_auc_score(y[SPLIT[1]] > 0, values))


def test_the_test_rows_cannot_reach_the_search():
    spoilt_X, spoilt_y = X.copy(), y.copy()
    spoilt_X[SPLIT[1]], spoilt_y[SPLIT[1]] = 1e6, y[SPLIT[1]][::-1]
    clean, spoilt = (
        outer_fold(RANDOM, problem, SPLIT, seed=1).found.result
        for problem in (Problem(X, y), Problem(spoilt_X, spoilt_y))
    )
    np.testing.assert_array_equal(clean.scores, spoilt.scores)


def test_a_class_that_training_lacks_keeps_its_weight_and_its_place():
    train = np.flatnonzero(y > 0)[::2]
    split = train, np.setdiff1d(np.arange(len(y)), train)
    fold = outer_fold(replace(RANDOM, class_weight="0=5,1=2"), Problem(X, y), split, seed=1)
    predicted, truth = fold.predictions().values[0], y[split[1]]
    assert (predicted == truth)[truth > 0].mean() > 0.9


def test_the_positive_class_is_settled_on_all_rows():
    labels = np.array(["ill"] * 4 + ["well"] * 6)
    recipe = TUNE.settled(Problem(X[:10], labels))
    assert recipe.task_of(Problem(X[:6], labels[:6])).positive == "ill"


@pytest.mark.parametrize("preprocess", ["standard", "no-scale"])
def test_the_default_of_a_recipe_that_follows_the_data_is_scikit_learns(preprocess):
    problem = Problem(*load_breast_cancer(return_X_y=True))
    found = search(replace(TUNE, kernel="rbf", budget=3, preprocess=preprocess), problem)
    judge = make_pipeline(StandardScaler() if preprocess == "standard" else "passthrough", SVC())
    expected = judge.fit(problem.X, problem.y).decision_function(problem.X)
    decisions = fit(found.default, problem).decisions(problem.X)
    np.testing.assert_allclose(-decisions[:, 0], expected, atol=0.005)


@pytest.mark.parametrize(
    ("text", "weights"),
    [("none", None), ("balanced", "balanced"), ("a=b=2, c=0", {"a=b": 2, "c": 0})],
)
def test_class_weights_are_read_from_text(text, weights):
    assert read_class_weight(text) == weights


@pytest.mark.parametrize(
    ("text", "cause"), [("heavy", "yes=5"), ("7=1", "classes are"), ("0=-1", "zero or more")]
)
def test_bad_class_weights_name_their_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        replace(TUNE, class_weight=text).settled(Problem(X, y))
