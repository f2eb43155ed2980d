"""What a worker is sent: the study's methods, and one data set at a time."""

from dataclasses import dataclass, replace
from typing import Any

from svmtune.evaluation.problem import Problem
from svmtune.evaluation.resampling import derive_seed, single_cv
from svmtune.experiments.procedure import Recipe

# A nested run needs a fit for each test score, so it takes them after these evaluations only.
CHECKPOINTS = (10, 25, 50, 100, 250, 500, 1000, 2500, 5000)


@dataclass(frozen=True)
class Design:
    """The folds of a protocol on one data set. A number of folds follows the rows' time."""

    outer: Any  # None under single cross-validation
    folds: int = 0  # of single cross-validation
    inner: Any = None  # in place of each method's own procedure

    def splits(self, recipe: Recipe, problem: Problem, repeat: int) -> list[Any]:
        """What every method shares in one repeat: the rotations, or the outer folds."""
        seed = derive_seed(recipe.seed, "outer", repeat)
        if self.outer is not None:
            return recipe.splits(problem, self.outer, seed)
        return single_cv(
            problem.y,
            self.folds,
            strata=recipe.task_of(problem).strata,
            groups=problem.groups,
            time=problem.time,
            horizon=recipe.horizon,
            seed=seed,
        )


@dataclass(frozen=True)
class Method:
    name: str
    identity: str  # it seeds the tuner
    tuner: bytes  # unpickled for each run, so that no state passes from one run to the next
    recipe: Recipe
    in_check: bool = False


@dataclass(frozen=True)
class StudyData:
    problem: Problem
    design: Design
    check: Design | None = None
    space: Any = None  # if the user's function sized one for these rows

    def design_of(self, method: Method) -> Design:
        return self.check if method.in_check and self.check else self.design

    def recipe_of(self, method: Method) -> Recipe:
        recipe = method.recipe
        space = recipe.space if self.space is None else self.space
        inner = self.design_of(method).inner or recipe.resampling
        return replace(recipe, space=space, resampling=inner).settled(self.problem)


@dataclass(frozen=True)
class Job:
    methods: dict[str, Method]
    features: str | None
    also: list[Any]
    patience: float
