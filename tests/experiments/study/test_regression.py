from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.metrics import r2_score, root_mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

import svmtune
from svmtune.evaluation.resampling import derive_seed, make_splits

compare = partial(svmtune.compare, check=False, repeats=1, budget=12)
pytestmark = pytest.mark.usefixtures("ran")


@pytest.fixture
def curve():
    X = np.random.default_rng(0).normal(size=(60, 2))
    return X, 500 + 30 * np.sin(X[:, 0]) + 5 * X[:, 1]


@pytest.fixture
def series():
    days = pd.date_range("2020-01-01", periods=90).strftime("%Y-%m-%d")
    return pd.DataFrame({"day": days, "sales": np.arange(90) + 9 * np.sin(np.arange(90))})


def test_errors_are_positive_and_those_of_svr(curve):
    X, y = curve
    study = compare(curve, "random", outer="kf2", metric="rmse", also="r2", space="C=1:8")
    outer = make_splits("kf2", y, strata=np.zeros(60), seed=derive_seed(0, "outer", 0))
    for run, (train, test) in zip(study.runs.itertuples(), outer, strict=True):
        svr = make_pipeline(StandardScaler(), SVR(C=run.C, gamma=run.gamma, epsilon=run.epsilon))
        model = TransformedTargetRegressor(svr, transformer=StandardScaler())
        predicted = model.fit(X[train], y[train]).predict(X[test])
        assert run.test == pytest.approx(root_mean_squared_error(y[test], predicted), rel=0.01)
        assert run.r2 == pytest.approx(r2_score(y[test], predicted), abs=0.005)
    assert not study.definition["higher_is_better"]
    best = study.history().groupby("fold")["validation"].min()
    assert best.tolist() == study.runs["validation"].tolist()
    assert study.progress.query("fold == 0")["validation"].is_monotonic_decreasing


def test_the_targets_units_change_no_choice(curve):
    X, y = curve
    data = {"metres": curve, "tiny": (X, y * 1e-15)}
    runs = compare(data, "random", folds=3, metric="mae", space="C=1:8").runs
    assert runs["C"][0] == runs["C"][1]
    assert runs["test"][1] * 1e15 == pytest.approx(runs["test"][0], rel=1e-3)


def test_a_study_has_one_task(curve):
    with pytest.raises(ValueError, match="iris is classification and curve is regression"):
        compare({"iris": "iris", "curve": curve})


def test_a_forecast_runs_forward_and_meets_the_last_value(series):
    study = compare(series, "default", lags=3, horizon=2, also="mae", outer="kf3")
    assert study.definition["outer"] == "forward3gap2"
    assert study.definition["metric"] == "rmse"
    sales = series["sales"].to_numpy()
    errors = np.abs(sales[2:] - sales[:-2])[2:]
    folds = make_splits("forward3gap2", errors, strata=np.zeros(len(errors)))
    last = study.runs.query("method == 'last-value'")["mae"]
    assert last.tolist() == pytest.approx([errors[test].mean() for _, test in folds])
    with pytest.raises(ValueError, match="learn from the future"):
        compare(series, "default", lags=3, outer="80/20")


def test_the_last_value_stands_once_beside_several_kernels(series):
    study = compare(series, "default", lags=3, kernel="rbf,linear", outer=2)
    assert study.methods["method"].tolist() == ["rbf", "last-value", "linear"]
    assert study.by_kernel() == {}


@pytest.mark.parametrize("protocol", ["single-cv", "nested"])
def test_folds_follow_a_date_unless_told_not_to(series, protocol):
    drifting = series.assign(
        sales=np.arange(90.0) ** 1.01, level=np.random.default_rng(0).random(90)
    )
    drifting["level"] += np.arange(90) // 30 * 9
    options = {"protocol": protocol, "target": "level", "task": "regression", "metric": "mae"}
    options |= {"folds": 3} if protocol == "single-cv" else {}
    in_time = compare(drifting, "default", **options)
    shuffled = compare(drifting, "default", time="none", **options)
    assert in_time.runs["test"].mean() > 2 * shuffled.runs["test"].mean()
    assert in_time.datasets["time"].tolist() == ["day"]


def test_named_procedures_keep_their_meaning_on_dated_rows(series):
    dated = series.assign(x=np.arange(90.0) % 7)
    runs = compare(dated, "default", target="sales", resampling="3,kf4,forward2").runs
    assert runs["resampling"].unique().tolist() == ["blocked3", "kf4", "forward2"]
