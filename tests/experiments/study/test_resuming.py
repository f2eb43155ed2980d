import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from svmtune import compare, each, load_study
from svmtune.experiments.results.store import Store, write_store
from svmtune.experiments.study import facts

study = partial(compare, out="out", budget=10, repeats=1, report=False, check=False)
PLUG_IN = """
    from svmtune import Tuner

    class Mine(Tuner):
        def search(self, score, space, budget, rng):
            score([{}, -3])
"""


def test_only_new_cells_are_computed(ran, here, results_of):
    study("iris", "ga")
    study("iris", "ga")
    assert len(ran) == 1
    grown = study(["iris", "wine"], "ga,pso", repeats=2)
    assert len(ran) == len(set(ran)) == 8
    fresh = study(["iris", "wine"], "ga,pso", repeats=2, out="fresh")
    pd.testing.assert_frame_equal(results_of(grown), results_of(fresh))


def test_a_narrower_command_shows_less_and_loses_nothing(ran, here, capsys):
    study("iris", "ga,pso", repeats=2)
    assert study("iris", "pso").runs["method"].tolist() == ["pso"]
    assert "3 stored runs are not part of this command" in capsys.readouterr().err
    assert len(study("iris", "ga,pso", repeats=2).runs) == len(ran) == 4


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "seed was 0 and is now 1"),
        ({"folds": 5}, "folds was 10 and is now 5"),
        ({"metric": "f1"}, "metric was accuracy and is now f1"),
        ({"protocol": "nested"}, "protocol was single-cv"),
        ({"space": "C=1:2"}, "space was"),
        ({"budget": 20}, "--budget 10,20"),
        ({"kernel": "linear"}, "kernel was rbf"),
        ({"class_weight": "balanced"}, "class_weight was None"),
        ({"scaling": "none"}, "preprocess was standard and is now no-scale"),
        ({"time": "rows"}, "--time none"),
        ({"features": "mask", "protocol": "single-cv"}, "features was None"),
        ({"drop_duplicates": True}, "the data set iris"),
    ],
)
def test_a_changed_setting_is_named_and_harms_nothing(ran, here, change, message):
    before = study("iris", "random").runs
    with pytest.raises(ValueError, match=message):
        study("iris", "random", **change)
    pd.testing.assert_frame_equal(load_study("out").runs, before)
    redone = study("iris", "random", redo_changed=True, **change).runs
    assert len(ran) == 1 + len(redone)


def test_changed_code_or_data_is_redone_alone_and_on_request(ran, here, blobs):
    here("mine.py", PLUG_IN.format(1))
    data = {"a": blobs(), "b": blobs(seed=1)}
    study(data, "default,mine.py:Mine")
    here("mine.py", PLUG_IN.format(2))
    with pytest.raises(ValueError, match=r"the code of mine\.py:Mine.*--redo-changed"):
        study(data, "default,mine.py:Mine")
    runs = study(data, "default,mine.py:Mine", redo_changed=True).runs
    assert runs["C"].tolist() == [1, 4, 1, 4]
    assert len(ran) == 6
    study(data | {"b": blobs(seed=2)}, "default,mine.py:Mine", redo_changed=True)
    assert [cell.dataset for cell in ran[6:]] == ["b", "b"]


def test_runs_that_were_set_aside_do_not_return_under_new_settings(ran, here):
    study("iris", "ga,pso")
    study("iris", "ga", seed=1, redo_changed=True)
    study("iris", "ga,pso", seed=1)
    assert len(ran) == 4


def test_a_failed_run_is_recorded_and_tried_again(ran, here):
    here("mine.py", PLUG_IN.format("1 / 0"))
    runs = study("iris", "default,mine.py:Mine").runs
    assert runs["status"].tolist() == ["ok", "failed"]
    assert runs["error"][1].startswith("ZeroDivisionError")
    assert runs["error"][1].endswith("mine.py, line 6)")
    here("mine.py", PLUG_IN.format(1))
    assert study("iris", "default,mine.py:Mine").runs["status"].tolist() == ["ok", "ok"]
    assert len(ran) == 3


def test_a_further_metric_is_added_to_stored_runs(ran, here):
    before = study("iris", "random").runs
    after = study("iris", "random", also="mcc").runs
    assert after["test"].equals(before["test"])
    assert after["mcc"].between(0.8, 1).all()
    study("iris", "random", also="mcc")
    assert len(ran) == 2


