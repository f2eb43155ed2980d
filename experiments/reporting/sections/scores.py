"""The scores themselves, data set by data set."""

from functools import partial

import numpy as np
import pandas as pd

from svmtune.experiments.reporting.charts import scores as charts
from svmtune.experiments.reporting.charts.layout import (
    ROW,
    Styles,
    grid_size,
    method_styles,
    size_with_legend,
)
from svmtune.experiments.reporting.page import MISSING, Block, Chart, Format, PageTable, Section
from svmtune.experiments.reporting.text import p_text, score_text
from svmtune.experiments.statistics import Analysis
from svmtune.experiments.statistics.ranks import rank_rows
from svmtune.experiments.statistics.runs import CELL, repeat_means

LONG_TABLE = 60
DATASETS_PER_CHART = 60
MOST_CHARTED = 240
FORMATS: dict[str, Format] = {
    **dict.fromkeys(["mean", "sd", "best", "worst"], score_text),
    "seconds": ".3g",
    "p (Holm)": p_text,
}


def scores_section(analysis: Analysis, score: str, default: str | None) -> Section:
    """`score` names what was ranked, and `default` the method that does not tune, if any."""
    if not analysis.methods:
        return Section("Scores", [])
    blocks: list[Block] = [_means(analysis, score)]
    if "gap" in analysis.summary:
        blocks.append(_validation_and_test(analysis))
    if default in analysis.methods and len(analysis.methods) > 1:
        sign = 1 if analysis.higher_is_better else -1
        gains = sign * analysis.scores.drop(columns=default).sub(analysis.scores[default], axis=0)
        blocks += dot_charts(
            "gain-over-default",
            f"The gain in {score} over {default} on each data set.",
            gains,
            method_styles(analysis.methods),
            f"gain over {default}"[:40],
        )
    if analysis.summary["repeats"].max() > 1:
        blocks += [_spread(analysis, score), *_box_plots(analysis, score)]
    return Section("Scores", blocks)


def _means(analysis: Analysis, score: str) -> PageTable:
    scores = analysis.scores
    spread = analysis.summary.pivot(index="dataset", columns="method", values="sd")
    cells = scores.map(score_text, na_action="ignore").astype(object)
    cells += spread.reindex_like(scores).map(
        lambda sd: "" if pd.isna(sd) else f" ({score_text(sd)})"
    )
    ranks = rank_rows((scores if analysis.higher_is_better else -scores).fillna(-1e300))
    best = ranks.eq(ranks.min(axis=1), axis=0) & (len(analysis.methods) > 1)
    return PageTable(
        "scores",
        f"Mean {score}"
        + (", with the standard deviation over repeats" if spread.notna().any(axis=None) else "")
        + (". The best on each data set is bold." if len(analysis.methods) > 1 else "."),
        with_names(cells.fillna(MISSING), "dataset"),
        bold=np.pad(best.to_numpy(), ((0, 0), (1, 0))),
        data=with_names(scores, "dataset"),
    )


def with_names(table: pd.DataFrame, title: str) -> pd.DataFrame:
    """The index as a first column, even if a user's method has the same name as that column."""
    return table.rename_axis(index=title, columns=None).reset_index(allow_duplicates=True)


def _validation_and_test(analysis: Analysis) -> PageTable:
    table = analysis.summary[[*CELL, "validation", "validation_sd", "test", "test_sd", "gap"]]
    return PageTable(
        "validation-and-test",
        "Validation and test scores of the chosen points. The gap, validation minus test, shows "
        "how far the search has fitted its own validation rows.",
        table.dropna(axis="columns", how="all").rename(columns=lambda name: name.replace("_", " ")),
        data=table,
        folded=len(table) > LONG_TABLE,
    )


def _spread(analysis: Analysis, score: str) -> PageTable:
    table = analysis.summary.filter([*CELL, "repeats", "mean", "sd", "best", "worst", "seconds"])
    caption = f"The {score} of each method over the repeats."
    if analysis.per_dataset is not None:
        table = table.merge(analysis.per_dataset[[*CELL, "holm", "mark"]], how="left")
        table = table.rename(columns={"holm": "p (Holm)"}).fillna({"mark": ""})
        caption += (
            f" + marks where {analysis.baseline} is better than the method, − where it is worse, "
            "and = where Wilcoxon's test over the repeats cannot tell (5%, Holm's correction "
            "within each data set). Repeats reuse the same rows, so a mark holds for those rows "
            "only, and not for new data."
        )
    return PageTable("per-dataset", caption, table, FORMATS, folded=len(table) > LONG_TABLE)


def dot_charts(
    name: str, caption: str, values: pd.DataFrame, styles: Styles, label: str
) -> list[Chart]:
    """Charts of a table of data sets × methods, the largest values first."""
    values = values.dropna(how="all").dropna(axis="columns", how="all").head(MOST_CHARTED)
    values = values.loc[values.mean(axis=1).sort_values(ascending=False, kind="stable").index]
    return [
        Chart(
            name + suffix,
            caption + remark,
            partial(charts.dots_by_dataset, values=values.loc[part], styles=styles, label=label),
            size_with_legend(list(values), 0.55 + 0.9 * ROW * len(part)),
            folded=bool(suffix),
        )
        for suffix, remark, part in _parts(list(values.index), DATASETS_PER_CHART)
    ]


def _box_plots(analysis: Analysis, score: str) -> list[Chart]:
    repeats, methods = repeat_means(analysis.runs), analysis.methods
    height = 0.42 + 0.8 * ROW * len(methods)
    per_chart = 5 * max(1, int(9.5 / height))
    return [
        Chart(
            "box-plots" + suffix,
            f"The {score} over the repeats: median, quartiles and range.{remark}",
            partial(
                charts.box_plots,
                repeats=repeats[repeats["dataset"].isin(part)],
                column=analysis.rank_by,
                methods=methods,
                label=score,
            ),
            grid_size(len(part), height, 0.25),
            folded=bool(suffix),
        )
        for suffix, remark, part in _parts(list(analysis.scores.index[:MOST_CHARTED]), per_chart)
    ]


def _parts(datasets: list[str], size: int) -> list[tuple[str, str, list[str]]]:
    """A suffix for the file's name, a remark for the caption, and the data sets of each part."""
    parts = []
    for number, start in enumerate(range(0, len(datasets), size), 1):
        part = datasets[start : start + size]
        remark = f" Data sets {start + 1} to {start + len(part)}." if len(datasets) > size else ""
        parts.append((f"-{number}" if start else "", remark, part))
    return parts
