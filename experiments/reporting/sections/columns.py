"""The columns that the searches of a feature study chose."""

from functools import partial
from typing import Any

import pandas as pd

from svmtune.experiments.reporting.charts import columns as charts
from svmtune.experiments.reporting.export import by_method
from svmtune.experiments.reporting.page import Block, Chart, PageTable, Section
from svmtune.experiments.reporting.sections.scores import panel_charts, with_names
from svmtune.experiments.results.study import StudyResults
from svmtune.experiments.statistics import Analysis
from svmtune.experiments.statistics.runs import CELL
from svmtune.experiments.statistics.selection import mean_front, stability

MOST_COLUMNS = 30
MOST_LISTED = 600
MOST_CHARTS = 30


def columns_section(
    results: StudyResults, analysis: Analysis, metric: str
) -> tuple[Section, dict[str, Any] | None]:
    """The section, and the same figures for statistics.json."""
    kind = results.definition["features"]
    if not kind or analysis.summary.empty:
        return Section("The columns", []), None
    cells = list(analysis.summary[CELL].itertuples(index=False, name=None))
    masks = {cell: results.masks(*cell) for cell in cells}
    shares = {
        dataset: pd.DataFrame({m: own.mean() for (d, m), own in masks.items() if d == dataset})
        for dataset in analysis.scores.index
    }
    data: dict[str, Any] = {"frequency": {name: own.to_dict() for name, own in shares.items()}}
    blocks: list[Block] = []
    if kind == "mask":
        table = pd.Series({cell: stability(own) for cell, own in masks.items()}).unstack()
        table = table.reindex_like(analysis.scores)
        data["stability"] = by_method(table)
        caption = (
            "The stability of the choice over runs (Nogueira, Sechidis and Brown 2018): 1 if every "
            "run chose the same columns, and about 0 if each drew its own at random. It is not "
            "defined where all columns are always chosen."
        )
        formats = dict.fromkeys(table, ".2f")
        blocks.append(PageTable("stability", caption, with_names(table, "dataset"), formats))
        blocks += _fronts(results, analysis, cells, metric)
    subject = "The share of runs that chose" if kind == "mask" else "The mean weight of"
    return Section("The columns", [*blocks, *_frequencies(shares, subject)]), data


def _fronts(
    results: StudyResults, analysis: Analysis, cells: list[tuple[str, str]], metric: str
) -> list[Block]:
    fronts = {cell: mean_front(results.front(*cell), analysis.scale.sign) for cell in cells}
    caption = (
        f"The best validation {metric} that a search found with at most so many columns, averaged "
        "over runs. These are the scores that searches chose by: new rows will score less well."
    )
    draw = partial(charts.fronts, fronts=fronts, up=f"validation {metric}")
    blocks = panel_charts("front", caption, draw, analysis, list(analysis.scores.index))
    table = pd.concat(fronts, names=[*CELL, "selected"]).rename("validation").reset_index()
    return [
        *blocks,
        _long_table("front", "The points of those fronts.", table.astype({"selected": int})),
    ]


def _frequencies(shares: dict[str, pd.DataFrame], subject: str) -> list[Block]:
    ordered = {
        name: own.iloc[(-own.mean(axis=1)).argsort(kind="stable")] for name, own in shares.items()
    }
    table = pd.concat(ordered, names=["dataset", "column"]).reset_index(allow_duplicates=True)
    blocks: list[Block] = [_long_table("column-frequency", f"{subject} each column.", table)]
    for place, (dataset, own) in enumerate(list(ordered.items())[:MOST_CHARTS], 1):
        caption = f"{subject} each column of {dataset}."
        if len(own) > MOST_COLUMNS:
            caption += f" These are the leading {MOST_COLUMNS} of {len(own):,}."
        if place == MOST_CHARTS < len(ordered):
            caption += " The table has the later data sets."
        own = own.head(MOST_COLUMNS)
        draw = partial(charts.frequencies, shares=own)
        size = charts.frequencies_size(own)
        blocks.append(Chart(f"column-frequency-{place}", caption, draw, size, folded=place > 1))
    return blocks


def _long_table(name: str, caption: str, table: pd.DataFrame) -> PageTable:
    shown = table
    if len(table) > MOST_LISTED:
        rows = max(MOST_LISTED // table.iloc[:, 0].nunique(), 1)
        shown = table.groupby(table.iloc[:, 0], sort=False).head(rows)
        caption += f" Up to {rows} rows for each data set; the CSV file has all."
    return PageTable(name, caption, shown, data=table, folded=True)
