import json
import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from svmtune.experiments.reporting.cautions import cautions
from svmtune.experiments.reporting.export import statistics_json
from svmtune.experiments.reporting.terminal import terminal_summary
from svmtune.experiments.reporting.text import kass_raftery
from svmtune.experiments.statistics import analyse
from svmtune.experiments.statistics.bayes import bayesian_signed_rank
from svmtune.experiments.statistics.ranks import cliques
from svmtune.experiments.statistics.scale import Scale, denoise


def as_plain_data(analysis):
    return json.loads(statistics_json(analysis), parse_constant=pytest.fail)


def runs_of(**columns):
    table = pd.DataFrame(columns).rename(index="d{}".format).rename_axis("dataset")
    return table.reset_index().melt("dataset", var_name="method", value_name="test")


def levels(n, seed=0):
    return np.random.default_rng(seed).uniform(0.5, 0.8, n)


def noise(n, seed, size=0.001):
    return np.random.default_rng(seed).normal(0, size, n)


def repeated(runs, repeats):
    return pd.concat([runs.assign(repeat=repeat) for repeat in range(repeats)], ignore_index=True)


def test_win_tie_loss_at_the_margin():
    runs = runs_of(a=[0.905, 0.906, 0.5, 0.7], b=[0.9, 0.9, 0.5, 0.696], c=[0.1, 0.1, 0.5, 0.692])
    found = as_plain_data(analyse(runs))
    assert found["win_tie_loss"] == {
        "a": {"win": 1, "tie": 3, "loss": 0},
        "b": {"win": 0, "tie": 3, "loss": 1},
        "c": {"win": 0, "tie": 1, "loss": 3},
    }
    assert found["pairwise_win_tie_loss"]["b"]["c"] == {"win": 2, "tie": 2, "loss": 0}
    assert analyse(runs, tie=0).win_tie_loss.loc["a", "win"] == 3


def test_repeats_are_not_data_sets():
    runs = runs_of(a=levels(4), b=levels(4) + 0.01, c=levels(4) + noise(4, 1))
    once, often = analyse(runs), analyse(repeated(runs, 30))
    assert often.friedman == once.friedman
    pd.testing.assert_frame_equal(often.wilcoxon, once.wilcoxon)
    assert "significantly" not in as_plain_data(often)["conclusion"]


@pytest.mark.parametrize("seed", range(5))
def test_friedman_equals_scipy_and_direction_is_a_mirror(seed):
    table = np.random.default_rng(seed).integers(0, 6, (9, 4)) / 8
    runs = runs_of(**dict(zip("abcd", table.T, strict=True)))
    higher = analyse(runs)
    assert higher.friedman.p == pytest.approx(stats.friedmanchisquare(*table.T).pvalue)
    # Iman and Davenport's F is that of a two-way analysis of variance on the ranks.
    ranks = stats.rankdata(table, axis=1)
    between = 9 * np.sum((ranks.mean(axis=0) - 2.5) ** 2) / 3
    within = np.sum((ranks - ranks.mean(axis=0)) ** 2) / 24
    assert higher.friedman.f == pytest.approx(between / within)
    assert higher.friedman.f_p == pytest.approx(stats.f.sf(between / within, 3, 24))

    lower = analyse(runs.assign(test=1 - runs["test"]), higher_is_better=False)
    assert as_plain_data(lower)["conclusion"] == as_plain_data(higher)["conclusion"]
    for name in ("wilcoxon", "excess_loss", "win_tie_loss", "signed_rank"):
        pd.testing.assert_frame_equal(getattr(lower, name), getattr(higher, name))


def test_the_order_of_runs_changes_nothing():
    runs = runs_of(a=levels(9), b=levels(9, 1), c=levels(9, 2))
    first, second = (analyse(each, baseline="a") for each in (runs, runs[::-1]))
    for name in ("wilcoxon", "excess_loss", "signed_rank"):
        pd.testing.assert_frame_equal(getattr(first, name), getattr(second, name).sort_index())


def test_verdicts_on_excess_loss():
    base = levels(20)
    analysis = analyse(
        runs_of(
            kf5=base,
            same=base + noise(20, 1),
            up=base + 0.02 + noise(20, 2),
            down=base - 0.02 + noise(20, 3),
            wild=base + np.resize([0.05, -0.05], 20),
        )
    )
    assert list(analysis.excess_loss["verdict"]) == ["equivalent", "better", "worse", "undecided"]
    assert list(analysis.signed_rank.iloc[:3, 1:].idxmax(axis=1)) == [
        "equivalent",
        "better",
        "worse",
    ]
    assert analysis.scale.threshold == 0.0031
    assert "0.0031" in terminal_summary(analysis)


