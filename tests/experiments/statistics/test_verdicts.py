import numpy as np
import pandas as pd
import pytest
from scipy import stats

from svmtune.experiments.reporting.conclusion import conclusion
from svmtune.experiments.statistics import analyse
from svmtune.experiments.statistics.wilcoxon import fewest_datasets, wilcoxon_test


def folds(gains, sets=1, repeats=1, k=10, noise=0.02, seed=0):
    """Runs of `default` and of methods with these true gains: a number, or one for each set."""
    rng = np.random.default_rng(seed)
    cells = pd.MultiIndex.from_product(
        [range(sets), range(repeats), range(k)], names=["dataset", "repeat", "fold"]
    ).to_frame(index=False)
    level = rng.uniform(0.5, 0.6, len(cells))
    return pd.concat(
        cells.assign(
            method=method,
            test=level + np.resize(gain, sets)[cells["dataset"]] + rng.normal(0, noise, len(cells)),
        )
        for method, gain in ({"default": 0} | gains).items()
    )


def verdicts(analysis):
    return analysis.verdicts.table["verdict"].to_dict()


def test_the_corrected_t_test_is_the_paired_one_with_a_wider_variance():
    runs = folds({"ga": 0.02}, repeats=3)
    plain = stats.ttest_rel(*(runs.loc[runs["method"] == m, "test"] for m in ("ga", "default")))
    t = plain.statistic * np.sqrt((1 / 30) / (1 / 30 + 1 / 9))
    assert analyse(runs).verdicts.table.at["ga", "p"] == pytest.approx(2 * stats.t.sf(t, 29))


def test_repeats_of_the_same_rows_do_not_make_luck_a_gain():
    once = folds({"ga": 0}).reset_index(drop=True)
    once["test"] += (
        0.5 + 0.01 * (once["method"] == "ga") - once.groupby("method")["test"].transform("mean")
    )
    often = pd.concat(once.assign(repeat=repeat) for repeat in range(100))
    assert stats.ttest_rel(*(own for _, own in often.groupby("method")["test"])).pvalue < 1e-9
    assert verdicts(analyse(often)) == {"ga": "undecided"}
    assert list(analyse(often).per_dataset["mark"]) == ["="]
    pd.testing.assert_frame_equal(
        analyse(often, fixed_folds=["0"]).verdicts.table, analyse(once).verdicts.table
    )


@pytest.mark.parametrize("sets", [1, 3, 9])
def test_single_cv_alone_names_no_winner_and_the_check_decides(sets):
    flattered = folds({"real": 0.2, "lucky": 0.05}, sets, repeats=30, k=1)
    unchecked = analyse(flattered, single_cv=True)
    assert set(verdicts(unchecked).values()) == set(unchecked.wilcoxon["verdict"]) == {"undecided"}
    assert (unchecked.best, unchecked.per_dataset) == (None, None)
    assert conclusion(unchecked).startswith("No winner is claimed")

    check = folds({"real": 0.2, "lucky": 0}, sets)
    checked = analyse(flattered, single_cv=True, check=check)
    assert verdicts(checked) == {"real": "better", "lucky": "undecided"}
    assert checked.excess_loss["verdict"].to_dict() == verdicts(checked)
    assert checked.best == "real"
    assert ("needs at least 7 data sets" in conclusion(checked)) == (sets < 7)


@pytest.mark.parametrize("sets", [1, 9])
def test_the_check_alone_does_not_overrule_single_cv(sets):
    single = folds({"ga": -0.01}, sets, k=1, noise=0)
    analysis = analyse(single, single_cv=True, check=folds({"ga": 0.2}, sets))
    assert (verdicts(analysis), analysis.best) == ({"ga": "undecided"}, None)


def test_a_gain_on_one_set_does_not_outvote_a_loss_on_another():
    analysis = analyse(folds({"ga": [0.3, -0.1]}, sets=2))
    assert verdicts(analysis) == {"ga": "undecided"}
    assert "clear on 0 and 1, but" in conclusion(analysis)


def test_a_certain_difference_too_small_to_matter_is_equivalent():
    analysis = analyse(folds({"ga": 0.001}, sets=20, noise=0.0001))
    assert analysis.wilcoxon.at["ga", "holm"] < 0.001
    assert (verdicts(analysis), analysis.best) == ({"ga": "equivalent"}, None)


@pytest.mark.parametrize("rivals", [1, 2, 5, 18])
def test_the_stated_size_is_the_smallest_that_can_decide(rivals):
    fewest = fewest_datasets(rivals)
    p = [rivals * wilcoxon_test(np.arange(1, n + 1)).p for n in (fewest - 1, fewest)]
    assert p[0] >= 0.05 > p[1]
    gains = {f"m{n}": 0.2 for n in range(rivals)}
    small, enough = (analyse(folds(gains, n, k=2)) for n in (fewest - 1, fewest))
    assert set(verdicts(small).values()) == {"undecided"}
    assert f"needs at least {fewest}" in conclusion(small)
    assert set(verdicts(enough).values()) == {"better"}


def test_the_units_of_each_sets_errors_change_nothing():
    runs = folds({"ga": -0.1, "pso": 0}, sets=8)
    units = 10.0 ** (3 * runs["dataset"] - 9)
    plain = analyse(runs, higher_is_better=False, relative=True)
    mixed = analyse(runs.assign(test=runs["test"] * units), higher_is_better=False)
    assert verdicts(mixed)["ga"] == "better"
    assert mixed.excess_loss.at["ga", "mean"] == pytest.approx(-0.1 / 0.5, abs=0.02)
    for name in ("win_tie_loss", "wilcoxon", "excess_loss", "per_dataset"):
        pd.testing.assert_frame_equal(getattr(mixed, name), getattr(plain, name))


def test_percentages_get_the_verdicts_of_shares():
    runs = folds({"ga": 0.001, "pso": 0.03}, sets=12, noise=0.001)
    shares, percent = analyse(runs), analyse(runs.assign(test=100 * runs["test"]))
    assert verdicts(percent) == verdicts(shares) == {"ga": "equivalent", "pso": "better"}
    pd.testing.assert_frame_equal(percent.win_tie_loss, shares.win_tie_loss)
