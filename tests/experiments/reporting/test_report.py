import html as markup
import json
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from svmtune import compare
from svmtune.experiments.reporting import report, write_report
from svmtune.experiments.statistics import progress

WIDE = "dataset,a,b\n" + "".join(f"d{n},0.{50 + n},0.{60 + 2 * n}\n" for n in range(8))


def statistics(folder):
    return json.loads((Path(folder) / "statistics.json").read_text(), parse_constant=pytest.fail)


def html(folder):
    return (Path(folder) / "report.html").read_text(encoding="utf-8")


def headings(folder):
    return re.findall(r"<h2>(.*?)</h2>", html(folder))


def test_a_study_has_every_figure_and_table_in_both_forms(study):
    folder = study[0].folder
    assert {path.stem for path in folder.glob("figures/*.pdf")} == {
        *("critical-difference", "gain-over-default", "box-plots", "excess-loss"),
        *("excess-loss-by-size", "bayes-factor", "loss-against-time", "visited-points"),
        *("histograms", "best-by-evaluations", "best-by-time", "rank-by-budget"),
        *("generation-of-best", "verdicts", "nested-critical-difference", "convergence"),
    }
    linked = set(re.findall(r'href="(\w+/[^"]+)"', html(folder)))
    assert linked == {path.relative_to(folder).as_posix() for path in folder.glob("*/*")}
    assert all(path.read_bytes().startswith(b"%PDF") for path in folder.glob("figures/*.pdf"))
    assert (headings(folder)[0], headings(folder)[-1]) == ("Conclusion", "Methods")
    assert not re.search(r">\s*(nan|NaN|None|inf)\b", html(folder))


def test_the_numbers_are_those_of_the_runs(study):
    results, _ = study
    means = results.runs.pivot_table("test", "dataset", "method")
    table = pd.read_csv(results.folder / "tables" / "scores.csv", index_col=0)
    np.testing.assert_allclose(table[means.columns], means)
    ranks = means.round(12).rank(axis=1, ascending=False).mean()
    assert statistics(results.folder)["mean_ranks"] == pytest.approx(ranks.to_dict())


def test_trouble_is_reported(study):
    results, written = study
    for text in (html(results.folder), " ".join(written.summary.split())):
        assert "6 of 24 runs failed (Broken)" in text
        assert "Lazy stopped early" in text
        assert "In the nested check, 15 of 60 runs failed (Broken)" in text
    assert "&lt;b&gt;out of ideas" in html(results.folder)
    effort = pd.read_csv(results.folder / "tables" / "effort.csv", index_col=0)
    assert effort["stopped early"].to_dict() == {"ga": 0, "default": 0, "Lazy": 6, "Broken": 0}
    assert list(effort["evaluations"][:3]) == [30, 1, 3]


def test_timeouts_and_the_iteration_bound_are_reported(study, tmp_path, without_figures):
    stored = study[0]._stored.assign(unconverged=0)
    stored.loc[0, ["status", "unconverged"]] = "timeout", 7
    write_report(replace(study[0], _stored=stored), tmp_path)
    assert "1 of 24 runs reached the time limit" in html(tmp_path)
    assert "7 fits in 1 run reached the solver" in html(tmp_path)


@pytest.mark.parametrize("stored", [0, 1, 3, 9])
def test_a_study_that_is_still_running(study, tmp_path, without_figures, stored):
    partial = replace(study[0], _stored=study[0]._stored.head(stored))
    write_report(partial, tmp_path, baseline="Lazy")
    assert f"unfinished: {stored} of 24 runs" in html(tmp_path)
    assert statistics(tmp_path)["friedman"]["p"] is None


