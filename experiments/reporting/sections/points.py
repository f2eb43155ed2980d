"""One search of each method on one data set, point by point."""

import math
from functools import partial
from itertools import combinations
from typing import Any

import pandas as pd

from svmtune.experiments.reporting.charts import search as charts
from svmtune.experiments.reporting.charts.layout import grid_size
from svmtune.experiments.reporting.page import Chart
from svmtune.experiments.reporting.text import listing, not_drawn
from svmtune.experiments.results.study import CELL_COLUMNS, StudyResults
from svmtune.experiments.statistics import Analysis

MOST_PANELS = 20
MOST_AXES = 3
_NO_AXES = [*CELL_COLUMNS, "evaluation", "validation", "test", "fitness", "selected", "candidate"]


def points_charts(
    results: StudyResults, analysis: Analysis, runs: pd.DataFrame, metric: str, show: str | None
) -> list[Chart]:
    """Of the first search on `show`, by default the data set where the methods differ most."""
    why = ""
    if show is None:
        scores = analysis.scores.loc[runs["dataset"].unique()]
        ranges = abs(analysis.scale.lead(scores.max(axis=1), scores.min(axis=1)))
        show = str(scores.index[ranges.argmax()])
        why = ", the data set where the methods differ most" if len(scores) > 1 else ""
    runs = runs[runs["dataset"] == show]
    if runs.empty:
        return []
    repeat, fold = runs[["repeat", "fold"]].sort_values(["repeat", "fold"]).iloc[0]
    runs = runs[(runs["repeat"] == repeat) & (runs["fold"] == fold)].head(MOST_PANELS)
    histories = {run.method: _history(results, run) for run in runs.itertuples()}
    absent = "no search" + f", or beyond the first {MOST_PANELS}" * (len(runs) == MOST_PANELS)
    axes = {
        name: list(own.columns.difference(_NO_AXES, sort=False)) for name, own in histories.items()
    }
    # A chart for each pair of axes, with every method that has both.
    planes = [combinations(own[:MOST_AXES], min(len(own), 2)) for own in axes.values() if own]
    found: list[Chart] = []
    for names in dict.fromkeys(plane for own in planes for plane in own):
        shown = {
            method: history
            for method, history in histories.items()
            if set(names) <= set(axes[method]) and (len(names) > 1 or len(axes[method]) == 1)
        }
        draw = partial(
            charts.visited_points,
            histories=shown,
            names=names,
            chosen=dict(zip(runs["method"], runs["best_evaluation"].astype(int), strict=True)),
            default=_default_point(results, show, names),
            label=f"validation {metric}",
            sign=analysis.scale.sign,
        )
        most = max(len(axes[method]) for method in shown)
        caption = (
            f"The points visited in the first search on {show}{why}"
            + f", over {listing(names)}, two of {most} axes" * (most > 2)
            + "."
            + " For auto, those of the kernel it chose."
            * any("candidate" in h for h in shown.values())
            + not_drawn(analysis.methods, histories, absent)
            + not_drawn(histories, shown, "other axes")
        )
        size = grid_size(list(shown), 1.3 if len(shown) > 1 else 2.0, 1.1)
        suffix = f"-{len(found) + 1}" if found else ""
        found.append(Chart(f"visited-points{suffix}", caption, draw, size, folded=bool(found)))

    tested = {name: own for name, own in histories.items() if own["test"].notna().mean() > 0.9}
    if tested:
        caption = (
            f"Validation and test scores of all points of those searches on {show}. The more they "
            "overlap, the less the validation score flatters."
            + not_drawn(analysis.methods, tested, absent)
        )
        draw = partial(charts.histograms, histories=tested, label=metric)
        found.append(Chart("histograms", caption, draw, grid_size(list(tested), 1.1, 0.5)))
    return found


def _history(results: StudyResults, run: Any) -> pd.DataFrame:
    """By evaluation. Under kernel auto, only the chosen candidate's points share one surface."""
    history = results.history(run.dataset, run.method, run.repeat)
    history = history[history["fold"] == run.fold].set_index("evaluation", drop=False)
    if "candidate" in history:
        return history[history["candidate"] == history.at[run.best_evaluation, "candidate"]]
    return history


def _default_point(
    results: StudyResults, dataset: str, names: tuple[str, ...]
) -> list[float] | None:
    """Where the method that does not tune is, if the study has one and the axes are its own."""
    runs = results.runs
    untuned = runs[(runs["dataset"] == dataset) & (runs["tuner"] == "default")]
    plain = [name.removeprefix("log2_") for name in names]
    if not set(plain) <= set(untuned) or (point := untuned[plain].median()).isna().any():
        return None
    return [
        math.log2(value) if name.startswith("log2_") else value
        for name, value in zip(names, point, strict=True)
    ]
