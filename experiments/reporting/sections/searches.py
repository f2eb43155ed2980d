"""What the searches of a study did: where they looked, and how soon they found their best."""

import math
from functools import partial

import pandas as pd

from svmtune.experiments.reporting.charts import search as charts
from svmtune.experiments.reporting.charts.layout import grid_size, method_styles, size_with_legend
from svmtune.experiments.reporting.charts.ranks import ranks_by_budget
from svmtune.experiments.reporting.page import Block, Chart, PageTable, Section
from svmtune.experiments.reporting.sections.scores import dot_charts, with_names
from svmtune.experiments.reporting.text import count
from svmtune.experiments.results.study import StudyResults
from svmtune.experiments.statistics import Analysis
from svmtune.experiments.statistics import progress as course
from svmtune.experiments.statistics.runs import cell_means

MOST_PANELS = 20
CUTS = (1, 3, 10, 25, 50, 100, 250, 1000, 2500, 10_000, 100_000)


def searches_section(
    results: StudyResults, analysis: Analysis, metric: str, show: str | None
) -> Section:
    """`show` names the data set whose searches are drawn point by point."""
    runs = analysis.runs[analysis.runs["evaluations"] > 1]
    if runs.empty:
        return Section("The searches", [])
    blocks = _one_dataset(results, analysis, runs, metric, show)
    # Validation scores from different procedures share no scale: resubstitution's are near 1.
    if analysis.ranked_datasets and results.methods["resampling"].nunique() <= 1:
        ranked = analysis.runs[analysis.runs["dataset"].isin(analysis.ranked_datasets)]
        progress = results.progress.merge(ranked[course.RUN])
        blocks += _best_so_far(analysis, progress, ranked, metric)
    else:
        progress = None
    blocks += _rank_by_budget(results, analysis, progress)
    return Section("The searches", [*blocks, *_generations(analysis, runs)])


def _one_dataset(
    results: StudyResults, analysis: Analysis, runs: pd.DataFrame, metric: str, show: str | None
) -> list[Block]:
    why = ""
    if show is None:
        scores = analysis.scores.loc[runs["dataset"].unique()]
        show = (scores.max(axis=1) - scores.min(axis=1)).idxmax()
        why = ", the data set where the methods differ most" if len(scores) > 1 else ""
    runs = runs[runs["dataset"] == show]
    if runs.empty:
        return []
    repeat, fold = runs[["repeat", "fold"]].sort_values(["repeat", "fold"]).iloc[0]
    axes = results.methods.set_index("method")["axes"].map(lambda names: list(names[:2]))
    names = axes[runs["method"].iloc[0]]
    alike = axes.index[axes.map(lambda own: own == names)]
    runs = runs[(runs["repeat"] == repeat) & (runs["fold"] == fold) & runs["method"].isin(alike)]
    runs = runs.head(MOST_PANELS)
    histories = {
        method: results.history(show, method, repeat).query(f"fold == {fold}")
        for method in runs["method"]
    }
    draw = partial(
        charts.visited_points,
        histories=histories,
        names=names,
        chosen=dict(zip(runs["method"], runs["best_evaluation"].astype(int), strict=True)),
        default=_default_point(results, show, names),
        label=f"validation {metric}",
    )
    caption = f"The points visited in the first search on {show}{why}."
    size = grid_size(len(histories), 1.3 if len(histories) > 1 else 2.0, 1.1)
    blocks: list[Block] = [Chart("visited-points", caption, draw, size)]

    tested = {name: own for name, own in histories.items() if own["test"].notna().mean() > 0.9}
    if tested:
        caption = (
            f"Validation and test scores of all points of those searches on {show}. The more they "
            "overlap, the less the validation score flatters."
        )
        draw = partial(charts.histograms, histories=tested, label=metric)
        blocks.append(Chart("histograms", caption, draw, grid_size(len(tested), 1.1, 0.5)))
    return blocks