def test_curves_and_cuts_agree_with_the_histories(study):
    results, written = study
    runs = written.analysis.runs
    history = results.history(method="ga")
    curves = progress.best_so_far(
        results.progress.merge(runs[progress.RUN]), "validation", "evaluation", 30
    )
    for spent, value in progress.mean_curves(curves, False).loc["ga"].items():
        best = history[history["evaluation"] <= spent].groupby(["dataset", "repeat"])["validation"]
        assert value == pytest.approx(best.max().mean())
    cut = results.at_budget(10).runs.pivot_table("test", "dataset", "method")
    expected = cut.round(12).rank(axis=1, ascending=False).mean()
    found = progress.ranks_of_cuts(results.progress, "test", 1, [10]).loc[10]
    assert found.to_dict() == pytest.approx(expected.to_dict())


def test_at_budget_says_so_and_keeps_the_whole_runs(study, run, without_figures):
    shutil.copytree(study[0].folder, "study")
    done = run("report", "study", "--at-budget", 5, "--baseline", "ga", "--show", "set1")
    assert done.exit_code == 0
    assert "cut of longer runs" in done.output
    assert "svmtune report study --baseline ga --at-budget 5 --show set1" in html("study")
    assert "first search on set1." in html("study")
    assert statistics("study")["at_budget"] == 5
    assert pd.read_csv("study/runs.csv")["evaluations"].max() == 30

    assert run("report", "study/runs.csv", "--out", "again").exit_code == 0
    assert statistics("again")["mean_ranks"] == statistics(study[0].folder)["mean_ranks"]
    assert statistics("again")["conclusion"].startswith("No winner")  # the file is single CV's
    assert "another study" in run("report", "study/runs.csv", "--out", "study").output
    assert "set0, set1, set2" in run("report", "study", "--show", "iris").output


def test_without_a_check_no_winner_is_claimed_and_the_advised_command_decides(run, without_figures):
    words = "monks-2 --tuners random,default --budget 20 --repeats 1 --folds 5 --jobs 1 --no-check"
    assert "No winner is claimed" in run("compare", *words.split(), "--out", "my study").output
    assert statistics("my study")["verdicts"] == {"random": "undecided"}
    advised = markup.unescape(re.findall("<code>(.*?)</code>", html("my study"))[0])
    assert "random is best on new rows of monks-2" in run(*shlex.split(advised)[1:]).output
    assert statistics("my study")["verdicts"] == {"random": "better"}
    opening = html("my study").split("</section>")[0]
    assert [opening.count(tag) for tag in ('<p class="lead', "<table", "<img", "<code")] == [
        1,
        1,
        1,
        0,
    ]

    done = run("report", "my study", "--name", "RS (n=20)=random", "--name", "SVC=default")
    assert "RS (n=20) is best" in done.output
    assert statistics("my study")["baseline"] == "SVC"
    repeat = markup.unescape(re.findall("<code>(.*?)</code>", html("my study"), re.S)[-1])
    assert run(*shlex.split(repeat.splitlines()[-1])[1:]).output == done.output


def test_too_few_outer_folds_get_a_command_that_decides(run, without_figures):
    words = "monks-2 --tuners random,default --budget 20 --repeats 1 --outer kf2 --resampling kf3"
    done = run("compare", *words.split(), "--protocol", "nested", "--jobs", 1, "--out", "study")
    assert "too small to decide" in done.output
    (advised,) = re.findall("svmtune (compare .*)", done.output)
    assert "random is best" in run(*shlex.split(advised), "--jobs", 1).output


def test_procedures_and_kernels_with_a_skipped_cell(tiny_sets, tmp_path, without_figures):
    compare(
        {name: tiny_sets[name] for name in ("set0", "set2")},
        preset="wainer-kernels",
        resampling="kf5,kf25",
        budget=4,
        min_class_rows=0,
        jobs=1,
        out=tmp_path,
        quiet=True,
    )
    linear = statistics(tmp_path / "linear")
    assert (linear["baseline"], linear["ranked_datasets"]) == ("kf5", ["set2"])
    assert list(pd.read_csv(tmp_path / "linear/tables/problems.csv")["status"]) == ["skipped"]
    assert linear["left_out"]["excess_loss"] == {"kf25": ["set0"]}


