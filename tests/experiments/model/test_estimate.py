import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from svmtune import tune
from svmtune.experiments.model import workflow
from svmtune.experiments.model.intervals import Jackknife
from svmtune.experiments.reporting.tune.class_sections import mean_roc


def said(result, words):
    return any(words in caution for caution in result.cautions)


def test_every_figure_equals_scikit_learns_on_the_same_folds():
    rng = np.random.default_rng(0)
    y = (np.arange(150) % 3 == 0).astype(int)
    X = rng.normal(size=(150, 4)) + 0.7 * y[:, None]
    result = tune((X, y), kernel="rbf", budget=10, positive=0, metric="f1")
    labels, default, areas = np.empty_like(y), np.empty_like(y), []
    for fold in result.folds.itertuples():
        test = (result.held_out["fold"] == fold.fold).to_numpy()
        tuned, plain = (
            make_pipeline(StandardScaler(), svc).fit(X[~test], y[~test])
            for svc in (SVC(C=fold.C, gamma=fold.gamma), SVC())
        )
        labels[test], default[test] = tuned.predict(X[test]), plain.predict(X[test])
        areas.append(metrics.roc_auc_score(y[test], tuned.decision_function(X[test])))
    expected = {
        "estimate": metrics.f1_score(y, labels, pos_label=0),
        "default": metrics.f1_score(y, default, pos_label=0),
        "guessing": metrics.f1_score(y, np.zeros_like(y), pos_label=0),
        "sensitivity": metrics.recall_score(y, labels, pos_label=0),
        "specificity": metrics.recall_score(y, labels, pos_label=1),
    }
    summary = result.summary
    assert {key: summary[key] for key in expected} == pytest.approx(expected)
    assert summary["auc"] == pytest.approx(np.mean(areas), abs=0.002)
    assert summary["confusion"] == metrics.confusion_matrix(y, labels).tolist()
    assert result.details.per_class["precision"].tolist() == pytest.approx(
        metrics.precision_score(y, labels, average=None)
    )
    assert metrics.auc(*mean_roc(result)) == pytest.approx(summary["auc"], abs=0.005)


@pytest.mark.parametrize("select", [None, 5])
def test_random_labels_score_at_chance(select):
    results = [
        tune(
            (np.random.default_rng(seed).normal(size=(60, 50)), np.arange(60) % 2),
            select=select,
            budget=20,
        )
        for seed in range(5)
    ]
    assert np.mean([result.estimate for result in results]) == pytest.approx(0.5, abs=0.08)
    assert np.mean([result.summary["validation"] - result.estimate for result in results]) > 0
    assert sum(said(result, "better than guessing") for result in results) >= 4


def test_the_interval_is_near_wilsons_and_counts_groups_not_rows():
    def interval(hits, units):
        jackknife = Jackknife(units, np.zeros(len(units)))
        return jackknife.interval(jackknife.scores(lambda at: hits[at].mean()), (0, 1), len(hits))

    hits, groups = np.arange(200) % 5 > 0, np.repeat(np.arange(200), 4)
    alone = interval(hits, np.arange(200))
    low, high = binomtest(160, 200).proportion_ci(method="wilson")
    assert low - 0.04 < alone.low < low < high < alone.high < high + 0.04
    assert interval(hits[groups], groups) == pytest.approx(alone, abs=0.015)
    perfect = interval(np.ones(800), groups)
    assert perfect.low == pytest.approx(
        binomtest(200, 200).proportion_ci(method="wilson").low, 1e-3
    )


@pytest.mark.parametrize("sizes", [(2, 2), (30, 2), (10, 10, 1)])
def test_tiny_classes_give_a_result(sizes):
    y = np.repeat(np.arange(len(sizes)), sizes)
    result = tune((np.random.default_rng(0).normal(3 * y[:, None], 1, (len(y), 2)), y), budget=5)
    low, high = result.summary["estimate_interval"]
    assert 0 <= low <= result.estimate <= high <= 1
    assert high - low > 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"positive": "sick"}, "classes are .'ill', 'well'"),
        ({"class_weight": "ill"}, "balanced, none, or weights"),
        ({"class_weight": "sick=2"}, "class weight names 'sick'"),
        ({"select": 0}, "--select"),
        ({"folds": 1}, "at least 2 folds"),
        ({"folds": "resub"}, "tests on training rows"),
        ({"folds": "loo", "metric": "roc_auc"}, "some folds lack a class"),
        ({"size_penalty": 0.1}, "needs --features"),
        ({"time_limit": 0}, "above 0 seconds"),
        ({"groups": np.arange(120) % 3}, "only one group"),
    ],
)
def test_bad_options(patients, options, message):
    with pytest.raises(ValueError, match=message):
        tune(patients, **options)


def test_a_long_table_gets_fewer_outer_folds_unless_a_number_is_named(monkeypatch, patients):
    monkeypatch.setattr(workflow, "MANY_ROWS", 100)
    for folds, expected in ((None, 3), (5, 5)):
        assert len(tune(patients, kernel="rbf", budget=3, folds=folds).folds) == expected
