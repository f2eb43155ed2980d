"""One run, under single or nested cross-validation. This is what a worker does."""

import pickle
import random
import time
import traceback
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from svmtune.evaluation.kernels import KERNELS
from svmtune.evaluation.problem import Problem
from svmtune.evaluation.resampling import UnsuitableProcedure, derive_seed
from svmtune.experiments.procedure import COMPARE, Recipe, outer_fold, search
from svmtune.experiments.results.records import Cell, Outcome
from svmtune.experiments.study import testing
from svmtune.experiments.study.job import CHECKPOINTS, Job, Method, StudyData
from svmtune.experiments.study.outcomes import make_outcome, pack_details
from svmtune.experiments.study.rivals import LAST_VALUE, last_value_score
from svmtune.experiments.study.watch import Watch, Watched
from svmtune.tuners import SearchResult, run_search


class Runner:
    """Runs the cells of one study, on one data set at a time."""

    def __init__(self, job: bytes, threads: int, memory: int, watch: Watch) -> None:
        self.job: Job = pickle.loads(job)
        self._resources: dict[str, Any] = {"jobs": threads, "memory": memory}
        self._watch = watch
        _warm_up([method.recipe for method in self.job.methods.values()])

    def load(self, data: bytes) -> None:
        self._data: StudyData = pickle.loads(data)
        self._labels = derive_seed(pd.factorize(self._data.problem.y)[0])
        self._recipes: dict[str, Recipe] = {}
        self._splits: dict[tuple[bool, int], list[Any]] = {}

    def run(self, cell: Cell) -> Outcome:
        method = self.job.methods[cell.method]
        try:
            return self._run(cell, method)
        except UnsuitableProcedure as reason:
            return Outcome("skipped", str(reason))
        except BaseException as error:  # a tuner's sys.exit too
            if isinstance(error, TimeoutError) and method.recipe.time_limit:
                return Outcome("timeout", str(error))
            return Outcome("failed", _describe(error))

    def _run(self, cell: Cell, method: Method) -> Outcome:
        if cell.method not in self._recipes:
            self._recipes[cell.method] = self._data.recipe_of(method)
        recipe, design = self._recipes[cell.method], self._data.design_of(method)
        recipe = replace(recipe, tuner=pickle.loads(method.tuner), **self._resources)
        problem, shared = self._data.problem, (method.in_check, cell.repeat)
        if shared not in self._splits:
            self._splits = {shared: design.splits(recipe, problem, cell.repeat)}
        splits = self._splits[shared]
        inner_seed = derive_seed(recipe.seed, "inner", cell.repeat, cell.fold)
        if method.identity == LAST_VALUE:
            parts = splits if design.outer is None else [splits[cell.fold]]
            return self._last_value(recipe, parts)

        seed = derive_seed(recipe.seed, self._labels, cell.repeat, cell.fold, method.identity)
        # A plug-in that draws from the global generators must not depend on the runs before it.
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        run = _TimedSearch(self._watch, self.job.patience, method.name)
        if design.outer is None:
            rows = [test for _, _, test in splits]
            # Under a time limit there is no time to solve the leaders again afterwards.
            record = cell.repeat == 0 or recipe.time_limit is not None
            pairs = [(train, validation) for train, validation, _ in splits]
            found = search(
                recipe, problem, pairs, tuner_seed=seed, run=run, test=rows, record_test=record
            )
            result = found.result
            at = np.union1d(result.leaders, result.best)
            at = np.arange(result.evaluations) if cell.repeat == 0 else at
            tested = testing.on_rotations(found, at, rows, self.job.also)
            return make_outcome(found, run.marks, at, tested, found.unconverged, self.job.features)

        fold = outer_fold(recipe, problem, splits[cell.fold], inner_seed, tuner_seed=seed, run=run)
        at = _at_checkpoints(fold.found.result)
        tested = testing.on_outer_fold(fold, at, self.job.also)
        return make_outcome(fold.found, run.marks, at, tested, fold.unconverged, self.job.features)

    def _last_value(self, recipe: Recipe, splits: list[Any]) -> Outcome:
        task, rows = recipe.task_of(self._data.problem), [split[-1] for split in splits]
        figures = testing.further_metrics(
            task, self.job.also, lambda metric: last_value_score(task, metric, rows)
        )
        # What a search would validate on: under nested CV, the outer training rows.
        validation, test = (
            last_value_score(task, task.metric(recipe.metric), [split[part] for split in splits])
            for part in (-2, -1)
        )
        return Outcome("ok", None, validation, test, 0, 0.0, details=pack_details(figures))


class _TimedSearch:
    """Stands in for `run_search`: it watches the tuner, and marks CPU time by evaluations."""

    def __init__(self, watch: Watch, patience: float, name: str) -> None:
        self._watch, self._patience, self._name = watch, patience, name
        self._start = time.process_time()
        self.marks: list[tuple[int, float]] = []

    def __call__(self, tuner: Any, objective: Any, *arguments: Any, **options: Any) -> SearchResult:
        def mark(spent: int) -> None:
            seconds = time.process_time() - self._start - objective.test_seconds
            self.marks.append((spent, max(seconds, 0.0)))

        mark(0)
        with self._watch.searching(self._patience, options["time_limit"]):
            options |= {"name": self._name, "on_progress": mark}
            result = run_search(tuner, Watched(objective, self._watch), *arguments, **options)
        mark(result.evaluations + 1)
        return result


def _at_checkpoints(result: SearchResult) -> np.ndarray:
    """The chosen evaluation, and each one that was leading at a checkpoint."""
    cuts = [count for count in CHECKPOINTS if result.leaders[0] < count < result.evaluations]
    earlier = result.leaders[result.leaders.searchsorted([] if result.timed_out else cuts) - 1]
    return np.union1d(earlier, result.best)


def _warm_up(recipes: list[Recipe]) -> None:
    """First calls are slow in every library, and no run's `seconds` should pay for that."""
    kinds = {
        (
            each.task,
            each.engine,
            each.kernel if each.kernel in list(KERNELS) else "rbf",
            each.features,
        )
        for each in recipes
        if each.own_objective is None
    }
    rows, split = np.arange(1.0, 41.0).reshape(20, 2), (np.arange(12), np.arange(12, 20))
    for task, engine, kernel, features in kinds:
        recipe = replace(COMPARE, task=task, engine=engine, kernel=kernel, features=features)
        toy = Problem(rows @ rows.T if kernel == "precomputed" else rows, np.arange(20) % 2)
        outer_fold(replace(recipe, tuner="default", resampling=2), toy, split, 0).predictions()


def _describe(error: BaseException) -> str:
    """The error, and the last line of the user's code that it passed through."""
    place = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        # Code that was pickled by value has lost its file's name; its module still knows it.
        module, file = frame.f_globals.get("__name__", ""), frame.f_globals.get("__file__", "")
        if not module.startswith("svmtune.") and "site-packages" not in str(file):
            place = f" ({file or frame.f_code.co_name}, line {line})"
    return f"{type(error).__name__}: {error}"[:2000] + place
