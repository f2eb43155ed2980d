from pathlib import Path

import pandas as pd
import pytest

from svmtune import compare, load_study

pytestmark = pytest.mark.usefixtures("ran")


def test_the_check_is_a_nested_study_of_the_same_methods(blobs, results_of):
    options = {"budget": 12, "repeats": 1}
    study = compare(blobs(), "random,default", folds=5, **options)
    nested = compare(blobs(), "random,default", outer="kf5", resampling="kf5", **options)
    pd.testing.assert_frame_equal(results_of(study.check), results_of(nested))
    assert study.check.datasets["test_share"].tolist() == [0.25]
    assert study.check.definition["planned"] == 10
    assert nested.check is None
    assert study.at_budget(10).check.runs["evaluations"].max() == 10
    assert study.renamed({"random": "RS"}).check.runs["method"][0] == "RS"


def test_a_study_gains_its_check_when_resumed(blobs, ran, here):
    options = {"repeats": 1, "folds": 3, "out": "out", "report": False}
    assert compare(blobs(), "default", check=False, **options).check is None
    compare(blobs(), "default", **options)
    compare(blobs(), "default", **options)
    assert len(ran) == 1 + 5
    assert len(pd.read_csv("out/check.csv")) == len(load_study("out").check.runs) == 5
    compare(blobs(), "default", check=False, **options)
    assert not Path("out/check.csv").exists()


def test_a_tiny_set_is_checked_with_fewer_folds(blobs):
    check = compare(blobs(4), "default", repeats=1, folds=4).check
    assert check.runs["status"].isin(["ok", "skipped"]).all()
    check = compare(blobs(5), "default", repeats=1, folds=5).check
    assert check.runs["status"].tolist() == ["ok"] * 5
