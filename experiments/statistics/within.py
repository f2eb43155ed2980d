"""Each method against the baseline within one data set."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import stdtr

from svmtune.experiments.statistics.runs import CELL, SPLIT, repeat_means
from svmtune.experiments.statistics.scale import Scale
from svmtune.experiments.statistics.wilcoxon import ALPHA, adjust, wilcoxon_test

# Fewer outer folds estimate their own spread too badly: two mirror each other, and show none.
FEWEST_FOLDS = 5


def fold_gains(runs: pd.DataFrame, baseline: str, scale: Scale) -> pd.DataFrame:
    """A row for each run of the other methods, with its `gain` on that split."""
    keys = ["dataset", *SPLIT]
    is_baseline = runs["method"] == baseline
    pairs = runs.loc[~is_baseline, ["method", *keys, "test"]].merge(
        runs.loc[is_baseline, [*keys, "test"]], on=keys, suffixes=("", "_baseline")
    )
    means = pairs.groupby(CELL)[["test", "test_baseline"]].transform("mean")
    lead = Scale(scale.higher_is_better).lead(pairs["test"], pairs["test_baseline"])
    return pairs[CELL].assign(gain=lead / scale.unit(means["test"], means["test_baseline"]))


def over_folds(gains: pd.DataFrame, test_shares: Mapping[str, float]) -> pd.DataFrame:
    """Nadeau and Bengio's (2003) corrected resampled t-test, for each data set and method.

    Folds and repeats share their rows, so the variance of the mean gain does not shrink to zero
    with their number: it keeps the term test rows / training rows, which is `test_shares`.
    """
    cells = gains.groupby(CELL, sort=False)["gain"]
    tests = cells.agg(folds="size", gain="mean", variance="var").reset_index()
    tests["variance"] *= 1 / tests["folds"] + tests["dataset"].map(test_shares).astype(float)
    tests = tests[(tests["folds"] >= FEWEST_FOLDS) & tests["variance"].notna()]
    return tests.assign(p=t_test(tests["gain"], tests["variance"], tests["folds"] - 1))


def t_test(mean: pd.Series, variance: pd.Series, df: pd.Series) -> pd.Series:
    """The two-sided p, which is NaN where every difference is zero."""
    return 2 * stdtr(df, -(mean.abs() / np.sqrt(variance)))


def over_repeats(runs: pd.DataFrame, column: str, baseline: str, scale: Scale) -> pd.DataFrame:
    """Wilcoxon's test over paired repeats, which speaks of these rows only, not of new ones."""
    rows = []
    for dataset, group in repeat_means(runs).groupby("dataset", sort=False):
        scores = group.pivot(index="repeat", columns="method", values=column)
        if baseline in scores and len(scores) > 1:
            gains = Scale(scale.higher_is_better).gains(scores[group["method"].unique()], baseline)
            tests = {rival: wilcoxon_test(gains[rival].dropna()) for rival in gains}
            rows += [(dataset, rival, test.direction, test.p) for rival, test in tests.items()]
    return pd.DataFrame(rows, columns=[*CELL, "gain", "p"])


def marks(tests: pd.DataFrame) -> pd.DataFrame | None:
    """+ where the baseline is ahead, − where it is behind, and = where the test cannot tell.

    Holm's correction runs over the rivals on each data set.
    """
    if tests.empty:
        return None
    holm = tests.groupby("dataset")["p"].transform(adjust, "holm")
    mark = np.where(holm < ALPHA, np.where(tests["gain"] < 0, "+", "−"), "=")
    return tests[[*CELL, "p"]].assign(holm=holm, mark=mark).reset_index(drop=True)
