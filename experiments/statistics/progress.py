"""How searches improve as they go, from the best-so-far points of a study's runs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from svmtune.experiments.statistics.ranks import rank_rows
from svmtune.experiments.statistics.runs import CELL, SPLIT, cell_means

RUN = [*CELL, *SPLIT]
CURVE_POINTS = 60


def best_so_far(progress: pd.DataFrame, column: str, along: str, end: float) -> pd.DataFrame:
    """Runs × places on a logarithmic scale of `along`, which is evaluation or seconds.

    A value is NaN before its run has a score. A run that has ended keeps its last one.
    """
    steps = progress.dropna(subset=[column, along])
    runs = steps.groupby(RUN, sort=False)
    start = max(steps[along].min(), 1e-6)
    places = np.geomspace(start, max(start, end), CURVE_POINTS).clip(start)
    places = np.unique(places.round() if along == "evaluation" else places)
    values = np.full((runs.ngroups, len(places)), np.nan)
    # Steps are in order, so of those that fall before one place the last one stays.
    values[runs.ngroup(), places.searchsorted(steps[along]).clip(max=len(places) - 1)] = steps[
        column
    ]
    return pd.DataFrame(values, runs.size().index, places).ffill(axis="columns")


def mean_curves(curves: pd.DataFrame, relative: bool) -> pd.DataFrame:
    """Methods × places, where every data set weighs the same.

    A curve starts once all of its runs have a score, so every part of it averages the same runs.
    With `relative`, a data set's values are multiples of the mean at which its methods end.
    """
    cells = _whole_means(curves, CELL)
    if relative:
        size = cells.iloc[:, -1].abs().groupby("dataset").transform("mean")
        cells = cells.div(size.where(size > 0, 1), axis=0)
    return _whole_means(cells, ["method"])


def curve_bands(curves: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The mean and both quartiles for each data set and method, less the luck of the splits.

    All methods gain alike on an easy split, which would widen every band and tell nothing.
    """
    levels = curves.iloc[:, -1].groupby(["dataset", *SPLIT]).transform("median")
    cells = curves.sub(levels - levels.groupby("dataset").transform("mean"), axis=0).groupby(
        CELL, sort=False
    )
    means = _whole_means(curves, CELL)
    return (
        means,
        cells.quantile(0.25).where(means.notna()),
        cells.quantile(0.75).where(means.notna()),
    )


def _whole_means(values: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    means = values.groupby(keys, sort=False).mean()
    return means.mask(values.isna().groupby(keys, sort=False).any())


def ranks_of_cuts(
    progress: pd.DataFrame, column: str, sign: int, budgets: Sequence[int]
) -> pd.DataFrame:
    """Budgets × methods: the mean ranks, had every run ended after that many evaluations."""
    replaced = progress.groupby(RUN)["evaluation"].shift(-1).fillna(np.inf)
    rows = {}
    for budget in budgets:
        leading = progress[(progress["evaluation"] <= budget) & (budget < replaced)]
        scores = sign * cell_means(leading, column)
        if leading[column].notna().all() and scores.shape[1] == progress["method"].nunique():
            rows[budget] = rank_rows(scores.dropna()).mean()
    return pd.DataFrame(rows).T


def ranks_of_searches(scores: pd.DataFrame, budgets: pd.Series, lines: pd.Series) -> pd.DataFrame:
    """Budgets × lines, from searches that were really given each budget. Higher is better.

    `budgets` and `lines` are by method. Lines are ranked within each budget, or a single line's
    budgets among themselves.
    """
    budgets, lines = budgets[scores.columns], lines[scores.columns]
    if lines.nunique() == 1:
        return rank_rows(scores).mean().set_axis(budgets).to_frame(lines.iloc[0]).sort_index()
    everywhere = ~lines.duplicated(keep=False)  # such as `default`, which has no use for a budget
    rows = {}
    for budget in sorted(budgets[~everywhere].unique()):
        present = everywhere | (budgets == budget)
        rows[budget] = rank_rows(scores.loc[:, present]).mean().set_axis(lines[present])
    return pd.DataFrame(rows).T
