"""List a study's cells, and estimate their time from a short search on each data set."""

from contextlib import closing
from dataclasses import replace
from itertools import chain

import pandas as pd
from tqdm import tqdm

from svmtune.experiments.results.records import Cell
from svmtune.experiments.results.study import CELL_COLUMNS
from svmtune.experiments.study import plugins
from svmtune.experiments.study.costs import relative_cost
from svmtune.experiments.study.execution import Resources, run_cells
from svmtune.experiments.study.job import Method
from svmtune.experiments.study.plan import Plan
from svmtune.tuners import make_tuner

PROBE_EVALUATIONS = 200
PROBE_SECONDS = 1.0


def list_cells(plan: Plan, pending: list[Cell], resources: Resources) -> pd.DataFrame:
    """Each cell with its `state`, and the CPU `seconds` that it is expected to take."""
    rates, to_do = _measure_rates(plan, pending, resources), set(pending)
    rows = []
    for cell in plan.cells:
        method = plan.job.methods[cell.method]
        state, seconds = "skipped" if plan.folds(cell).skipped else "stored", 0.0
        if state != "skipped" and cell in to_do:
            rate = rates.get((cell.dataset, _kind(method)), float("nan"))
            state, seconds = "to do", rate * relative_cost(plan, cell)
            seconds = min(seconds, plan.recipe.time_limit or seconds)
        rows.append((cell.dataset, method.name, *cell[2:], method.in_check, state, seconds))
    return pd.DataFrame(rows, columns=[*CELL_COLUMNS, "check", "state", "seconds"])


def summarise_cells(cells: pd.DataFrame, jobs: int) -> str:
    table = (
        cells.assign(stored=cells["state"] == "stored", to_do=cells["state"] == "to do")
        .groupby(["dataset", "method"], sort=False)
        .agg(runs=("state", "size"), **{c: (c, "sum") for c in ("stored", "to_do", "seconds")})
    )
    total = cells["seconds"].sum()
    checks = cells["check"].sum()
    return (
        f"{table.reset_index().to_string(index=False, float_format='{:.1f}'.format)}\n\n"
        f"{table['to_do'].sum()} of {len(cells)} runs to do"
        f"{f' ({checks} of all are the nested check)' if checks else ''}. Estimated time: roughly "
        f"{tqdm.format_interval(total)} of CPU, or {tqdm.format_interval(total / jobs)} "
        f"with --jobs {jobs}."
    )


def _kind(method: Method) -> str:
    return f"{plugins.describe(method.recipe.kernel)} {method.recipe.features}"


def _measure_rates(
    plan: Plan, pending: list[Cell], resources: Resources
) -> dict[tuple[str, str], float]:
    """Seconds for each unit of `relative_cost`, by data set and kind of method."""
    random = plugins.pack(make_tuner("random"), "random")
    methods = {}
    for method in reversed(plan.job.methods.values()):
        recipe = replace(method.recipe, budget=PROBE_EVALUATIONS, time_limit=PROBE_SECONDS)
        methods[_kind(method)] = replace(method, identity="random", tuner=random, recipe=recipe)
    probes = replace(plan, job=replace(plan.job, methods=methods))
    cells = [Cell(cell.dataset, _kind(plan.job.methods[cell.method]), 0, 0) for cell in pending]
    rates = {}
    with closing(run_cells(probes, list(dict.fromkeys(cells)), resources)) as batches:
        for cell, outcome in chain.from_iterable(batches):
            if outcome.status in ("ok", "timeout"):
                # A probe that finished no point gives a lower bound.
                cost = relative_cost(probes, cell, max(outcome.evaluations, 1))
                rates[cell.dataset, cell.method] = (outcome.seconds or PROBE_SECONDS) / cost
    return rates
