"""All methods against each other."""

from functools import partial

import numpy as np
import pandas as pd

from svmtune.experiments.reporting.charts import ranks as charts
from svmtune.experiments.reporting.conclusion import margin_text
from svmtune.experiments.reporting.page import Block, Chart, PageTable, Section
from svmtune.experiments.reporting.sections.scores import under, with_names
from svmtune.experiments.reporting.text import count, listing, p_clause, p_text
from svmtune.experiments.statistics import Analysis
from svmtune.experiments.statistics.ranks import Friedman, cliques


def ranks_section(analysis: Analysis) -> Section:
    """Mean ranks, win-tie-loss, and the tests of Friedman and Nemenyi."""
    blocks: list[Block] = []
    tie, check = margin_text(analysis.scale.tie, analysis.scale), analysis.check
    sets = count(len(analysis.ranked_datasets), "data set") + under(analysis)
    if (table := _standings(analysis)) is not None:
        if check and (nested := _standings(check)) is not None:
            table = table.join(nested.add_prefix("nested "))
        caption = (
            f"Mean rank and win-tie-loss on {sets}. A method wins where it leads all others by "
            f"more than {tie}, ties where it is within that of the best, and otherwise loses."
        )
        formats = {name: ".2f" if name.endswith("rank") else ".0f" for name in table}
        blocks.append(PageTable("win-tie-loss", caption, with_names(table, "method"), formats))
    if analysis.friedman:
        text = f"Friedman's test of equal ranks{under(analysis)}: {_omnibus(analysis.friedman)}."
        if check and check.friedman:
            text += f" Under the nested check: {_omnibus(check.friedman)}."
        blocks += [text, *diagram(analysis, analysis)]
    if analysis.friedman and analysis.nemenyi and table is not None:
        p = analysis.nemenyi.p.loc[table.index, table.index]
        cells = with_names(p.map(p_text).mask(np.eye(len(p), dtype=bool), ""), "method")
        caption = f"Nemenyi's p for each pair, on {sets}."
        blocks.append(
            PageTable("nemenyi", caption, cells, data=with_names(p, "method"), folded=True)
        )
    if analysis.pairwise is not None:
        pairs, methods = analysis.pairwise, analysis.methods
        counts = pairs.assign(text=pairs[["win", "tie", "loss"]].astype(str).agg("–".join, axis=1))
        cells = counts.pivot(index="method", columns="against", values="text").loc[methods, methods]
        caption = (
            f"Wins, ties and losses of the row's method against the column's{under(analysis)}, on "
            f"the data sets where both have a score. A tie is within {tie}."
        )
        cells = with_names(cells.fillna(""), "method")
        blocks.append(PageTable("pairwise-win-tie-loss", caption, cells, data=pairs, folded=True))
    return Section("Ranks", blocks)


def _standings(analysis: Analysis) -> pd.DataFrame | None:
    if analysis.mean_ranks is None or analysis.win_tie_loss is None:
        return None
    ranks = analysis.mean_ranks.sort_values(kind="stable")
    return ranks.to_frame("mean rank").join(analysis.win_tie_loss)


def _omnibus(test: Friedman) -> str:
    text = f"χ² = {test.chi2:.2f}, df = {test.df}, {p_clause(test.p)}"
    if test.f is None or test.f_p is None:
        return text
    return f"{text}; Iman and Davenport's F{test.f_df} = {test.f:.2f}, {p_clause(test.f_p)}"


def diagram(ranked: Analysis, whole: Analysis) -> list[Chart]:
    """The critical-difference diagram of `ranked`, which is `whole` or its check."""
    ranks, nemenyi, nested = ranked.mean_ranks, ranked.nemenyi, ranked is not whole
    if ranks is None or nemenyi is None or ranked.friedman is None:
        return []
    caption = (
        f"Critical-difference diagram, on {count(len(ranked.ranked_datasets), 'data set')}"
        f"{' under the nested check' if nested else under(whole)}. A bar joins methods that the "
        "tests of Friedman and Nemenyi do not separate at 5%."
    )
    if whole.verdicts and whole.baseline in ranks:
        differ = whole.verdicts.table["verdict"].isin(["better", "worse"])
        apart = nemenyi.significant[whole.baseline].reindex(differ.index)
        if odd := list(differ.index[apart != differ]):
            caption += (
                f" For {listing(odd)} against {whole.baseline}, go by the verdict, not the bars: "
                + (
                    "these scores favour the harder search."
                    if whole.single_cv and not nested
                    else "ranks ignore the size of a gain, and shift with the other methods."
                )
            )
    groups = cliques(ranks, nemenyi)
    draw = partial(
        charts.critical_difference,
        mean_ranks=ranks,
        groups=groups,
        distance=nemenyi.critical_difference,
    )
    size = charts.critical_difference_size(list(ranks.index), len(groups))
    return [Chart("nested-" * nested + "critical-difference", caption, draw, size)]
