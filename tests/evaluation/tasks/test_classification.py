import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_classification
from sklearn.metrics import f1_score, get_scorer, make_scorer, roc_auc_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from svmtune.evaluation import SVMObjective, resolve_metric
from svmtune.evaluation.engine.interface import Predictions
from svmtune.evaluation.problem import Problem
from svmtune.evaluation.resampling import UnsuitableProcedure
from svmtune.evaluation.tasks import Classification

POINTS = np.array([[0.5, -3], [4, -1], [7, -6], [-2, -2]], dtype=float)


def problem(classes, rows=150):
    return make_classification(
        rows,
        6,
        n_informative=4,
        n_classes=classes,
        weights=[0.6, 0.25][: classes - 1],
        flip_y=0.1,
        random_state=0,
    )


def judge(point, **options):
    return make_pipeline(StandardScaler(), SVC(C=2 ** point[0], gamma=2 ** point[1], **options))


@pytest.mark.parametrize(
    ("metric", "scoring", "classes"),
    [
        ("balanced_accuracy", "balanced_accuracy", 3),
        ("f1", "f1", 2),
        ("f1", "f1_macro", 3),
        ("mcc", "matthews_corrcoef", 2),
        ("mcc", "matthews_corrcoef", 3),
        ("roc_auc", "roc_auc", 2),
        ("recall", "recall", 2),
        ("average_precision", "average_precision", 2),
        ("top_k_accuracy", "top_k_accuracy", 3),
        (get_scorer("f1_weighted"), "f1_weighted", 3),
        (lambda model, X, y: (model.predict(X) == y).mean(), "accuracy", 3),
    ],
)
@pytest.mark.parametrize("engine", ["fast", "sklearn"])
def test_metrics_equal_scikit_learns(metric, scoring, classes, engine):
    X, y = problem(classes)
    objective = SVMObjective(X, y, "kf3", engine=engine, metric=metric)
    expected = [
        cross_val_score(judge(point), X, y, cv=objective.splits, scoring=scoring)
        for point in POINTS
    ]
    np.testing.assert_allclose(objective.split_scores(POINTS), expected, atol=0.004)


@pytest.mark.parametrize("metric", ["f1", "recall", "average_precision"])
def test_the_positive_class_can_be_the_first(metric):
    X, y = problem(2)
    names = np.array(["ill", "well"])[y]
    objective = SVMObjective(X, names, "kf3", metric=metric, positive="ill")
    expected = cross_val_score(judge(POINTS[0]), X, 1 - y, cv=objective.splits, scoring=metric)
    assert objective(POINTS[0]) == pytest.approx(expected.mean(), abs=0.002)


def test_many_class_auc_is_the_mean_over_pairs():
    X, y = problem(3)
    objective = SVMObjective(X, y, "80/20", metric="roc_auc")
    ((train, held),) = objective.splits
    model = judge(POINTS[0], decision_function_shape="ovo").fit(X[train], y[train])
    values, truth = model.decision_function(X[held]), y[held]
    areas = [
        roc_auc_score(truth[rows] == a, values[rows, pair])
        for pair, (a, b) in enumerate([(0, 1), (0, 2), (1, 2)])
        for rows in [np.isin(truth, (a, b))]
    ]
    assert objective(POINTS[0]) == pytest.approx(np.mean(areas))


def test_small_folds_pool_their_labels():
    X, y = problem(2, rows=40)
    pooled = cross_val_predict(judge(POINTS[0]), X, y, cv=LeaveOneOut())
    assert SVMObjective(X, y, "loo", metric="f1")(POINTS[0]) == pytest.approx(f1_score(y, pooled))


@pytest.mark.parametrize("metric", ["roc_auc", "average_precision"])
def test_ranking_is_refused_on_small_folds(metric):
    with pytest.raises(UnsuitableProcedure, match="kf2"):
        SVMObjective(*problem(2, rows=40), "loo", metric=metric)


