"""Decide which stored runs a command can keep, so that old and new results never mix."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from svmtune.experiments.results.records import Cell
from svmtune.experiments.study import plugins
from svmtune.experiments.study.plan import Plan
from svmtune.tuners import tuner_fingerprint

# What every run depends on, what the runs on one data set do, and what those of one method do.
Facts = dict[str, dict[str, Any]]
NO_FACTS: Facts = {"settings": {}, "data": {}, "methods": {}}

_SETTINGS = (
    *("protocol", "seed", "positive", "class_weight", "preprocess", "engine", "time_limit"),
    *("binarise", "min_rows", "min_class_rows"),
)
_MOST_TO_NAME = 5


@dataclass(frozen=True)
class Comparison:
    facts: Facts  # to be stored
    stale: list[Cell]  # stored runs to delete
    pending: list[Cell]  # runs to do
    reused: int
    set_aside: int  # stored runs that this command does not ask for


def compare_with_store(
    plan: Plan, old: Facts, statuses: Mapping[Cell, str], redo_changed: bool
) -> Comparison:
    """Raise if a finished run depends on something that changed, unless it may be redone."""
    new = _facts(plan)
    everything = _changed_settings(old["settings"], new["settings"])
    by_data = {
        name: [f"the data set {name} (its rows, columns, labels or groups)"]
        for name, fingerprint in new["data"].items()
        if old["data"].get(name, fingerprint) != fingerprint
    }
    by_method = {
        key: _changed_method(old["methods"][key], method)
        for key, method in new["methods"].items()
        if key in old["methods"]
    }
    stale, losses = [], {}
    for cell, status in statuses.items():
        changes = everything + by_data.get(cell.dataset, []) + by_method.get(cell.method, [])
        if changes:
            stale.append(cell)
            if status in ("ok", "timeout"):
                losses[cell] = changes
    if losses and not redo_changed:
        changes = list(dict.fromkeys(change for each in losses.values() for change in each))
        more = len(changes) - _MOST_TO_NAME
        raise ValueError(
            f"This study has changed since its runs were stored: "
            f"{'; '.join(changes[:_MOST_TO_NAME])}{f'; and {more} more' * (more > 0)}. "
            f"Undo the change, choose another --out, or add --redo-changed to delete the "
            f"{len(losses)} runs that depend on it and compute them again."
        )

    finished = {cell for cell, status in statuses.items() if status != "failed"} - set(stale)
    if not redo_changed:
        _refuse_replaced_methods(plan, {c.method for c in finished if statuses[c] != "skipped"})
    cells = list(plan.cells())
    pending = [cell for cell in cells if cell not in finished]
    reused = len(cells) - len(pending)
    facts = {part: old[part] | new[part] for part in new}
    return Comparison(facts, stale, pending, reused, len(finished) - reused)


def _facts(plan: Plan) -> Facts:
    settings = {key: plugins.describe(getattr(plan.settings, key)) for key in _SETTINGS}
    settings |= {
        "folds": plugins.describe(plan.job.folds if plan.job.outer is None else None),
        "outer": plugins.describe(plan.job.outer),
        "metric": plan.metric,
        "the code of the objective": plan.objective_code,
        "the code of the metric, preprocessing or outer splitter": tuner_fingerprint(
            [plan.job.scoring, plan.job.outer]
        ),
    }
    return {
        "settings": settings,
        "data": {name: data.entry.fingerprint for name, data in plan.datasets.items()},
        "methods": {
            each.key: {"tuner": each.method.tuner_name, "code": each.code, "space": each.space}
            for each in plan.methods
        },
    }


def _changed_settings(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    return [
        key if key.startswith("the code") else f"{key} was {old[key]} and is now {value}"
        for key, value in new.items()
        if old.get(key, value) != value
    ]


def _changed_method(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    changes = [f"the code of {new['tuner']}"] if old["code"] != new["code"] else []
    return changes + _changed_settings({"space": old["space"]}, new)


def _refuse_replaced_methods(plan: Plan, stored: set[str]) -> None:
    """Another budget, procedure or kernel in place of all the stored ones is a changed setting."""
    parts = [json.loads(key)[-3:] for key in stored]
    for at, part in enumerate(("budget", "resampling", "kernel")):
        old = sorted({str(each[at]) for each in parts})
        new = list(dict.fromkeys(str(each.row[part]) for each in plan.methods))
        if old and set(old).isdisjoint(new):
            raise ValueError(
                f"This study has changed since its runs were stored: {part} was {','.join(old)} "
                f"and is now {','.join(new)}. Use --{part} {','.join(old + new)} to compare them, "
                "choose another --out, or add --redo-changed to report the new runs alone."
            )
