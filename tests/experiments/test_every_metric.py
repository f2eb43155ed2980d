"""Every metric that an SVM can give runs through every command and estimator."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import get_scorer_names

import svmtune
from svmtune.experiments.cli import main

OWN = ["accuracy", "balanced_accuracy", "f1", "mcc", "roc_auc"]
KINDS = ("average_precision", "f1_", "jaccard", "precision", "recall")
SCORERS = [name for name in get_scorer_names() if name.startswith(KINDS) and "samples" not in name]
TWO_CLASSES_ONLY = ["jaccard", "precision", "recall"]
HIGH = pytest.approx(0.9, abs=0.1001)  # from 0.8 to 1
CASES = [
    (metric, classes)
    for metric in OWN + SCORERS
    for classes in (2, 3)
    if classes == 2 or metric not in TWO_CLASSES_ONLY
]


def blobs(classes):
    y = np.arange(60) % classes
    X = np.random.default_rng(0).normal(size=(60, 3)) + 4 * np.eye(3)[y]
    return pd.DataFrame(X, columns=list("abc")).assign(label=y)


def run(*arguments):
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


@pytest.mark.parametrize(("metric", "classes"), CASES)
def test_the_python_twins_and_the_estimator_score_well_by_it(metric, classes):
    data = blobs(classes)
    result = svmtune.tune(data, metric=metric, budget=6, folds=2)
    assert result.estimate == HIGH
    assert svmtune.predict(result.model, data).attrs["scores"][metric] == HIGH
    model = svmtune.TunedSVC(scoring=metric, budget=6).fit(data[list("abc")], data["label"])
    assert model.best_score_ == HIGH


@pytest.mark.parametrize("metric", [*OWN, "average_precision"])
def test_the_commands_score_well_by_it(metric, tmp_path):
    file, model, study = tmp_path / "blobs.csv", tmp_path / "model", tmp_path / "study"
    blobs(3).to_csv(file, index=False)
    run("tune", file, "--metric", metric, "--budget", 6, "--out", model)
    assert json.loads((model / "summary.json").read_text())["estimate"] == HIGH
    assert f"{metric} " in run("predict", model, file)
    search = ["--tuners", "random,default", "--budget", 6, "--repeats", 1, "--folds", 3]
    run(
        "compare",
        file,
        *search,
        "--metric",
        metric,
        "--jobs",
        1,
        "--no-report",
        "--no-check",
        "--out",
        study,
    )
    assert pd.read_csv(study / "runs.csv")["test"].tolist() == [HIGH, HIGH]
