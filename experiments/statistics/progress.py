"""How searches improve as they go, from the best-so-far points of a study's runs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from svmtune.experiments.statistics.ranks import rank_rows
from svmtune.experiments.statistics.runs import CELL, SPLIT, cell_means

RUN = [*CELL, *SPLIT]
CURVE_POINTS = 100


def mean_curves(progress: pd.DataFrame, runs: pd.DataFrame, along: str) -> dict[str, pd.Series]:
    """Each method's best validation score so far, along `evaluation` or `seconds`.

    Every data set weighs the same. A curve starts once all of its runs have a score, and a run
    that has ended keeps its last one, so every part of a curve averages the same runs.
    """
    shares = runs[RUN].assign(share=1 / runs.groupby(CELL)["method"].transform("size"))
    steps = progress.dropna(subset=["validation", along]).merge(shares)
    rise = steps.groupby(RUN)["validation"].diff()
    steps = steps.assign(first=rise.isna(), rise=rise.fillna(steps["validation"]) * steps["share"])
    ends = runs.groupby("method")["evaluations" if along == "evaluation" else along].max()
    curves = {}
    for method, own in steps.groupby("method", sort=False):
        own = own.sort_values(along)
        firsts = own[own["first"]]
        start = max(firsts[along].max(), 1e-6)
        grid = np.unique(np.geomspace(start, max(start, ends[method]), CURVE_POINTS).clip(start))
        totals = own["rise"].cumsum().to_numpy() / firsts["share"].sum()
        curves[method] = pd.Series(totals[own[along].searchsorted(grid, side="right") - 1], grid)
    return curves


def ranks_of_cuts(progress: pd.DataFrame, column: str, budgets: Sequence[int]) -> pd.DataFrame:
    """Budgets × methods: the mean ranks, had every run ended after that many evaluations."""
    replaced = progress.groupby(RUN)["evaluation"].shift(-1).fillna(np.inf)
    rows = {}
    for budget in budgets:
        leading = progress[(progress["evaluation"] <= budget) & (budget < replaced)]
        scores = cell_means(leading, column)
        if leading[column].notna().all() and scores.shape[1] == progress["method"].nunique():
            rows[budget] = rank_rows(scores.dropna()).mean()
    return pd.DataFrame(rows).T


def ranks_of_searches(scores: pd.DataFrame, methods: pd.DataFrame) -> pd.DataFrame:
    """Budgets × tuners, from searches that were really given each budget.

    Tuners are ranked within each budget. A single tuner's budgets are ranked among themselves.
    """
    methods = methods[methods["method"].isin(scores.columns)]
    varying = [name for name in ("kernel", "resampling") if methods[name].nunique() > 1]
    lines = methods[["tuner", *varying]].astype(str).agg(" ".join, axis=1)
    if lines.nunique() == 1:
        ranks = rank_rows(scores).mean()[methods["method"]].to_numpy()
        return pd.DataFrame({lines.iloc[0]: ranks}, index=methods["budget"]).sort_index()
    everywhere = ~lines.duplicated(keep=False)  # such as `default`, which has no use for a budget
    rows = {}
    for budget in sorted(methods.loc[~everywhere, "budget"].unique()):
        present = everywhere | (methods["budget"] == budget)
        ranks = rank_rows(scores[methods.loc[present, "method"]]).mean()
        rows[budget] = ranks.set_axis(lines[present])
    return pd.DataFrame(rows).T
