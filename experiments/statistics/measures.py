"""What runs record beside their score: a fitness, a subset's size, further metrics."""

from dataclasses import dataclass

import pandas as pd

from svmtune.experiments.statistics.baseline import wilcoxon_table
from svmtune.experiments.statistics.ranks import Friedman, friedman_test, rank_rows
from svmtune.experiments.statistics.runs import cell_means, summarise
from svmtune.experiments.statistics.scale import Scale


@dataclass(frozen=True)
class Measure:
    """`methods` has each one's mean, mean rank, and p against the baseline with Holm's."""

    summary: pd.DataFrame  # a row per data set and method
    methods: pd.DataFrame
    friedman: Friedman | None


def measure(
    runs: pd.DataFrame, column: str, sign: int, baseline: str | None, relative: bool
) -> Measure | None:
    """`sign` is 1 if higher is better, −1 if lower is, and 0 if that is not known.

    Values that are compared as `relative` have units, and so no mean over data sets.
    """
    if column not in runs:
        return None
    values = pd.to_numeric(runs[column], errors="coerce").astype(float)
    runs = runs[["dataset", "method", "repeat", "fold"]].assign(test=values).dropna()
    if runs.empty:
        return None
    means = cell_means(runs, "test")
    methods, friedman = (
        pd.DataFrame({} if relative else {"mean": means.mean()}, means.columns),
        None,
    )
    if len(complete := means.dropna()) > 1 and means.shape[1] > 1:
        ranks = rank_rows((sign or 1) * complete)
        friedman = friedman_test(ranks)
        if sign:
            methods["mean_rank"] = ranks.mean()
    if baseline in means and len(means) > 1:
        gains = Scale(sign >= 0, relative).gains(means, str(baseline))
        if not gains.empty:
            methods = methods.join(wilcoxon_table(gains)[["p", "holm"]])
    summary = summarise(runs, "test", sign >= 0)
    return Measure(summary if sign else summary.drop(columns=["best", "worst"]), methods, friedman)
