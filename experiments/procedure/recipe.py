"""Everything that a tuning depends on but the data. Each command's defaults are a recipe."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from svmtune.evaluation.learner import Learner, as_problem
from svmtune.evaluation.objective import SVMObjective
from svmtune.evaluation.problem import Problem
from svmtune.evaluation.resampling import Split, default_procedure, make_splits
from svmtune.evaluation.tasks import Task, find_task
from svmtune.experiments.spaces import SpaceLike

AUTO = "auto"


@dataclass(frozen=True)
class Recipe:
    task: str = "classification"
    tuner: Any = "auto"
    budget: int | None = None
    space: SpaceLike = None
    follows_data: bool = True  # whether the default box and point do, or are the first paper's
    kernel: Any = "rbf"
    blend: bool = False
    preprocess: Any = AUTO
    features: str | None = None
    size_penalty: float = 0.0
    resampling: Any = None
    horizon: int | None = None  # of a forecast, whose folds leave that gap
    metric: Any = None
    positive: Any = None
    class_weight: Any = None
    engine: str = "fast"
    # Makes a user's objective from (problem, splits, test rows or None). `space` is then its own.
    own_objective: Callable[[Problem, list[Split], Any], Any] | None = None
    time_limit: float | None = None
    jobs: int = 1
    memory: int | None = None
    seed: int = 0
    is_settled: bool = False

    def settled(self, problem: Problem) -> "Recipe":
        """With the classes that it names, or leaves to a default, fixed by these rows.

        A part of the rows may lack a class, or have another as its rarer one.
        """
        if self.is_settled:
            return self
        weights = read_class_weight(self.class_weight)
        task = find_task(self.task)(self.readable(problem), self.positive, weights)
        task.metric(self.metric)
        # A scorer that names its own positive class keeps it, unless the user has named one.
        keeps_own = self.positive is None and "pos_label" in getattr(self.metric, "_kwargs", {})
        positive = None if keeps_own else task.positive
        return replace(self, positive=positive, class_weight=task.class_weight, is_settled=True)

    def readable(self, problem: Problem) -> Problem:
        """The problem in a form whose rows can be taken. A precomputed kernel needs this first."""
        return as_problem(problem, self.kernel, self.preprocess)

    def task_of(self, problem: Problem) -> Task:
        return find_task(self.task)(self.readable(problem), **self._classes_named_in(problem))

    def splits(self, problem: Problem, resampling: Any, seed: int) -> list[Split]:
        """Those of a procedure. A number of folds follows the rows' time, if they have one."""
        task = self.task_of(problem)
        strata = task.strata
        known: dict[str, Any] = {"groups": problem.groups, "time": problem.time}
        if isinstance(resampling, int | np.integer):
            resampling = default_procedure(int(resampling), strata, horizon=self.horizon, **known)
        make = partial(make_splits, resampling, problem.y, strata=strata, X=problem.X, seed=seed)
        splits = make(**known)
        is_blocked = isinstance(resampling, str) and resampling.removeprefix("blocked").isdecimal()
        ranks = is_blocked and problem.time is not None and task.metric(self.metric).uses_decisions
        if ranks and not any(task.can_score(a) and task.can_score(b) for a, b in splits):
            # No stretch holds every class, so each class goes by a clock of its own.
            known["time"] = pd.Series(problem.time).groupby(strata).rank(pct=True).to_numpy()
            return make(**known)
        return splits

    def require_past(self, problem: Problem, splits: list[Split], name: Any) -> None:
        time = problem.time if self.horizon else None
        if time is not None and any(time[old].max() >= time[new].min() for old, new in splits):
            raise ValueError(
                f"The outer procedure {name} would let a forecast learn from the future. "
                "Use one such as forward5."
            )

    def inner_procedure(self, problem: Problem) -> Any:
        """By default 5 folds, and fewer on many rows, where more gain nothing."""
        if self.resampling is not None:
            return self.resampling
        rows = len(problem.y)
        folds = max(min(5 if rows <= 1000 else 3 if rows <= 3000 else 2, problem.units), 2)
        strata = self.task_of(problem).strata
        return default_procedure(folds, strata, problem.groups, problem.time, self.horizon)

    def objective(self, problem: Problem, splits: list[Split], **testing: Any) -> Any:
        """`testing` is the `test` rows and `record_test` of `SVMObjective`."""
        if self.own_objective is not None:
            return self.own_objective(problem, splits, testing.get("test"))
        return SVMObjective(
            problem.X,
            problem.y,
            splits,
            metric=self.metric,
            size_penalty=self.size_penalty,
            sample_weight=problem.weights,
            time=problem.time,
            offset=problem.offset,
            **self._fitting(problem),
            **testing,
        )

    def learner(self, problem: Problem) -> Learner:
        return Learner(problem, **self._fitting(problem))

    def _fitting(self, problem: Problem) -> dict[str, Any]:
        names = ("task", "preprocess", "features", "engine", "jobs", "memory")
        kernel = "rbf" if self.kernel == AUTO else self.kernel  # until a search has chosen
        fields = {name: getattr(self, name) for name in names}
        return fields | {"kernel": kernel} | self._classes_named_in(problem)

    def _classes_named_in(self, problem: Problem) -> dict[str, Any]:
        weights = read_class_weight(self.class_weight)
        if self.is_settled and isinstance(weights, Mapping):
            present = set(problem.y.tolist())
            weights = {label: weight for label, weight in weights.items() if label in present}
        return {"positive": self.positive, "class_weight": weights}


TUNE = Recipe(kernel=AUTO)
COMPARE = Recipe(budget=2500, follows_data=False, resampling="kf5", size_penalty=0.01)


def in_forecast(procedure: Any, kinds: str) -> Any:
    """A procedure of these kinds as its number of folds, which run forward with the right gap."""
    named = re.fullmatch(rf"(?:{kinds})(\d+)", procedure) if isinstance(procedure, str) else None
    return int(named[1]) if named else procedure


def read_class_weight(value: Any) -> Any:
    """None, "balanced" or weights by class, from those, from "none", or from "yes=5,no=1"."""
    if not isinstance(value, str) or value == "balanced":
        return value
    if value == "none":
        return None
    parts = [part.rpartition("=") for part in value.split(",")]
    try:
        return {name.strip(): float(weight) for name, _, weight in parts}
    except ValueError:
        raise ValueError(
            f"--class-weight is balanced, none, or weights such as yes=5,no=1; not {value!r}."
        ) from None
