"""Every statistic against the value that R gives."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from svmtune.experiments.reporting.export import statistics_json
from svmtune.experiments.reporting.score_tables import read_scores
from svmtune.experiments.statistics import analyse
from svmtune.experiments.statistics.bayes import two_ln_bayes_factor
from svmtune.experiments.statistics.bootstrap import bca_interval
from svmtune.experiments.statistics.wilcoxon import CORRECTIONS, adjust, wilcoxon_test

ORACLES = Path(__file__).parents[2] / "oracles"
R = json.loads((ORACLES / "expected.json").read_text())
DISCRETE = ("ties_30x6.csv", "mostly_zero", "one_nonzero")
each_table = pytest.mark.parametrize("name", R["tables"])


@cache
def analysis_of(name):
    return analyse(read_scores(ORACLES / name))


def floats(values):
    return np.array(values, dtype=float)


@each_table
def test_ranks_friedman_and_nemenyi(name):
    ours, theirs = json.loads(statistics_json(analysis_of(name))), R["tables"][name]
    assert list(ours["mean_ranks"]) == theirs["methods"]
    assert_allclose(list(ours["mean_ranks"].values()), theirs["mean_ranks"], rtol=0, atol=1e-12)
    assert ours["friedman"] == pytest.approx(theirs["friedman"], rel=1e-9, abs=0)
    nemenyi = ours["nemenyi"]
    assert_allclose(pd.DataFrame(nemenyi["p"]), theirs["nemenyi"]["p"], rtol=0, atol=1e-6)
    assert nemenyi["q"] == pytest.approx(theirs["nemenyi"]["q_05"], abs=1e-6)
    assert nemenyi["critical_difference"] == pytest.approx(
        theirs["nemenyi"]["critical_difference_05"], abs=1e-6
    )


@each_table
def test_wilcoxon_against_the_baseline_ignores_float_noise(name):
    ours, theirs = analysis_of(name).wilcoxon, R["tables"][name]["wilcoxon_rounded"]
    assert list(ours.index) == R["tables"][name]["compared"]
    assert list(ours["v"]) == theirs["V"]
    assert list(ours["nonzero"]) == theirs["n_nonzero"]
    assert list(ours["exact"]) == theirs["exact"]
    for column in ("p", *CORRECTIONS):
        assert_allclose(ours[column], floats(theirs[column]), rtol=1e-9)


@each_table
def test_wilcoxon_on_raw_differences(name):
    table, theirs = analysis_of(name).scores, R["tables"][name]["wilcoxon"]
    tests = [wilcoxon_test(table[method] - table["m01"]) for method in table.columns[1:]]
    assert [(test.v, test.nonzero, test.exact) for test in tests] == list(
        zip(theirs["V"], theirs["n_nonzero"], theirs["exact"], strict=True)
    )
    p = [test.p for test in tests]
    assert_allclose(p, floats(theirs["p"]), rtol=1e-9)
    for correction in CORRECTIONS:
        assert_allclose(adjust(p, correction), floats(theirs[correction]), rtol=1e-9)


@pytest.mark.parametrize("name", R["wilcoxon_cases"])
def test_wilcoxon_cases(name):
    case = R["wilcoxon_cases"][name]
    test = wilcoxon_test(case["differences"])
    assert (test.v, test.exact) == (case["V"], case["exact"])
    assert_allclose(test.p, floats(case["p"]), rtol=1e-9)


@pytest.mark.parametrize("correction", CORRECTIONS)
@pytest.mark.parametrize("name", R["p_adjust_cases"])
def test_corrections(name, correction):
    case = R["p_adjust_cases"][name]
    assert_allclose(adjust(floats(case["p"]), correction), floats(case[correction]), atol=1e-12)


def assert_interval(name, mean, low, high, theirs):
    assert mean == pytest.approx(theirs["mean"], abs=1e-12)
    if theirs["low"] is None:
        assert low == high == mean
    else:
        allowed = (0.5 if name in DISCRETE else 0.3) * theirs["bootstrap_sd"]
        assert (low, high) == pytest.approx((theirs["low"], theirs["high"]), abs=allowed)


@each_table
def test_excess_loss_is_minus_the_gain_and_its_interval(name):
    theirs = R["tables"][name]["bca_95"]
    for index, row in enumerate(analysis_of(name).excess_loss.itertuples()):
        expected = {key: values[index] for key, values in theirs.items()}
        assert_interval(name, -row.mean, -row.high, -row.low, expected)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", R["bca_cases"])
def test_bca_cases(name, seed):
    case = R["bca_cases"][name]
    interval = bca_interval(case["values"], seed)
    assert_interval(name, interval.mean, interval.low, interval.high, case)
    assert interval.constant == (case["low"] is None)


@pytest.mark.parametrize("case", R["bayes_factor"])
def test_bayes_factor(case):
    counts = {key: value for key, value in case.items() if key != "two_ln_bf"}
    assert two_ln_bayes_factor(**counts) == pytest.approx(case["two_ln_bf"], abs=1e-7)
