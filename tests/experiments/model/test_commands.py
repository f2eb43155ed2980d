import json
import shutil
import subprocess
import sys
import threading
from fractions import Fraction
from unittest.mock import Mock
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import skops.io
from click.testing import CliRunner
from sklearn.datasets import load_iris
from sklearn.metrics import roc_auc_score

from svmtune import load_model, predict, tune
from svmtune.experiments.cli import main
from svmtune.experiments.results.folders import claimed


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


@pytest.fixture(scope="module")
def tuned(tmp_path_factory, patients):
    folder = tmp_path_factory.mktemp("tuned")
    patients.to_csv(folder / "patients.csv", index=False)
    flags = ["--positive", "ill", "--select", "3", "--class-weight", "ill=2", "--probability"]
    flags += ["--kernel", "rbf", "--budget", "12"]
    output = run("tune", folder / "patients.csv", "--out", folder / "model", *flags)
    (folder / "output.txt").write_text(output, encoding="utf-8")
    return folder


def test_tune_prints_and_saves_the_same_result(tuned):
    summary = json.loads((tuned / "model/summary.json").read_text())
    output = (tuned / "output.txt").read_text(encoding="utf-8")
    page = (tuned / "model/report.html").read_text(encoding="utf-8")
    svc = load_model(tuned / "model").pipeline[-1]
    assert (svc.C, svc.gamma, svc.n_features_in_) == (summary["C"], summary["gamma"], 3)
    assert summary["guessing"] < summary["estimate"] < 0.95
    assert "120 rows" in output
    for text in (output, page):
        assert f"on new data: {summary['estimate']:.3f}" in text
    figures = {path.stem for path in (tuned / "model/figures").iterdir()}
    assert figures == {"surface", "confusion", "roc", "calibration", "importances"}


def test_predict_matches_columns_by_name(tuned, patients, tmp_path):
    new = patients[patients.columns[::-1]].assign(comment=1.5)
    new.to_csv(tmp_path / "new.csv", index=False)
    output = run("predict", tuned / "model", tmp_path / "new.csv", "--out", tmp_path / "out.csv")
    table = pd.read_csv(tmp_path / "out.csv")
    expected = load_model(tuned / "model").pipeline.predict(patients[["marker", "age", "ward"]])
    assert table["prediction"].tolist() == expected.tolist()
    assert table["patient_id"].tolist() == patients["patient_id"].tolist()
    assert ((table["decision"] > 0) == (expected == "ill")).all()
    assert ((table["probability_ill"] > 1 / 3) == (expected == "ill")).all()
    assert f"accuracy {(expected == patients['outcome']).mean():.3f}" in output
    area = predict(tuned / "model", new).attrs["scores"]["roc_auc"]
    assert area == pytest.approx(roc_auc_score(patients["outcome"] == "ill", table["decision"]))


def test_predict_copes_with_gaps_new_levels_and_new_labels(tuned, patients):
    new = patients.iloc[5:9].assign(
        ward=["west", None, "north", "north"], age=np.nan, outcome=["well", "gone", None, "well"]
    )
    table = predict(tuned / "model", new)
    assert table.index.tolist() == [5, 6, 7, 8]
    assert set(table["prediction"]) <= {"ill", "well"}
    assert table.attrs["scores"]["accuracy"] == (table["prediction"] == new["outcome"]).sum() / 3
    assert predict(tuned / "model", new.drop(columns="outcome")).attrs["scores"] == {}


def test_predict_names_a_missing_column(tuned, patients, tmp_path):
    patients.drop(columns="age").to_csv(tmp_path / "new.csv", index=False)
    assert "'age'" in run("predict", tuned / "model", tmp_path / "new.csv", status=2)


def test_predict_replaces_only_earlier_predictions(tuned, tmp_path):
    arguments = ("predict", tuned / "model", tuned / "patients.csv", "--out")
    for precious in (tuned / "patients.csv", tuned / "model/model.skops", tuned / "output.txt"):
        before = precious.read_bytes()
        assert "another --out" in run(*arguments, precious, status=2)
        assert precious.read_bytes() == before
    for _ in range(2):
        assert "120 predictions" in run(*arguments, tmp_path / "out.csv")


@pytest.mark.parametrize("name", ["notes.txt", "summary.json", "report.html"])
def test_a_folder_of_other_files_is_never_written(tuned, tmp_path, name):
    (tmp_path / name).write_text("[1]")
    assert "other files" in run("tune", tuned / "patients.csv", "--out", tmp_path, status=2)
    assert "is a file" in run("tune", tuned / "patients.csv", "--out", tmp_path / name, status=2)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "[1]")]


def test_an_earlier_tuning_is_replaced_and_labels_stay_text(tuned, tmp_path):
    out = shutil.copytree(tuned / "model", tmp_path / "model")
    (out / "mine.txt").write_text("keep")
    X, y = load_iris(return_X_y=True, as_frame=True)
    labels = np.array(["<script>", "=1+1", "$a_$"])[y]
    result = tune(X.assign(label=labels), out=out, kernel="poly", budget=8, scale=False)
    assert (out / "mine.txt").read_text() == "keep"
    assert not (out / "figures/roc.png").exists()
    assert "<script>" not in (out / "report.html").read_text(encoding="utf-8")
    assert "StandardScaler" not in repr(result.model.pipeline)
    table = predict(out, X, tmp_path / "out.csv")
    assert table["prediction"].tolist() == result.model.predict(X).tolist()
    assert "'=1+1" in set(pd.read_csv(tmp_path / "out.csv")["prediction"])


