from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import f_classif
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import svmtune
from svmtune.evaluation.resampling import derive_seed, make_splits

compare = partial(
    svmtune.compare,
    features="mask",
    budget=25,
    repeats=1,
    outer="kf2",
)
pytestmark = pytest.mark.usefixtures("ran")


def one_that_matters(columns):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, columns))).add_prefix("x")
    return X, (X["x2"] > 0).to_numpy(int)


def test_a_run_names_its_columns_and_is_tested_by_the_metric():
    X, y = one_that_matters(5)
    study = compare((X, y), "random,filter,all-columns,default", size_penalty=0.1)
    outer = make_splits("kf2", y, seed=derive_seed(0, "outer", 0))
    for run in study.runs.itertuples():
        (train, test), names = outer[run.fold], run.columns.split(";")
        model = make_pipeline(StandardScaler(), SVC(C=run.C, gamma=run.gamma))
        model.fit(X[names].iloc[train], y[train])
        assert run.test == pytest.approx(model.score(X[names].iloc[test], y[test]))
        assert run.fitness == pytest.approx(0.9 * run.validation + 0.1 * (1 - len(names) / 5))
        assert "x2" in names
        assert run.selected == len(names)
        assert len(names) == 5 or run.method in ("random", "filter")
        if run.method == "filter":
            ranked = X.columns[np.argsort(-f_classif(X.iloc[train], y[train])[0])]
            assert set(names) == set(ranked[: len(names)])


def test_masks_fronts_and_cuts_agree_with_the_runs():
    data = {"narrow": one_that_matters(3), "wide": one_that_matters(11)}
    study = compare(data, "random")
    assert study.definition["protocol"] == "nested"
    runs = study.runs.query("dataset == 'wide'")
    masks = study.masks("wide", "random")
    assert [";".join(masks.columns[mask]) for mask in masks.values] == runs["columns"].tolist()
    history = study.history("wide")
    assert study.masks("wide", "random", history=True).sum(axis=1).equals(history["selected"])
    best = history.groupby(["fold", "selected"])["validation"].max()
    assert study.front("wide", "random")["validation"].tolist() == best.tolist()
    columns = ["C", "validation", "test", "fitness", "selected", "columns"]
    short = compare(data, "random", budget=10).runs[columns]
    pd.testing.assert_frame_equal(study.at_budget(10).runs[columns], short)


def test_weights_are_recorded_and_a_text_column_has_one():
    X, y = one_that_matters(3)
    X["colour"] = ["red", "green", "blue"] * 20
    options = {"features": "weights", "budget": 10, "repeats": 1, "folds": 3, "check": False}
    study = svmtune.compare((X, y), "random", protocol="single-cv", **options)
    weights = study.masks("data", "random")
    assert list(weights) == ["x0", "x1", "x2", "colour"]
    listed = [float(weight) for weight in study.runs["weights"][0].split(";")]
    assert weights.values[0] == pytest.approx(listed, rel=1e-3)


def test_a_history_of_masks_is_compact(tmp_path):
    compare(one_that_matters(800), "random", budget=40, resampling=2, out=tmp_path, report=False)
    assert (tmp_path / "study.sqlite").stat().st_size < 2 * 40 * 800


def test_a_tuner_that_cannot_search_so_many_columns_says_so_at_once(ran):
    with pytest.raises(ValueError, match="1000"):
        compare(one_that_matters(1200), "nelder-mead")
    assert not ran
