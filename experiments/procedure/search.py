"""One search of a recipe on a problem, and the fit of what it chose."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmtune.evaluation.fitted import FittedSVM
from svmtune.evaluation.problem import Problem
from svmtune.evaluation.resampling import derive_seed
from svmtune.experiments.procedure.boxes import make_box
from svmtune.experiments.procedure.recipe import Recipe, Split
from svmtune.tuners import SearchResult, Tuner, make_tuner, run_search, tuner_identity
from svmtune.tuners.algorithms.grid import Grid

_BUDGET = 50


@dataclass(frozen=True, eq=False)
class Choice:
    """One SVM, not yet fitted: a recipe that names its kernel, and a point."""

    recipe: Recipe
    point: np.ndarray


@dataclass(frozen=True, eq=False)
class Found:
    recipe: Recipe
    objective: Any
    result: SearchResult

    @property
    def choice(self) -> Choice:
        return self.choice_at(self.result.best)

    def choice_at(self, evaluation: int) -> Choice:
        return Choice(self.recipe, self.result.points[evaluation])

    @property
    def default(self) -> Choice:
        """What one would use without tuning."""
        return Choice(self.recipe, self.result.space.default)

    @property
    def params(self) -> dict[str, Any]:
        return self.params_at(self.result.best)

    def params_at(self, evaluation: int) -> dict[str, Any]:
        """Always with kernel, C and gamma, which is None where the kernel has none."""
        values = self.objective.parameters(self.result.points[evaluation])
        return {"kernel": self.objective.kernel.name, "C": None, "gamma": None, **values}

    def split_scores(self) -> np.ndarray:
        """The metric of every evaluation on every split."""
        return self.objective.split_scores(self.result.points)

    @property
    def unconverged(self) -> int:
        return self.objective.unconverged

    def release(self) -> None:
        """Give back the search's memory, as a fit needs it. Its scores are kept."""
        if self.recipe.own_objective is None:
            self.objective.release()


def default_budget(tuner: Tuner) -> int:
    """50 evaluations, or the whole of a listed grid, which nobody expects to be cut short."""
    listed = tuner.values.values() if isinstance(tuner, Grid) else ()
    return max(_BUDGET, math.prod(map(len, listed)))


def search(
    recipe: Recipe,
    problem: Problem,
    splits: list[Split] | None = None,
    *,
    tuner_seed: int | None = None,
    run: Callable[..., SearchResult] = run_search,
    on_progress: Callable[[int], object] | None = None,
    **testing: Any,
) -> Found:
    """Search on `splits`, or on those of the recipe's own procedure.

    `run` stands in for `run_search`, for a caller that watches or times the search. `testing` is
    the `test` rows and `record_test` of single cross-validation.
    """
    problem, recipe = recipe.readable(problem), recipe.settled(problem)
    tuner = make_tuner(copy.deepcopy(recipe.tuner))  # a tuner may keep state on itself
    if splits is None:
        splits = recipe.splits(problem, recipe.inner_procedure(problem), recipe.seed)
    if tuner_seed is None:
        tuner_seed = derive_seed(recipe.seed, tuner_identity(tuner))
    objective = recipe.objective(problem, splits, **testing)
    result = run(
        tuner,
        objective,
        make_box(recipe, objective),
        default_budget(tuner) if recipe.budget is None else recipe.budget,
        np.random.default_rng(tuner_seed),
        time_limit=recipe.time_limit,
        on_progress=on_progress,
    )
    return Found(recipe, objective, result)


def fit(choice: Choice, problem: Problem, deadline: float = math.inf) -> FittedSVM:
    """The choice, fitted on all of these rows. At the deadline it is taken as it stands."""
    return choice.recipe.learner(problem).fit(choice.point, deadline)
