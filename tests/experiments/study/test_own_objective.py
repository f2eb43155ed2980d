import os
from functools import partial

import pandas as pd
import pytest

import svmtune
from svmtune import Space
from svmtune.evaluation.resampling import derive_seed, single_cv

compare = partial(svmtune.compare, check=False, repeats=1, report=False)
pytestmark = pytest.mark.usefixtures("ran")
MINE = """
    def rows(X, y, splits):
        return lambda point: point[0] + splits[0][1].sum()

    def loss(X, y, splits):
        return lambda point: {"score": 1 + point.sum(), "held_out": len(splits[0][1])}

    def switches(X, y):
        return {f"use_{column}": (0, 1, "int") for column in range(X.shape[1])}

    space = "k=2:5:int"
"""


def test_it_is_tested_on_the_test_rows(blobs, here):
    here("mine.py", MINE)
    X, y = blobs()
    run = compare((X, y), "grid", objective="mine.py:rows", space="k=1:5:int").runs.iloc[0]
    _, validation, test = single_cv(y, seed=derive_seed(0, "outer", 0))[0]
    assert [run.k, run.validation, run.test] == [5, 5 + validation.sum(), 5 + test.sum()]


@pytest.mark.parametrize(("protocol", "held_out"), [("single-cv", 6), ("nested", 30)])
def test_it_can_be_a_loss_with_figures_and_a_space_for_each_set(blobs, here, protocol, held_out):
    here("mine.py", MINE)
    data = {"two": blobs(features=2), "three": blobs()}
    own = {"objective": "mine.py:loss", "space": "mine.py:switches", "lower_is_better": True}
    study = compare(data, "grid", protocol=protocol, **own)
    runs = study.runs.drop_duplicates("dataset")
    assert runs[["validation", "test", "held_out"]].values.tolist() == [[1, 1, held_out]] * 2
    assert runs["use_2"].isna().tolist() == [True, False]
    assert study.definition["figures"] == ["held_out"]
    assert study.history("three")["validation"].max() == 4


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("mine.py", MINE),
        ("box.toml", 'k = [2, 5, "int"]'),
        ("box.json", '{"k": "2:5:int"}'),
        ("box.txt", "k=2:5:int\n"),
    ],
)
def test_its_space_can_come_from_a_file(here, ran, file, text):
    here("mine.py", MINE)
    here(file, text)
    study = compare("iris", "grid", objective="mine.py:rows", space=file, out="out")
    assert study.history()["k"].sort_values().tolist() == [2, 3, 4, 5]
    os.chdir("out")
    compare(study="study.toml", tuners="grid", out=".")
    assert len(ran) == 1


def test_a_default_point_survives_the_study_file(here, results_of):
    here("mine.py", MINE)
    space = Space(["k"], [1], [9], default=[2])
    first = compare("iris", "default", objective="mine.py:rows", space=space, out="out")
    again = compare(study="out/study.toml")
    assert again.runs["k"].tolist() == [2]
    assert first.definition["can_rerun"]
    pd.testing.assert_frame_equal(results_of(again), results_of(first))
    with pytest.raises(ValueError, match="the default point was"):
        compare(study="out/study.toml", space="k=1:9", out="out")
