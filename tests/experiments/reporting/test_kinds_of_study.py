import json

import numpy as np
import pandas as pd
import pytest

from svmtune import compare, report


def read(folder):
    statistics = json.loads((folder / "statistics.json").read_text(), parse_constant=pytest.fail)
    return statistics, (folder / "report.html").read_text(encoding="utf-8")


def test_errors_are_positive_lower_is_better_and_units_do_not_matter(tmp_path, without_figures):
    X = np.random.default_rng(0).uniform(-1, 1, (120, 2))
    y = np.sin(6 * X[:, 0]) + X[:, 1]
    data = {"millimetres": (X, 1000 * y), "kilometres": (X, y / 1000)}
    settings = {"metric": "rmse", "budget": 30, "repeats": 1, "folds": 5, "jobs": 1, "quiet": True}
    compare(data, "random,default", out=tmp_path, **settings)
    statistics, html = read(tmp_path)
    assert statistics["verdicts"] == {"random": "better"}
    assert statistics["mean_ranks"] == {"random": 1, "default": 2}
    assert statistics["win_tie_loss"]["random"]["win"] == 2
    assert statistics["bayes_factor"] == {}
    scores = pd.read_csv(tmp_path / "tables/scores.csv", index_col=0)
    assert (scores > 0).all(axis=None)
    relative = (scores["random"] - scores["default"]) / scores.mean(axis=1)
    assert statistics["excess_loss"]["random"]["mean"] == pytest.approx(relative.mean())
    assert list(pd.read_csv(tmp_path / "tables/rank-by-budget.csv").iloc[:, -2]) == [1, 2]
    assert "figures/visited-points-3.pdf" in html  # three axes make three planes
    with pytest.raises(ValueError, match="--lower-is-better"):
        report(tmp_path / "runs.csv")


def test_a_feature_study_with_a_sweep(tiny_sets, tmp_path):
    tuners = "ga(population=each(4, 6)),filter,default"
    settings = {"budget": 12, "repeats": 1, "resampling": "kf2", "jobs": 1, "quiet": True}
    data = tiny_sets["set2"]
    results = compare(data, tuners, features="mask", also="f1", out=tmp_path, **settings)
    statistics, html = read(tmp_path)
    for column in ("fitness", "selected", "f1"):
        means = {
            name: row["mean"] for name, row in statistics["measures"][column]["methods"].items()
        }
        assert means == pytest.approx(results.runs.groupby("method")[column].mean().to_dict())
    (shares,) = statistics["columns"]["frequency"].values()
    runs = results.runs[results.runs["method"] == "filter"]
    chosen = runs["columns"].str.get_dummies(";").mean().to_dict()
    assert {name: share for name, share in shares["filter"].items() if share} == pytest.approx(
        chosen
    )
    assert list(statistics["rivals"]["filter"]) == ["ga(population=4)", "ga(population=6)"]
    figures = {path.stem for path in tmp_path.glob("figures/*.pdf")}
    assert {"front", "column-frequency-1", "sweep", "evaluation-of-best"} <= figures
    assert "generation-of-best" not in figures  # the generations differ in size
    assert "Not drawn: default" in html
    assert "deap" in html
    assert "pyswarms" not in html


def test_a_fitness_in_the_targets_units_has_no_mean_over_data_sets(tmp_path, without_figures):
    X = np.random.default_rng(0).uniform(-1, 1, (30, 3))
    data = {"large": (X, 1e6 * X[:, 0]), "small": (X, 1e-6 * X[:, 0])}
    settings = {"budget": 5, "repeats": 1, "outer": 2, "jobs": 1, "quiet": True}
    compare(data, "random,default", features="mask", metric="mae", out=tmp_path, **settings)
    statistics, html = read(tmp_path)
    assert "mean" not in statistics["measures"]["fitness"]["methods"]["random"]
    assert "mean" in statistics["measures"]["selected"]["methods"]["random"]
    assert f"{1e-6 * X[:, 0].std():.3e}" in html


def test_overfitting_noise_less_makes_no_winner(tmp_path, without_figures):
    rngs = map(np.random.default_rng, range(10))
    data = {f"s{n}": (rng.normal(size=(60, 3)), rng.normal(size=60)) for n, rng in enumerate(rngs)}
    settings = {"protocol": "nested", "outer": "kf2", "resampling": "kf2", "repeats": 1}
    compare(
        data,
        "default,random",
        space="log2_C=12:15,log2_gamma=-1:0",
        budget=2,
        jobs=1,
        out=tmp_path,
        quiet=True,
        **settings,
    )
    statistics, _ = read(tmp_path)
    assert statistics["wilcoxon"]["random"]["holm"] < 0.01
    assert (statistics["verdicts"], statistics["best"]) == ({"random": "undecided"}, None)
    assert "constant prediction" in statistics["conclusion"]