def _default_point(results: StudyResults, dataset: str, names: list[str]) -> list[float] | None:
    """C = 1 and gamma = 1 / features, where the axes are those."""
    if results.definition.get("objective"):
        return None
    features = results.datasets.set_index("dataset").at[dataset, "features"]
    untuned = results.runs[
        (results.runs["dataset"] == dataset) & (results.runs["tuner"] == "default")
    ]
    gamma = untuned["gamma"].median() if untuned["gamma"].notna().any() else 1 / features
    point = {"log2_C": 0.0, "log2_gamma": math.log2(gamma)}
    return [point[name] for name in names] if set(names) <= set(point) else None


def _best_so_far(
    analysis: Analysis, progress: pd.DataFrame, runs: pd.DataFrame, metric: str
) -> list[Block]:
    sets = count(len(analysis.ranked_datasets), "data set")
    blocks: list[Block] = []
    for along, name, label in (
        ("evaluation", "evaluations", "evaluations"),
        ("seconds", "time", "CPU seconds"),
    ):
        if curves := course.mean_curves(progress, runs, along):
            draw = partial(
                charts.best_so_far,
                curves=curves,
                styles=method_styles(analysis.methods),
                across=label,
                up=f"best validation {metric}",
            )
            caption = (
                f"The best validation score so far against {label}, averaged over {sets}. A curve "
                "starts once all of its runs have a score."
            )
            if along == "seconds":
                caption += " Within one batch of points, times are interpolated."
            blocks.append(Chart(f"best-by-{name}", caption, draw, size_with_legend(list(curves))))
    return blocks


def _rank_by_budget(
    results: StudyResults, analysis: Analysis, progress: pd.DataFrame | None
) -> list[Block]:
    if analysis.mean_ranks is None or len(analysis.methods) < 2:
        return []
    methods, cut = results.methods, results.definition.get("at_budget")
    sets = count(len(analysis.ranked_datasets), "data set")
    caption = f"Mean rank by {analysis.rank_by} score on {sets}"
    if methods.groupby("tuner")["budget"].nunique().max() > 1 and not cut:
        ranks = course.ranks_of_searches(analysis.scores.dropna(), methods)
        caption += ", from separate searches at each budget."
    elif progress is not None:
        longest = int(analysis.runs["evaluations"].max())
        budgets = [n for n in results.definition.get("checkpoints") or CUTS if 1.5 * n <= longest]
        ranks = course.ranks_of_cuts(progress, analysis.rank_by, budgets)
        ranks = pd.concat([ranks, analysis.mean_ranks.to_frame(longest).T])[analysis.methods]
        caption += (
            ", after the first evaluations of each run. These are cuts of longer searches; a "
            "search given the smaller budget may act otherwise."
        )
    else:
        return []
    if len(ranks) < 2:
        return []
    draw = partial(ranks_by_budget, ranks=ranks)
    table = with_names(ranks.T.rename(columns=str), "method")
    return [
        Chart("rank-by-budget", caption, draw, size_with_legend(list(ranks))),
        PageTable(
            "rank-by-budget",
            "The mean ranks at each budget.",
            table,
            dict.fromkeys(table.columns, ".2f"),
            folded=True,
        ),
    ]


def _generations(analysis: Analysis, runs: pd.DataFrame) -> list[Chart]:
    """For the tuners that score a population at a time, and more than one of them."""
    later = (runs["best_batch"] > 1) & (runs["best_batch"] < runs["best_evaluation"])
    evolving = runs[
        later.groupby(runs["method"]).transform("any") & ~runs["tuner"].str.match("grid")
    ]
    if evolving.empty:
        return []
    return dot_charts(
        "generation-of-best",
        "The generation (batch of points) in which the chosen point was found, averaged over runs.",
        cell_means(evolving, "best_batch"),
        method_styles(analysis.methods),
        "generation",
    )