def test_threshold_comes_from_kf5bis_unless_given():
    runs = runs_of(kf2=levels(8) - 0.1, kf5=levels(8), kf5bis=levels(8) + 0.002)
    assert analyse(runs).baseline == "kf5"
    assert analyse(runs).scale.threshold == pytest.approx(0.002)
    assert analyse(runs, baseline="kf2").scale.threshold == pytest.approx(0.002)
    assert analyse(runs, threshold=0.01).scale.threshold == 0.01


def test_time_ratios_average_as_logarithms():
    runs = runs_of(a=levels(2), b=levels(2)).assign(seconds=[1, 10, 4, 2.5])
    assert analyse(runs).time_ratio.loc["b", "mean"] == pytest.approx(1)


def test_bayes_factor_gains_no_evidence_from_repeats():
    runs = runs_of(kf5=[0.9], kf5bis=[0.89]).assign(correct=[450, 445], wrong=[50, 55])
    analysis = analyse(repeated(runs, 10))
    assert analysis.bayes_factor_marks["threshold"] == pytest.approx(5.785651356733581)
    assert analysis.bayes_factor_marks["ceiling"] > analysis.bayes_factor_marks["threshold"]
    assert [kass_raftery(value).split(",")[0] for value in (1, 5.8, -7, 11)] == [
        "barely worth a mention",
        "positive",
        "strong",
        "very strong",
    ]
    assert "different" in kass_raftery(-7)


def test_bayesian_signed_rank_equals_its_definition():
    gains, rope = noise(12, 5, 0.01) + 0.002, 0.004
    values = np.append(0, gains)
    weights = np.random.default_rng(1).dirichlet([0.5] + [1] * 12, 20_000)
    means = (values[:, None] + values) / 2
    regions = (means > rope, abs(means) <= rope, means < -rope)
    mass = [np.sum(weights @ region * weights, axis=1) for region in regions]
    expected = np.bincount(np.argmax(mass, axis=0), minlength=3) / 20_000
    assert 0.05 < expected[0] < 0.95
    assert bayesian_signed_rank(gains, rope) == pytest.approx(expected, abs=0.02)


def test_marks_within_a_data_set_pair_the_repeats_and_correct():
    luck = noise(12, 0, 0.05)
    scores = {
        "mine": 0.8 + luck,
        "weak": 0.79 + luck + noise(12, 1),
        "strong": 0.81 + luck + noise(12, 2),
        "twin": 0.8 + luck,
    }
    runs = runs_of(**scores).assign(dataset="iris")
    analysis = analyse(runs, baseline="mine")
    tests = analysis.per_dataset.set_index("method")
    assert tests["mark"].to_dict() == {"weak": "+", "strong": "−", "twin": "="}
    assert tests.loc["weak", "holm"] == pytest.approx(2 * 2 / 2**12)
    row = analysis.summary.set_index("method").loc["mine"]
    assert (row["best"], row["worst"]) == (scores["mine"].max(), scores["mine"].min())
    assert row["sd"] == pytest.approx(np.std(luck, ddof=1))
    assert set(as_plain_data(analysis)["verdicts"].values()) == {"undecided"}


def test_folds_of_one_repeat_are_not_tested_as_repeats():
    runs = runs_of(a=levels(10), b=levels(10) + 0.1)
    analysis = analyse(runs.assign(fold=runs["dataset"], dataset="iris", repeat=0))
    assert not analysis.marks_over_repeats


def test_rank_by_validation():
    runs = runs_of(a=levels(6), b=levels(6) + 0.1)
    runs["validation"] = 1 - runs["test"]
    assert analyse(runs).mean_ranks.idxmin() == "b"
    assert analyse(runs, rank_by="validation").mean_ranks.idxmin() == "a"


def test_failing_on_the_hard_split_gives_no_lead():
    runs = repeated(runs_of(a=levels(8), b=levels(8)), 2).assign(status="ok")
    runs.loc[runs["repeat"] == 1, "test"] -= 0.2
    runs.loc[(runs["repeat"] == 1) & (runs["method"] == "b"), ["test", "status"]] = np.nan, "failed"
    analysis = analyse(runs)
    assert list(analysis.mean_ranks) == [1.5, 1.5]
    assert "8 of 32 runs failed (b)." in cautions(analysis)
    assert any("8 finished runs" in note for note in cautions(analysis))


