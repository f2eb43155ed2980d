"""Each method against one baseline, after Demšar (2006) and Wainer & Cawley (2017).

The tables here have a row per method, and each row rests on the data sets that the method
shares with the baseline.
"""

from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from svmtune.experiments.statistics.bayes import (
    bayesian_signed_rank,
    two_ln_bayes_factor,
)
from svmtune.experiments.statistics.bootstrap import bca_interval
from svmtune.experiments.statistics.ranks import ALPHA
from svmtune.experiments.statistics.rounding import difference
from svmtune.experiments.statistics.runs import CELL, SPLIT, cell_means, repeat_means
from svmtune.experiments.statistics.wilcoxon import CORRECTIONS, adjust, wilcoxon_test

PAPER_THRESHOLD = 0.0031
# With five, all falling on one side has a chance of 1 in 16, and a bootstrap cannot know that.
FEWEST_FOR_VERDICT = 6


@dataclass(frozen=True)
class Threshold:
    """The largest excess loss that does not matter, and where the figure comes from."""

    value: float
    source: str


def losses_against(scores: pd.DataFrame, baseline: str) -> pd.DataFrame:
    """How far each other method falls short of the baseline on each data set."""
    others = scores.drop(columns=baseline)
    losses = difference(scores[[baseline]], others)
    return _without_empty(pd.DataFrame(losses, index=others.index, columns=others.columns))


def choose_threshold(scores: pd.DataFrame, baseline: str | None, given: float | None) -> Threshold:
    """kf5bis differs from kf5 by the luck of its folds alone, so its loss is one to ignore."""
    if given is not None:
        return Threshold(given, "set by the user")
    reference = "kf5" if "kf5" in scores else baseline
    if reference is not None and reference in scores:
        losses = losses_against(scores, reference)
        if "kf5bis" in losses:
            source = f"the size of kf5bis's mean excess loss against {reference}"
            return Threshold(abs(float(losses["kf5bis"].mean())), source)
    return Threshold(PAPER_THRESHOLD, "the value that Wainer & Cawley measured")


def wilcoxon_table(losses: pd.DataFrame) -> pd.DataFrame:
    """Signed-rank tests of method minus baseline, with four corrections and Holm's verdict."""
    tests = [wilcoxon_test(-losses[method].dropna()) for method in losses]
    table = pd.DataFrame([asdict(test) for test in tests], index=losses.columns)
    table.insert(0, "datasets", losses.count())
    for correction in CORRECTIONS:
        table[correction] = adjust(table["p"], correction)
    table["verdict"] = [
        "identical" if not test.nonzero else _by_sign(test.direction, p, "better", "worse")
        for test, p in zip(tests, table["holm"], strict=True)
    ]
    return table


def _by_sign(direction: int, p: float, up: str, down: str, neither: str = "undecided") -> str:
    return (up if direction > 0 else down) if p < ALPHA else neither


def interval_table(values: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The mean over data sets of each column, with its BCa interval."""
    rows = [asdict(bca_interval(values[method].dropna(), seed)) for method in values]
    table = pd.DataFrame(rows, index=values.columns)
    table.insert(0, "datasets", values.count())
    return table


def excess_loss_table(losses: pd.DataFrame, threshold: float, seed: int) -> pd.DataFrame:
    """A verdict needs the whole interval within, above or below ±threshold."""
    # R's rule is not symmetric on tied values. It is applied to method minus baseline.
    gains = interval_table(-losses, seed)
    table = gains.assign(mean=0 - gains["mean"], low=0 - gains["high"], high=0 - gains["low"])
    low, high = table["low"], table["high"]
    table["verdict"] = np.select(
        [
            table["datasets"] < FEWEST_FOR_VERDICT,
            (low >= -threshold) & (high <= threshold),
            high < -threshold,
            low > threshold,
        ],
        ["undecided", "equivalent", "better", "worse"],
        default="undecided",
    )
    return table


def signed_rank_table(losses: pd.DataFrame, rope: float, seed: int) -> pd.DataFrame | None:
    """The Bayesian signed-rank test, for the methods with enough data sets for a verdict."""
    rows = {
        method: (len(loss), *bayesian_signed_rank(-loss, rope, seed))
        for method in losses
        if len(loss := losses[method].dropna()) >= FEWEST_FOR_VERDICT
    }
    columns = ["datasets", "better", "equivalent", "worse"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns) if rows else None


def bayes_factors(runs: pd.DataFrame, baseline: str) -> pd.DataFrame:
    """2 ln BF of every method on each data set; the baseline's own is the ceiling.

    Runs are averaged, never summed: repeats test the same rows again and add no evidence.
    """
    keys, counts = ["dataset", *SPLIT], ["correct", "wrong"]
    own = runs.loc[runs["method"] == baseline, keys + counts]
    pairs = runs[["method", *keys, *counts]].merge(own, on=keys, suffixes=("", "_baseline"))
    pairs["factor"] = two_ln_bayes_factor(
        *(pairs[name].to_numpy() for name in (*counts, "correct_baseline", "wrong_baseline"))
    )
    return _without_empty(cell_means(pairs, "factor"))


def log_time_ratios(runs: pd.DataFrame, baseline: str) -> pd.DataFrame:
    """ln(seconds / the baseline's) on each data set where both took a measurable time."""
    seconds = cell_means(runs, "seconds")
    logs = np.log(seconds.where(seconds > 0))
    return _without_empty(logs.drop(columns=baseline).sub(logs[baseline], axis=0))


def time_ratio_table(log_ratios: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Geometric means: twice the time on one set and half on another cancel out."""
    table = interval_table(log_ratios, seed)
    table[["mean", "low", "high"]] = np.exp(table[["mean", "low", "high"]])
    return table


def per_dataset_tests(
    runs: pd.DataFrame, column: str, baseline: str, sign: int
) -> pd.DataFrame | None:
    """Within each data set, the baseline against each rival over their shared repeats.

    The mark is + where the baseline is better, − where it is worse, and = where the test
    cannot tell. Holm's correction runs over the rivals on that one data set.
    """
    rows = []
    for dataset, group in repeat_means(runs).groupby("dataset", sort=False):
        scores = sign * group.pivot(index="repeat", columns="method", values=column)
        scores = scores[group["method"].unique()]
        if baseline not in scores or len(scores) < 2:
            continue
        leads = losses_against(scores, baseline)
        tests = {
            rival: wilcoxon_test(lead) for rival in leads if len(lead := leads[rival].dropna()) > 1
        }
        corrected = adjust([test.p for test in tests.values()], "holm")
        rows += [
            (dataset, rival, test.p, holm, _by_sign(test.direction, holm, "+", "−", "="))
            for (rival, test), holm in zip(tests.items(), corrected, strict=True)
        ]
    return pd.DataFrame(rows, columns=[*CELL, "p", "holm", "mark"]) if rows else None


def _without_empty(values: pd.DataFrame) -> pd.DataFrame:
    return values.dropna(axis="columns", how="all")
