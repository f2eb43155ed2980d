"""The box of each method on each data set, checked before any work."""

from dataclasses import replace
from typing import Any

from svmtune.evaluation.kernels import plain_name
from svmtune.evaluation.problem import Problem
from svmtune.experiments.procedure import Recipe
from svmtune.experiments.results.study import RUN_COLUMNS
from svmtune.experiments.spaces import own_space, space_of_axes
from svmtune.experiments.study.methods import PlannedMethod
from svmtune.tuners import Space


def plan_boxes(methods: list[PlannedMethod], problem: Problem, sized: Any) -> list[dict[str, Any]]:
    """Each method's axes, low and high, without the columns' axes. `sized` replaces its space."""
    known: dict[tuple[str, str | None], tuple[Space, int]] = {}
    rows = []
    for each in methods:
        recipe = each.method.recipe
        if (kind := (each.parts["kernel"], recipe.features)) not in known:
            known[kind] = _box(recipe if sized is None else replace(recipe, space=sized), problem)
        box, shown = known[kind]
        box = each.entrant.tuner.settle_space(box)  # a tuner that cannot search it says why
        parts = {"axes": list(box.names), "low": box.low.tolist(), "high": box.high.tolist()}
        rows.append({name: values[:shown] for name, values in parts.items()})
    return rows


def _box(recipe: Recipe, problem: Problem) -> tuple[Space, int]:
    """The box, and how many of its axes the results list."""
    if recipe.own_objective is None:
        learner = recipe.learner(problem)
        box = space_of_axes(learner.coordinates.axes, recipe.space, learner.kernel.name)
        return box, len(learner.coordinates.svm_axes)
    box, taken = own_space(recipe.space), {*RUN_COLUMNS, "evaluation"}
    for name in map(plain_name, box.names):
        if name in taken:
            raise ValueError(f"The results have a column {name!r} already. Rename that axis.")
        taken.add(name)
    return box, box.dimensions
