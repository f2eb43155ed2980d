"""Decide which stored runs a command can keep, so that old and new results never mix."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from svmtune.experiments.results.records import Cell
from svmtune.experiments.results.store import INCOMPLETE
from svmtune.experiments.study.facts import DATA_PARTS, FORMER_SETTINGS, Facts, gather_facts
from svmtune.experiments.study.methods import CHECK
from svmtune.experiments.study.plan import Plan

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
    new = gather_facts(plan)
    before = FORMER_SETTINGS | old["settings"] if old["settings"] else {}
    everything = _changed_settings(before, new["settings"])
    by_data = {
        name: [_changed_data(name, old["data"][name], fact)]
        for name, fact in new["data"].items()
        if old["data"].get(name, fact) != fact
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
            if status in ("ok", "timeout", INCOMPLETE):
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
    pending = [cell for cell in plan.cells if cell not in finished or statuses[cell] == INCOMPLETE]
    others = [cell for cell in finished - set(plan.cells) if CHECK not in json.loads(cell.method)]
    facts = {part: old[part] | new[part] for part in new}
    return Comparison(facts, stale, pending, len(plan.cells) - len(pending), len(others))


def _changed_settings(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    return [
        key if key.startswith("the code") else f"{key} was {old[key]} and is now {value}"
        for key, value in new.items()
        if old.get(key, value) != value
    ]


def _changed_method(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    changes = _changed_settings(old, {key: new[key] for key in new.keys() - {"tuner", "code"}})
    return [f"the code of {new['tuner']}"] * (old["code"] != new["code"]) + changes


def _changed_data(name: str, old: str, new: str) -> str:
    parts = sorted({mark.partition("=")[0] for mark in set(old.split()) ^ set(new.split())})
    if parts and DATA_PARTS.keys() >= set(parts):
        return f"the data set {name} ({DATA_PARTS[parts[0]]})"
    return f"the data set {name} (its rows, columns, labels or groups)"


def _refuse_replaced_methods(plan: Plan, stored: set[str]) -> None:
    """Another budget, procedure or kernel in place of all the stored ones is a changed setting."""
    parts = [key[-3:] for key in map(json.loads, stored) if CHECK not in key]
    for at, part in enumerate(("budget", "resampling", "kernel")):
        old = sorted({str(each[at]) for each in parts})
        new = list(dict.fromkeys(str(each.parts[part]) for each in plan.methods))
        if old and set(old).isdisjoint(new):
            raise ValueError(
                f"This study has changed since its runs were stored: {part} was {','.join(old)} "
                f"and is now {','.join(new)}. Use --{part} {','.join(old + new)} to compare them, "
                "choose another --out, or add --redo-changed to report the new runs alone."
            )