def test_an_undefined_score_is_nan():
    scorer = make_scorer(lambda truth, labels: np.inf if len(set(labels)) == 1 else 0.5)
    scores = SVMObjective(*problem(2), metric=scorer)([[-2, -15], [3, -3]])
    np.testing.assert_array_equal(scores, [np.nan, 0.5])


@pytest.mark.parametrize(
    ("metric", "cause"), [("acc", "Unknown"), ("neg_log_loss", "probabilities")]
)
def test_unusable_metrics_are_refused(metric, cause):
    with pytest.raises(ValueError, match=cause):
        SVMObjective(*problem(2), metric=metric)


class Answers(ClassifierMixin, BaseEstimator):
    def __init__(self, labels, values, classes):
        self.labels, self.values, self.classes, self.classes_ = labels, values, classes, classes

    def predict(self, X):
        return self.labels

    def decision_function(self, X):
        return self.values


RATIOS = ["precision", "recall", "f1", "jaccard"]
AVERAGED = [f"{ratio}_{way}" for ratio in RATIOS for way in ("macro", "micro", "weighted")]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("name", "classes"),
    [(name, 2) for name in [*RATIOS, "roc_auc", "average_precision"]]
    + [(name, 5) for name in [*AVERAGED, "balanced_accuracy", "matthews_corrcoef"]],
)
def test_batch_metrics_equal_the_scorers_with_ties_and_absent_classes(name, classes):
    rng, metric = np.random.default_rng(0), resolve_metric(name, range(classes))
    for _ in range(5):
        truth = np.append(rng.integers(max(classes - 1, 2), size=10), [0, 1])
        labels, values = rng.integers(1, classes, size=(2, 12)), rng.integers(-2, 3, size=(2, 12))
        expected = [
            get_scorer(name)(Answers(*each, np.arange(classes)), None, truth)
            for each in zip(labels, values, strict=True)
        ]
        scores = metric.measure(truth, Predictions(labels, -values[:, :, None]))
        np.testing.assert_allclose(scores, expected, atol=1e-12)


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        ([1, 1, 2], 1),
        ([-1, 1, 1], 1),
        (["no", "Yes", "Yes"], "Yes"),
        ([False, True, True], True),
        (["died", "survived", "survived"], "died"),
        ([2, 4, 4], 2),
    ],
)
def test_the_positive_class_is_one_that_says_so_or_else_the_rarer(labels, positive):
    assert Classification(Problem(None, np.array(labels))).positive == positive


@pytest.mark.parametrize("metric", ["f1", get_scorer("f1"), make_scorer(f1_score, pos_label=1)])
def test_the_labels_one_and_two_score_as_in_scikit_learn_unless_told(metric):
    X, y = problem(2)
    for positive, label in ((None, 1), (2, 2)):
        objective = SVMObjective(X, y + 1, "kf3", metric=metric, positive=positive)
        scoring = make_scorer(f1_score, pos_label=label)
        expected = cross_val_score(judge(POINTS[0]), X, y + 1, cv=objective.splits, scoring=scoring)
        assert objective(POINTS[0]) == pytest.approx(expected.mean())


def accuracy(model, X, y):
    """Named like a built-in metric, and of some rows alone."""
    return (model.predict(X[X[:, 0] > 0]) == y[X[:, 0] > 0]).mean()


def test_a_scorer_gets_the_real_rows_whatever_its_name():
    X, y = problem(3)
    objective = SVMObjective(X, y, "kf3", metric=accuracy)
    expected = cross_val_score(judge(POINTS[0]), X, y, cv=objective.splits, scoring=accuracy)
    np.testing.assert_allclose(objective.split_scores(POINTS[0])[0], expected)


def test_in_time_the_stretches_that_have_both_classes_are_ranked():
    X, y = problem(2)
    y[:50] = 0
    objective = SVMObjective(X, y, "blocked3", metric="roc_auc", time=np.arange(len(y)))
    splits = [split for split in objective.splits if y[split[1]].any()]
    expected = cross_val_score(judge(POINTS[0]), X, y, cv=splits, scoring="roc_auc")
    assert len(splits) == 2
    assert objective(POINTS[0]) == pytest.approx(expected.mean(), abs=0.002)
