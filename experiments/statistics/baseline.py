"""Each method against one baseline, after Demšar (2006) and Wainer & Cawley (2017).

The tables here have a row per method, and each row rests on the data sets that the method
shares with the baseline.
"""

from dataclasses import asdict

import numpy as np
import pandas as pd

from svmtune.experiments.statistics.bayes import bayesian_signed_rank, two_ln_bayes_factor
from svmtune.experiments.statistics.bootstrap import bca_interval
from svmtune.experiments.statistics.runs import SPLIT, cell_means
from svmtune.experiments.statistics.wilcoxon import (
    CORRECTIONS,
    adjust,
    fewest_datasets,
    wilcoxon_test,
)


def wilcoxon_table(gains: pd.DataFrame) -> pd.DataFrame:
    """Signed-rank tests of the gains, with four corrections."""
    tests = [asdict(wilcoxon_test(gains[method].dropna())) for method in gains]
    table = pd.DataFrame(tests, index=gains.columns)
    table.insert(0, "datasets", gains.count())
    return table.assign(**{name: adjust(table["p"], name) for name in CORRECTIONS})


def interval_table(values: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The mean over data sets of each column, with its BCa interval."""
    rows = [asdict(bca_interval(values[method].dropna(), seed)) for method in values]
    table = pd.DataFrame(rows, index=values.columns)
    table.insert(0, "datasets", values.count())
    return table


def excess_loss_table(gains: pd.DataFrame, seed: int) -> pd.DataFrame:
    """R's rule is not symmetric on tied values, so the interval is the gain's, mirrored."""
    table = interval_table(gains, seed)
    return table.assign(mean=0 - table["mean"], low=0 - table["high"], high=0 - table["low"])


def signed_rank_table(gains: pd.DataFrame, rope: float, seed: int) -> pd.DataFrame | None:
    """The Bayesian signed-rank test, for the methods with enough data sets."""
    rows = {
        method: (len(gain), *bayesian_signed_rank(gain, rope, seed))
        for method in gains
        if len(gain := gains[method].dropna()) >= fewest_datasets(1)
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
    return cell_means(pairs, "factor").dropna(axis="columns", how="all")


def log_time_ratios(runs: pd.DataFrame, baseline: str) -> pd.DataFrame:
    """ln(seconds / the baseline's) on each data set where both took a measurable time."""
    seconds = cell_means(runs, "seconds")
    logs = np.log(seconds.where(seconds > 0))
    return logs.drop(columns=baseline).sub(logs[baseline], axis=0).dropna(axis=1, how="all")


def time_ratio_table(log_ratios: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Geometric means: twice the time on one set and half on another cancel out."""
    table = interval_table(log_ratios, seed)
    table[["mean", "low", "high"]] = np.exp(table[["mean", "low", "high"]])
    return table
