import json
import shlex
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from svmtune import load_study
from svmtune.experiments.cli import main


def svmtune(line):
    return CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)


def test_compare_writes_its_files_and_a_failure_shows_in_the_exit_status(ran, here):
    here(
        "mine.py",
        """
        from svmtune import Tuner

        class Broken(Tuner):
            def search(self, score, space, budget, rng):
                raise RuntimeError("out of ideas")
        """,
    )
    line = "compare iris --tuners 'ga(population=5),default,mine.py:Broken' --budget 10 --repeats 1"
    result = svmtune(f"{line} --no-check --jobs 1 --keep-duplicates --out out")
    assert result.exit_code == 1
    assert "out of ideas" in result.output
    assert "out of ideas" in Path("out/report.html").read_text()
    runs = pd.read_csv("out/runs.csv")
    assert ",".join(runs.columns[:11]) == (
        "dataset,method,repeat,fold,C,gamma,validation,test,evaluations,seconds,status"
    )
    assert runs["method"].tolist() == ["ga(population=5)", "default", "mine.py:Broken"]
    assert "mean_ranks" in json.loads(Path("out/statistics.json").read_text())
    assert (
        load_study("out").definition["command"]
        == f"svmtune {line} --out out --no-check --keep-duplicates"
    )
    result = svmtune("compare --study out/study.toml --tuners default --repeats 2 --no-report")
    assert result.exit_code == 0
    assert len(load_study("out").runs) == 2
    assert len(ran) == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv", "no such file"),
        ("one.csv", "class"),
        ("iris --tuners gaa", "Did you mean ga?"),
        ("iris --tuners 'ga(size=3)'", "no option"),
        ("iris --tuners ga,ga", "twice"),
        ("iris --tuners 'grid(degree=[2])'", "the axes are C, gamma"),
        ("iris --budget 0", "at least 1"),
        ("iris --budget many", "whole number"),
        ("iris --repeats 0", "at least 1"),
        ("iris --folds 2", "at least 3"),
        ("iris --folds 500", "none of its data sets"),
        ("iris --jobs 0", "at least 1"),
        ("iris --memory 4", "with a unit"),
        ("iris --time-limit 0", "above 0"),
        ("iris --tie -1", "from 0 up"),
        ("iris --kernel sigmoid", "Unknown kernel"),
        ("iris --space C=-5:15", "log2_C"),
        ("iris --metric speed", "Unknown metric"),
        ("iris --class-weight rose=2", "the classes are"),
        ("iris --preset paper", "Unknown preset"),
        ("iris --resampling kf1", "at least 2 folds"),
        ("iris --resampling kf2 --protocol single-cv", "--protocol nested"),
        ("iris --outer resub", "uses a row twice"),
        ("iris --outer boot", "uses a row twice"),
        ("iris --baseline kf5", "not a method"),
        ("iris --objective math:sqrt", "needs a space"),
        ("iris --objective math:sqrt --space test=0:1", "Rename that axis"),
        ("iris --objective math:sqrt --space x=0:1 --also f1", "Leave out"),
        ("iris --objective absent --space x=0:1", "FILE.py:FUNCTION"),
        ("iris --objective math:sqrt --space absent.toml", "absent.toml"),
        ("iris --lower-is-better", "only for an --objective"),
        ("--lags 3", "needs DATA"),
        ("iris --also speed", "Unknown metric"),
        ("iris --features bits", "mask, weights"),
        ("iris --features mask --size-penalty 1", "below 1"),
        ("iris --tuners filter", "needs --features"),
        ("iris --tuners last-value", "needs --lags"),
        ("iris --scaling whiten", "Unknown scaling"),
        ("iris --kernel precomputed", "square matrix"),
        ("--study absent.toml", "no study file"),
        ("--study one.csv", "not a TOML file"),
        ("--study typo.toml", "Did you mean repeats?"),
    ],
)
def test_bad_input_is_explained_before_any_work(ran, here, arguments, message):
    here("one.csv", "x,class\n" + "".join(f"{row * 0.37},a\n" for row in range(20)))
    here("typo.toml", "repeat = 3")
    result = svmtune(f"compare {arguments} --out out")
    assert result.exit_code == 2
    assert message in result.output
    assert not ran
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("arguments", "methods"),
    [
        ("--tuners ga --resampling kf2", ["ga"]),
        ("--tuners ga,pso --budget 5,6", ["ga 5", "ga 6", "pso 5", "pso 6"]),
        ("--tuners ga,pso --resampling kf2,kf3", ["ga kf2", "ga kf3", "pso kf2", "pso kf3"]),
        ("--preset wainer --resampling kf2,70/30", ["kf2", "70/30"]),
        ("--preset mantovani", ["ga", "pso", "eda", "random", "grid", "default"]),
        ("--preset mantovani-budgets --budget 5,6", ["5", "6"]),
    ],
)
def test_methods_are_named_by_what_varies_and_flags_override_presets(ran, here, arguments, methods):
    assert (
        svmtune(f"compare iris --budget 5 --repeats 1 --no-report --no-check {arguments}").exit_code
        == 0
    )
    study = load_study("svmtune-study")
    assert study.methods["method"].tolist() == methods
    assert study.runs["evaluations"].max() <= 6
    assert study.datasets["rows"][0] == (149 if "mantovani" in arguments else 150)


def test_check_says_what_to_fix(here):
    here(
        "mine.py",
        """
        from svmtune import Tuner

        class Outside(Tuner):
            def search(self, score, space, budget, rng):
                score(rng.uniform(space.low, space.high + 9, (budget, len(space.low))))
        """,
    )
    assert svmtune("check random").exit_code == 0
    result = svmtune("check mine.py:Outside")
    assert result.exit_code == 1
    assert "FAIL  bounds" in result.output
    assert svmtune("check mine.py:Absent").exit_code == 2


def test_list_shows_each_kind():
    output = svmtune("list").output
    for word in ("population=", "5xboot", "wainer-kernels", "iris"):
        assert word in output
    assert "iris" not in svmtune("list presets").output


def test_names_that_the_output_cannot_spell_do_not_end_a_command(here):
    rows = "".join(f"{row * 0.37},{'αβ'[row % 2]}\n" for row in range(20))
    Path("data.csv").write_text(f"μήκος,class\n{rows}", encoding="utf-8")
    result = CliRunner(charset="cp1252").invoke(main, ["inspect", "data.csv"])
    assert result.exit_code == 0
    assert "\\u03b2" in result.output


def test_a_place_that_cannot_be_written_is_named_with_the_cure(here):
    here("file", "")
    result = CliRunner().invoke(main, ["compare", "iris", "--out", "file/study"])
    assert result.exit_code == 2
    assert "file is a file" in result.output
    assert "Choose another --out" in result.output
