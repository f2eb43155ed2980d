"""The scores themselves, data set by data set."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from svmtune.experiments.reporting.charts import scores as charts
from svmtune.experiments.reporting.charts.layout import (
    ROW,
    Styles,
    grid_size,
    method_styles,
    rows_height,
    size_with_legend,
)
from svmtune.experiments.reporting.conclusion import score_format
from svmtune.experiments.reporting.page import Block, Chart, PageTable, Section
from svmtune.experiments.reporting.text import MISSING, Format, p_text
from svmtune.experiments.statistics import Analysis
from svmtune.experiments.statistics.ranks import rank_rows
from svmtune.experiments.statistics.runs import CELL, cell_means, repeat_means

LONG_TABLE = 60
DATASETS_PER_CHART = 60
PANELS_PER_CHART = 24
MOST_CHARTED = 240


def scores_section(analysis: Analysis, score: str, default: str | None) -> Section:
    """`score` names what was ranked, and `default` the method that does not tune, if any."""
    if not analysis.methods:
        return Section("Scores", [])
    subject = score + under(analysis)
    blocks: list[Block] = [means_table("scores", analysis.summary, analysis, subject)]
    if "gap" in analysis.summary:
        blocks.append(_validation_and_test(analysis))
    if default in analysis.methods and len(analysis.methods) > 1:
        blocks += dot_charts(
            "gain-over-default",
            f"The gain over {default} on each data set, in {subject}.",
            analysis.scale.gains(analysis.scores, str(default)),
            method_styles(analysis.methods),
            "relative gain" if analysis.scale.relative else "gain",
        )
    repeated = analysis.summary["repeats"].max() > 1
    if repeated or analysis.per_dataset is not None:
        blocks += _per_dataset(analysis, subject)
    return Section("Scores", [*blocks, *(_box_plots(analysis, score) if repeated else [])])


def under(analysis: Analysis) -> str:
    """Words that keep the papers' optimistic figures from passing for the verdict's."""
    return " under single CV" if analysis.single_cv else ""


def with_names(table: pd.DataFrame, title: str) -> pd.DataFrame:
    """The index as a first column, even if a user's method has the same name as that column."""
    return table.rename_axis(index=title, columns=None).reset_index(allow_duplicates=True)


def means_table(
    name: str,
    summary: pd.DataFrame,
    analysis: Analysis,
    subject: str,
    sign: int | None = None,
    text: Callable[[float], str] | None = None,
) -> PageTable:
    """Data sets × methods. `sign` says which end is bold, if not that of the analysis's score."""
    text, means = text or score_format(analysis.scale), cell_means(summary, "mean")
    means = means[[method for method in analysis.methods if method in means]]
    spread = cell_means(summary, "sd").reindex_like(means)
    cells = means.map(text, na_action="ignore").astype(object)
    cells += spread.map(lambda sd: "" if pd.isna(sd) else f" ({text(sd)})")
    sign = (analysis.scale.sign if sign is None else sign) * (means.shape[1] > 1)
    ranks = rank_rows((sign * means).fillna(-1e300))
    best = ranks.eq(ranks.min(axis=1), axis=0) & bool(sign)
    return PageTable(
        name,
        f"Mean {subject}"
        + (", with the standard deviation over repeats" if spread.notna().any(axis=None) else "")
        + (f". The {'highest' if sign > 0 else 'lowest'} of each row is bold." if sign else "."),
        with_names(cells.fillna(MISSING), "dataset"),
        bold=np.pad(best.to_numpy(), ((0, 0), (1, 0))),
        data=with_names(means, "dataset"),
    )


def _validation_and_test(analysis: Analysis) -> PageTable:
    table = analysis.summary[[*CELL, "validation", "validation_sd", "test", "test_sd", "gap"]]
    shown = table.dropna(axis="columns", how="all").rename(columns=lambda n: n.replace("_", " "))
    caption = (
        "Validation and test scores of the chosen points. The gap, validation minus test, shows "
        "how far the search has fitted its own validation rows."
    )
    formats = dict.fromkeys(shown, score_format(analysis.scale))
    return PageTable("validation-and-test", caption, shown, formats, data=table, folded=True)


