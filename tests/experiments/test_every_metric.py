"""Every metric that an SVM can give runs through every command and estimator."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import get_scorer, get_scorer_names

import svmtune
from svmtune.experiments.cli import main
from svmtune.experiments.reporting.style import Rendered

OF_CLASSES = ["accuracy", "balanced_accuracy", "f1", "mcc", "roc_auc"]
OF_NUMBERS = ["r2", "rmse", "mae", "mape"]
CLASS_KINDS = ("average_precision", "f1_", "jaccard", "precision", "recall")
NUMBER_KINDS = ("neg_m", "neg_root", "explained_variance", "d2_absolute")
CLASS_SCORERS, NUMBER_SCORERS = (
    [name for name in get_scorer_names() if name.startswith(kinds) and "samples" not in name]
    for kinds in (CLASS_KINDS, NUMBER_KINDS)
)
TWO_CLASSES_ONLY = ["jaccard", "precision", "recall"]
HIGH = pytest.approx(0.9, abs=0.1001)  # from 0.8 to 1
LOW = pytest.approx(0.5, abs=0.5)  # the target's own spread is 3
CASES = [
    (metric, classes)
    for metric in OF_CLASSES + CLASS_SCORERS
    for classes in (2, 3)
    if classes == 2 or metric not in TWO_CLASSES_ONLY
]
QUICK = {"kernel": "linear", "budget": 4}


def blobs(classes):
    y = np.arange(60) % classes
    X = np.random.default_rng(0).normal(size=(60, 3)) + 4 * np.eye(3)[y]
    return pd.DataFrame(X, columns=list("abc")).assign(label=y)


def plane():
    X = np.random.default_rng(0).normal(size=(24, 3))
    return pd.DataFrame(X, columns=list("abc")).assign(label=20 + X @ [2, 2, 1])


def good(metric):
    return HIGH if metric.startswith(("r2", "explained", "d2")) else LOW


def run(*arguments):
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


@pytest.mark.parametrize(("metric", "classes"), CASES)
def test_the_python_twins_and_the_classifier_score_well_by_it(metric, classes):
    data = blobs(classes)
    result = svmtune.tune(data, metric=metric, folds=2, resampling="kf2", **QUICK)
    assert result.estimate == HIGH
    assert svmtune.predict(result.model, data).attrs["scores"][metric] == HIGH
    model = svmtune.TunedSVC(scoring=metric, cv=2, **QUICK).fit(data[list("abc")], data["label"])
    assert model.best_score_ == HIGH


@pytest.mark.parametrize("metric", OF_NUMBERS + NUMBER_SCORERS)
def test_the_python_twins_and_the_regressor_score_well_by_it(metric):
    data, search = plane(), {"space": "C=1:10,epsilon=0.01:0.1", **QUICK}
    X, y = data[list("abc")], data["label"]
    result = svmtune.tune(data, metric=metric, folds=2, resampling="kf2", **search)
    assert result.estimate == good(metric)
    score = svmtune.predict(result.model, data).attrs["scores"][result.model.metric]
    assert score == good(metric)
    if metric in NUMBER_SCORERS:
        assert score == pytest.approx(abs(get_scorer(metric)(result.model.pipeline, X, y)), 1e-2)
    model = svmtune.TunedSVR(scoring=metric, cv=2, **search).fit(X, y)
    assert (-1 if good(metric) is LOW else 1) * model.best_score_ == good(metric)


@pytest.mark.parametrize("metric", [*OF_CLASSES, "average_precision", *OF_NUMBERS])
def test_the_commands_score_well_by_it(metric, tmp_path, monkeypatch, ran):
    # Figures take most of a command's time, and the tests of the page draw them.
    monkeypatch.setattr(
        "svmtune.experiments.reporting.page.render", lambda *_: Rendered(b"", b"", set())
    )
    file, model, study = tmp_path / "data.csv", tmp_path / "model", tmp_path / "study"
    data, expected = (plane(), good(metric)) if metric in OF_NUMBERS else (blobs(3), HIGH)
    data.to_csv(file, index=False)
    search = ["--kernel", "linear", "--metric", metric, "--budget", 8, "--folds", 3, "--jobs", 1]
    run("tune", file, *search, "--out", model)
    assert json.loads((model / "summary.json").read_text())["estimate"] == expected
    assert f"{metric} " in run("predict", model, file)
    once = ["--tuners", "random,default", "--repeats", 1, "--no-check", "--no-report"]
    run("compare", file, *search, *once, "--out", study)
    assert pd.read_csv(study / "runs.csv")["test"].tolist() == [expected] * 2
