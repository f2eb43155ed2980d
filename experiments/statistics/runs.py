"""From runs to one score for each data set and method."""

import numpy as np
import pandas as pd

CELL = ["dataset", "method"]
SPLIT = ["repeat", "fold"]
# A search that was cut by its time limit still chose a point, and that point has a score.
SCORED = ("ok", "timeout")


def normalise(runs: pd.DataFrame) -> pd.DataFrame:
    """A copy with names as text, measures as floats, and a repeat and fold for every run."""
    runs = runs.reset_index(drop=True)
    runs.attrs = {}  # pandas would copy them in every operation
    for name in CELL:
        runs[name] = runs[name].astype(str)
    for name in runs.columns.intersection(["test", "validation", "seconds", "correct", "wrong"]):
        runs[name] = pd.to_numeric(runs[name]).astype(float).replace([np.inf, -np.inf], np.nan)
    runs["fold"] = runs["fold"].fillna(0) if "fold" in runs else 0
    if "repeat" not in runs or runs["repeat"].isna().any():
        runs["repeat"] = runs.groupby([*CELL, "fold"]).cumcount()
    twice = runs[runs.duplicated([*CELL, *SPLIT])]
    if len(twice):
        run = twice.iloc[0]
        raise ValueError(
            f"Method {run['method']!r} has two scores for repeat {run['repeat']} of data set "
            f"{run['dataset']!r}. Give each run a repeat or a fold of its own."
        )
    return runs


def scored(runs: pd.DataFrame, column: str) -> pd.DataFrame:
    """The runs that gave a score."""
    finished = runs["status"].isin(SCORED) if "status" in runs else True
    return runs[finished & runs[column].notna()]


def usable(runs: pd.DataFrame, column: str) -> pd.DataFrame:
    """The runs that the statistics rest on. In a study, equal repeats mean equal splits."""
    return _on_shared_splits(scored(runs, column)) if "status" in runs else scored(runs, column)


def _on_shared_splits(runs: pd.DataFrame) -> pd.DataFrame:
    """On each data set, the runs on those splits that all of its methods have finished.

    Otherwise a method that failed on the hard folds would be averaged over the easy ones.
    Where no split is shared, the methods with the fewest runs give way.
    """
    kept: list[int] = []
    for _, group in runs.groupby("dataset", sort=False):
        while True:
            counts = group["method"].value_counts()
            shared = group.groupby(SPLIT)["method"].transform("size") == len(counts)
            if shared.any():
                break
            group = group[group["method"] != counts.sort_index().idxmin()]
        kept.extend(group.index[shared])
    return runs.loc[sorted(kept)]


def cell_means(runs: pd.DataFrame, column: str) -> pd.DataFrame:
    """Data sets × methods, each in the order of its first run."""
    means = runs.groupby(CELL)[column].mean().unstack()
    return means.reindex(index=runs["dataset"].unique(), columns=runs["method"].unique())


def repeat_means(runs: pd.DataFrame) -> pd.DataFrame:
    """A row per repeat: the folds of one repeat are parts of a single estimate."""
    measures = list(runs.columns.intersection(["test", "validation", "seconds"]))
    return runs.groupby([*CELL, "repeat"], sort=False)[measures].mean().reset_index()


def summarise(runs: pd.DataFrame, column: str, higher_is_better: bool) -> pd.DataFrame:
    """A row per data set and method, with the spread over repeats."""
    cells = repeat_means(runs).groupby(CELL, sort=False)
    best, worst = ("max", "min") if higher_is_better else ("min", "max")
    summary = cells[column].agg(repeats="size", mean="mean", sd="std", best=best, worst=worst)
    if has_values(runs, "validation") and has_values(runs, "test"):
        for name in ("validation", "test"):
            summary[name], summary[f"{name}_sd"] = cells[name].mean(), cells[name].std()
        summary["gap"] = summary["validation"] - summary["test"]
    if has_values(runs, "seconds"):
        summary["seconds"] = cells["seconds"].mean()
    order = pd.MultiIndex.from_product([runs[name].unique() for name in CELL], names=CELL)
    return summary.loc[order[order.isin(summary.index)]].reset_index()


def has_values(frame: pd.DataFrame, column: str) -> bool:
    """Whether the column is there, and not empty."""
    return column in frame and bool(frame[column].notna().any())
