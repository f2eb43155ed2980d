"""Tune an SVM that can give probabilities, and calibrate it on held-out rows."""

from dataclasses import replace
from typing import Any

import numpy as np

from svmtune.evaluation.engine.interface import Fold
from svmtune.evaluation.problem import Problem, take_rows
from svmtune.experiments.model.calibration import Calibration, calibrate
from svmtune.experiments.model.training import (
    Tuned,
    fit_until,
    part_of,
    refitting_splits,
    search_until,
)
from svmtune.experiments.procedure import Found, Recipe

_UNEVEN = 1.5  # the largest class over the smallest


def search_for_probabilities(
    recipe: Recipe, problem: Problem, deadline: float, **searching: Any
) -> Tuned:
    counted = problem.take(_weighed(recipe, problem).train)
    weights, attempts = _class_weights(recipe, counted), []
    recipes = _recipes_to_try(recipe, problem, counted, weights)
    for number, each in enumerate(recipes):
        ends = part_of(deadline, 1 / (len(recipes) + 0.3 - number))
        found = search_until(each, problem, ends, **searching)
        loss, calibration, shifts = _calibrated(found, counted, weights, ends)
        attempts.append((loss, replace(found, calibration=calibration, shifts=shifts)))
    _, best = min(attempts, key=lambda attempt: attempt[0])
    return replace(best, untuned=attempts[0][1].default)


def _recipes_to_try(
    recipe: Recipe, problem: Problem, counted: Problem, weights: np.ndarray
) -> list[Recipe]:
    """An SVM that gives up on a small class cannot rank its rows either. So where classes are
    uneven, one that weighs them alike is tuned too, and the better probabilities win."""
    labels, places, sizes = np.unique(counted.y, return_inverse=True, return_counts=True)
    if not (_is_uneven(sizes) or _is_uneven(sizes * weights)):
        return [recipe]
    masses, task = np.bincount(places, counted.weights), recipe.task_of(problem)
    even = dict.fromkeys(problem.y.tolist(), 0.0)
    even.update(zip(labels.tolist(), masses.mean() / masses, strict=True))
    splits = recipe.splits(problem, recipe.inner_procedure(problem), recipe.seed)
    can_rank = task.pairs == 1 and all(task.can_score(rows) for split in splits for rows in split)
    metric = "roc_auc" if can_rank else "balanced_accuracy"
    balanced = replace(recipe, class_weight=even, metric=metric)
    adds_nothing = not _is_uneven(sizes * weights) and not callable(recipe.metric)
    return [balanced] if adds_nothing else [recipe, balanced]


def _calibrated(
    found: Found, problem: Problem, weights: np.ndarray, deadline: float
) -> tuple[float, Calibration, np.ndarray]:
    task = found.recipe.task_of(problem)
    first, second = map(task.labels, np.triu_indices(len(weights), 1))
    decisions = np.full((len(task.truth), task.pairs), np.nan)
    splits = refitting_splits(found.recipe, problem)
    for number, (training, held) in enumerate(splits):
        ends = part_of(deadline, 1 / (len(splits) - number))
        svm = fit_until(found.choice, problem.take(training), ends)
        known = np.isin(first, svm.classes) & np.isin(second, svm.classes)
        decisions[np.ix_(held, known)] = svm.decisions(take_rows(problem.X, held))
    return calibrate(decisions, task.truth, _class_weights(found.recipe, problem), weights)


def _class_weights(recipe: Recipe, problem: Problem) -> np.ndarray:
    """The mean weight that a fit gives the rows of each class."""
    fold = _weighed(recipe, problem)
    return np.bincount(fold.targets, fold.weights) / np.bincount(fold.targets)


def _weighed(recipe: Recipe, problem: Problem) -> Fold:
    """The rows that a fit gives a weight, with their weights."""
    rows = np.arange(len(problem.y))
    return recipe.task_of(problem).fold(rows, rows[:0], rows[:0])


def _is_uneven(masses: np.ndarray) -> bool:
    return bool(masses.max() >= _UNEVEN * masses.min())
