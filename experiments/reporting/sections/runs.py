"""What the runs of a study spent, and what went wrong."""

import pandas as pd

from svmtune.experiments.reporting.cautions import stopped_early
from svmtune.experiments.reporting.page import Block, PageTable, Section
from svmtune.experiments.reporting.sections.scores import LONG_TABLE
from svmtune.experiments.results.study import StudyResults
from svmtune.experiments.statistics.runs import CELL, SCORED


def runs_section(results: StudyResults) -> Section:
    """What each method spent, and the runs that gave no full result."""
    blocks = [_effort(results), *_problems("problems", results.runs)] if len(results.runs) else []
    blocks += _choices(results.runs)
    if results.check:
        blocks += _problems("nested-problems", results.check.runs, " of the nested check")
    return Section("Runs", blocks)


def _effort(results: StudyResults) -> PageTable:
    runs = results.runs
    events = pd.DataFrame(
        {
            "stopped early": stopped_early(results),
            "timed out": runs["status"] == "timeout",
            "failed": runs["status"] == "failed",
            "skipped": runs["status"] == "skipped",
            "fits at the iteration bound": runs["unconverged"],
            "points clipped to the box": runs["clipped"],
        }
    )
    table = runs.groupby("method", sort=False).agg(
        runs=("status", "size"), budget=("budget", "max")
    )
    searches = runs[runs["status"].isin(SCORED)].groupby("method")
    table = table.join(searches[["evaluations", "seconds"]].mean())
    table = table.join(events.loc[:, events.any()].groupby(runs["method"]).sum())
    return PageTable(
        "effort",
        "The runs of each method, with the mean evaluations spent and CPU seconds of a search.",
        table.reset_index(),
        {"evaluations": ".5g", "seconds": ".3g"},
    )


def _choices(runs: pd.DataFrame) -> list[Block]:
    if "chosen_kernel" not in runs:
        return []
    kinds = runs.filter([*CELL, "chosen_kernel", "scaling", "column_weights"]).dropna(
        subset="chosen_kernel"
    )
    table = kinds.groupby(list(kinds), sort=False, dropna=False).size().reset_index(name="runs")
    table = table.rename(columns=lambda name: name.replace("_", " "))
    caption = "What the kernel auto chose, and in how many runs."
    return [PageTable("auto-choices", caption, table, folded=len(table) > LONG_TABLE)]


def _problems(name: str, runs: pd.DataFrame, whose: str = "") -> list[Block]:
    troubled = runs[runs["status"] != "ok"]
    if troubled.empty:
        return []
    troubled = troubled.assign(reason=troubled["error"].fillna("the time limit ended the search"))
    cells = troubled.groupby([*CELL, "status"], sort=False)["reason"]
    table = cells.agg(runs="size", reason="first").reset_index()
    caption = f"Runs{whose} that failed, were skipped or timed out, with the first reason given."
    return [PageTable(name, caption, table, folded=len(table) > LONG_TABLE)]
