"""What the store keeps of a plan, so that results can be read without data or plug-ins."""

import platform
from importlib.metadata import version
from itertools import compress
from typing import Any

from svmtune.experiments.study import plugins
from svmtune.experiments.study.designs import Folds, procedure_name
from svmtune.experiments.study.job import CHECKPOINTS
from svmtune.experiments.study.methods import PlannedMethod
from svmtune.experiments.study.plan import Plan, PlannedData
from svmtune.tuners import used_libraries

_LIBRARIES = ("svmtune", "numpy", "scipy", "pandas", "scikit-learn", "numba")
_AS_THEY_ARE = (
    *("seed", "engine", "time_limit", "binarise", "preset", "tie", "threshold", "rank_by"),
    *("features", "blend"),
)
_AS_TEXT = ("class_weight", "positive", "objective")


def describe(plan: Plan, command: str, can_rerun: bool) -> dict[str, Any]:
    """`can_rerun` is false where Python objects stand in the study file by name only."""
    definition = _definition(plan) | {"command": command, "can_rerun": can_rerun}
    study = _part(plan, definition, plan.methods, plan.settings.repeats)
    if plan.check_methods:
        study["check"] = _part(plan, definition, plan.check_methods, plan.check_repeats)
    return study


def _definition(plan: Plan) -> dict[str, Any]:
    settings, recipe = plan.settings, plan.recipe
    definition = {key: getattr(settings, key) for key in _AS_THEY_ARE}
    definition |= {key: plugins.text(getattr(settings, key)) for key in _AS_TEXT}
    own = [plan.objective, recipe.metric, recipe.preprocess, settings.outer, *settings.also]
    for each in plan.methods:
        own += [each.entrant.tuner, each.method.recipe.kernel, each.method.recipe.resampling]
    libraries: dict[str, str] = {}
    for part in {id(part): part for part in own if not isinstance(part, str | int | None)}.values():
        libraries |= used_libraries(part)
    versions = {"python": platform.python_version(), **{n: version(n) for n in _LIBRARIES}}
    return definition | {
        "task": recipe.task,
        "preprocess": plugins.text(settings.usual_preprocess),
        "metric": plan.metric.name,
        "higher_is_better": not plan.metric.is_loss,
        "metric_has_units": plan.metric.has_units,
        "also": {metric.name: not metric.is_loss for metric in plan.also},
        "size_penalty": settings.size_penalty if settings.features else 0.0,
        "lags": settings.reading.get("lags"),
        "horizon": recipe.horizon,
        "kernel": ", ".join(dict.fromkeys(each.parts["kernel"] for each in plan.methods)),
        "baseline": plan.baseline,
        "drop_duplicates": bool(settings.reading.get("drop_duplicates")),
        "libraries": libraries,
        "versions": versions | libraries,
    }


def _part(
    plan: Plan, definition: dict[str, Any], methods: list[PlannedMethod], repeats: int
) -> dict[str, Any]:
    """The study itself, or its check."""
    in_check, datasets = methods[0].method.in_check, list(plan.datasets.values())
    folds = [data.check if in_check and data.check else data.folds for data in datasets]
    rows = [_dataset(plan, *each, methods) for each in zip(datasets, folds, strict=True)]
    nested = in_check or plan.settings.nested
    own = {
        "protocol": "nested" if nested else "single-cv",
        "repeats": repeats,
        "folds": None if nested else plan.settings.folds,
        "outer": _commonest([row["outer"] for row in rows]),
        "checkpoints": CHECKPOINTS if nested else None,
        "planned": repeats * len(methods) * sum(each.runs for each in folds),
    }
    listed = [
        each.row()
        | _shared_box([data.boxes[place] for data in datasets])
        | {"resampling": _commonest([row["procedures"][each.key] for row in rows])}
        for place, each in enumerate(methods)
    ]
    return {"definition": definition | own, "datasets": rows, "methods": listed}


def _dataset(
    plan: Plan, data: PlannedData, folds: Folds, methods: list[PlannedMethod]
) -> dict[str, Any]:
    def name(procedure: Any) -> str | None:
        return procedure_name(procedure, plan.recipe, data.entry.problem)

    row = data.entry.row | {"outer": name(folds.design.outer)}
    row["procedures"] = {
        each.key: name(folds.design.inner or each.method.recipe.resampling) for each in methods
    }
    row |= {"test_share": folds.test_share} if folds.test_share else {}
    row |= {} if folds.constant_score is None else {"constant_score": folds.constant_score}
    row |= {"column_names": data.entry.column_names} if plan.settings.features else {}
    row |= {"axes": data.boxes[0]["axes"]} if data.space and plan.objective else {}
    return row


def _shared_box(boxes: list[dict[str, Any]]) -> dict[str, Any]:
    """The first data set's box, on the axes that all have."""
    shared = set.intersection(*(set(box["axes"]) for box in boxes))
    kept = [axis in shared for axis in boxes[0]["axes"]]
    return {part: list(compress(values, kept)) for part, values in boxes[0].items()}


def _commonest(values: list[Any]) -> Any:
    return max(values, key=values.count)
