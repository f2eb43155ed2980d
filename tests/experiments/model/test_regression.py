import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn import metrics
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from svmtune import load_model, predict, tune
from svmtune.experiments.cli import main
from svmtune.experiments.model.conformal import Conformal

QUICK = {"kernel": "rbf", "budget": 15}


def run(*arguments):
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def bowl(rows, seed=0):
    """The noise grows with the target."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.uniform(-1, 1, (rows, 3)), columns=["a", "b", "noise"])
    clean = 100 + 300 * table["a"] ** 2 + 40 * table["b"]
    return table.assign(price=clean * (1 + rng.normal(0, 0.08, rows)))


def sales(months):
    month = np.arange(months)
    noise = np.random.default_rng(0).normal(0, 1, months)
    dates = pd.date_range("2001-01-01", periods=months, freq="MS").strftime("%Y-%m-%d")
    return pd.DataFrame({"date": dates, "sold": 2 * month + 20 * np.sin(month * np.pi / 3) + noise})


def test_every_figure_equals_scikit_learns_on_the_same_folds():
    data = bowl(120)
    X, y = data.iloc[:, :3].to_numpy(), data["price"].to_numpy()
    result = tune(data, metric="rmse", **QUICK)
    predicted = {name: np.empty(120) for name in ("estimate", "mean")}
    for fold in result.folds.itertuples():
        test = (result.held_out["fold"] == fold.fold).to_numpy()
        svr = make_pipeline(StandardScaler(), SVR(C=fold.C, gamma=fold.gamma, epsilon=fold.epsilon))
        judge = TransformedTargetRegressor(svr, transformer=StandardScaler())
        predicted["estimate"][test] = judge.fit(X[~test], y[~test]).predict(X[test])
        predicted["mean"][test] = y[~test].mean()
    expected = {name: metrics.root_mean_squared_error(y, p) for name, p in predicted.items()}
    expected["r2"] = metrics.r2_score(y, predicted["estimate"])
    summary = result.summary
    assert {name: summary[name] for name in expected} == pytest.approx(expected, rel=0.01)
    assert summary["estimate_interval"][0] < result.estimate < summary["estimate_interval"][1]
    assert summary["gain_over_linear"] == pytest.approx(summary["linear"] - result.estimate)
    assert summary["gain_over_linear_interval"][0] > 0
    assert list(summary["importances"]) == ["a", "b", "noise"]


def test_the_linear_rival_takes_levels_that_training_lacks():
    data = bowl(60).assign(kind=["a", *["m", "n"] * 29, "z"])
    data["price"] = 10.5 * (data["kind"] == "n") + data["a"]
    assert tune(data, "price", **QUICK).summary["linear"] > 0.9


def test_the_targets_units_change_nothing():
    data = bowl(60)
    plain = tune(data, metric="mae", **QUICK)
    tiny = tune(data.assign(price=1e-9 * data["price"] + 1e-6), metric="mae", **QUICK)
    assert tiny.best_params == pytest.approx(plain.best_params)
    assert tiny.estimate == pytest.approx(1e-9 * plain.estimate, rel=1e-3)
    assert f"{tiny.estimate:.4g}" in repr(tiny)


def test_the_commands_give_intervals_that_hold_new_rows(tmp_path):
    bowl(300).to_csv(tmp_path / "old.csv", index=False)
    bowl(2000, seed=1).to_csv(tmp_path / "new.csv", index=False)
    model, out = tmp_path / "model", tmp_path / "out.csv"
    assert "a linear model" in run("tune", tmp_path / "old.csv", "--out", model, "--budget", 30)
    assert json.loads((model / "summary.json").read_text())["task"] == "regression"
    assert {"predicted", "residuals"} <= {path.stem for path in (model / "figures").iterdir()}
    for level in (0.8, 0.95):
        output = run("predict", model, tmp_path / "new.csv", "--out", out, "--level", level)
        table = pd.read_csv(out)
        held = table["actual"].between(table["lower"], table["upper"])
        assert f"coverage {held.mean():.3f}" in output
        for half in (table["prediction"] < 180, table["prediction"] >= 180):
            assert held[half].mean() == pytest.approx(level, abs=0.08)
    plain = load_model(model).pipeline.predict(bowl(2000, seed=1).iloc[:, :3])
    assert plain == pytest.approx(table["prediction"], rel=1e-3)


@pytest.mark.parametrize(("rows", "level"), [(19, 0.95), (9, 0.9), (30, 0.5)])
def test_conformal_intervals_keep_their_promise_on_few_rows(rows, level):
    errors = np.random.default_rng(0).standard_cauchy((1500, rows + 1))
    uppers = [Conformal.of(np.zeros(rows), e[1:]).ends(np.zeros(1), level)[1][0] for e in errors]
    assert level - 0.02 < np.mean(np.abs(errors[:, 0]) <= uppers) < level + 0.05


def test_too_few_rows_give_a_true_answer():
    result = tune(bowl(8), task="regression", folds="loo", **QUICK)
    held_out = result.held_out
    assert result.estimate == pytest.approx(metrics.r2_score(*held_out.to_numpy().T[1:]))
    assert "too few rows for 95%" in repr(result)
    assert np.isinf(predict(result.model, bowl(2))["upper"]).all()


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda y: 0 * y + 2.5, {}, "constant|only one class or value"),
        (lambda y: y.where(y > 120, 0), {"metric": "mape"}, "MAPE divides"),
        (lambda y: y, {"probability": True}, "needs classes"),
        (lambda y: y, {"metric": "accuracy"}, "accuracy"),
    ],
)
def test_what_has_no_answer_is_refused(change, options, message):
    data = bowl(40)
    with pytest.raises(ValueError, match=message):
        tune(data.assign(price=change(data["price"])), task="regression", **options)


def test_no_procedure_lets_a_forecast_test_on_its_past():
    result = tune(sales(60), lags=3, horizon=2, folds="kf3", resampling="forward2", **QUICK)
    assert (result.procedure, result.recipe.resampling) == ("forward3gap2", 2)
    with pytest.raises(ValueError, match="learn from the future"):
        tune(sales(60), lags=3, folds="loo")


def test_a_forecast_beats_the_last_value_and_continues_a_trend(tmp_path):
    series = sales(130)
    series[:120].to_csv(tmp_path / "sales.csv", index=False)
    flags = ["--lags", 6, "--horizon", 2, "--kernel", "rbf", "--budget", 20]
    assert "the last value" in run("tune", tmp_path / "sales.csv", "--out", tmp_path / "m", *flags)
    summary = json.loads((tmp_path / "m/summary.json").read_text())
    assert summary["estimate"] < summary["last_value"] / 3
    assert (summary["settings"]["outer"], summary["settings"]["resampling"][:7]) == (
        "forward5gap2",
        "forward",
    )
    assert (tmp_path / "m/figures/forecast.png").exists()

    assert "--horizon 9" in run(
        "predict", tmp_path / "m", "--steps", 9, "--out", tmp_path / "o.csv"
    )
    table = pd.read_csv(tmp_path / "o.csv")
    assert table["date"].tolist() == series["date"][120:129].tolist()
    assert table["prediction"].to_numpy() == pytest.approx(series["sold"][120:129], abs=8)
    assert table["upper"].notna().tolist() == [True] * 2 + [False] * 7
    later = predict(tmp_path / "m", series[120:])
    assert later["steps ahead"].tolist() == [0] * 10 + [1, 2]
    assert later.attrs["scores"]["rmse"] < 4
