"""Turn settings into the runs to do. Every error of input is raised here, before any work."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from typing import Any

from svmtune.evaluation.metrics import Metric
from svmtune.evaluation.tasks import Task
from svmtune.experiments.procedure import COMPARE, Recipe
from svmtune.experiments.procedure.recipe import in_forecast
from svmtune.experiments.results.records import Cell
from svmtune.experiments.study import plugins
from svmtune.experiments.study.boxes import plan_boxes
from svmtune.experiments.study.datasets import Entry, load_entries
from svmtune.experiments.study.designs import (
    REPEATS_PER_CHECK,
    Folds,
    plan_check,
    plan_folds,
)
from svmtune.experiments.study.job import Job, StudyData
from svmtune.experiments.study.methods import PlannedMethod, choose_baseline, plan_methods
from svmtune.experiments.study.own_objective import OwnObjective
from svmtune.experiments.study.settings import Settings

_RECIPE_SETTINGS = (
    *("seed", "engine", "metric", "positive", "class_weight", "preprocess", "time_limit"),
    *("features", "size_penalty"),
)


@dataclass(frozen=True)
class PlannedData:
    entry: Entry
    task: Task
    folds: Folds
    check: Folds | None
    space: Any  # if the user's function sized one for these rows
    boxes: list[dict[str, Any]]  # of each method


@dataclass(frozen=True)
class Plan:
    settings: Settings
    recipe: Recipe  # what all methods share
    methods: list[PlannedMethod]
    check_methods: list[PlannedMethod]
    datasets: dict[str, PlannedData]
    job: Job
    baseline: str | None
    metric: Metric
    objective: Any  # the user's own

    @property
    def check_repeats(self) -> int:
        return math.ceil(self.settings.repeats / REPEATS_PER_CHECK)

    @property
    def also(self) -> list[Metric]:
        return [next(iter(self.datasets.values())).task.metric(each) for each in self.settings.also]

    @cached_property
    def cells(self) -> list[Cell]:
        """Small data sets first, so that a mistake shows early and results come soon."""
        by_size = sorted(self.datasets.values(), key=lambda data: data.entry.rows)
        return [cell for data in by_size for cell in self._cells_of(data)]

    def folds(self, cell: Cell) -> Folds:
        data = self.datasets[cell.dataset]
        return data.check if data.check and self.job.methods[cell.method].in_check else data.folds

    def data(self, dataset: str) -> bytes:
        data = self.datasets[dataset]
        check = data.check.design if data.check else None
        return plugins.pack(
            StudyData(data.entry.problem, data.folds.design, check, data.space), dataset
        )

    @cached_property
    def packed_job(self) -> bytes:
        return plugins.pack(self.job, "A setting of this study")

    def _cells_of(self, data: PlannedData) -> Iterator[Cell]:
        for folds, repeats, methods in (
            (data.folds, self.settings.repeats, self.methods),
            (data.check, self.check_repeats, self.check_methods),
        ):
            keys = [each.key for each in methods]
            runs = product(range(repeats), range(folds.runs if folds else 0), keys)
            yield from (Cell(data.entry.name, key, repeat, fold) for repeat, fold, key in runs)


def make_plan(settings: Settings, patience: float, say: Callable[[str], None]) -> Plan:
    if not patience > 0:
        raise ValueError(f"patience must be a number of seconds above 0, not {patience!r}.")
    if settings.is_forecast:
        settings = replace(settings, outer=in_forecast(settings.outer, "kf|forward|blocked"))
    objective = plugins.load_function(settings.objective, settings.directory("objective"))
    entries = load_entries(settings, say)
    recipe = _shared_recipe(settings, entries[0], objective)
    methods = plan_methods(settings, recipe)
    baseline = choose_baseline(settings, [each.row() for each in methods])

    datasets = {}
    for entry in entries:
        try:
            datasets[entry.name] = _plan_data(entry, settings, recipe, methods)
        except ValueError as error:
            raise ValueError(f"{entry.name}: {error}") from None
    first = next(iter(datasets.values()))
    if all(data.folds.skipped for data in datasets.values()):
        raise ValueError(
            f"The study can run on none of its data sets. {first.entry.name}: {first.folds.skipped}"
        )
    for name, data in datasets.items():
        if data.folds.skipped:
            say(f"{name} is skipped: {data.folds.skipped}.")

    checks = [each.in_check() for each in methods] if settings.has_check else []
    by_key = {each.key: each.method for each in methods + checks}
    job = Job(by_key, settings.features, settings.also, patience)
    metric = _study_metric(settings, first.task)
    return Plan(settings, recipe, methods, checks, datasets, job, baseline, metric, objective)


def _shared_recipe(settings: Settings, entry: Entry, objective: Any) -> Recipe:
    given = {name: getattr(settings, name) for name in _RECIPE_SETTINGS}
    recipe = replace(COMPARE, task=entry.task, horizon=entry.horizon, **given)
    if objective is None:
        return recipe
    if not callable(objective):
        raise ValueError(
            "An objective is a function of (X, y, splits) that returns a scorer. "
            f"Name it as FILE.py:FUNCTION, not as {objective!r}."
        )
    packed = plugins.pack(objective, "The objective")
    own = partial(OwnObjective, packed, settings.higher_is_better is not False)
    return replace(recipe, own_objective=own, metric=None)


def _plan_data(
    entry: Entry, settings: Settings, recipe: Recipe, methods: list[PlannedMethod]
) -> PlannedData:
    problem, space = entry.problem, methods[0].method.recipe.space
    recipe = recipe.settled(problem)
    task = recipe.task_of(problem)
    for metric in settings.also:
        task.metric(metric)
    sized = plugins.as_space(space(problem.X, problem.y)) if callable(space) else None
    folds = plan_folds(settings, recipe, problem)
    check = plan_check(settings, recipe, problem, folds) if settings.has_check else None
    return PlannedData(entry, task, folds, check, sized, plan_boxes(methods, problem, sized))


def _study_metric(settings: Settings, task: Task) -> Metric:
    """The metric, or as much of one as describes the scores of the user's own objective."""
    if settings.objective is None:
        metric = task.metric(settings.metric)
        # The report has statistics that hold only for the real one.
        is_namesake = callable(settings.metric) and metric.name == task.default_metric
        return replace(metric, name=f"own {metric.name}") if is_namesake else metric
    is_loss = settings.higher_is_better is False
    if settings.metric in (None, "accuracy"):  # 0.1.0 wrote the latter into every study file
        name = "loss" if is_loss else "score"
    else:
        name = plugins.describe(settings.metric)
    # A loss on numbers may well be in the target's units.
    metric = Metric(name, task.metric().function, is_loss, unit_power=is_loss and not task.pairs)
    with suppress(ValueError):  # any name will do
        metric = task.metric(name)
    if metric.is_loss and settings.higher_is_better is None:
        raise ValueError(
            f"Say which way your objective's {name} is better: --lower-is-better or "
            "--higher-is-better."
        )
    return replace(metric, is_loss=is_loss)
