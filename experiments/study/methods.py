"""The methods of a study: every kernel × tuner × budget × resampling procedure."""

import json
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from svmtune.experiments.results.study import RUN_COLUMNS
from svmtune.experiments.spaces import make_space, own_space, plain_name, space_text
from svmtune.experiments.study import plugins
from svmtune.experiments.study.protocols import Method
from svmtune.experiments.study.settings import Settings
from svmtune.tuners import (
    Space,
    Tuner,
    make_tuner,
    tuner_fingerprint,
    tuner_identity,
    tuner_options,
)
from svmtune.tuners.algorithms.population import PopulationTuner
from svmtune.tuners.plugins.specs import parse_spec


@dataclass(frozen=True)
class PlannedMethod:
    key: str  # its name in the store, which does not change when other methods join it
    method: Method
    row: dict[str, Any]  # its row in `StudyResults.methods`
    code: str
    space: str


@dataclass(frozen=True)
class _Entrant:
    name: str  # as typed
    origin: str  # tells apart two files' classes of one name
    tuner: Tuner
    code: str
    packed: bytes


def plan_methods(settings: Settings) -> list[PlannedMethod]:
    if settings.objective is not None and len(settings.kernel) > 1:
        raise ValueError("An objective of your own chooses its kernel itself. Leave --kernel out.")
    entrants = [_enter(spec, settings.directory("tuners")) for spec in settings.tuners]
    procedures = settings.resampling if settings.nested else [None]
    varies = {
        "kernel": len(settings.kernel) > 1,
        "tuner": len(entrants) > 1,
        "budget": any(len(settings.for_kernel(k, "budget")) > 1 for k in settings.kernel),
        "resampling": len(procedures) > 1,
    }
    named_by = [part for part, does in varies.items() if does] or ["tuner"]

    planned: dict[str, PlannedMethod] = {}
    for kernel in settings.kernel:
        space = _space(settings, kernel)
        budgets = settings.for_kernel(kernel, "budget")
        for entrant, budget, procedure in product(entrants, budgets, procedures):
            each = _plan(entrant, budget, procedure, kernel, space, named_by)
            name = each.method.name
            if each.key in planned or any(name == old.method.name for old in planned.values()):
                raise ValueError(
                    f"The study has the method {name} twice. List each tuner, budget, procedure "
                    "and kernel once, and give tuners of your own different names."
                )
            planned[each.key] = each
    return list(planned.values())


def choose_baseline(settings: Settings, methods: list[PlannedMethod]) -> str | None:
    """The method that the baseline names, or the first that it names a part of."""
    wanted, rows = settings.baseline, [each.row for each in methods]
    if wanted is None:
        return None
    for part in ("method", "tuner", "resampling", "budget", "kernel"):
        for row in rows:
            if str(row[part]) == wanted:
                return row["method"]
    if settings.baseline_is_optional:
        return None
    names = ", ".join(row["method"] for row in rows)
    raise ValueError(f"The baseline {wanted!r} is not a method of this study. Choose from {names}.")


def _enter(spec: Any, directory: Path) -> _Entrant:
    tuner = make_tuner(plugins.locate(spec, directory))
    name = spec.strip() if isinstance(spec, str) else tuner_identity(tuner)
    home = parse_spec(spec).home if isinstance(spec, str) else None
    origin = Path(home).name if home else ""
    return _Entrant(name, origin, tuner, tuner_fingerprint(tuner), plugins.pack(tuner, name))


def _space(settings: Settings, kernel: str) -> Space:
    if settings.objective is None:
        return make_space(kernel, settings.for_kernel(kernel, "space"))
    space = own_space(settings.space)
    taken = [*RUN_COLUMNS, "evaluation"]
    for name in map(plain_name, space.names):
        if name in taken:
            raise ValueError(f"The results have a column {name!r} already. Rename that axis.")
        taken.append(name)
    return space


def _plan(
    entrant: _Entrant, budget: int, procedure: Any, kernel: str, space: Space, named_by: list[str]
) -> PlannedMethod:
    box = entrant.tuner.settle_space(space)
    identity = tuner_identity(entrant.tuner)
    parts = {
        "tuner": entrant.name,
        "budget": budget,
        "resampling": None if procedure is None else plugins.describe(procedure),
        "kernel": kernel,
    }
    name = " ".join(str(parts[part]) for part in named_by)
    settled = tuner_options(entrant.tuner)
    if isinstance(entrant.tuner, PopulationTuner):
        settled["population"], settled["generations"] = entrant.tuner.plan(budget)
    options = json.dumps(settled, default=plugins.describe, skipkeys=True)
    key = json.dumps([identity, entrant.origin, budget, parts["resampling"], kernel])
    row = {"key": key, "method": name, **parts, "options": json.loads(options)}
    row |= {"axes": list(box.names), "low": box.low.tolist(), "high": box.high.tolist()}
    row["stops_early"] = entrant.tuner.stops_early
    return PlannedMethod(
        key,
        Method(entrant.name, name, identity, entrant.packed, budget, kernel, space, procedure),
        row,
        code=entrant.code + tuner_fingerprint(procedure),
        space=space_text(space),
    )
