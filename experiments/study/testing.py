"""Score a finished search on its test rows."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from svmtune.evaluation.resampling import UnsuitableProcedure
from svmtune.evaluation.tasks import Task
from svmtune.experiments.procedure import Found, OuterFold
from svmtune.experiments.procedure.joint import JointObjective
from svmtune.experiments.results.study import RUN_COLUMNS
from svmtune.experiments.spaces import plain_values
from svmtune.experiments.study.own_objective import OwnObjective


class Tested(NamedTuple):
    scores: np.ndarray  # of the evaluations that were asked for
    figures: dict[str, Any]  # further ones, at the chosen point
    hits: np.ndarray | None = None  # whether each test label at that point is right


def on_rotations(found: Found, at: np.ndarray, rows: list[np.ndarray], also: list[Any]) -> Tested:
    objective, point = found.objective, found.result.best_point
    if isinstance(objective, OwnObjective):
        return by_own_objective(objective.on_test_rows(), found, at)
    scores = objective.test_scores(found.result.points[at])
    if isinstance(objective, JointObjective):
        number, point = objective.parted(point)
        objective = objective.objective(number)
    task = objective.task
    figures = further_metrics(task, also, lambda each: objective.score_by(each, point, test=True))
    if task.classes is None or not _uses_columns(found):
        return Tested(scores, figures)
    predicted = np.concatenate(objective.predict(point, test=True))
    return Tested(scores, figures, predicted == task.problem.y[np.concatenate(rows)])


def on_outer_fold(fold: OuterFold, at: np.ndarray, also: list[Any]) -> Tested:
    found, task = fold.found, fold.task
    if found.recipe.own_objective is not None:
        return by_own_objective(found.recipe.objective(task.problem, [fold.split]), found, at)
    scores = np.full(len(at), fold.score())
    earlier = {n: found.choice_at(each) for n, each in enumerate(at) if each != found.result.best}
    for recipe in found.recipes:  # its points share their distances and warm starts
        if points := {n: each.point for n, each in earlier.items() if each.recipe is recipe}:
            objective = recipe.objective(task.problem, [fold.split])
            scores[list(points)] = objective.split_scores(list(points.values()))[:, 0]
    figures = further_metrics(task, also, lambda each: fold.score(metric=each))
    if task.classes is None or not _uses_columns(found):
        return Tested(scores, figures)
    return Tested(scores, figures, fold.predictions().values[0] == task.truth[fold.split[1]])


def by_own_objective(objective: OwnObjective, found: Found, at: np.ndarray) -> Tested:
    result = found.result
    distinct = {point.tobytes(): point for point in result.points[at]}
    measured = {key: objective.measure(point) for key, point in distinct.items()}
    figures = {str(name): v for name, v in measured[result.best_point.tobytes()][1].items()}
    for name in figures.keys() & {
        *RUN_COLUMNS,
        *plain_values(result.space.names, result.best_point),
    }:
        raise ValueError(f"The results have a column {name!r} already. Rename that figure.")
    return Tested(np.array([measured[point.tobytes()][0] for point in result.points[at]]), figures)


def further_metrics(task: Task, also: list[Any], score: Callable[[Any], float]) -> dict[str, Any]:
    """By name, with the user's sign. One that these folds are too small for is missing."""
    figures: dict[str, Any] = {}
    for metric in map(task.metric, also):
        figures[metric.name] = np.nan
        with suppress(UnsuitableProcedure):
            figures[metric.name] = metric.shown(score(metric))
    return figures


def _uses_columns(found: Found) -> bool:
    return not found.recipe.features or bool(found.objective.selected(found.result.best_point))
