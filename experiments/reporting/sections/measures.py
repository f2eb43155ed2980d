"""What a study recorded beside its score, and how the score follows an option that was swept."""

from dataclasses import asdict
from functools import partial
from typing import Any

import pandas as pd

from svmtune.experiments.reporting.charts import scores as charts
from svmtune.experiments.reporting.charts.layout import method_styles, size_with_legend
from svmtune.experiments.reporting.export import by_method, records
from svmtune.experiments.reporting.page import Block, Chart, PageTable, Section
from svmtune.experiments.reporting.sections.scores import means_table, under, with_names
from svmtune.experiments.reporting.text import (
    count,
    metric_name,
    p_clause,
    p_text,
    score_text,
    size_text,
)
from svmtune.experiments.results.study import StudyResults
from svmtune.experiments.statistics import Analysis
from svmtune.experiments.statistics.measures import measure

HEADINGS = {"mean_rank": "mean rank", "holm": "p (Holm)", "nested_holm": "nested p (Holm)"}


def measures_section(results: StudyResults, analysis: Analysis) -> tuple[Section, dict[str, Any]]:
    """The section, and the same figures for statistics.json."""
    definition = results.definition
    wanted: dict[str, tuple[str, int]] = {}
    if definition["features"]:
        wanted = {"fitness": ("validation fitness", 1), "selected": ("number of columns", -1)}
    for name, higher in definition["also"].items():
        wanted[name] = f"test {metric_name(name)}{under(analysis)}", 1 if higher else -1
    wanted |= {name: (name, 0) for name in definition.get("figures") or ()}

    blocks: list[Block] = []
    data = {}
    for place, (column, (subject, sign)) in enumerate(wanted.items(), 1):
        has_units = {"fitness": analysis.scale.relative, "selected": False}.get(column, sign < 0)
        settings = column, sign, analysis.baseline, has_units
        if not (found := measure(analysis.runs, *settings)):
            continue
        table = found.methods
        if analysis.check and (nested := measure(analysis.check.runs, *settings)):
            table = table.join(nested.methods.filter(["mean", "holm"]).add_prefix("nested_"))
        data[column] = {
            "methods": by_method(table),
            "friedman": found.friedman and asdict(found.friedman),
            "summary": records(found.summary),
        }
        # A user's name for a figure may be no name for a file.
        plain = column.isascii() and column.isidentifier() and column.islower()
        name = f"measure-{column if plain else place}"
        text = "{:.1f}".format if column == "selected" else score_text if sign > 0 else size_text
        blocks.append(means_table(name, found.summary, analysis, subject, sign, text))
        if len(analysis.scores) > 1:
            caption = f"The {subject} over all data sets."
            if "holm" in table:
                caption += f" p is Wilcoxon's, against {analysis.baseline}."
            if found.friedman:
                caption += f" Friedman's test of equal ranks: {p_clause(found.friedman.p)}."
            shown = table.rename(columns=lambda name: HEADINGS.get(name, name.replace("_", " ")))
            formats = {c: text if c.endswith("mean") else p_text for c in shown} | {
                "mean rank": ".2f"
            }
            blocks.append(PageTable(f"{name}-tests", caption, with_names(shown, "method"), formats))
    return Section(
        "Fitness and size" if definition["features"] else "Further measures", blocks
    ), data


def sweeps_section(results: StudyResults, analysis: Analysis, score: str) -> Section:
    """A chart and a table for each option that `each(...)` swept."""
    protocols = {
        "single CV" if analysis.single_cv else "": analysis,
        "nested check": analysis.check,
    }
    means = pd.DataFrame({title: _means(each) for title, each in protocols.items() if each})
    methods = results.methods.set_index("method").loc[means.index]
    up = f"gain over {analysis.baseline}" if analysis.scale.relative else f"mean {score}"
    blocks: list[Block] = []
    for place, (option, swept) in enumerate(methods.groupby("swept", sort=False), 1):
        others = [name for name in ("kernel", "budget", "resampling") if swept[name].nunique() > 1]
        lines = swept[["family", *others]].astype(str).agg(" ".join, axis=1)
        points = pd.DataFrame({"line": lines, "value": swept["swept_value"]})
        level = list(means.index.difference(swept.index, sort=False))
        name = "sweep" if place == 1 else f"sweep-{place}"
        caption = (
            f"The {up} on {count(len(analysis.ranked_datasets), 'data set')}, against {option}."
            + " Other methods are level lines." * bool(level)
        )
        draw = partial(
            charts.sweep,
            means=means,
            points=points,
            level=level,
            looks=method_styles(analysis.methods),
            across=option,
            up=up,
        )
        size = size_with_legend([*lines.unique(), *level], 0.4 + 1.6 * means.shape[1])
        table = points[["value"]].astype(str).join(means.rename(columns={"": up}))
        table = with_names(table.rename(columns={"value": option}), "method")
        blocks += [
            Chart(name, caption, draw, size),
            PageTable(name, f"The {up}.", table, folded=True),
        ]
    return Section("Swept options", blocks)


def _means(analysis: Analysis) -> pd.Series:
    """Errors in different units have no mean, but their relative gains do."""
    scores = analysis.scores.dropna()
    if analysis.scale.relative and analysis.baseline in scores:
        return (
            analysis.scale.gains(scores, str(analysis.baseline))
            .mean()
            .reindex(scores.columns, fill_value=0)
        )
    return scores.mean()
