"""All methods against each other."""

from functools import partial

import numpy as np
import pandas as pd

from svmtune.experiments.reporting.charts import ranks as charts
from svmtune.experiments.reporting.page import Block, Chart, PageTable, Section
from svmtune.experiments.reporting.sections.scores import with_names
from svmtune.experiments.reporting.text import count, p_clause, p_text
from svmtune.experiments.statistics import Analysis
from svmtune.experiments.statistics.ranks import ALPHA, Friedman, Nemenyi, cliques


def ranks_section(analysis: Analysis) -> Section:
    """Mean ranks, win-tie-loss, and the tests of Friedman and Nemenyi."""
    blocks: list[Block] = []
    ranks, friedman, nemenyi = analysis.mean_ranks, analysis.friedman, analysis.nemenyi
    sets = count(len(analysis.ranked_datasets), "data set")
    if ranks is not None and analysis.win_tie_loss is not None:
        table = analysis.win_tie_loss.copy()
        table.insert(0, "mean rank", ranks)
        blocks.append(
            PageTable(
                "win-tie-loss",
                f"Mean rank and win-tie-loss on {sets}. A method wins where it leads all others "
                f"by more than {analysis.tie:g}, ties where it is within that of the best, and "
                "otherwise loses.",
                with_names(table.sort_values("mean rank", kind="stable"), "method"),
                {"mean rank": ".2f"},
            )
        )
        blocks.append(_omnibus(friedman))
    if ranks is not None and friedman and nemenyi:
        blocks += [_diagram(ranks, friedman, nemenyi, sets), _matrix(ranks, nemenyi, sets)]
    if analysis.pairwise is not None:
        blocks.append(_pairwise(analysis.pairwise, analysis.methods, analysis.tie))
    return Section("Ranks", blocks)


def _omnibus(test: Friedman | None) -> str:
    if test is None:
        return "Friedman's test needs two or more data sets, and scores that are not all tied."
    finding = "the methods do not all rank alike" if test.p < ALPHA else "no difference is shown"
    text = (
        f"Friedman's test: χ² = {test.chi2:.2f}, df = {test.df}, {p_clause(test.p)}, so {finding}. "
    )
    if test.f is None or test.f_p is None:
        return text + "Iman and Davenport's F is not defined, as every data set gives one order."
    return text + (
        f"Iman and Davenport's less cautious form gives F({test.f_df[0]}, {test.f_df[1]}) = "
        f"{test.f:.2f}, {p_clause(test.f_p)}."
    )


def _diagram(ranks: pd.Series, friedman: Friedman, nemenyi: Nemenyi, sets: str) -> Chart:
    groups = cliques(ranks, nemenyi)
    caption = f"Critical-difference diagram, on {sets}. " + (
        "A bar joins the methods that Nemenyi's test cannot tell apart at 5%."
        if friedman.p < ALPHA
        else "Friedman's test shows no difference at 5%, so one bar joins all methods."
    )
    draw = partial(
        charts.critical_difference,
        mean_ranks=ranks,
        groups=groups,
        distance=nemenyi.critical_difference,
    )
    size = charts.critical_difference_size(len(ranks), len(groups))
    return Chart("critical-difference", caption, draw, size)


def _matrix(ranks: pd.Series, nemenyi: Nemenyi, sets: str) -> PageTable:
    order = ranks.sort_values(kind="stable").index
    p, significant = nemenyi.p.loc[order, order], nemenyi.significant.loc[order, order]
    cells = (p.map(p_text) + np.where(significant, " *", "")).mask(np.eye(len(p), dtype=bool), "")
    return PageTable(
        "nemenyi",
        f"Nemenyi's p for each pair, on {sets}. A star marks a difference at 5%, given that "
        "Friedman's test finds one. For a pair with the baseline, the conclusion follows "
        "Wilcoxon's test, which does not depend on the other methods' ranks.",
        with_names(cells, "method"),
        bold=np.pad(significant.to_numpy(), ((0, 0), (1, 0))),
        data=with_names(p, "method"),
    )


def _pairwise(pairs: pd.DataFrame, methods: list[str], tie: float) -> PageTable:
    counts = pairs[["win", "tie", "loss"]].astype(str).agg("–".join, axis=1)
    cells = pairs.assign(counts=counts).pivot(index="method", columns="against", values="counts")
    return PageTable(
        "pairwise-win-tie-loss",
        "Wins, ties and losses of the row's method against the column's, on the data sets where "
        f"both have a score. A tie is within {tie:g}.",
        with_names(cells.loc[methods, methods].fillna(""), "method"),
        data=pairs,
    )
