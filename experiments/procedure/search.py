"""One search of a recipe on a problem, and the fit of what it chose."""

import copy
import math
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from svmtune.evaluation.blend import AnySVM, BlendedSVM
from svmtune.evaluation.problem import Problem
from svmtune.evaluation.resampling import Split, derive_seed
from svmtune.evaluation.tasks import find_task
from svmtune.experiments.procedure.boxes import listed_values, make_box
from svmtune.experiments.procedure.candidates import list_candidates, searches_kernels
from svmtune.experiments.procedure.found import Choice, Found
from svmtune.experiments.procedure.joint import JointObjective
from svmtune.experiments.procedure.recipe import Recipe
from svmtune.experiments.procedure.stages import FIRST_LOOK, Stages
from svmtune.experiments.procedure.subsamples import describe_samples, growing_splits
from svmtune.tuners import SearchResult, make_tuner, run_search, tuner_identity
from svmtune.tuners.tuner import require_count, tuner_name

_BUDGET = 50
_FOR_KERNELS, _FOR_TASK_AXIS, _FOR_COLUMNS = 25, 50, 350  # further evaluations


def planned_evaluations(recipe: Recipe) -> int:
    """The budget. A box that widens, and larger samples of the rows, take a few more."""
    if recipe.budget is not None:
        return recipe.budget
    tuner = make_tuner(recipe.tuner)
    budget = _BUDGET + _FOR_TASK_AXIS * len(find_task(recipe.task).axes)
    budget += _FOR_KERNELS * searches_kernels(recipe, tuner)
    budget += _FOR_COLUMNS * (recipe.features in ("mask", "weights"))
    # Nobody expects a listed grid to be cut short.
    return max(budget, math.prod(map(len, listed_values(tuner).values())))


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
    if tuner_seed is None:
        tuner_seed = derive_seed(recipe.seed, tuner_identity(tuner))
    rng, budget = np.random.default_rng(tuner_seed), planned_evaluations(recipe)
    run = partial(run, time_limit=recipe.time_limit, on_progress=on_progress)
    is_default = all(each is None for each in (splits, recipe.resampling, recipe.budget))
    if splits is None:
        splits = recipe.splits(problem, recipe.inner_procedure(problem), recipe.seed)
    is_open = searches_kernels(recipe, tuner)
    if recipe.own_objective is not None or not (recipe.follows_data or is_open):
        objective = recipe.objective(problem, splits, **testing)
        return Found(
            recipe, objective, run(tuner, objective, make_box(recipe, objective), budget, rng)
        )

    require_count("The budget", budget, 1)
    recipes, samples = [recipe], [splits]
    if is_open:
        recipes = list_candidates(recipe, problem.X)[: max(budget // (2 * len(FIRST_LOOK)), 1)]
        if listed_values(tuner) and recipe.budget is None:
            budget *= len(recipes)
    if is_default and tuner_name(tuner) == "auto":
        task, seed = recipe.task_of(problem), derive_seed(recipe.seed, "subsample")
        samples = growing_splits(
            splits, task, task.metric(recipe.metric), seed, bool(recipe.features)
        )
        budget -= _FOR_KERNELS * (is_open and len(samples) > 1)  # larger samples have the last say
    joint = JointObjective([(r, each) for each in samples for r in recipes], problem, **testing)
    stages = Stages(tuner, joint, len(recipes), budget)
    result = run(stages, joint, joint.space_around(), sys.maxsize, rng)
    return _gathered(recipe, joint, stages, result, is_open, samples)


def _gathered(
    recipe: Recipe,
    joint: JointObjective,
    stages: Stages,
    result: SearchResult,
    searched_kernels: bool,
    samples: list[list[Split]],
) -> Found:
    result = replace(result, space=joint.space_around(stages.trials.boxes), clipped=stages.clipped)
    number, _ = joint.parted(result.best_point)
    shares = []
    if recipe.blend and len(stages.members) > 1:
        for share, best in stages.members:
            is_it = (result.points == joint.joined(best.number, best.point)).all(axis=1)
            shares.append((float(share), int(is_it.argmax())))
    notes = []
    if number % (len(joint.candidates) // len(samples)) in stages.widened:
        notes.append("The best setting lay on an edge of the usual box, so the search widened it.")
    if len(samples) > 1:
        notes.append(describe_samples(samples, joint.task.strata))
    box = stages.trials.boxes[number]
    return Found(recipe, joint, result, tuple(shares), box, searched_kernels, tuple(notes))


def fit(choice: Choice, problem: Problem, deadline: float = math.inf) -> AnySVM:
    """The choice, fitted on all of these rows. At the deadline it is taken as it stands."""
    if not choice.blended:
        return choice.recipe.learner(problem).fit(choice.point, deadline)
    members = []
    for place, (_, member) in enumerate(choice.blended):
        now = time.monotonic()
        ends = now + (deadline - now) / (len(choice.blended) - place)
        members.append(member.recipe.learner(problem).fit(member.point, ends))
    return BlendedSVM(members, [share for share, _ in choice.blended])