def test_each_statistic_names_its_data_sets():
    analysis = analyse(runs_of(a=levels(7), b=levels(7, 1), c=[np.nan, *levels(6, 2)]))
    assert analysis.ranked_datasets == [f"d{n}" for n in range(1, 7)]
    assert analysis.wilcoxon["datasets"].to_dict() == {"b": 7, "c": 6}
    assert as_plain_data(analysis)["left_out"] == {"excess_loss": {"c": ["d0"]}}
    assert cautions(analysis)[0].endswith("Left out: d0.")


GAP = np.nan
DEGENERATE = {
    "It has 1 data set, and needs at least 7": runs_of(a=[0.9], b=[0.5], c=[0.1]),
    "nothing to compare": runs_of(a=levels(9)),
    "b and c are equivalent to a": runs_of(a=levels(9), b=levels(9), c=levels(9)),
    "too small to decide": runs_of(a=levels(2), b=[0.9, 0.95]),
    "no score to set beside": runs_of(a=[0.9, GAP], b=[GAP, 0.1]),
    "It has 1 data set, and needs at least 6": runs_of(a=[0.9, 0.8], b=[0.1, GAP]),
    "Only b has scores": runs_of(a=[GAP, GAP], b=[0.1, 0.2]),
    "No run has given a score": runs_of(a=[GAP], b=[GAP]),
    "nothing can be concluded": runs_of(a=[0.5]).head(0),
}


@pytest.mark.parametrize("statement", DEGENERATE)
@pytest.mark.parametrize("baseline", [None, "a"])
def test_degenerate_tables_state_what_cannot_be_concluded(statement, baseline):
    runs = DEGENERATE[statement].assign(seconds=0.0, correct=5, wrong=5, status="ok")
    analysis = analyse(runs, baseline=baseline)
    assert statement in as_plain_data(analysis)["conclusion"]
    assert "significantly" not in as_plain_data(analysis)["conclusion"]
    assert not re.search(r"\b(nan|NaN|inf|None)\b", terminal_summary(analysis))
    stored = as_plain_data(analysis)
    assert {"p"} <= stored["friedman"].keys()
    assert {"critical_difference"} <= stored["nemenyi"].keys()
    assert {row["verdict"] for row in stored["excess_loss"].values()} <= {"undecided", "equivalent"}


def test_two_methods_can_have_a_winner():
    analysis = analyse(runs_of(a=levels(10), b=levels(10) + 0.05 + noise(10, 1)))
    assert as_plain_data(analysis)["conclusion"].startswith("b is best on 10 data sets")
    assert analysis.friedman.chi2 == pytest.approx(10)
    assert analysis.friedman.f is None


def test_twins_at_the_top_share_the_lead():
    top = levels(12) + 0.05 + noise(12, 1)
    conclusion = as_plain_data(analyse(runs_of(default=levels(12), ga=top, pso=top)))["conclusion"]
    assert "None beats all the others" in conclusion
    assert "ga and pso are better than default" in conclusion


@pytest.mark.parametrize("seed", range(4))
def test_cliques_join_exactly_the_pairs_that_do_not_differ(seed):
    table = np.round(np.random.default_rng(seed).normal(np.arange(20) // 2 / 3, 1, (15, 20)))
    table[:, 1] = table[:, 0]
    analysis = analyse(runs_of(**{f"m{n}": column for n, column in enumerate(table.T)}))
    ranks, groups = analysis.mean_ranks, cliques(analysis.mean_ranks, analysis.nemenyi)
    assert len(groups) > 1
    for one, other in combinations(analysis.methods, 2):
        close = abs(ranks[one] - ranks[other]) < analysis.nemenyi.critical_difference
        assert close == any(one in group and other in group for group in groups)
    assert not any(set(a) <= set(b) or set(b) <= set(a) for a, b in combinations(groups, 2))


def test_rounding_removes_noise_at_every_scale():
    difference = Scale().lead
    assert difference(0.95, 0.94) == difference(0.09, 0.08) == difference(1.0, 0.99)
    assert difference(2 / 3, 1 / 3) == difference(1 / 3, 0)
    assert difference(1e6 + 0.1, 1e6) == difference(2e6 + 0.3, 2e6 + 0.2)
    assert denoise(1e-15) > denoise(1e-20) > denoise(0) == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"baseline": "c"}, "Choose from: a, b"),
        ({"tie": -1}, "tie margin"),
        ({"threshold": float("nan")}, "threshold"),
        ({"rank_by": "validation"}, "no column 'validation'"),
        ({"rank_by": "speed"}, "test or validation"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        analyse(runs_of(a=[0.1], b=[0.2]), **options)
