"""Stores that earlier releases wrote must keep opening. Add a folder for each new format.

Never write one again. Each comes from: svmtune compare iris wine --tuners ga,default --budget 12
--repeats 2 --no-report; and format-2-masks from the same with --features mask --repeats 1
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from svmtune import compare, load_study, report
from svmtune.experiments.results.store import FORMAT_VERSION

STORES = Path(__file__).parent / "stores"


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def folder(request, tmp_path):
    return shutil.copytree(STORES / f"format-{request.param}", tmp_path / "study")


def test_an_old_store_gives_its_runs_histories_and_report(folder):
    study, written = load_study(folder), pd.read_csv(folder / "runs.csv").dropna(axis=1)
    pd.testing.assert_frame_equal(study.runs[written.columns], written, check_dtype=False)

    searches = study.history().groupby(["dataset", "method", "repeat"], sort=False)["validation"]
    assert searches.size().tolist() == written["evaluations"].tolist()
    assert searches.max().tolist() == pytest.approx(written["validation"].tolist())
    assert study.at_budget(5).runs["evaluations"].max() == 5
    assert "2 methods on 2 data sets" in report(folder).page.read_text("utf-8")


def test_an_old_store_of_masks_gives_its_columns():
    study, written = load_study(STORES / "format-2-masks"), STORES / "format-2-masks/runs.csv"
    written = pd.read_csv(written).dropna(axis=1)
    pd.testing.assert_frame_equal(study.runs[written.columns], written, check_dtype=False)
    chosen = written.query("dataset == 'wine' and method == 'ga'")["selected"]
    assert study.masks("wine", "ga").sum(axis=1).tolist() == chosen.tolist()


def test_reading_an_old_store_writes_nothing(folder):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    folder.chmod(0o555)
    assert not load_study(folder).history().empty
    folder.chmod(0o755)
    assert before == {path: path.read_bytes() for path in folder.iterdir()}


def test_an_old_store_resumes_with_only_the_new_runs(folder, ran):
    before = load_study(folder).runs
    study = compare(["iris", "wine"], "ga,default", budget=12, repeats=3, out=folder, report=False)
    assert [cell.repeat for cell in ran if "check" not in cell.method] == [2] * 4
    kept = study.runs.query("repeat < 2").reset_index(drop=True)
    pd.testing.assert_frame_equal(kept[before.columns], before, check_dtype=False)
    assert study.check.runs["status"].tolist() == ["ok"] * 40


def test_an_old_store_does_not_take_runs_of_a_new_kind(folder, ran):
    old = {"budget": 12, "protocol": "single-cv", "out": folder}
    with pytest.raises(ValueError, match="features was None and is now mask"):
        compare("iris", "ga", features="mask", **old)


def test_todays_runs_are_those_of_the_old_store(folder, ran, results_of):
    old = results_of(load_study(folder)).drop(columns="generation")
    new = compare(["iris", "wine"], "ga,default", budget=12, repeats=2, check=False)
    pd.testing.assert_frame_equal(results_of(new)[old.columns], old)
