"""Nested cross-validation: a whole tuning, tested on rows that it never saw."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from svmtune.evaluation.blend import AnySVM
from svmtune.evaluation.engine.interface import Predictions
from svmtune.evaluation.metrics import Metric
from svmtune.evaluation.problem import Problem, take_rows
from svmtune.evaluation.resampling import Split
from svmtune.evaluation.tasks import Task
from svmtune.experiments.procedure.found import Choice, Found
from svmtune.experiments.procedure.recipe import Recipe
from svmtune.experiments.procedure.search import fit, search


@dataclass(frozen=True, eq=False)
class OuterFold:
    """A search on a split's training rows. Methods take any choice, by default the search's."""

    task: Task  # of the whole problem
    split: Split
    training: Problem
    found: Found
    _models: dict[tuple[Any, ...], AnySVM] = field(default_factory=dict)

    def model(self, choice: Choice | None = None) -> AnySVM:
        choice = choice or self.found.choice
        if not any(choice.recipe is recipe for recipe in self.found.recipes):
            return fit(choice, self.training)
        key = id(choice.recipe), choice.point.tobytes(), len(choice.blended)
        if key not in self._models:
            self._models[key] = fit(choice, self.training)
        return self._models[key]

    def predictions(self, choice: Choice | None = None, decisions: bool = False) -> Predictions:
        """Of the test rows, for one point, in the form of the task's `truth`."""
        model, test = self.model(choice), self.split[1]
        found = model.predictions(take_rows(self.task.problem.X, test), decisions)
        return self.task.adopt(model.coding, found, test)

    def score(self, choice: Choice | None = None, metric: Metric | None = None) -> float:
        """On the test rows, by the recipe's metric or another. Higher is better."""
        choice, recipe, (train, test) = choice or self.found.choice, self.found.recipe, self.split
        if recipe.own_objective is not None:
            return float(recipe.objective(self.task.problem, [self.split])(choice.point[None])[0])
        metric = metric or self.task.metric(recipe.metric)
        if metric.uses_decisions and not self.task.can_score(train):
            raise self.task.too_small(metric)
        if (
            recipe.features
            and not recipe.learner(self.training).coordinates.factors(choice.point).any()
        ):
            return metric.bounds[0]
        scorer = self.task.scorer(metric, [test])
        return float(scorer(self.predictions(choice, metric.uses_decisions))[0, 0])

    @property
    def unconverged(self) -> int:
        short = sum(not model.converged for model in self._models.values())
        return self.found.unconverged + short


def outer_fold(
    recipe: Recipe,
    problem: Problem,
    split: Split,
    seed: int,
    searcher: Callable[..., Found] = search,
    **searching: Any,
) -> OuterFold:
    """Tune on the split's training rows alone, with inner splits from `seed`."""
    problem, recipe = recipe.readable(problem), recipe.settled(problem)
    training = problem.take(np.asarray(split[0]))
    found = searcher(replace(recipe, seed=seed), training, **searching)
    found.release()
    return OuterFold(recipe.task_of(problem), split, training, found)
