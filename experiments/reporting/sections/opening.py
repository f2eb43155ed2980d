"""What opens a report: one verdict, one table and one figure. Then the check behind them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from svmtune.experiments.reporting.charts import baseline as charts
from svmtune.experiments.reporting.conclusion import (
    conclusion,
    gain_text,
    legend,
    margin_text,
    verdict_table,
)
from svmtune.experiments.reporting.page import Block, Chart, Code, Lead, Note, PageTable, Section
from svmtune.experiments.reporting.sections.ranks import diagram
from svmtune.experiments.reporting.sections.scores import means_table, with_names
from svmtune.experiments.reporting.text import listing
from svmtune.experiments.statistics import Analysis


def opening(analysis: Analysis, score: str, notes: Sequence[str], remedy: Sequence[str]) -> Section:
    """`remedy` is a sentence and the command that it announces, or nothing."""
    blocks: list[Block] = [Lead(" ".join([conclusion(analysis), *remedy[:1]]))]
    blocks += map(Code, remedy[1:])
    table, formats = verdict_table(analysis)
    if len(table) > 1 and len(table.columns):
        blocks.append(PageTable("verdicts", legend(analysis), with_names(table, "method"), formats))
    if verdicts := analysis.verdicts:
        scale, order = analysis.scale, table.index.intersection(verdicts.table.index, sort=False)
        unit = "split" if verdicts.gains.index.name == "split" else "data set"
        protocol = "the nested check" if analysis.check else "single cross-validation"
        caption = (
            f"The gain in {score} over {analysis.baseline} on each {unit} (circles), and its mean "
            f"(diamond){f', under {protocol}' if analysis.single_cv else ''}. Within the grey "
            f"band, ±{margin_text(scale.threshold, scale)}, a difference does not matter."
        )
        draw = partial(
            charts.gains,
            gains=verdicts.gains.reindex(columns=order),
            verdicts=verdicts.table["verdict"],
            scale=scale,
        )
        blocks.append(Chart("verdicts", caption, draw, charts.intervals_size(order, 1.5)))
    return Section("Conclusion", [*blocks, *map(Note, notes)])


def check_section(analysis: Analysis, score: str, design: str) -> Section:
    """`design` says how the check was run."""
    if analysis.check is None:
        return Section("The nested check", [])
    text = (
        "Single cross-validation favours the tuner that searches harder, since every test row also "
        f"validates in another rotation. So every method ran again, {design}, and the verdicts "
        "rest on that. The later sections have the papers' tables, from single cross-validation, "
        "with the check beside them in the columns headed nested."
    )
    table = means_table("nested-scores", analysis.check.summary, analysis, f"{score}, nested")
    return Section("The nested check", [text, table, *diagram(analysis.check, analysis)])


def rivals_section(analysis: Analysis, rivals: Sequence[str]) -> tuple[Section, dict[str, Any]]:
    """The verdicts against other simple methods than the baseline, and the same as plain data."""
    rivals = [name for name in rivals if name != analysis.baseline and name in analysis.methods]
    judge = analysis.judge and replace(analysis.judge, baselines=len(rivals))
    tables = {name: found.table for name in rivals if judge and (found := judge.against(name))}
    if not tables:
        return Section("Against the other rivals", []), {}
    table = pd.concat(tables, names=["against", "method"])[["gain", "holm", "verdict"]]
    table = table.drop(index=analysis.baseline, level="method", errors="ignore").reset_index()
    texts = [f"{row.verdict} ({gain_text(row.gain, analysis.scale)})" for row in table.itertuples()]
    cells = table.assign(text=texts).pivot(index="method", columns="against", values="text")
    order = [name for name in analysis.methods if name in cells.index]
    cells = with_names(cells.reindex(index=order, columns=list(tables)).fillna(""), "method")
    caption = (
        f"Each row's verdict and gain against {listing(tables)}, since a search should "
        "have to beat a simpler method. The test is the same, corrected for the whole table."
    )
    data = {name: dict(own[["method", "verdict"]].values) for name, own in table.groupby("against")}
    blocks = [PageTable("rivals", caption, cells, data=table)] if len(table) else []
    return Section("Against the other rivals", blocks), data