def test_loading_refuses_what_it_does_not_know(tuned, tmp_path):
    file = tmp_path / "model.skops"
    with pytest.raises(FileNotFoundError, match="svmtune tune"):
        load_model(tmp_path)
    skops.io.dump({"part": Fraction}, file)
    with pytest.raises(ValueError, match="not a model of"):
        load_model(file)
    file.write_bytes((tuned / "model/model.skops").read_bytes()[:500])
    with pytest.raises(ValueError, match="damaged"):
        load_model(file)
    with ZipFile(file, "w") as archive:
        archive.writestr("svmtune.json", json.dumps({"format_version": 3}))
    with pytest.raises(ValueError, match="Upgrade svmtune"):
        load_model(file)


@pytest.mark.parametrize("name", ["heart_scale", "labor.arff", "hepatitis.data"])
def test_real_files_make_the_round_trip(data_folder, tmp_path, name):
    file = data_folder / "formats" / name
    result = tune(file, "first" if name.endswith("data") else None, budget=10)
    (tmp_path / "model.skops").write_bytes(result.model.to_bytes())
    table = predict(tmp_path, file)
    assert table["prediction"].tolist() == result.model.pipeline.predict(result.dataset.X).tolist()
    assert table["actual"].tolist() == result.dataset.y.tolist()


def test_predict_keeps_a_file_with_columns_of_the_user(tuned, tmp_path):
    arguments = ("predict", tuned / "model", tuned / "patients.csv", "--out", tmp_path / "out.csv")
    run(*arguments)
    pd.read_csv(tmp_path / "out.csv").assign(checked="yes").to_csv(arguments[-1], index=False)
    before = arguments[-1].read_bytes()
    assert "'checked'" in run(*arguments, status=2)
    assert arguments[-1].read_bytes() == before


@pytest.mark.parametrize("labels", [("01", "02"), ("1.0", "2.0"), ("+1", "-1")])
def test_labels_come_back_as_they_were_spelt(labels, tmp_path):
    file = tmp_path / "data.csv"
    file.write_text("x,class\n" + "".join(f"{n % 2 + n / 99},{labels[n % 2]}\n" for n in range(20)))
    model = tune(file, budget=5, folds=2, positive=labels[0]).model
    predict(model, file, tmp_path / "out.csv")
    table = pd.read_csv(tmp_path / "out.csv", dtype=str)
    assert table["prediction"].tolist() == table["actual"].tolist() == [*labels] * 10
    assert (table["decision"].astype(float) > 0).tolist() == [True, False] * 10


def test_boolean_labels_stay_boolean(patients, tmp_path):
    frame = patients.assign(outcome=patients["outcome"] == "ill")
    tune(frame, out=tmp_path, budget=5, folds=2, positive=True, class_weight={True: 2})
    table = predict(tmp_path, frame)
    assert table.attrs["scores"]["accuracy"] == (table["prediction"] == frame["outcome"]).mean()
    assert table.attrs["scores"]["accuracy"] > 0.7


def test_a_model_of_sparse_data_fills_in_missing_values(tmp_path):
    (tmp_path / "train").write_text("".join(f"{n % 2} 1:{n % 2 + n / 99} 2:5\n" for n in range(20)))
    (tmp_path / "new.csv").write_text("feature 1,feature 2\n1.1,?\n1.1,5\n0.1,\n")
    table = predict(tune(tmp_path / "train", budget=5, folds=2).model, tmp_path / "new.csv")
    assert table["prediction"].tolist() == [1, 1, 0]
    assert table["decision"][0] == pytest.approx(table["decision"][1])


def test_the_lifeboat_gives_survival_away(data_folder):
    result = tune(data_folder / "formats" / "titanic.arff", budget=2)
    assert all(f"--drop '{name}'" in " ".join(result.cautions) for name in ("boat", "body"))


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


@pytest.mark.parametrize(
    ("step", "error", "status"),
    [
        ("model.workflow.assess", KeyboardInterrupt, 130),
        ("reporting.page.render", KeyboardInterrupt, 130),
        ("reporting.page.latex_table", OSError("No space left on device"), 2),
    ],
)
def test_an_interrupted_tuning_leaves_the_earlier_one_whole(
    tuned, tmp_path, monkeypatch, step, error, status
):
    out = shutil.copytree(tuned / "model", tmp_path / "model")
    before, threads = files_of(out), threading.active_count()
    monkeypatch.setattr(f"svmtune.experiments.{step}", Mock(side_effect=error))
    run("tune", "iris", "--out", out, "--budget", 2, "--folds", 2, "--jobs", 1, status=status)
    assert files_of(out) == before
    assert threading.active_count() == threads


def test_a_second_tuning_into_one_folder_is_refused(tmp_path):
    command = [sys.executable, "-m", "svmtune", "tune", "iris", "--out", tmp_path / "model"]
    with claimed(tmp_path / "model", lambda folder: True):
        second = subprocess.run(command, capture_output=True, text=True)
    assert second.returncode == 2 and "Another svmtune process" in second.stderr


def test_a_time_limit_that_allows_no_score_gives_the_default_setting(monkeypatch, tmp_path):
    monkeypatch.setattr("svmtune.experiments.model.training.search", Mock(side_effect=TimeoutError))
    result = tune("iris", time_limit=100, out=tmp_path, folds=2)
    assert "limit of 100 s" in repr(result) and "untuned" in repr(result)
    assert (result.summary["validation"], result.summary["gain_over_default"]) == (None, 0)


def test_a_time_limit_ends_a_search_that_would_not():
    result = tune("iris", tuner="de", budget=10**6, folds=2, kernel="rbf", time_limit=0.6)
    assert "limit of 0.6 s cut" in repr(result) and result.estimate > 0.85
