"""Plan the folds of one data set: those of the study, and those of its nested check."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svmtune.evaluation.problem import Problem
from svmtune.evaluation.resampling import UnsuitableProcedure, default_procedure
from svmtune.experiments.procedure import Recipe
from svmtune.experiments.study import plugins
from svmtune.experiments.study.job import Design
from svmtune.experiments.study.rivals import constant_score
from svmtune.experiments.study.settings import Settings

# One repeat of the check, 10 × 5 fits a point, costs about a fifth of this many of single CV.
REPEATS_PER_CHECK = 30
_CHECK_INNER_FOLDS = 5
_FEWEST_CHECK_FOLDS = 5  # a test over fewer could hardly decide on one data set


@dataclass(frozen=True)
class Folds:
    design: Design
    runs: int = 1  # of a method in each repeat
    skipped: str | None = None  # why no method can run
    training_share: float = 1.0
    test_share: float | None = None  # test rows for each training row
    constant_score: float | None = None


def plan_folds(settings: Settings, recipe: Recipe, problem: Problem) -> Folds:
    design = Design(settings.outer) if settings.nested else Design(None, settings.folds)
    rows, rarest = len(problem.y), np.bincount(recipe.task_of(problem).strata).min()
    if rows < settings.min_rows:
        reason = f"it has {rows} rows, and the study asks for {settings.min_rows} (min_rows)"
        return Folds(design, skipped=reason)
    if rarest < settings.min_class_rows:
        reason = f"a class has {rarest} rows, and the study asks for {settings.min_class_rows}"
        return Folds(design, skipped=f"{reason} (min_class_rows)")
    try:
        return _try(design, recipe, problem)
    except UnsuitableProcedure as unsuitable:
        return Folds(design, skipped=str(unsuitable))


def plan_check(settings: Settings, recipe: Recipe, problem: Problem, study: Folds) -> Folds:
    """As many outer folds as the study has folds, or fewer where the rows are too few."""
    for outer in () if study.skipped else range(max(settings.folds, _FEWEST_CHECK_FOLDS), 1, -1):
        for inner in range(_CHECK_INNER_FOLDS, 1, -1):
            with suppress(UnsuitableProcedure):
                return _try(Design(outer, inner=inner), recipe, problem)
    return replace(study, skipped=study.skipped or "it has too few rows for nested folds")


def procedure_name(
    procedure: Any, recipe: Recipe, problem: Problem, outer: bool = False
) -> str | None:
    """What a procedure is on these rows."""
    if not isinstance(procedure, int):
        return plugins.text(procedure)
    strata = recipe.task_of(problem).strata
    return default_procedure(
        procedure, strata, problem.groups, problem.time, recipe.horizon, outer=outer
    )


def _try(design: Design, recipe: Recipe, problem: Problem) -> Folds:
    name = procedure_name(design.outer, recipe, problem, outer=True)
    design = replace(design, outer=name) if isinstance(design.outer, int) else design
    splits = design.splits(recipe, problem, repeat=0)
    if design.outer is None:
        return Folds(design)
    recipe.require_past(problem, splits, name)
    for train, test in splits:
        if np.bincount(np.concatenate([train, test])).max() > 1:
            raise ValueError(
                f"The outer procedure {name} uses a row twice in one split, so a row would be "
                "scored by a model that was trained on it. Use one such as kf2 or 5xkf2."
            )
        if design.inner:
            recipe.splits(problem.take(train), design.inner, 0)
    sizes = np.array([list(map(len, split)) for split in splits])
    shares = sizes[:, 0].mean() / len(problem.y), (sizes[:, 1] / sizes[:, 0]).mean()
    constant, tests = None, [test for _, test in splits]
    if recipe.own_objective is None:
        constant = constant_score(recipe.task_of(problem), recipe.metric, tests)
    return Folds(design, len(splits), None, float(shares[0]), float(shares[1]), constant)