def _per_dataset(analysis: Analysis, subject: str) -> list[Block]:
    table = analysis.summary.filter([*CELL, "repeats", "mean", "sd", "best", "worst", "seconds"])
    table, tests = table.dropna(axis="columns", how="all"), analysis.per_dataset
    formats: dict[str, Format] = {"seconds": ".3g", "p (Holm)": p_text}
    formats |= dict.fromkeys(["mean", "sd", "best", "worst"], score_format(analysis.scale))
    caption = f"Each method's {subject}, over the repeats."
    if tests is None:
        return [PageTable("per-dataset", caption, table, formats, folded=True)]
    test = (
        "Wilcoxon's test over the repeats, which holds for the rows at hand and not for new ones"
        if analysis.marks_over_repeats
        else "the corrected resampled t-test over the outer folds"
        + (" of the nested check" if analysis.single_cv else "")
    )
    marks = (
        f"{analysis.baseline} is ahead of the method (+), cannot be told apart from it (=) or is "
        f"behind (−), by {test} (5%, with Holm's correction within each data set)."
    )
    table = table.merge(tests[[*CELL, "holm", "mark"]], how="left").fillna({"mark": ""})
    table = table.rename(columns={"holm": "p (Holm)"})
    counts = pd.crosstab(tests["method"], tests["mark"]).reindex(
        index=tests["method"].unique(), columns=["+", "=", "−"], fill_value=0
    )
    return [
        PageTable("per-dataset", f"{caption} {marks}", table, formats, folded=True),
        PageTable(
            "per-dataset-counts", f"On how many data sets {marks}", with_names(counts, "method")
        ),
    ]


def dot_charts(
    name: str, caption: str, values: pd.DataFrame, styles: Styles, label: str
) -> list[Chart]:
    """Charts of a table of data sets × methods, the largest values first."""
    values = values.dropna(how="all")
    values = values.loc[values.mean(axis=1).sort_values(ascending=False, kind="stable").index]
    return [
        Chart(
            name + suffix,
            caption + remark,
            partial(charts.dots_by_dataset, values=values.loc[part], styles=styles, across=label),
            size_with_legend(list(values), 0.55 + 0.9 * rows_height(part)),
            folded=bool(suffix),
        )
        for suffix, remark, part in _parts(list(values.index), DATASETS_PER_CHART)
    ]


def _box_plots(analysis: Analysis, score: str) -> list[Chart]:
    repeats, methods = repeat_means(analysis.runs), analysis.methods
    height = 0.42 + 0.8 * rows_height(methods)
    return [
        Chart(
            "box-plots" + suffix,
            f"The {score}{under(analysis)} over the repeats: median, quartiles and range.{remark}",
            partial(
                charts.box_plots,
                repeats=repeats[repeats["dataset"].isin(part)],
                column=analysis.rank_by,
                methods=methods,
                across=score,
            ),
            grid_size(part, height, 2 * ROW, methods),
            folded=bool(suffix),
        )
        for suffix, remark, part in _parts(
            list(analysis.scores.index), 4 * max(1, int(9.5 / height))
        )
    ]


def panel_charts(
    name: str, caption: str, draw: Callable[..., None], analysis: Analysis, datasets: Sequence[str]
) -> list[Chart]:
    """Charts with a panel for each data set, and in it a curve for each method."""
    found = []
    for suffix, remark, part in _parts(datasets, PANELS_PER_CHART):
        width, height = grid_size(part, 1.3 if len(part) > 1 else 2.0, 0.25)
        size = size_with_legend(analysis.methods, height, width)
        own = partial(draw, datasets=part, styles=method_styles(analysis.methods))
        found.append(Chart(name + suffix, caption + remark, own, size, folded=bool(suffix)))
    return found


def _parts(datasets: Sequence[str], size: int) -> list[tuple[str, str, list[str]]]:
    """A suffix for the file's name, a remark for the caption, and the data sets of each chart."""
    found = []
    for number, start in enumerate(range(0, min(len(datasets), MOST_CHARTED), size), 1):
        part = list(datasets[start : start + size])
        remark = f" Data sets {start + 1} to {start + len(part)} of {len(datasets)}."
        found.append((f"-{number}" if start else "", remark * (len(datasets) > size), part))
    return found
