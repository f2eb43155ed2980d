"""One whole tuning: a search, the fit of what it chose and, if asked for, its probabilities."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from joblib import effective_n_jobs

from svmtune.evaluation import compile_engine
from svmtune.evaluation.blend import AnySVM
from svmtune.evaluation.engine.interface import Fold
from svmtune.evaluation.metrics import Metric
from svmtune.evaluation.problem import Problem, take_rows
from svmtune.evaluation.resampling import derive_seed
from svmtune.experiments.memory import parse_memory
from svmtune.experiments.model.calibration import Calibration, calibrate
from svmtune.experiments.procedure import TUNE, Choice, Found, Recipe, fit, search
from svmtune.experiments.procedure.boxes import edges
from svmtune.experiments.procedure.recipe import Split

Progress = Callable[[int], object] | None  # gets the evaluations spent so far

_SEARCH_SHARE = 0.6  # of the time that is left; the fits need the rest
_LEAST_SECONDS = 0.05
_UNEVEN = 1.5  # the largest class over the smallest


@dataclass(frozen=True, eq=False)
class Trained:
    found: Found
    svm: AnySVM
    default: Choice  # what one would use without tuning
    calibration: Calibration | None = None

    @property
    def metric(self) -> Metric:
        """That of the search."""
        return self.found.objective.metric

    @property
    def validation(self) -> float:
        """The score that the search chose by, with the sign that users know."""
        return float(self.metric.shown(self.scores[self.found.result.best]))

    @property
    def scores(self) -> np.ndarray:
        """The metric of every evaluation, which a size penalty does not touch."""
        return self.found.split_scores().mean(axis=1)

    @property
    def history(self) -> list[dict[str, Any]]:
        return list(map(self.found.params_at, range(self.found.result.evaluations)))

    @property
    def on_edge(self) -> str:
        """A sentence, if the chosen point lies on an edge of the box."""
        ends = edges(self.found.chosen).items()
        places = " and ".join(f"{name} at the {end} end of its range" for name, end in ends)
        return places and f"The chosen point lies on an edge of the space, with {places}."


def make_recipe(jobs: int | None, memory: str | int | None, **fields: Any) -> Recipe:
    """From threads and memory as users give them."""
    limit = None if memory is None else parse_memory(memory)
    return replace(TUNE, jobs=effective_n_jobs(jobs), memory=limit, **fields)


@contextmanager
def within(limit: float | None, taken: float = 0.0) -> Iterator[float]:
    """The deadline for `limit` seconds, of which other work has `taken` some.

    Compiling on the first use does not count. Nor does a slow start leave no time at all.
    """
    if limit is None:
        yield math.inf
        return
    if not limit > 0:
        raise ValueError(f"The time limit must be above 0 seconds, not {limit!r}.")
    compile_engine()
    try:
        yield time.monotonic() + max(limit - taken, limit / 4)
    except TimeoutError:
        raise TimeoutError(
            f"The time limit of {limit:g} s is too short to score one point in every search. "
            "Allow more time."
        ) from None


def train(
    recipe: Recipe,
    problem: Problem,
    probability: bool = False,
    deadline: float = math.inf,
    on_progress: Progress = None,
) -> Trained:
    """Tune and fit on these rows, by a `time.monotonic()` deadline."""
    if probability:
        return _train_for_probabilities(recipe, problem, deadline, on_progress)
    found = _search(recipe, problem, deadline, on_progress)
    return Trained(found, fit(found.choice, problem, deadline), found.default)


def part_of(deadline: float, share: float) -> float:
    """The deadline of a step that may take this share of the time that is left."""
    now = time.monotonic()
    return now + share * (deadline - now)


def refitting_splits(recipe: Recipe, problem: Problem) -> list[Split]:
    """Folds on which to fit a choice again. A user's procedure may validate on training rows."""
    folds = min(5 if len(problem.y) <= 1000 else 3, problem.units)
    splits = recipe.splits(problem, folds, derive_seed(recipe.seed, "refit"))
    strata = recipe.task_of(problem).strata
    return [split for split in splits if np.ptp(strata[split[0]]) or not np.ptp(strata)]


def _search(recipe: Recipe, problem: Problem, deadline: float, on_progress: Progress) -> Found:
    if deadline < math.inf:
        seconds = max(_SEARCH_SHARE * (deadline - time.monotonic()), _LEAST_SECONDS)
        recipe = replace(recipe, time_limit=seconds)
    found = search(recipe, problem, on_progress=on_progress)
    found.release()
    return found


def _train_for_probabilities(
    recipe: Recipe, problem: Problem, deadline: float, on_progress: Progress
) -> Trained:
    counted = problem.take(_weighed(recipe, problem).train)
    weights = _class_weights(recipe, counted)
    recipes = _recipes_to_try(recipe, problem, counted, weights)
    attempts = []
    for number, each in enumerate(recipes):
        ends = part_of(deadline, 1 / (len(recipes) + 0.3 - number))
        found = _search(each, problem, ends, on_progress)
        attempts.append((*_calibrated(found, counted, weights, ends), found))
    _, calibration, shifts, found = min(attempts, key=lambda attempt: attempt[0])
    svm = fit(found.choice, problem, deadline).shifted(shifts)
    return Trained(found, svm, attempts[0][-1].default, calibration)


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
        svm = fit(found.choice, problem.take(training), ends)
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