def test_runs_with_another_positive_class_are_not_mixed_in(ran, here, blobs, monkeypatch):
    X, y = blobs(classes=3)
    data = X, np.where(y, "well", "ill")
    with monkeypatch.context() as patch:  # as 0.1.0 stored them
        patch.setattr(facts, "_last_class_would_differ", lambda *_: False)
        study(data, "default", metric="f1")
        study(data, "default", out="accuracy")
    study(data, "default", out="accuracy")
    with pytest.raises(ValueError, match="its positive class"):
        study(data, "default", metric="f1")


def test_a_report_never_stays_beside_other_runs(ran, here):
    study("iris", "default", report=True)
    study("iris", "default")
    assert Path("out/report.html").exists()
    here("out/figures/mine.png", "")
    study("iris", "default", repeats=2)
    left = {path.name for path in Path("out").rglob("[!.]*") if path.is_file()}
    assert left == {"runs.csv", "study.sqlite", "study.toml", "mine.png"}


def test_runs_csv_held_by_another_program_is_explained(ran, here, monkeypatch):
    study("iris", "default")
    move = Path.replace

    def as_on_windows(source, target):
        if Path("out/runs.csv") in (source, target):
            raise PermissionError(13, "Access is denied", str(source))
        return move(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", as_on_windows)
        with pytest.raises(PermissionError, match=r"runs\.csv.*Excel"):
            study("iris", "default", repeats=2)
    study("iris", "default", repeats=2)
    assert len(pd.read_csv("out/runs.csv")) == len(ran) == 2


def test_a_full_disk_keeps_what_was_stored(ran, here, monkeypatch, results_of):
    add = Store.add

    def add_to_a_small_disk(store, records):
        store._connection.execute("PRAGMA max_page_count = 9")
        add(store, records)

    with monkeypatch.context() as patch:
        patch.setattr(Store, "add", add_to_a_small_disk)
        with pytest.raises(OSError, match=r"disk is full.*resumes"):
            study("iris", "random", budget=300, repeats=8)
    assert 0 < len(load_study("out").runs) == len(ran) - 1
    resumed = study("iris", "random", budget=300, repeats=8)
    assert len(ran) == 9
    unbroken = study("iris", "random", budget=300, repeats=8, out="unbroken")
    pd.testing.assert_frame_equal(results_of(resumed), results_of(unbroken))


def test_a_folder_in_use_or_of_other_files_is_left_alone(ran, here):
    other = ThreadPoolExecutor()
    with other, write_store(Path("out")), pytest.raises(OSError, match="Another svmtune process"):
        other.submit(study, "iris", "default").result()
    here("thesis/runs.csv", "mine")
    for out in ("thesis", "thesis/runs.csv"):
        with pytest.raises(ValueError, match=r"new or empty folder|needs a folder"):
            study("iris", "default", out=out)
    assert [path.read_text() for path in Path("thesis").iterdir()] == ["mine"]
    assert not ran


@pytest.mark.parametrize(
    "settings",
    [
        {"space": {"C": (1, 100)}, "class_weight": {1: 2.5}, "time_limit": 100, "preprocess": None},
        {"preset": "wainer", "resampling": "kf2,kf3", "budget": None},
    ],
)
def test_the_written_study_file_repeats_the_study_after_a_move(
    ran, here, blobs, results_of, settings
):
    here("project/mine.py", PLUG_IN.format(1))
    os.chdir("project")
    X, y = blobs()
    pd.DataFrame(X, columns=list("abc")).assign(kind=y).to_csv("my data.csv", index=False)
    first = study(["my data.csv"], "ga(population=5),mine.py:Mine", target="kind", **settings)
    os.chdir("..")
    shutil.move("project", "moved")
    again = compare(study="moved/out/study.toml", out="again", report=False)
    pd.testing.assert_frame_equal(results_of(again), results_of(first))
    ran.clear()
    compare(study="again/study.toml", out="moved/out", report=False)
    assert not ran


def test_names_and_sweeps_from_python_survive_the_study_file(ran, here):
    first = study("iris", {"GA": each("ga", population=[4, 5]), "Chance, alone": "random"})
    again = compare(study="out/study.toml", out="out", report=False)
    assert again.runs["method"].equals(first.runs["method"])
    assert len(ran) == 3


def test_a_dry_run_lists_the_cells_and_writes_nothing(ran, here):
    study("iris", "ga")
    files = {path: path.read_bytes() for path in Path("out").iterdir()}
    cells = study("iris", "ga,pso,default", budget=[10, 1000], dry_run=True).set_index("method")
    assert cells["state"].tolist() == ["stored"] + ["to do"] * 5
    assert cells["seconds"]["pso 1000"] > cells["seconds"]["pso 10"] > cells["seconds"]["ga 10"]
    assert files == {path: path.read_bytes() for path in Path("out").iterdir()}
    study("iris", "ga", out="new", dry_run=True)
    assert not Path("new").exists()
