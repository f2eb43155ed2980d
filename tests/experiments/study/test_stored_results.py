import sqlite3
from contextlib import closing
from functools import partial

import numpy as np
import pandas as pd
import pytest

import svmtune
from svmtune import load_study

compare = partial(svmtune.compare, check=False)
pytestmark = pytest.mark.usefixtures("ran")
RESULT = ["C", "gamma", "validation", "test", "evaluations"]


def test_history_has_every_point_and_the_test_scores_that_are_promised(blobs):
    study = compare(blobs(), "random,auto", budget=40, repeats=2)
    history = study.history()
    assert len(history) == 4 * 40
    assert history.query("repeat == 0")["test"].notna().all()
    assert history.query("repeat == 1")["test"].isna().any()
    assert len(study.progress.merge(history)) == len(study.progress)
    assert study.progress["test"].notna().all()
    chosen = study.runs.rename(columns={"best_evaluation": "evaluation"}).merge(history)
    assert np.exp2(chosen["log2_C"]).tolist() == study.runs["C"].tolist()
    for _, run in study.progress.groupby(["method", "repeat"]):
        assert run["validation"].is_monotonic_increasing
        assert run["seconds"].is_monotonic_increasing
    assert study.history(method="absent").empty


@pytest.mark.parametrize("protocol", ["single-cv", "nested"])
def test_a_cut_of_random_search_equals_a_shorter_one(blobs, protocol):
    options = {"repeats": 3, "protocol": protocol}
    cut = compare(blobs(), "random,default", budget=60, **options).at_budget(25)
    short = compare(blobs(), "random,default", budget=25, **options)
    pd.testing.assert_frame_equal(cut.runs[RESULT], short.runs[RESULT])
    assert cut.definition["at_budget"] == 25
    assert cut.progress["evaluation"].tolist() == short.progress["evaluation"].tolist()
    assert cut.history()["validation"].tolist() == short.history()["validation"].tolist()


def test_a_nested_study_names_the_budgets_at_which_it_can_be_cut(blobs):
    study = compare(blobs(), "random", budget=60, repeats=5, protocol="nested")
    with pytest.raises(ValueError, match="after 10, 25, 50"):
        study.at_budget(1)


def test_histories_are_compact(blobs, tmp_path):
    compare(blobs(), "random", budget=2500, repeats=4, folds=3, out=tmp_path, report=False)
    assert (tmp_path / "study.sqlite").stat().st_size < 16 * 4 * 2500


def test_a_later_format_and_a_damaged_file_are_refused(blobs, tmp_path):
    with pytest.raises(ValueError, match="holds no study"):
        load_study(tmp_path)
    compare(blobs(), "default", repeats=1, out=tmp_path, report=False)
    with closing(sqlite3.connect(tmp_path / "study.sqlite")) as store:
        store.execute("PRAGMA user_version = 99")
    with pytest.raises(ValueError, match="Upgrade svmtune"):
        load_study(tmp_path)
    (tmp_path / "study.sqlite").write_text("not a database" * 100)
    with pytest.raises(ValueError, match="damaged"):
        load_study(tmp_path)


@pytest.mark.parametrize(("engine", "growth"), [("fast", 7.3), ("sklearn", 12.0)])
def test_a_dry_run_allows_for_warm_starts(ran, blobs, monkeypatch, engine, growth):
    monkeypatch.setattr("svmtune.experiments.study.dry_run.PROBE_EVALUATIONS", 2)
    cells = compare(blobs(), "random", budget=[200, 2500], repeats=1, engine=engine, dry_run=True)
    assert cells["seconds"][1] / cells["seconds"][0] == pytest.approx(growth, rel=0.01)