def test_tuners_are_ranked_within_each_budget():
    names = ["ga 25", "ga 100", "random 25", "random 100"]
    budgets, lines = pd.Series([25, 100] * 2, names), pd.Series(["ga"] * 2 + ["random"] * 2, names)
    scores = pd.DataFrame([[0.1, 0.4, 0.2, 0.3]], columns=names)
    ranks = progress.ranks_of_searches(scores, budgets, lines)
    assert ranks.to_dict() == {"ga": {25: 2, 100: 1}, "random": {25: 1, 100: 2}}
    alone = progress.ranks_of_searches(scores.iloc[:, :2], budgets, lines)
    assert alone.to_dict() == {"ga": {25: 2, 100: 1}}


def test_a_table_of_scores_in_either_direction(run, without_figures):
    Path("scores.csv").write_text(WIDE)
    assert "b is best on 8 data sets" in run("report", "scores.csv").output
    assert headings("scores-report") == [
        *("Conclusion", "Scores", "Ranks", "Against the baseline", "Methods")
    ]
    assert "a is best on 8 data sets" in run("report", "scores.csv", "--lower-is-better").output
    assert "svmtune report scores.csv --out scores-report --lower-is-better" in html(
        "scores-report"
    )


@pytest.mark.parametrize(
    "table",
    [
        {"a": {"x": 0.9}, "b": {"x": 0.8}},
        {"a": {"x": 0.9, "y": 0.7}},
        {"a": {"x": 0.9, "y": 0.7}, "default": {"x": 0.9, "y": 0.7}},
        {"a": {"x": 0.9, "y": None}, "default": {"x": None, "y": 0.7}},
    ],
)
def test_degenerate_tables_render(table, tmp_path):
    written = report(pd.DataFrame(table, dtype=float), tmp_path)
    assert "is best on" not in written.summary
    assert not re.search(r">\s*(nan|NaN|None|inf)\b", html(tmp_path))
    assert statistics(tmp_path)["friedman"]["p"] is None


def test_bad_input_is_refused_and_nothing_is_lost(run):
    Path("scores.csv").write_text(WIDE)
    Path("errors.csv").write_text("dataset,method,error_rate\nx,a,0.1\nx,b,0.2\n")
    Path("paper/tables").mkdir(parents=True)
    Path("paper/tables/scores.tex").write_text("mine")
    for words, message in {
        ("scores.csv", "--out", "paper"): "holds other files",
        ("scores.csv", "--out", "scores.csv"): "is a file",
        ("scores.csv", "--baseline", "c"): "Choose from: a, b",
        ("scores.csv", "--at-budget", 5): "need a study",
        ("errors.csv",): "--lower-is-better",
        ("paper",): "holds no study",
        ("absent.csv",): "does not exist",
    }.items():
        done = run("report", *words)
        assert (done.exit_code, message in done.output) == (2, True), done.output
    assert {path.name for path in Path().rglob("*") if path.is_file()} == {
        *("scores.csv", "errors.csv", "scores.tex")
    }


def test_several_budgets_and_an_objective_of_ones_own(tiny_sets, tmp_path):
    def objective(X, y, splits):
        return lambda point: -abs(point[0] - X.shape[1])

    results = compare(
        tiny_sets["set0"],
        "random,default",
        objective=objective,
        space="k=1:9:int",
        budget="4,8",
        repeats=1,
        jobs=1,
        out=tmp_path,
        quiet=True,
    )
    assert statistics(tmp_path)["baseline"] == "default 4"
    assert list(pd.read_csv(tmp_path / "tables/rank-by-budget.csv")) == ["method", "4", "8"]
    assert "Bayes factor" not in headings(tmp_path)
    assert report(results, tmp_path / "cut", at_budget=1).analysis.runs["evaluations"].max() == 1
