"""What the searches of a study did: where they looked, and how soon they found their best."""

from functools import partial

import pandas as pd

from svmtune.experiments.reporting.charts import curves as charts
from svmtune.experiments.reporting.charts.layout import method_styles, size_with_legend
from svmtune.experiments.reporting.charts.ranks import ranks_by_budget
from svmtune.experiments.reporting.page import Block, Chart, PageTable, Section
from svmtune.experiments.reporting.sections.points import points_charts
from svmtune.experiments.reporting.sections.scores import (
    dot_charts,
    panel_charts,
    under,
    with_names,
)
from svmtune.experiments.reporting.text import count, not_drawn
from svmtune.experiments.results.study import StudyResults
from svmtune.experiments.statistics import Analysis
from svmtune.experiments.statistics import progress as course
from svmtune.experiments.statistics.runs import cell_means

CUTS = (1, 3, 10, 25, 50, 100, 250, 1000, 2500, 10_000, 100_000)


def searches_section(
    results: StudyResults, analysis: Analysis, metric: str, show: str | None
) -> Section:
    """`show` names the data set whose searches are drawn point by point."""
    searches = analysis.runs[analysis.runs["evaluations"] > 1]
    if searches.empty:
        return Section("The searches", [])
    blocks: list[Block] = []
    progress = None
    # Validation scores from different procedures share no scale: resubstitution's are near 1.
    if results.methods["resampling"].nunique() <= 1:
        progress = results.progress.merge(analysis.runs[course.RUN])
        blocks += _curves(analysis, progress, metric, bool(results.definition["features"]))
    blocks += _rank_by_budget(results, analysis, progress)
    blocks += points_charts(results, analysis, searches, metric, show)
    return Section("The searches", [*blocks, *_time_of_best(analysis, searches)])


def _curves(analysis: Analysis, progress: pd.DataFrame, metric: str, fitness: bool) -> list[Block]:
    column, subject = ("fitness",) * 2 if fitness else ("validation", f"validation {metric}")
    relative, styles = analysis.scale.relative and not fitness, method_styles(analysis.methods)
    blocks: list[Block] = []
    for along, total, name, label in (
        ("evaluation", "evaluations", "evaluations", "evaluations"),
        ("seconds", "seconds", "time", "CPU seconds"),
    ):
        if progress[[column, along]].dropna().empty:
            continue
        curves = course.best_so_far(progress, column, along, analysis.runs[total].max())
        ends = analysis.runs.groupby("method")[total].max()
        if along == "evaluation":
            blocks += _convergence(analysis, curves, subject)
        ranked = curves[curves.index.isin(analysis.ranked_datasets, "dataset")]
        if ranked.empty:
            continue
        means = course.mean_curves(ranked, relative).dropna(how="all")
        caption = (
            f"The best {subject} so far against {label}, averaged over "
            f"{count(len(analysis.ranked_datasets), 'data set')}"
            f"{', as a multiple of the final mean on each' * relative}. A curve starts once all of "
            "its runs have a score, and goes on thinly from where they end."
            + not_drawn(analysis.methods, means.index, "no search")
        )
        draw = partial(
            charts.mean_curves, curves=means, ends=ends, styles=styles, across=label, up=subject
        )
        blocks.append(Chart(f"best-by-{name}", caption, draw, size_with_legend(list(means.index))))
    return blocks


def _convergence(analysis: Analysis, curves: pd.DataFrame, subject: str) -> list[Chart]:
    caption = (
        f"The best {subject} so far on each data set: the mean over runs, and a band between "
        "their quartiles, less what all methods share on a split. Each scale fits the curves "
        "from a fifth of the budget on; a method far behind is a marker at the edge."
    )
    caption += not_drawn(analysis.methods, curves.index.unique("method"), "no search")
    draw = partial(charts.convergence, bands=course.curve_bands(curves), up=subject)
    return panel_charts(
        "convergence", caption, draw, analysis, list(curves.index.unique("dataset"))
    )


def _rank_by_budget(
    results: StudyResults, analysis: Analysis, progress: pd.DataFrame | None
) -> list[Block]:
    if analysis.mean_ranks is None or len(analysis.methods) < 2:
        return []
    methods, sign = results.methods.set_index("method", drop=False), analysis.scale.sign
    sets = count(len(analysis.ranked_datasets), "data set")
    caption = f"Mean rank by {analysis.rank_by} score on {sets}{under(analysis)}"
    lines = methods.apply(_without_budget, axis="columns")
    if lines.duplicated().any() and not results.definition.get("at_budget"):
        ranks = course.ranks_of_searches(sign * analysis.scores.dropna(), methods["budget"], lines)
        caption += ", from separate searches at each budget."
    elif progress is not None:
        longest = int(analysis.runs["evaluations"].max())
        budgets = [n for n in results.definition.get("checkpoints") or CUTS if 1.5 * n <= longest]
        progress = progress[progress["dataset"].isin(analysis.ranked_datasets)]
        ranks = course.ranks_of_cuts(progress, analysis.rank_by, sign, budgets)
        ranks = pd.concat([ranks, analysis.mean_ranks.to_frame(longest).T])[analysis.methods]
        caption += (
            ", after the first evaluations of each run. These are cuts of longer searches; a "
            "search given the smaller budget may act otherwise."
        )
    else:
        return []
    if len(ranks) < 2:
        return []
    table = with_names(ranks.T.rename(columns=str), "method")
    formats = dict.fromkeys(table.columns, ".2f")
    draw = partial(ranks_by_budget, ranks=ranks)
    return [
        Chart("rank-by-budget", caption, draw, size_with_legend(list(ranks))),
        PageTable("rank-by-budget", "The mean ranks at each budget.", table, formats, folded=True),
    ]


def _without_budget(method: pd.Series) -> str:
    """What the methods that differ by their budget alone have in common."""
    before, found, after = f" {method['method']} ".rpartition(f" {method['budget']} ")
    return f"{before} {after}".strip() or method["family"] if found else method["method"]


def _time_of_best(analysis: Analysis, searches: pd.DataFrame) -> list[Chart]:
    """In generations if all populations have one size, and otherwise in evaluations."""
    evolving = searches[(searches["generation"] > 1) & (searches["best_batch"] > 0)]
    evolving = evolving[~evolving["tuner"].str.match("grid|random|sobol")]
    if evolving["generation"].nunique() == 1:
        unit, column, runs, reason = "generation", "best_batch", evolving, "no generations"
    else:
        unit, column, runs, reason = "evaluation", "best_evaluation", searches, "no search"
    values = cell_means(runs, column)
    caption = f"The {unit} in which the chosen point was found, averaged over runs."
    caption += not_drawn(analysis.methods, values.columns, reason)
    return dot_charts(f"{unit}-of-best", caption, values, method_styles(analysis.methods), unit)
